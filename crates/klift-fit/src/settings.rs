//! Fitting with some choices left open.

use klift_core::{Episode, Signals};
use klift_lift::Spec;
use klift_model::{Form, InputLift};

use crate::{Error, Fitted, Structure, least_squares};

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
    /// The most delays that `auto` may choose; 25 by default.
    pub max_delays: Option<usize>,
    /// How many steps ahead the model must be good.
    pub horizon: Option<usize>,
    /// The [ridge](Structure::ridge).
    pub ridge: Option<f64>,
    /// Seeds every random choice.
    pub seed: u64,
}

/// Fits a model to `episodes`. By default it is relifted, on the state alone, with a bilinear
/// regressor if the log is long enough for one.
pub fn fit(signals: &Signals, episodes: &[Episode], settings: &Settings) -> Result<Fitted, Error> {
    let default = Structure::new(settings.form.unwrap_or(Form::Relifted));
    let structure = Structure {
        lift: settings.lift.clone().unwrap_or_default(),
        input_lift: settings.input_lift.unwrap_or_default(),
        delays: settings.delays.unwrap_or(default.delays),
        ridge: settings.ridge.unwrap_or(default.ridge),
        seed: settings.seed,
        ..default
    };
    match least_squares(signals, episodes, &structure) {
        Err(Error::TooFewPairs { .. }) if structure.form == Form::Relifted => {
            least_squares(signals, episodes, &Structure { coupled: false, ..structure })
        }
        result => result,
    }
}
