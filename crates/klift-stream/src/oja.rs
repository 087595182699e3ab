//! The published learner: gradient steps on low-rank factors.

use klift_core::dense::{Cholesky, axpy, dot, norm};
use klift_core::lanes::vectorize;
use klift_core::{Archive, Error, Matrix};

use crate::{Rank, RankChange, RankRule, Turn, check_positive, is_usable};

/// The step sizes and QR schedule of an [`Oja`] learner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OjaSettings {
    /// The step size `η` at the start.
    pub step: f64,
    /// After this many samples the step has halved, as `1/t`. Infinity keeps it constant.
    pub step_halving: f64,
    /// `ρ`, which shrinks `V` and `W`.
    pub regularization: f64,
    /// The most samples from one QR to the next.
    pub qr_every: usize,
    /// A QR also follows when `‖UᵀU − I‖` (Frobenius) exceeds this.
    pub qr_drift: f64,
}

impl Default for OjaSettings {
    fn default() -> Self {
        Self {
            step: 1e-2,
            step_halving: f64::INFINITY,
            regularization: 0.0,
            qr_every: 5,
            qr_drift: 0.1,
        }
    }
}

/// Learns `z⁺ ≈ U(Vᵀz + Wᵀu)` in `O(d r)` per sample, plus `O(d r²)` per QR.
///
/// ```text
/// c = Vᵀz + Wᵀu        e = z⁺ − Uc
/// U += η e cᵀ        V += η (z (Uᵀe)ᵀ − ρV)        W += η (u (Uᵀe)ᵀ − ρW)
/// ```
///
/// Two things differ from the printed algorithm. The tall-skinny QR is of `U` alone, and its
/// triangular factor moves into `V` and `W`, since orthonormalising both would set every singular
/// value of the model to 1. And `η` is cut to `1/(|c|² + |z|² + |u|² + |e|²)` where it is larger,
/// since such a step would diverge.
#[derive(Clone, Debug)]
pub struct Oja {
    settings: OjaSettings,
    /// `Uᵀ`, `Vᵀ` and `Wᵀ`: a row per direction, and zeros past the rank.
    u: Matrix,
    v: Matrix,
    w: Matrix,
    rank: usize,
    rule: Option<RankRule>,
    samples: usize,
    /// `UᵀU − I`, kept up to date without touching `U`.
    drift: Matrix,
    code: Vec<f64>,
    pulled: Vec<f64>,
    error: Vec<f64>,
    turn: Turn,
    gram: Matrix,
    factor: Cholesky,
}

impl Oja {
    /// Starts, for `len` features, at the model that keeps the first of them still.
    pub fn new(
        len: usize,
        inputs: usize,
        rank: Rank,
        settings: OjaSettings,
    ) -> Result<Self, Error> {
        check_positive("the step size", settings.step)?;
        check_positive("the step's halving time", settings.step_halving.min(f64::MAX))?;
        check_positive("the interval between QRs", settings.qr_every as f64)?;
        let (start, max) = (rank.start(), rank.max());
        if start == 0 || max > len {
            return Err(Error::invalid("the rank", format!("must be from 1 to {len}")));
        }
        let axes = Matrix::from_fn(max, len, |row, col| f64::from(row == col && row < start));
        Ok(Self {
            settings,
            u: axes.clone(),
            v: axes,
            w: Matrix::zeros(max, inputs),
            rank: start,
            rule: RankRule::new(rank)?,
            samples: 0,
            drift: Matrix::zeros(max, max),
            code: vec![0.0; max],
            pulled: vec![0.0; max],
            error: vec![0.0; len.max(inputs)],
            turn: Turn::new(max),
            gram: Matrix::zeros(max, max),
            factor: Cholesky::new(max),
        })
    }

    /// The number of directions in use.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// `[Uᵀ, Vᵀ, Wᵀ]`, each with a row per direction and zeros past the rank.
    pub fn factors(&self) -> [&Matrix; 3] {
        [&self.u, &self.v, &self.w]
    }

    /// One direction's rows of `Vᵀ` and `Wᵀ`, to give them a prior value.
    pub fn coefficients_mut(&mut self, direction: usize) -> [&mut [f64]; 2] {
        [self.v.row_mut(direction), self.w.row_mut(direction)]
    }

    /// `next = U(Vᵀz + Wᵀu)`.
    pub fn predict(&mut self, z: &[f64], input: &[f64], next: &mut [f64]) {
        self.encode(z, input);
        self.u.apply_transposed(&self.code, next);
    }

