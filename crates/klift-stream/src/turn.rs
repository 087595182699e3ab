//! The change of coordinates by which a subspace gives up one direction.

use klift_core::Matrix;
use klift_core::dense::{axpy, dot};
use klift_core::lanes::vectorize;

use crate::rows::add_rows;

/// A reflection `I − hhᵀ` that moves one direction to the last axis, which is then dropped.
///
/// It has rank one, so it turns a basis of `r` vectors of length `d` in `O(d r)`, where a change to
/// eigenvectors would take `O(d r²)`.
#[derive(Clone, Debug)]
pub struct Turn {
    /// `h`, of length √2.
    normal: Vec<f64>,
}

impl Turn {
    pub(crate) fn new(max_axes: usize) -> Self {
        Self { normal: Vec::with_capacity(max_axes) }
    }

    /// Becomes the turn that drops this unit vector.
    pub(crate) fn aim(&mut self, direction: &[f64]) {
        let last = direction[direction.len() - 1];
        // Of the direction's two signs, the one nearer the last axis leaves the others in place.
        let scale = 1f64.copysign(last) / (1.0 + last.abs()).sqrt();
        self.normal.clear();
        self.normal.extend(direction.iter().map(|entry| entry * scale));
        self.normal[direction.len() - 1] += scale.abs();
    }

    /// Turns coordinates, and zeroes the dropped one. The slice may end just before that one.
    #[inline]
    pub fn apply(&self, coordinates: &mut [f64]) {
        let len = self.normal.len().min(coordinates.len());
        let along = dot(&self.normal[..len], &coordinates[..len]);
        axpy(&mut coordinates[..len], -along, &self.normal[..len]);
        if let Some(dropped) = coordinates.get_mut(self.normal.len() - 1) {
            *dropped = 0.0;
        }
    }

    /// Turns a matrix whose columns from `first` on belong to the coordinates.
    pub fn apply_to_columns(&self, matrix: &mut Matrix, first: usize) {
        (0..matrix.rows()).for_each(|row| self.apply(&mut matrix.row_mut(row)[first..]));
    }

    /// Turns a square matrix whose rows and columns from `first` on belong to the coordinates.
    pub(crate) fn apply_to_both(&self, matrix: &mut Matrix, first: usize) {
        let size = matrix.rows();
        self.apply_to_columns(matrix, first);
        let entries = &mut matrix.as_mut_slice()[first * size..];
        let normal = &self.normal[..self.normal.len().min(size - first)];
        for col in 0..size {
            let at = |row: usize| row * size + col;
            let along: f64 = (0..normal.len()).map(|row| entries[at(row)] * normal[row]).sum();
            (0..normal.len()).for_each(|row| entries[at(row)] -= along * normal[row]);
        }
        if let Some(dropped) = entries.chunks_exact_mut(size).nth(self.normal.len() - 1) {
            dropped.fill(0.0);
        }
    }

    /// Turns a matrix that has a row per coordinate, given scratch as long as a row.
    pub(crate) fn apply_to_rows(&self, matrix: &mut Matrix, combination: &mut [f64]) {
        let dropped = self.normal.len() - 1;
        combination.fill(0.0);
        vectorize(
            #[inline(always)]
            |_| {
                add_rows(combination, 1.0, &self.normal, matrix.as_slice());
                for (row, &weight) in self.normal[..dropped].iter().enumerate() {
                    axpy(matrix.row_mut(row), -weight, combination);
                }
            },
        );
        matrix.row_mut(dropped).fill(0.0);
    }
}
