//! The steady state of the model in charge that is nearest the targets.

use klift_core::dense::{Cholesky, dot};
use klift_core::{Matrix, Tick};

use super::lift::Lift;
use crate::frame::{Frame, Slot};

/// How much more readily an input, or a state without weight, leaves the anchor than the most
/// heavily weighted state leaves its target.
const FREE: f64 = 1e6;
/// The same for the most lightly weighted state.
const LIGHTEST: f64 = 1e3;
/// The share by which each equation is relaxed, so that dependent ones can be solved.
const RELAXATION: f64 = 1e-13;

/// Solves `E·z + c = 0` for the `z` nearest its wishes, by `z = w − C Eᵀ(E C Eᵀ)⁻¹(E w + c)`.
///
/// `z` has a scaled deviation from the anchor for each signal, except that a coasting state has its
/// change per tick. The compliance `C` is zero for a disturbance. The model is linear and changes on
/// every tick, so this is one small factorisation, with no search.
pub(super) struct Goal {
    compliance: Vec<f64>,
    equations: Matrix,
    constants: Vec<f64>,
    normal: Matrix,
    factor: Cholesky,
    is_factored: bool,
    multipliers: Vec<f64>,
    /// The wishes `w`, which [`solve`](Self::solve) turns into `z`.
    pub(super) values: Vec<f64>,
}

impl Goal {
    pub(super) fn new(frame: &Frame) -> Self {
        let (states, signals) = (frame.states, frame.centres.len());
        let heaviest = frame.heaviest_weight();
        let compliance = |signal: usize| match signal.checked_sub(states) {
            None if frame.state_weight(signal) > 0.0 => {
                (heaviest / frame.state_weight(signal)).min(LIGHTEST)
            }
            Some(drive) if drive >= frame.inputs || !frame.is_movable(drive) => 0.0,
            _ => FREE,
        };
        Self {
            compliance: (0..signals).map(compliance).collect(),
            equations: Matrix::zeros(states, signals),
            constants: vec![0.0; states],
            normal: Matrix::zeros(states, states),
            factor: Cholesky::new(states),
            is_factored: false,
            multipliers: vec![0.0; states],
            values: vec![0.0; signals],
        }
    }

    /// Takes the model, of whose offset the share `trust` is believed.
    pub(super) fn pose(&mut self, lift: &Lift, coefficients: &Matrix, trust: f64) {
        let frame = &lift.frame;
        for (state, row) in coefficients.iter_rows().enumerate() {
            let equation = self.equations.row_mut(state);
            equation.fill(0.0);
            equation[state] = -f64::from(frame.is_coasting(state));
            self.constants[state] = trust * row[0];
            for ((&slot, coefficient), &anchor) in
                frame.slots.iter().zip(&row[1..]).zip(lift.anchor())
            {
                let (base, slope) = at_rest(frame, slot, anchor);
                equation[slot.signal] += coefficient * slope;
                self.constants[state] += coefficient * base;
            }
        }
        for (row, equation) in self.equations.iter_rows().enumerate() {
            for (col, other) in self.equations.iter_rows().enumerate().take(row + 1) {
                let terms = equation.iter().zip(other).zip(&self.compliance);
                self.normal[(row, col)] =
                    terms.map(|((a, b), compliance)| a * compliance * b).sum();
            }
            self.normal[(row, row)] = self.normal[(row, row)] * (1.0 + RELAXATION) + RELAXATION;
        }
        self.is_factored = self.factor.factor(&self.normal).is_ok();
    }

    /// Wishes for the targets of `ahead` ticks from now. A tracked invariant state is measured from
    /// its present value.
    pub(super) fn wish(&mut self, lift: &Lift, tick: &Tick, ahead: usize) {
        let frame = &lift.frame;
        self.values.fill(0.0);
        for (state, slot) in frame.slots[..frame.states].iter().enumerate() {
            if frame.state_weight(state) > 0.0 {
                let origin = if slot.invariant { tick.state[state] } else { lift.anchor()[state] };
                let now = tick.targets.at(0, state);
                self.values[state] = slot.deviation(now, origin)
                    + slot.deviation(tick.targets.at(ahead, state), now);
            }
        }
        let first = frame.window_len + frame.inputs;
        for (index, &measured) in (first..).zip(tick.disturbance) {
            let slot = frame.slots[index];
            self.values[slot.signal] = slot.deviation(measured, lift.anchor()[index]);
        }
    }

    /// Moves the wishes to the nearest steady state, and then its inputs into their limits.
    pub(super) fn solve(&mut self, lift: &Lift) {
        let frame = &lift.frame;
        if self.is_factored {
            for (state, equation) in self.equations.iter_rows().enumerate() {
                self.multipliers[state] = dot(equation, &self.values) + self.constants[state];
            }
            self.factor.solve(&mut self.multipliers);
            for (equation, multiplier) in self.equations.iter_rows().zip(&self.multipliers) {
                for ((value, slope), compliance) in
                    self.values.iter_mut().zip(equation).zip(&self.compliance)
                {
                    *value -= compliance * slope * multiplier;
                }
            }
        }
        let anchors = &lift.anchor()[frame.window_len..];
        for ((slot, input), &anchor) in
            frame.input_slots().iter().zip(&frame.task.inputs).zip(anchors)
        {
            let [low, high] =
                [input.limits.low, input.limits.high].map(|end| slot.deviation(end, anchor));
            self.values[slot.signal] = self.values[slot.signal].max(low).min(high);
        }
    }

    /// The scaled deviation from the anchor of one slot of the steady state.
    pub(super) fn slot(&self, lift: &Lift, index: usize) -> f64 {
        let slot = lift.frame.slots[index];
        let (base, slope) = at_rest(&lift.frame, slot, lift.anchor()[index]);
        base + slope * self.values[slot.signal]
    }
}

/// A slot's regressor at rest is `base + slope·z[signal]`.
#[inline]
fn at_rest(frame: &Frame, slot: Slot, anchor: f64) -> (f64, f64) {
    if !slot.invariant {
        return (0.0, 1.0);
    }
    (-anchor / slot.scale, if frame.is_coasting(slot.signal) { -(slot.lag as f64) } else { 0.0 })
}
