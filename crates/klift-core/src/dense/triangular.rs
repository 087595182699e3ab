//! Triangular solves with many right-hand sides, by halving so that products do most of the work.

use super::product::{Part, accumulate};
use super::{View, axpy};
use crate::lanes::vectorize;

/// Up to this size, plain substitution is faster than halving.
const SUBSTITUTION_ROWS: usize = 6;

/// Which entries of a square matrix make up a triangular one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Triangle {
    Lower,
    /// Those below the diagonal, with ones on it.
    UnitLower,
    Upper,
}

/// `x = T⁻¹x`, where `T` is that `triangle` of `matrix` and `x` holds rows of `width` entries.
pub(super) fn solve(matrix: View, triangle: Triangle, x: &mut [f64], width: usize) {
    let size = matrix.rows();
    assert_eq!(x.len(), size * width, "the right-hand side has the wrong number of rows");
    if size <= SUBSTITUTION_ROWS {
        return vectorize(
            #[inline(always)]
            |_| substitute(matrix, triangle, x, width),
        );
    }
    let half = (size / 2).next_multiple_of(SUBSTITUTION_ROWS);
    let (top, bottom) = x.split_at_mut(half * width);
    let (top, bottom) = ((0..half, top), (half..size, bottom));
    let ((first, known), (second, unknown)) =
        if triangle == Triangle::Upper { (bottom, top) } else { (top, bottom) };
    solve(matrix.view(first.clone(), first.clone()), triangle, known, width);
    let known = View::new(first.len(), width, known);
    accumulate(unknown, -1.0, matrix.view(second.clone(), first), known, Part::Whole);
    solve(matrix.view(second.clone(), second), triangle, unknown, width);
}

#[inline(always)]
fn substitute(matrix: View, triangle: Triangle, x: &mut [f64], width: usize) {
    let size = matrix.rows();
    for step in 0..size {
        let row = if triangle == Triangle::Upper { size - 1 - step } else { step };
        let (above, rest) = x.split_at_mut(row * width);
        let (unknown, below) = rest.split_at_mut(width);
        let (first, known) =
            if triangle == Triangle::Upper { (row + 1, below) } else { (0, above) };
        for index in 0..step {
            axpy(unknown, -matrix.at(row, first + index), &known[index * width..][..width]);
        }
        if triangle != Triangle::UnitLower {
            let reciprocal = matrix.at(row, row).recip();
            unknown.iter_mut().for_each(|entry| *entry *= reciprocal);
        }
    }
}