    /// Takes a sample, and returns `|e|`. One that is not finite changes nothing.
    pub fn update(&mut self, z: &[f64], input: &[f64], next: &[f64]) -> Option<f64> {
        self.encode(z, input);
        let error = &mut self.error[..z.len()];
        error.copy_from_slice(next);
        self.u.add_applied_transposed(-1.0, &self.code, error);
        if ![z, input, error, &self.code].into_iter().all(is_usable) {
            return None;
        }
        let residual = norm(error);
        self.u.apply(error, &mut self.pulled);
        let scheduled =
            self.settings.step / (1.0 + self.samples as f64 / self.settings.step_halving);
        let curvature =
            dot(&self.code, &self.code) + dot(z, z) + dot(input, input) + residual * residual;
        self.descend(z, input, scheduled.min(curvature.recip()), residual);
        self.samples += 1;
        if self.samples.is_multiple_of(self.settings.qr_every)
            || self.drift.norm() > self.settings.qr_drift
        {
            self.orthonormalize();
        }
        self.adapt_rank(residual);
        Some(residual)
    }

    /// Shows the state to a checkpoint.
    pub fn archive(&mut self, archive: &mut Archive) {
        archive.count("factor rank", &mut self.rank, self.u.rows());
        archive.count("factor samples", &mut self.samples, usize::MAX - 1);
        archive.numbers("factor U", self.u.as_mut_slice());
        archive.numbers("factor V", self.v.as_mut_slice());
        archive.numbers("factor W", self.w.as_mut_slice());
        archive.numbers("factor drift", self.drift.as_mut_slice());
        if let Some(rule) = &mut self.rule {
            rule.archive(archive);
        }
    }

    fn encode(&mut self, z: &[f64], input: &[f64]) {
        self.v.apply(z, &mut self.code);
        self.w.add_applied(1.0, input, &mut self.code);
    }

    fn descend(&mut self, z: &[f64], input: &[f64], step: f64, residual: f64) {
        let kept = 1.0 - step * self.settings.regularization;
        if kept < 1.0 {
            self.v *= kept;
            self.w *= kept;
        }
        vectorize(
            #[inline(always)]
            |_| {
                for row in 0..self.rank {
                    let (code, pulled) = (step * self.code[row], step * self.pulled[row]);
                    axpy(self.u.row_mut(row), code, &self.error[..z.len()]);
                    axpy(self.v.row_mut(row), pulled, z);
                    axpy(self.w.row_mut(row), pulled, input);
                    let drift = self.drift.row_mut(row);
                    axpy(drift, code, &self.pulled);
                    axpy(drift, pulled + step * code * residual * residual, &self.code);
                }
            },
        );
    }

    /// The QR of `U` through the Cholesky factor of `UᵀU`, which is accurate this near to `I`.
    fn orthonormalize(&mut self) {
        for row in 0..self.u.rows() {
            self.u.apply(self.u.row(row), self.gram.row_mut(row));
            self.gram[(row, row)] += f64::from(row >= self.rank);
        }
        self.drift.as_mut_slice().fill(0.0);
        if self.factor.factor(&self.gram).is_err() {
            return;
        }
        self.factor.solve_lower_matrix(&mut self.u);
        let lower = self.factor.lower();
        for factor in [&mut self.v, &mut self.w] {
            for row in 0..self.rank {
                factor.row_mut(row).iter_mut().for_each(|entry| *entry *= lower[(row, row)]);
                for below in row + 1..self.rank {
                    let (row_entries, below_entries) = factor.two_rows_mut(row, below);
                    axpy(row_entries, lower[(below, row)], below_entries);
                }
            }
        }
    }

    fn adapt_rank(&mut self, residual: f64) {
        let Some(rule) = &mut self.rule else { return };
        match rule.observe(&self.code[..self.rank], residual * residual, 1.0) {
            RankChange::Keep => {}
            RankChange::Grow => self.grow(),
            RankChange::Shrink(direction) => {
                self.turn.aim(direction);
                for factor in [&mut self.u, &mut self.v, &mut self.w] {
                    let combination = &mut self.error[..factor.cols()];
                    self.turn.apply_to_rows(factor, combination);
                }
                self.rank -= 1;
                self.orthonormalize();
            }
        }
    }

    /// Adds the direction of the latest error to `U`. Its rows of `V` and `W` start at zero.
    fn grow(&mut self) {
        self.orthonormalize();
        let error = &mut self.error[..self.u.cols()];
        self.u.apply(error, &mut self.pulled);
        self.u.add_applied_transposed(-1.0, &self.pulled, error);
        let length = norm(error);
        if length.is_normal() {
            axpy(self.u.row_mut(self.rank), length.recip(), error);
            self.rank += 1;
        }
    }
}
