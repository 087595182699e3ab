//! Gathering the evidence that a model file carries.

use klift_core::Episode;
use klift_model::{Evidence, Model};

use crate::{Error, calibrate_tube, covering_bound, gain_criterion};

/// The model with the gain criterion of `episodes`, and a tube calibrated on their runs of
/// `horizon` steps.
pub fn examine(model: Model, episodes: &[Episode], horizon: usize) -> Result<Model, Error> {
    let criterion = Some(gain_criterion(model.signals(), episodes)?);
    let tube = calibrate_tube(&model, covering_bound(&model, episodes), episodes, horizon);
    Ok(model.with_evidence(Evidence { criterion, tube })?)
}
