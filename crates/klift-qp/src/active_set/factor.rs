//! The inverse of the active rows' Gram matrix, as rows come and go.

use klift_core::Matrix;
use klift_core::dense::{axpy, dot};

use super::rows::BLOCK;

/// The lower triangular `T` with `G⁻¹ = TᵀT`.
///
/// With the inverse factor at hand a solve is two products, whose rows do not wait for one another
/// as those of a substitution do. Everything above the diagonal is kept at zero.
#[derive(Clone, Debug)]
pub(super) struct InverseFactor {
    lower: Matrix,
    size: usize,
    /// The row that a removal rotates out.
    carried: Vec<f64>,
}

impl InverseFactor {
    pub(super) fn new(capacity: usize) -> Self {
        let width = capacity.next_multiple_of(BLOCK);
        Self { lower: Matrix::zeros(capacity, width), size: 0, carried: vec![0.0; width] }
    }

    /// The length of the vectors that [`solve`](Self::solve) takes.
    pub(super) fn width(&self) -> usize {
        self.lower.cols()
    }

    #[inline(always)]
    pub(super) fn size(&self) -> usize {
        self.size
    }

    pub(super) fn clear(&mut self) {
        self.size = 0;
    }

    /// `x = G⁻¹b`. Returns `bᵀG⁻¹b`. The padding of `b` must be finite.
    #[inline(always)]
    pub(super) fn solve(&self, b: &[f64], x: &mut [f64]) -> f64 {
        x[..self.size.next_multiple_of(BLOCK)].fill(0.0);
        let mut energy = 0.0;
        for index in 0..self.size {
            let end = (index + 1).next_multiple_of(BLOCK);
            let row = &self.lower.row(index)[..end];
            let half_solved = dot(row, &b[..end]);
            axpy(&mut x[..end], half_solved, row);
            energy += half_solved * half_solved;
        }
        energy
    }

    /// Appends a row that is this `combination` of the others, plus a part of length `distance`
    /// at right angles to them.
    #[inline(always)]
    pub(super) fn push(&mut self, combination: &[f64], distance: f64) {
        let (size, diagonal) = (self.size, distance.recip());
        let row = self.lower.row_mut(size);
        row.iter_mut().zip(&combination[..size]).for_each(|(entry, c)| *entry = -c * diagonal);
        row[size] = diagonal;
        self.size += 1;
    }

    /// Removes a row. Givens rotations gather its column of `T` into one row, which is dropped.
    #[inline(always)]
    pub(super) fn remove(&mut self, removed: usize) {
        let carried = &mut self.carried[..self.size];
        carried.copy_from_slice(&self.lower.row(removed)[..self.size]);
        let mut gathered = carried[removed];
        for index in removed + 1..self.size {
            let (new, old) = self.lower.two_rows_mut(index - 1, index);
            let length = (gathered * gathered + old[removed] * old[removed]).sqrt();
            let (cos, sin) = (gathered / length, old[removed] / length);
            gathered = length;
            let (before, after) = (..removed, removed + 1..index + 1);
            rotate(&mut new[before], &old[before], &mut carried[before], cos, sin);
            rotate(&mut new[removed..index], &old[after.clone()], &mut carried[after], cos, sin);
        }
        self.size -= 1;
    }
}

#[inline(always)]
fn rotate(new: &mut [f64], old: &[f64], carried: &mut [f64], cos: f64, sin: f64) {
    for ((new, old), carried) in new.iter_mut().zip(old).zip(carried) {
        *new = cos * old - sin * *carried;
        *carried = sin * old + cos * *carried;
    }
}
