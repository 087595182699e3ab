//! What the user has decided about a model.

use klift_lift::Spec;
use klift_model::{Form, InputLift};

use crate::Reduction;

/// The most delays that `auto` chooses, unless told otherwise.
pub const DEFAULT_MAX_DELAYS: usize = 25;

/// What the user has decided about a model. Each `None` is `auto`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    /// What is predicted, and how the input enters.
    pub form: Option<Form>,
    /// The dictionary's features.
    pub lift: Option<Spec>,
    /// The input features.
    pub input_lift: Option<InputLift>,
    /// How many past states and inputs the model sees.
    pub delays: Option<usize>,
    /// The most delays that `auto` may choose; by default [`DEFAULT_MAX_DELAYS`].
    pub max_delays: Option<usize>,
    /// How many steps ahead the model must be good. By default it is 50, or up to 400 for a slow
    /// machine. It shrinks to what the episodes allow.
    pub horizon: Option<usize>,
    /// The [ridge](crate::Structure::ridge), on every regressor alike.
    pub ridge: Option<f64>,
    /// Keeps the weights of least squares, and never refines them on multi-step error.
    pub one_step: bool,
    /// Lowers the rank of the fitted model. With `None` it keeps its full rank.
    pub rank: Option<Reduction>,
    /// Seeds every random choice.
    pub seed: u64,
}
