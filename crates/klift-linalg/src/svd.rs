//! The singular value decomposition.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::svd::{ComputeSvdVectors, svd, svd_scratch};
use faer::{ColMut, Par};
use klift_core::Matrix;

use crate::{Error, borrow, borrow_transposed};

/// The thin decomposition `A = U·diag(values)·Vᵀ`, with as many values as `A`'s shorter side.
#[derive(Clone, Debug, PartialEq)]
pub struct Svd {
    /// The left singular vectors, one per column.
    pub u: Matrix,
    /// The singular values, largest first.
    pub values: Vec<f64>,
    /// The right singular vectors, one per column.
    pub v: Matrix,
}

impl Svd {
    /// Decomposes `matrix`.
    pub fn new(matrix: &Matrix) -> Result<Self, Error> {
        let (rows, cols) = (matrix.rows(), matrix.cols());
        let count = rows.min(cols);
        let (mut u, mut v) = (Matrix::zeros(count, rows), Matrix::zeros(count, cols));
        let mut values = vec![0.0; count];
        let thin = ComputeSvdVectors::Thin;
        let scratch = svd_scratch::<f64>(rows, cols, thin, thin, Par::Seq, Default::default());
        svd(
            borrow(matrix)?,
            ColMut::from_slice_mut(&mut values).as_diagonal_mut(),
            Some(borrow_transposed(&mut u)),
            Some(borrow_transposed(&mut v)),
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(scratch)),
            Default::default(),
        )
        .map_err(|_| Error::NoConvergence)?;
        Ok(Self { u: u.transpose(), values, v: v.transpose() })
    }

    /// How many singular values exceed `tolerance` times the largest.
    pub fn rank(&self, tolerance: f64) -> usize {
        self.values.iter().take_while(|&&value| value > tolerance * self.values[0]).count()
    }

    /// The pseudo-inverse, with singular values up to `tolerance` times the largest taken as zero.
    pub fn pseudo_inverse(&self, tolerance: f64) -> Matrix {
        let rank = self.rank(tolerance);
        let scaled = |row, col| self.v[(row, col)] / self.values[col];
        &Matrix::from_fn(self.v.rows(), rank, scaled) * self.u.view(0..self.u.rows(), 0..rank).t()
    }
}
