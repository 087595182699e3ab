//! How features follow one another.

use klift_core::dense::{Cholesky, axpy};
use klift_core::{Archive, Matrix};

use crate::Turn;

/// The ridge fit `F = (Σ w y⁺yᵀ)(Σ w yyᵀ + H₀)⁻¹` of `y⁺ = Fy`.
///
/// Unlike a recursive fit it is solved afresh from its sums, so it shrinks to zero where evidence is
/// forgotten or turned away, and never keeps a growing mode that the data do not show.
#[derive(Clone, Debug)]
pub(crate) struct Succession {
    cross: Matrix,
    gram: Matrix,
    precision: Vec<f64>,
    map: Matrix,
    factor: Cholesky,
    transposed: Matrix,
}

impl Succession {
    pub(crate) fn new(precision: &[f64]) -> Self {
        let zeros = Matrix::zeros(precision.len(), precision.len());
        let factor = Cholesky::new(precision.len());
        Self {
            cross: zeros.clone(),
            gram: zeros.clone(),
            precision: precision.to_vec(),
            transposed: zeros.clone(),
            map: zeros,
            factor,
        }
    }

    /// `F`.
    pub(crate) fn map(&self) -> &Matrix {
        &self.map
    }

    pub(crate) fn update(&mut self, now: &[f64], next: &[f64], weight: f64) {
        for (row, precision) in self.precision.iter().enumerate() {
            axpy(self.cross.row_mut(row), weight * next[row], now);
            axpy(self.gram.row_mut(row), weight * now[row], now);
            self.map.row_mut(row).copy_from_slice(self.gram.row(row));
            self.map[(row, row)] += precision;
        }
        if self.factor.factor(&self.map).is_err() {
            return self.map.as_mut_slice().fill(0.0);
        }
        self.transposed.copy_from(self.cross.t());
        self.factor.solve_matrix(&mut self.transposed);
        self.map.copy_from(self.transposed.t());
    }

    pub(crate) fn turn(&mut self, turn: &Turn, first: usize) {
        turn.apply_to_both(&mut self.cross, first);
        turn.apply_to_both(&mut self.gram, first);
    }

    pub(crate) fn forget(&mut self, kept: f64) {
        self.cross *= kept;
        self.gram *= kept;
    }

    pub(crate) fn archive(&mut self, archive: &mut Archive) {
        archive.numbers("feature succession", self.cross.as_mut_slice());
        archive.numbers("feature energy", self.gram.as_mut_slice());
        archive.numbers("feature transition", self.map.as_mut_slice());
    }
}
