//! Gaussian elimination with row pivoting.

use super::triangular::{self, Triangle};
use super::{Breakdown, Matrix, View, axpy, dot};
use crate::lanes::vectorize;

/// `PA = LU` for a square `A`, in storage that is reused.
#[derive(Clone, Debug)]
pub struct Lu {
    /// `U`, and below its diagonal `L`.
    factors: Matrix,
    /// The row that was exchanged with each row, in turn.
    pivots: Vec<usize>,
}

impl Lu {
    /// Storage for matrices of up to `size` rows.
    pub fn new(size: usize) -> Self {
        Self { factors: Matrix::identity(size), pivots: (0..size).collect() }
    }

    /// Factors `matrix`. Fails if a pivot is zero or not finite; a matrix that is merely close to
    /// singular passes.
    pub fn factor<'a>(&mut self, matrix: impl Into<View<'a>>) -> Result<(), Breakdown> {
        self.factors.copy_from(matrix);
        self.factor_in_place()
    }

    fn factor_in_place(&mut self) -> Result<(), Breakdown> {
        let size = self.factors.rows();
        self.factors.check_shape(size, size);
        self.pivots.clear();
        vectorize(
            #[inline(always)]
            |_| {
                for col in 0..size {
                    let magnitude = |&row: &usize| self.factors[(row, col)].abs().to_bits();
                    let pivot = (col..size).rev().max_by_key(magnitude).unwrap_or(col);
                    self.pivots.push(pivot);
                    self.factors.swap_rows(col, pivot);
                    let (above, below) = self.factors.as_mut_slice().split_at_mut((col + 1) * size);
                    let pivot_row = &above[col * size + col..];
                    if !pivot_row[0].is_normal() {
                        return Err(Breakdown { row: col });
                    }
                    let reciprocal = pivot_row[0].recip();
                    for row in below.chunks_exact_mut(size) {
                        let multiplier = row[col] * reciprocal;
                        row[col] = multiplier;
                        axpy(&mut row[col + 1..], -multiplier, &pivot_row[1..]);
                    }
                }
                Ok(())
            },
        )
    }

    /// `x = A⁻¹x`.
    pub fn solve(&self, x: &mut [f64]) {
        self.factors.check_shape(x.len(), x.len());
        self.pivots.iter().enumerate().for_each(|(row, &pivot)| x.swap(row, pivot));
        for (index, row) in self.factors.iter_rows().enumerate() {
            x[index] -= dot(&row[..index], &x[..index]);
        }
        for index in (0..x.len()).rev() {
            let row = self.factors.row(index);
            x[index] = (x[index] - dot(&row[index + 1..], &x[index + 1..])) / row[index];
        }
    }

    /// `X = A⁻¹X`.
    pub fn solve_matrix(&self, x: &mut Matrix) {
        self.pivots.iter().enumerate().for_each(|(row, &pivot)| x.swap_rows(row, pivot));
        let width = x.cols();
        for triangle in [Triangle::UnitLower, Triangle::Upper] {
            triangular::solve((&self.factors).into(), triangle, x.as_mut_slice(), width);
        }
    }
}
