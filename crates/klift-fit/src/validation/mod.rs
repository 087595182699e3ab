//! How well a model predicts a log, beside two baselines.

mod errors;
mod residuals;
mod runs;
mod spectrum;

use klift_core::{Episode, Interval, Logged, Signals, System};
use klift_model::{Form, Model};

use crate::regression::check_episodes;
use crate::sample::sample;
use crate::{Error, Structure, Warning, diagnosis, least_squares};
pub use errors::{Divergence, Errors};
pub use residuals::{Residuals, one_step_errors};
pub(crate) use runs::{Runner, Runs, Tally};
pub use spectrum::{Mode, spectrum};

/// The horizon, in steps, where none is given and the episodes allow it.
pub const DEFAULT_HORIZON: usize = 50;
/// The steps that a validation takes, unless covering every row once needs more.
const STEPS: usize = 1 << 19;
/// The multiplications by a weight that overlapping runs may cost.
const PRODUCTS: usize = 1 << 31;

/// A model's multi-step errors, beside those of two baselines on the same runs.
#[derive(Clone, Debug, PartialEq)]
pub struct Validation {
    /// The number of predictions, each from its own starting row.
    pub runs: usize,
    /// The model's errors.
    pub model: Errors,
    /// Those of a linear model with no dictionary, if the log can determine one.
    pub linear: Option<Errors>,
    /// Those of predicting that the state stays where it is.
    pub hold_still: Errors,
    /// The model's one-step errors.
    pub residuals: Residuals,
    /// What these figures show to be wrong.
    pub warnings: Vec<Warning>,
}

impl Validation {
    /// How many steps ahead the errors reach.
    pub fn horizon(&self) -> usize {
        self.model.by_step.rows()
    }

    /// The model's [score](Errors::score): 0 is exact, and 1 is no better than holding still.
    pub fn score(&self) -> f64 {
        self.model.score(&self.hold_still)
    }

    /// Adds the residuals of `model` on `episodes` to multi-step errors, and judges both.
    pub(crate) fn new(
        (model, episodes): (&Model, &[Episode]),
        runs: usize,
        errors: Errors,
        linear: Option<Errors>,
        hold_still: Errors,
    ) -> Self {
        let residuals = Residuals::of(model, episodes);
        let mut validation =
            Self { runs, model: errors, linear, hold_still, residuals, warnings: Vec::new() };
        let logged = Logged::of(model.signals(), episodes);
        validation.warnings = diagnosis::of_errors(model.signals(), &logged, &validation);
        validation
    }
}

/// Predicts `episodes` up to `horizon` steps ahead, from starting rows spread over all of them.
///
/// The horizon shrinks to what the longest episode allows. The linear baseline has the model's
/// delays and is fitted to these very episodes, which favours it.
pub fn validate(
    model: &Model,
    episodes: &[Episode],
    horizon: Option<usize>,
) -> Result<Validation, Error> {
    let (signals, delays) = (model.signals(), model.delays());
    check_horizon(horizon)?;
    check_episodes(signals, episodes, delays)?;
    let pairs = episodes.iter().map(|episode| episode.pairs(delays));
    let horizon = horizon.unwrap_or(DEFAULT_HORIZON).min(pairs.clone().max().unwrap_or(1));
    let affordable = STEPS.min(PRODUCTS / model.parts().weights.as_slice().len());
    let count = affordable.max(pairs.sum()).div_ceil(horizon);
    let logged = ranges(signals, episodes, model.logged());
    let runs = Runs::new((signals, &logged), episodes, delays, horizon, count);
    let errors = |model| Tally::errors((signals.states.len(), horizon), [(&runs, model)]);

    let sample = sample(episodes, delays, horizon);
    let linear =
        least_squares(signals, &sample, &Structure { delays, ..Structure::new(Form::Linear) });
    let linear = linear.as_ref().ok().map(|fitted| errors(Some(&fitted.model)));
    Ok(Validation::new((model, &sample), runs.len(), errors(Some(model)), linear, errors(None)))
}

pub(crate) fn check_horizon(horizon: Option<usize>) -> Result<(), klift_core::Error> {
    match horizon {
        Some(0) => Err(klift_core::Error::invalid("the horizon", "must be at least 1 step")),
        _ => Ok(()),
    }
}

/// The ranges of `episodes`, widened to those of the training log, so that a log of a machine at
/// rest does not make a small error look like divergence.
fn ranges(signals: &Signals, episodes: &[Episode], trained: Option<&Logged>) -> Logged {
    let mut logged = Logged::of(signals, episodes);
    for (state, trained) in logged.states.iter_mut().zip(trained.iter().flat_map(|t| &t.states)) {
        let (own, other) = (state.range, trained.range);
        state.range = Interval::new(own.low.min(other.low), own.high.max(other.high));
    }
    logged
}
