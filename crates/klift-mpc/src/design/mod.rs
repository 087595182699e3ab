//! The linear model at a goal, and the loop that its Riccati gain closes.
//!
//! In the coordinates of a [`Frame`], with `G = R + BᵀPB = LLᵀ`,
//!
//! ```text
//! ξ⁺ = A·ξ + B·u + E·ℓ        u = −K·ξ + L⁻ᵀ·v
//! ```
//!
//! The **push** `v` is what is added to the feedback, scaled so that a push which departs from the
//! best one by `c` adds exactly `‖c‖²` to the infinite-horizon cost. The **load** `ℓ` is a 1 for the
//! drift at the anchor, the measured disturbances, and then, if needed, one residual per state.

mod banded;
mod designer;
mod frame;
mod gain;
mod leak;

use std::ops::Range;

use klift_core::Matrix;
use klift_core::dense::{Lu, dot};

use crate::situation::Situation;
use banded::Banded;
pub(crate) use designer::Designer;
pub(crate) use frame::Frame;

#[derive(Clone, Debug)]
pub(crate) struct Design {
    pub(crate) frame: Frame,
    pub(crate) a: Banded,
    /// `Bᵀ`.
    pub(crate) b_t: Matrix,
    pub(crate) e: Matrix,
    /// The diagonal of `Q` for the tracked states, and that of `R`.
    pub(crate) state_weights: Vec<f64>,
    pub(crate) input_weights: Vec<f64>,
    /// The factor `β` on each later tick's cost. It is 1 unless some mode is left alone.
    pub(crate) discount: f64,
    /// `βP`.
    pub(crate) cost: Matrix,
    pub(crate) gain: Matrix,
    /// `L⁻ᵀ`.
    pub(crate) push_gain: Matrix,
    /// `(I − β(A − BK))ᵀ`, which sums the effects of a constant cost over all time.
    pub(crate) adjoint_settling: Lu,
    /// Where `ξ`, and below it `u`, settle, by `[v; ξ; ℓ]`. With a discount it is their discounted
    /// mean over all time, and only then does the present `ξ` count.
    pub(crate) settled: Matrix,
}

impl Design {
    fn new(frame: Frame, has_residuals: bool) -> Self {
        let (size, inputs, task) = (frame.size(), frame.inputs(), &frame.task);
        let residuals = if has_residuals { frame.states() } else { 0 };
        let loads = 1 + task.signals.disturbances.len() + residuals;
        let state_weight = |&state: &usize| task.states[state].weight * frame.scales[state].powi(2);
        let input_weights = task.inputs.iter().zip(&frame.drive_scales);
        Self {
            a: Banded::zeros(size, size),
            b_t: Matrix::zeros(inputs, size),
            e: Matrix::zeros(size, loads),
            state_weights: frame.tracked.iter().map(state_weight).collect(),
            input_weights: input_weights
                .map(|(input, scale)| input.weight * scale * scale)
                .collect(),
            discount: 1.0,
            cost: Matrix::zeros(size, size),
            gain: Matrix::zeros(inputs, size),
            push_gain: Matrix::zeros(inputs, inputs),
            adjoint_settling: Lu::new(size),
            settled: Matrix::zeros(size + inputs, inputs + size + loads),
            frame,
        }
    }

    /// The length of `ℓ`.
    #[inline]
    pub(crate) fn loads(&self) -> usize {
        self.e.cols()
    }

    /// Where the residuals lie in `ℓ`, if it has them.
    #[inline]
    pub(crate) fn residual_slots(&self) -> Range<usize> {
        1 + self.frame.task.signals.disturbances.len()..self.loads()
    }

    /// Adds the leading entries of `E·ℓ` to `forcing`, leaving out the residuals.
    pub(crate) fn add_measured_forcing(&self, load: &[f64], forcing: &mut [f64]) {
        let measured = &load[..self.residual_slots().start];
        for (forcing, row) in forcing.iter_mut().zip(self.e.iter_rows()) {
            *forcing += dot(&row[..measured.len()], measured);
        }
    }

    /// `u = −K·ξ + L⁻ᵀ·v`.
    #[inline(always)]
    pub(crate) fn input(&self, state: &[f64], push: &[f64], input: &mut [f64]) {
        for (index, input) in input.iter_mut().enumerate() {
            *input = dot(self.push_gain.row(index), push) - dot(self.gain.row(index), state);
        }
    }

    /// The first `next.len()` entries of `A·ξ + B·u + forcing`.
    #[inline(always)]
    pub(crate) fn advance(&self, state: &[f64], input: &[f64], forcing: &[f64], next: &mut [f64]) {
        for (row, (next, forcing)) in next.iter_mut().zip(forcing).enumerate() {
            *next = forcing + self.a.row_dot(row, state);
        }
        for (index, input) in input.iter().enumerate() {
            next.iter_mut().zip(self.b_t.row(index)).for_each(|(next, b)| *next += b * input);
        }
    }

    /// One entry of `[ξ; u]`, once it has settled from this situation under a constant push.
    #[inline(always)]
    pub(crate) fn settle(&self, entry: usize, push: &[f64], situation: &Situation) -> f64 {
        let (by_push, rest) = self.settled.row(entry).split_at(push.len());
        let (by_state, by_load) = rest.split_at(self.frame.size());
        let remembered = if self.discount < 1.0 { dot(by_state, situation.state()) } else { 0.0 };
        dot(by_push, push) + remembered + dot(by_load, situation.load())
    }
}
