//! The tests behind the warnings. Each is meant to stay silent on a good log.

mod degrees;
mod held;
mod inputs;
mod response;

use klift_core::{Logged, Signals};

use crate::{Validation, Warning};
pub(crate) use degrees::check_radians;
pub(crate) use held::held_rows;
pub use inputs::InputOrigin;
pub(crate) use response::disagreement;

/// An error of this share of a baseline's is no gain on it.
const NO_GAIN: f64 = 0.9;
/// Under this share of the hold-still error, a pattern in the residuals does no harm.
const MATERIAL_ERROR: f64 = 0.2;
/// Sensor noise alone correlates neighbouring residuals by up to ½.
const STRONG_CORRELATION: f64 = 0.7;

/// What the figures of a validation show to be wrong.
pub(crate) fn of_errors(
    signals: &Signals,
    logged: &Logged,
    validation: &Validation,
) -> Vec<Warning> {
    let Validation { model, hold_still, residuals, .. } = validation;
    let moving = || (0..signals.states.len()).filter(|&state| hold_still.overall[state] > 0.0);
    let named = |test: &dyn Fn(usize) -> bool| {
        let names = moving().filter(|&state| test(state)).map(|s| signals.states[s].name.clone());
        Some(Vec::from_iter(names)).filter(|names| !names.is_empty())
    };
    if let Some(divergence) = &model.divergence {
        return vec![Warning::Diverged(divergence.clone())];
    }
    let is_noise = |state: usize| {
        let deviation = logged.states[state].deviation;
        residuals.rms[state].min(hold_still.by_step[(0, state)]) > NO_GAIN * deviation
    };
    if moving().next().is_some() && moving().all(is_noise) {
        return vec![Warning::Noise];
    }
    let share = |state: usize| model.overall[state] / hold_still.overall[state];
    let is_correlated = |state: usize| {
        let correlation = residuals.autocorrelation.column(state).next().unwrap_or(0.0);
        correlation.abs() > STRONG_CORRELATION && share(state) > MATERIAL_ERROR
    };
    let poor = named(&|state| share(state) > NO_GAIN).map(Warning::Unpredicted);
    poor.into_iter().chain(named(&is_correlated).map(Warning::CorrelatedResiduals)).collect()
}
