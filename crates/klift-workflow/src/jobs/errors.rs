//! A model's multi-step errors, as `fit` and `validate` both report them.

use klift_core::Signals;
use klift_fit::{Errors, Validation};
use klift_report::{Cell, Table, Tone, number};
use serde::Serialize;

/// With more states than this, the table leaves out the steps between the first and the last.
const FEW_STATES: usize = 4;

/// A model's multi-step errors beside those of two baselines. From a divergence on they are
/// infinite, which JSON writes as `null`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PredictionErrors {
    /// How many steps ahead they reach.
    pub horizon: usize,
    /// The number of predictions, each from its own starting row.
    pub runs: usize,
    /// The model's error as a share of that of holding still, over all states and steps.
    pub score: f64,
    /// That of the linear baseline, if there is one.
    pub linear_score: Option<f64>,
    /// Where the model diverged, if it did.
    pub diverged: Option<String>,
    /// One entry per state.
    pub states: Vec<StateErrors>,
}

/// The errors in one state, as root mean squares in its physical unit.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StateErrors {
    /// The state.
    pub name: String,
    /// The model's.
    pub model: ErrorCurve,
    /// Those of a linear model with no dictionary.
    pub linear: Option<ErrorCurve>,
    /// Those of predicting that the state stays where it is.
    pub hold_still: ErrorCurve,
    /// The autocorrelation of the model's one-step errors, from a lag of one row on.
    pub residual_autocorrelation: Vec<f64>,
}

/// One predictor's errors in one state.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ErrorCurve {
    /// Over all the steps.
    pub rms: f64,
    /// At each step, from the first.
    pub by_step: Vec<f64>,
}

impl PredictionErrors {
    pub(super) fn new(signals: &Signals, validation: &Validation) -> Self {
        let Validation { runs, model, linear, hold_still, residuals, .. } = validation;
        let state = |(index, name): (usize, &str)| {
            let curve = |errors: &Errors| ErrorCurve {
                rms: errors.overall[index],
                by_step: errors.by_step.column(index).collect(),
            };
            StateErrors {
                name: name.to_owned(),
                model: curve(model),
                linear: linear.as_ref().map(curve),
                hold_still: curve(hold_still),
                residual_autocorrelation: residuals.autocorrelation.column(index).collect(),
            }
        };
        Self {
            horizon: validation.horizon(),
            runs: *runs,
            score: validation.score(),
            linear_score: linear.as_ref().map(|linear| linear.score(hold_still)),
            diverged: model.divergence.as_ref().map(ToString::to_string),
            states: signals.state_names().enumerate().map(state).collect(),
        }
    }

    /// The two scores, in a sentence.
    pub fn headline(&self) -> String {
        let linear =
            self.linear_score.map(|score| format!(" (linear baseline: {})", percent(score)));
        let (steps, linear) = (steps(self.horizon), linear.unwrap_or_default());
        match self.diverged {
            Some(_) => format!("The model diverges within {steps}{linear}."),
            None => format!(
                "Over {steps} the error is {} of that of holding still{linear}.",
                percent(self.score)
            ),
        }
    }

    /// Each state's errors at a few steps, and over all of them.
    pub(super) fn table(&self, title: &str) -> Table {
        let middle = if self.states.len() > FEW_STATES { 1 } else { self.horizon.isqrt() };
        let mut shown = vec![Some(1), Some(middle), Some(self.horizon)];
        shown.dedup();
        shown.extend((self.horizon > 1).then_some(None));
        let mut table =
            Table::new(title, ["state", "steps ahead", "model", "linear", "hold still"]);
        for state in &self.states {
            for (row, &step) in shown.iter().enumerate() {
                let cell =
                    |curve: &ErrorCurve| match step.map_or(curve.rms, |s| curve.by_step[s - 1]) {
                        f64::INFINITY => Cell::new("diverged", Tone::Bad),
                        error => number(error).into(),
                    };
                table.row([
                    if row == 0 { state.name.as_str() } else { "" }.into(),
                    step.map_or(format!("1 to {}", self.horizon), |step| step.to_string()).into(),
                    cell(&state.model),
                    state.linear.as_ref().map_or("none".into(), cell),
                    cell(&state.hold_still),
                ]);
            }
        }
        table
    }
}

/// A score for people.
pub(super) fn percent(score: f64) -> String {
    /// Smaller scores are rounding error.
    const LEAST: f64 = 1e-4;
    match score {
        f64::INFINITY => "diverged".to_owned(),
        ..LEAST => format!("under {}%", 100.0 * LEAST),
        _ => format!("{}%", number(100.0 * score)),
    }
}

pub(super) fn steps(count: usize) -> String {
    format!("{count} step{}", if count == 1 { "" } else { "s" })
}
