//! Newton's method on the drift.

use super::derivative::Differentiator;
use super::drift::{Drift, Resolution};
use super::priorities::{Priorities, Role, Wish};
use crate::dense::{dot, max_abs};
use crate::{Interval, Matrix};

/// Linear systems take two iterations, and smooth ones about six.
const MAX_ITERATIONS: usize = 40;

/// How often a step may be halved because the Jacobian mispredicts it.
const MAX_HALVINGS: usize = 30;

/// The step, in scales, after which the next would be lost in rounding.
const LAST_STEP: f64 = 1e-10;

/// The longest step of an angle, in radians, so that no step jumps over a steady state.
const MAX_TURN: f64 = 0.5;

/// A step is taken if the Jacobian predicts its effect to within this share...
const ACCEPTED_ERROR: f64 = 0.5;

/// ...and within this share the Jacobian is kept for the next step too.
const KEPT_JACOBIAN_ERROR: f64 = 1e-7;

/// One unknown of the [`Drift`], in physical units.
#[derive(Clone, Copy, Debug)]
pub(super) struct Unknown {
    pub(super) role: Role,
    /// The value that it should stay near.
    pub(super) preferred: f64,
    /// The cost of its squared distance from that value, compared with others in its role.
    pub(super) weight: f64,
    pub(super) scale: f64,
    pub(super) limits: Interval,
}

pub(super) struct Newton {
    pub(super) drift: Drift,
    pub(super) resolution: Resolution,
    pub(super) unknowns: Vec<Unknown>,
    pub(super) values: Vec<f64>,
    /// The drift at the values.
    residual: Vec<f64>,
    /// Per unknown, the change of the drift over one scale of it.
    jacobian: Matrix,
    differentiator: Differentiator,
    priorities: Priorities,
    previous_step: Vec<f64>,
    trial: Vec<f64>,
    trial_residual: Vec<f64>,
}

impl Newton {
    pub(super) fn new(drift: Drift, resolution: Resolution, unknowns: Vec<Unknown>) -> Self {
        let states = drift.signals.states.len();
        let wish = |unknown: &Unknown| Wish {
            role: unknown.role,
            step: 0.0,
            give: (unknown.weight.sqrt() * unknown.scale).recip(),
            bounds: Interval::ALL,
        };
        let values: Vec<f64> = unknowns.iter().map(|unknown| unknown.preferred).collect();
        Self {
            residual: vec![0.0; states],
            jacobian: Matrix::zeros(values.len(), states),
            differentiator: Differentiator::new(&drift.signals.states, &resolution.motions),
            priorities: Priorities::new(states, unknowns.iter().map(wish).collect()),
            previous_step: values.clone(),
            trial: values.clone(),
            trial_residual: vec![0.0; states],
            drift,
            resolution,
            unknowns,
            values,
        }
    }

    /// Moves the values to the nearest steady state. Returns the drift that is left, in units of
    /// what cannot be told from none, or infinity if the system is not finite there.
    pub(super) fn run(&mut self) -> f64 {
        self.drift.evaluate(&self.values, &mut self.residual);
        self.previous_step.fill(0.0);
        let (mut pull, mut share, mut error) = (1.0, 1.0, f64::INFINITY);
        for _ in 0..MAX_ITERATIONS {
            if error > KEPT_JACOBIAN_ERROR {
                self.differentiate();
            }
            self.plan(pull);
            let better_pull = self.better_pull(share * pull);
            if better_pull != pull {
                pull = better_pull;
                self.plan(pull);
            }
            let length = max_abs(&self.priorities.step);
            let Some(taken) = self.search() else { break };
            (share, error) = taken;
            self.previous_step.copy_from_slice(&self.priorities.step);
            if length <= LAST_STEP || self.is_step_lost_in_rounding() {
                break;
            }
        }
        let left = |(state, drift): (usize, &f64)| (drift / self.floor(state)).powi(2);
        let left = self.residual.iter().enumerate().map(left).sum::<f64>().sqrt();
        if left.is_nan() { f64::INFINITY } else { left }
    }

    /// `preferred − value`, the short way round for an angle.
    pub(super) fn shortfall(&self, index: usize) -> f64 {
        let (preferred, value) = (self.unknowns[index].preferred, self.values[index]);
        let state = self.drift.signals.states.get(index);
        state.map_or(preferred - value, |state| state.difference(preferred, value))
    }

    fn floor(&self, state: usize) -> f64 {
        self.resolution.floor(state, self.drift.window[state])
    }

    fn rounding(&self, state: usize) -> f64 {
        self.resolution.rounding(state, self.drift.window[state])
    }

