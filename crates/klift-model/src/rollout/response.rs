//! A linear model's rollout as a convolution, whose cost does not depend on the size of `z`.
//!
//! With `z⁺ = Az + Bv + c` and increments `d = Cz + Dv + e`, step `t` has
//! `d(t) = CAᵗz(0) + e + Σₖ CAᵏc + Dv(t) + Σₖ CAᵏB·v(t − 1 − k)`, summed over `k < t`.
//! Only the terms in `v` differ between lanes.

use klift_core::dense::dot;
use klift_core::lanes::{LaneMap, flush};
use klift_core::{Lanes, Matrix};

use super::increments_of;
use crate::{Form, InputLift, Model};

pub(super) struct Response {
    read: Vec<usize>,
    /// The rows of their increments.
    rows: Vec<usize>,
    /// `[D, CB, CAB, …]`, on the drives so far with the newest first.
    forced: LaneMap,
    /// For each step and then each of `rows`, the constant and `CAᵗ`.
    unforced: Matrix,
    /// The same at this tick's `z(0)`.
    free: Vec<f64>,
    horizon: usize,
}

impl Response {
    /// The response of a linear model, if its mean step takes under `budget` multiplications.
    pub(super) fn within(
        budget: usize,
        model: &Model,
        read: &[bool],
        horizon: usize,
    ) -> Option<Self> {
        let (rows, drives, size) =
            (increments_of(model, read), model.sizes.factors, model.sizes.lifted);
        let cost = (rows.len() * drives).saturating_mul(horizon.div_ceil(2));
        if model.form() != Form::Linear || cost >= budget {
            return None;
        }
        let (matrices, weights) = (model.lifted_matrices()?, &model.parts().weights);
        let (a, b) = (matrices.a.block(0..size, 0..size), matrices.b.block(0..size, 0..drives));
        let column = |col: usize| rows.iter().map(move |&row| weights[(row, col)]);
        let mut constant: Vec<f64> = column(0).collect();
        let mut output = Matrix::from_fn(rows.len(), size, |at, col| weights[(rows[at], 1 + col)]);
        let mut impulse = Matrix::from_fn(rows.len(), drives, |at, col| {
            weights[(rows[at], (1 + col) * (1 + size))]
        });
        let mut forced = Matrix::zeros(model.sizes.increments, 1 + horizon * drives);
        let mut unforced = Matrix::zeros(0, 1 + size);
        for step in 0..horizon {
            for (at, &row) in rows.iter().enumerate() {
                for (col, &weight) in impulse.row(at).iter().enumerate() {
                    forced[(row, 1 + step * drives + col)] = flush(weight);
                }
                unforced.push_row(&[&constant[at..=at], output.row(at)].concat());
            }
            output.add_applied(1.0, &matrices.constant[..size], &mut constant);
            (impulse, output) = (&output * &b, &output * &a);
        }
        Some(Self {
            read: (0..read.len()).filter(|&state| read[state]).collect(),
            forced: LaneMap::new(&forced, 0, &rows),
            free: vec![0.0; unforced.rows()],
            unforced,
            rows,
            horizon,
        })
    }

    /// Room for the variables, the increments, and every step's drives.
    pub(super) fn scratch_len(&self, model: &Model) -> usize {
        model.sizes.variables + model.sizes.increments + self.horizon * model.sizes.factors
    }

    pub(super) fn prepare(&mut self, z: &[f64]) {
        for (free, row) in self.free.iter_mut().zip(self.unforced.iter_rows()) {
            *free = flush(row[0] + dot(&row[1..], z));
        }
    }

    #[inline(always)]
    pub(super) fn advance(
        &self,
        model: &Model,
        step: usize,
        drive: &[Lanes],
        states: &mut [Lanes],
        memory: &mut [Lanes],
    ) {
        let basis = model.dictionary().basis();
        let (variables, rest) = memory.split_at_mut(model.sizes.variables);
        let (increments, history) = rest.split_at_mut(model.sizes.increments);
        let history = &mut history[(self.horizon - 1 - step) * drive.len()..];
        InputLift::None.evaluate(&basis.scaling().drives, drive, history);
        self.forced.apply(&[], history, increments);
        for (&row, &free) in self.rows.iter().zip(&self.free[step * self.rows.len()..]) {
            increments[row] = increments[row] + free;
        }
        for &state in &self.read {
            basis.motions()[state].apply(increments, variables, Some(&mut states[state]));
        }
    }
}
