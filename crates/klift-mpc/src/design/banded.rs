//! A matrix that skips the zeros at both ends of each row.

use std::ops::Range;

use klift_core::Matrix;
use klift_core::dense::{axpy, dot};

/// Most rows of a model with delays only shift one entry, so products cost little more than the
/// states' own rows do.
#[derive(Clone, Debug)]
pub(crate) struct Banded {
    dense: Matrix,
    bands: Vec<Range<usize>>,
}

impl Banded {
    pub(super) fn zeros(rows: usize, cols: usize) -> Self {
        Self { dense: Matrix::zeros(rows, cols), bands: vec![0..0; rows] }
    }

    /// Lets `edit` change the entries, and then finds the bands again.
    pub(super) fn edit(&mut self, edit: impl FnOnce(&mut Matrix)) {
        edit(&mut self.dense);
        for (band, row) in self.bands.iter_mut().zip(self.dense.iter_rows()) {
            let end = row.iter().rposition(|&entry| entry != 0.0).map_or(0, |last| last + 1);
            *band = row[..end].iter().position(|&entry| entry != 0.0).unwrap_or(0)..end;
        }
    }

    pub(crate) fn dense(&self) -> &Matrix {
        &self.dense
    }

    /// How many entries a product reads.
    pub(crate) fn work(&self) -> usize {
        self.bands.iter().map(Range::len).sum()
    }

    /// One entry of `self·x`.
    #[inline(always)]
    pub(crate) fn row_dot(&self, row: usize, x: &[f64]) -> f64 {
        let band = &self.bands[row];
        dot(&self.dense.row(row)[band.clone()], &x[band.clone()])
    }

    /// `y += selfᵀ·x`.
    #[inline(always)]
    pub(crate) fn add_transposed(&self, x: &[f64], y: &mut [f64]) {
        for (row, (band, &x)) in self.bands.iter().zip(x).enumerate() {
            axpy(&mut y[band.clone()], x, &self.dense.row(row)[band.clone()]);
        }
    }
}
