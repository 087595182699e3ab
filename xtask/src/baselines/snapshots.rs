//! Batch EDMD as the paper counts it: stored snapshots, their products, and one solve.

use klift_core::Matrix;
use klift_core::dense::Cholesky;

use crate::Result;

/// Pairs of lifted states, a row each.
pub struct Snapshots {
    /// `[z; u]`.
    pub regressors: Matrix,
    /// `z⁺`.
    pub successors: Matrix,
}

impl Snapshots {
    /// Room for `count` pairs of `size` functions under some `inputs`.
    pub fn zeros(count: usize, size: usize, inputs: usize) -> Self {
        let regressors = Matrix::zeros(count, size + inputs);
        Self { regressors, successors: Matrix::zeros(count, size) }
    }

    /// Fills one row.
    pub fn set(&mut self, row: usize, z: &[f64], input: &[f64], next: &[f64]) {
        let (lifted, drive) = self.regressors.row_mut(row).split_at_mut(z.len());
        lifted.copy_from_slice(z);
        drive.copy_from_slice(input);
        self.successors.row_mut(row).copy_from_slice(next);
    }

    /// The `[K B]` that minimises the summed squared error plus `ridge` times its own squares.
    pub fn solve(&self, ridge: f64) -> Result<Matrix> {
        /// Products go by blocks of rows that stay in the cache.
        const BLOCK: usize = 64;
        let (count, width) = (self.regressors.rows(), self.regressors.cols());
        let size = self.successors.cols();
        let (mut gram, mut cross) = (Matrix::zeros(width, width), Matrix::zeros(width, size));
        for first in (0..count).step_by(BLOCK) {
            let rows = first..count.min(first + BLOCK);
            let regressors = self.regressors.view(rows.clone(), 0..width);
            gram.add_symmetric_product(1.0, regressors.t(), regressors);
            cross.add_product(1.0, regressors.t(), self.successors.view(rows, 0..size));
        }
        gram.add_diagonal(ridge);
        let mut factor = Cholesky::new(width);
        factor.factor(&gram).map_err(|_| "the snapshots do not determine a model")?;
        factor.solve_matrix(&mut cross);
        Ok(cross.transpose())
    }
}
