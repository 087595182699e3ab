//! The Cholesky factorisation.

use super::triangular::{self, Triangle};
use super::{Breakdown, Matrix, View, axpy, dot};
use crate::lanes::vectorize;

/// `A = LLᵀ` for a symmetric positive definite `A`, in storage that is reused.
#[derive(Clone, Debug)]
pub struct Cholesky {
    lower: Matrix,
}

impl Cholesky {
    /// Storage for matrices of up to `size` rows.
    pub fn new(size: usize) -> Self {
        Self { lower: Matrix::identity(size) }
    }

    /// Factors the symmetric matrix whose lower triangle is that of `matrix`.
    ///
    /// Fails if it is not positive definite, or not finite.
    pub fn factor<'a>(&mut self, matrix: impl Into<View<'a>>) -> Result<(), Breakdown> {
        self.lower.copy_from(matrix);
        self.factor_in_place()
    }

    fn factor_in_place(&mut self) -> Result<(), Breakdown> {
        let size = self.lower.rows();
        self.lower.check_shape(size, size);
        vectorize(
            #[inline(always)]
            |_| {
                for col in 0..size {
                    let (above, below) = self.lower.as_mut_slice().split_at_mut((col + 1) * size);
                    let (known, rest) = above[col * size..].split_at_mut(col);
                    let pivot = rest[0] - dot(known, known);
                    if !(pivot > 0.0 && pivot.is_finite()) {
                        return Err(Breakdown { row: col });
                    }
                    rest.fill(0.0);
                    rest[0] = pivot.sqrt();
                    let reciprocal = rest[0].recip();
                    for row in below.chunks_exact_mut(size) {
                        row[col] = (row[col] - dot(&row[..col], known)) * reciprocal;
                    }
                }
                Ok(())
            },
        )
    }

    /// `L`, with zeros above its diagonal.
    pub fn lower(&self) -> &Matrix {
        &self.lower
    }

    /// `x = A⁻¹x`.
    pub fn solve(&self, x: &mut [f64]) {
        self.solve_lower(x);
        self.solve_upper(x);
    }

    /// `x = L⁻¹x`.
    pub fn solve_lower(&self, x: &mut [f64]) {
        self.lower.check_shape(x.len(), x.len());
        for (index, row) in self.lower.iter_rows().enumerate() {
            x[index] = (x[index] - dot(&row[..index], &x[..index])) / row[index];
        }
    }

    /// `x = L⁻ᵀx`.
    pub fn solve_upper(&self, x: &mut [f64]) {
        self.lower.check_shape(x.len(), x.len());
        for index in (0..x.len()).rev() {
            let row = self.lower.row(index);
            let solved = x[index] / row[index];
            x[index] = solved;
            axpy(&mut x[..index], -solved, &row[..index]);
        }
    }

    /// `X = A⁻¹X`.
    pub fn solve_matrix(&self, x: &mut Matrix) {
        self.solve_lower_matrix(x);
        self.solve_upper_matrix(x);
    }

    /// `X = L⁻¹X`.
    pub fn solve_lower_matrix(&self, x: &mut Matrix) {
        let width = x.cols();
        triangular::solve((&self.lower).into(), Triangle::Lower, x.as_mut_slice(), width);
    }

    /// `X = L⁻ᵀX`.
    pub fn solve_upper_matrix(&self, x: &mut Matrix) {
        let width = x.cols();
        triangular::solve(self.lower.t(), Triangle::Upper, x.as_mut_slice(), width);
    }
}