    fn differentiate(&mut self) {
        for (index, unknown) in self.unknowns.iter().enumerate() {
            self.trial.copy_from_slice(&self.values);
            let drift = |value: f64, drift: &mut [f64]| {
                self.trial[index] = value;
                self.drift.evaluate(&self.trial, drift);
                // The differentiator judges rounding by the size of what it is given.
                for (drift, value) in drift.iter_mut().zip(&self.values) {
                    *drift += value;
                }
            };
            let effect = self.jacobian.row_mut(index);
            self.differentiator.differentiate(drift, self.values[index], unknown.scale, effect);
            // At the edge of the system's domain, an unknown has no usable effect.
            for entry in effect {
                *entry = if entry.is_finite() { *entry * unknown.scale } else { 0.0 };
            }
        }
        self.drift.place(&self.values);
    }

    /// Finds the step, in scales, to the nearest steady state of the linearised system, with each
    /// unknown wishing for the share `pull` of the way to its preferred value.
    fn plan(&mut self, pull: f64) {
        for state in 0..self.residual.len() {
            let floor = self.floor(state);
            self.priorities.residual[state] = self.residual[state] / floor;
            for index in 0..self.values.len() {
                self.priorities.effects[(index, state)] = self.jacobian[(index, state)] / floor;
            }
        }
        for (index, Unknown { scale, limits, .. }) in self.unknowns.iter().enumerate() {
            let step_to = |value: f64| (value - self.values[index]) / scale;
            self.priorities.wishes[index].step = pull * self.shortfall(index) / scale;
            self.priorities.wishes[index].bounds =
                Interval::new(step_to(limits.low), step_to(limits.high));
        }
        self.priorities.solve();
    }

    /// When the target is far from a curved set of steady states, steps overshoot its nearest point
    /// and turn back. The secant rule finds the pull that lands between them.
    fn better_pull(&self, previous_pull: f64) -> f64 {
        let previous = &self.previous_step;
        let ratio = dot(&self.priorities.step, previous) / dot(previous, previous);
        if ratio < 1.0 { (previous_pull / (1.0 - ratio)).min(1.0) } else { 1.0 }
    }

    /// Takes as much of the step as the Jacobian predicts well. Returns that share, and the error.
    fn search(&mut self) -> Option<(f64, f64)> {
        let angles = self.drift.signals.states.iter().enumerate().filter(|(_, state)| state.angle);
        let turns =
            angles.map(|(index, _)| self.priorities.step[index] * self.unknowns[index].scale);
        let mut share = turns.fold(1.0_f64, |share, turn| share.min(MAX_TURN / turn.abs()));
        for _ in 0..MAX_HALVINGS {
            for (index, unknown) in self.unknowns.iter().enumerate() {
                let change = share * self.priorities.step[index] * unknown.scale;
                self.trial[index] = unknown.limits.clamp(self.values[index] + change);
            }
            self.drift.evaluate(&self.trial, &mut self.trial_residual);
            let error = self.prediction_error(share);
            if error <= ACCEPTED_ERROR {
                self.values.copy_from_slice(&self.trial);
                self.residual.copy_from_slice(&self.trial_residual);
                return Some((share, error));
            }
            share /= 2.0;
        }
        self.drift.place(&self.values);
        None
    }

    /// How badly the Jacobian predicted the trial, relative to the size of the effects in play.
    fn prediction_error(&self, share: f64) -> f64 {
        let (mut error, mut size) = (0.0, 0.0);
        for (state, motion) in self.resolution.motions.iter().enumerate() {
            let predicted = self.residual[state] + share * self.effects_on(state).sum::<f64>();
            let missed = (self.trial_residual[state] - predicted).abs();
            error += if missed <= self.rounding(state) { 0.0 } else { missed / motion };
            let effects: f64 = self.effects_on(state).map(f64::abs).sum();
            size += (share * effects + self.floor(state)) / motion;
        }
        error / size
    }

    fn is_step_lost_in_rounding(&self) -> bool {
        let size = |state| self.effects_on(state).map(f64::abs).sum::<f64>();
        let is_whole = self.priorities.step.iter().all(|step| step.abs() <= LAST_STEP.sqrt());
        is_whole && (0..self.residual.len()).all(|state| size(state) <= self.rounding(state))
    }

    /// What each unknown's step does to the drift of `state`.
    fn effects_on(&self, state: usize) -> impl Iterator<Item = f64> {
        self.jacobian.column(state).zip(&self.priorities.step).map(|(effect, step)| effect * step)
    }
}
