//! What a model is.

use klift_core::{Summary, System};
use klift_model::{Form, InputLift, LogColumns, Model};
use serde::Serialize;

/// What a model is.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ModelSummary {
    /// What is predicted, and how the input enters.
    pub form: Form,
    /// Whether an input multiplies a feature.
    pub coupled: bool,
    /// The dictionary's recipe.
    pub lift: String,
    /// The input features.
    pub input_lift: InputLift,
    /// How many past states and inputs it sees.
    pub delays: usize,
    /// The sample time in seconds.
    pub dt: f64,
    /// The fewest known rows that a prediction starts from.
    pub warmup: usize,
    /// The states.
    pub states: Vec<SignalSummary>,
    /// The inputs.
    pub inputs: Vec<SignalSummary>,
    /// The measured disturbances.
    pub disturbances: Vec<SignalSummary>,
    /// How its logs are laid out.
    pub columns: LogColumns,
    /// The verdict of the gain criterion on its log, with the reason. It needs an input.
    pub gain_criterion: Option<String>,
    /// The names of the lifted vector's entries.
    pub features: Vec<String>,
}

/// One signal of a model.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SignalSummary {
    /// Its column's name.
    pub name: String,
    /// It is a state in radians.
    pub angle: bool,
    /// It is a state whose value does not affect the dynamics.
    pub invariant: bool,
    /// Its spread in the log, if there was one.
    pub logged: Option<Spread>,
    /// For a state, the root-mean-square one-step error on that log.
    pub residual: Option<f64>,
}

/// The spread of a signal in a log.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spread {
    /// The least value.
    pub min: f64,
    /// The greatest value.
    pub max: f64,
    /// The mean.
    pub mean: f64,
    /// The standard deviation.
    pub deviation: f64,
}

/// Describes a model.
pub fn inspect(model: &Model) -> ModelSummary {
    let (signals, parts, logged) = (model.signals(), model.parts(), model.logged());
    let spread = |&Summary { mean, deviation, range }: &Summary| Spread {
        min: range.low,
        max: range.high,
        mean,
        deviation,
    };
    let states = signals.states.iter().enumerate().map(|(index, state)| SignalSummary {
        name: state.name.clone(),
        angle: state.angle,
        invariant: state.invariant,
        logged: logged.map(|logged| spread(&logged.states[index])),
        residual: logged.map(|logged| logged.residuals[index].rms),
    });
    let mut drives = signals.drive_names().enumerate().map(|(index, name)| SignalSummary {
        name: name.to_owned(),
        angle: false,
        invariant: false,
        logged: logged.map(|logged| spread(&logged.drives[index])),
        residual: None,
    });
    let criterion = model.evidence().criterion.as_ref().filter(|_| !signals.inputs.is_empty());
    ModelSummary {
        form: parts.form,
        coupled: model.is_coupled(),
        lift: parts.lift.clone(),
        input_lift: parts.input_lift,
        delays: model.delays(),
        dt: signals.dt,
        warmup: model.min_warmup(),
        states: states.collect(),
        inputs: drives.by_ref().take(signals.inputs.len()).collect(),
        disturbances: drives.collect(),
        columns: model.columns().clone(),
        gain_criterion: criterion.map(ToString::to_string),
        features: model.dictionary().names(),
    }
}
