//! What was found out about a model after it was fitted.

use serde::{Deserialize, Serialize};

use crate::{GainCriterion, Tube};

/// Findings that travel with a model in its file. None of them changes a prediction.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Evidence {
    /// Whether the log calls for a bilinear model.
    pub criterion: Option<GainCriterion>,
    /// How far predictions stray.
    pub tube: Option<Tube>,
}
