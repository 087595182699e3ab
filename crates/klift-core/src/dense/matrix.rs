//! The matrix type.

use std::ops::{Index, IndexMut, Range};

use super::View;

/// A dense `f64` matrix, stored row after row with no padding.
///
/// Methods panic on a wrong index or shape, as slices do.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matrix {
    rows: usize,
    cols: usize,
    entries: Vec<f64>,
}

impl Matrix {
    /// Takes the entries row after row.
    pub fn from_vec(rows: usize, cols: usize, entries: Vec<f64>) -> Self {
        assert_eq!(entries.len(), rows * cols, "a {rows}×{cols} matrix needs that many entries");
        Self { rows, cols, entries }
    }

    /// Copies rows of equal length: `Matrix::from_rows(&[[1.0, 2.0], [3.0, 4.0]])`.
    pub fn from_rows(rows: &[impl AsRef<[f64]>]) -> Self {
        let mut matrix = Self::zeros(0, rows.first().map_or(0, |row| row.as_ref().len()));
        rows.iter().for_each(|row| matrix.push_row(row.as_ref()));
        matrix
    }

    /// `entry(row, col)` at each place.
    pub fn from_fn(rows: usize, cols: usize, mut entry: impl FnMut(usize, usize) -> f64) -> Self {
        let mut entries = Vec::with_capacity(rows * cols);
        for row in 0..rows {
            entries.extend((0..cols).map(|col| entry(row, col)));
        }
        Self { rows, cols, entries }
    }

    /// All zeros.
    pub fn zeros(rows: usize, cols: usize) -> Self {
        Self { rows, cols, entries: vec![0.0; rows * cols] }
    }

    /// The square matrix with this diagonal.
    pub fn diagonal(diagonal: &[f64]) -> Self {
        let size = diagonal.len();
        Self::from_fn(size, size, |row, col| if row == col { diagonal[row] } else { 0.0 })
    }

    /// The identity.
    pub fn identity(size: usize) -> Self {
        Self::diagonal(&vec![1.0; size])
    }

    /// The number of rows.
    #[inline]
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    #[inline]
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// The entries, row after row.
    #[inline]
    pub fn as_slice(&self) -> &[f64] {
        &self.entries
    }

    /// The entries, row after row.
    #[inline]
    pub fn as_mut_slice(&mut self) -> &mut [f64] {
        &mut self.entries
    }

    /// One row.
    #[inline]
    pub fn row(&self, row: usize) -> &[f64] {
        &self.entries[row * self.cols..][..self.cols]
    }

    /// One row.
    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.entries[row * self.cols..][..self.cols]
    }

    /// Every row, from the top.
    pub fn iter_rows(&self) -> impl ExactSizeIterator<Item = &[f64]> + Clone {
        (0..self.rows).map(|row| self.row(row))
    }

    /// The entries of one column, from the top.
    pub fn column(&self, col: usize) -> impl ExactSizeIterator<Item = f64> + Clone {
        self.iter_rows().map(move |row| row[col])
    }

    /// Adds a row at the bottom.
    #[inline]
    pub fn push_row(&mut self, row: &[f64]) {
        assert_eq!(row.len(), self.cols, "a new row must be as long as the others");
        self.entries.extend_from_slice(row);
        self.rows += 1;
    }

    /// Returns these `rows`, and keeps only those before them. Memory is given back in large steps.
    pub fn cut_off(&mut self, rows: Range<usize>) -> Self {
        self.entries.truncate(rows.end * self.cols);
        let mut entries = match rows.start {
            0 => std::mem::take(&mut self.entries),
            start => self.entries.split_off(start * self.cols),
        };
        entries.shrink_to_fit();
        if self.entries.len() < self.entries.capacity() / 8 * 7 {
            self.entries.shrink_to_fit();
        }
        self.rows = rows.start;
        Self::from_vec(rows.len(), self.cols, entries)
    }

    /// A copy of a rectangle.
    pub fn block(&self, rows: Range<usize>, cols: Range<usize>) -> Self {
        if cols == (0..self.cols) {
            let entries = &self.entries[rows.start * self.cols..][..rows.len() * self.cols];
            return Self::from_vec(rows.len(), self.cols, entries.to_vec());
        }
        Self::from_fn(rows.len(), cols.len(), |row, col| self[(rows.start + row, cols.start + col)])
    }

    /// The transpose.
    pub fn transpose(&self) -> Self {
        Self::from_fn(self.cols, self.rows, |row, col| self[(col, row)])
    }

    /// The transpose as an operand, without a copy.
    #[inline]
    pub fn t(&self) -> View<'_> {
        View::from(self).t()
    }

    /// A rectangle as an operand, without a copy.
    #[inline]
    pub fn view(&self, rows: Range<usize>, cols: Range<usize>) -> View<'_> {
        View::from(self).view(rows, cols)
    }

    /// Becomes all zeros in this shape. Allocates only if the matrix has never been so large.
    #[inline]
    pub fn set_zeros(&mut self, rows: usize, cols: usize) {
        (self.rows, self.cols) = (rows, cols);
        self.entries.clear();
        self.entries.resize(rows * cols, 0.0);
    }

    /// Becomes a copy of `source`. Allocates only if the matrix has never been so large.
    pub fn copy_from<'a>(&mut self, source: impl Into<View<'a>>) {
        let source = source.into();
        (self.rows, self.cols) = (source.rows(), source.cols());
        self.entries.resize(self.rows * self.cols, 0.0);
        match source.as_slice() {
            Some(entries) => self.entries.copy_from_slice(entries),
            None => self.set_block(0, 0, source),
        }
    }

    /// Overwrites the rectangle whose top left entry is `(top, left)`.
    pub fn set_block<'a>(&mut self, top: usize, left: usize, block: impl Into<View<'a>>) {
        let block = block.into();
        for row in 0..block.rows() {
            let target = &mut self.row_mut(top + row)[left..][..block.cols()];
            if block.is_transposed() || target.is_empty() {
                target.iter_mut().enumerate().for_each(|(col, entry)| *entry = block.at(row, col));
            } else {
                target.copy_from_slice(block.run(row, 0, block.cols()));
            }
        }
    }

    /// Two rows at once, for `upper < lower`.
    #[inline]
    pub fn two_rows_mut(&mut self, upper: usize, lower: usize) -> (&mut [f64], &mut [f64]) {
        let (above, below) = self.entries.split_at_mut(lower * self.cols);
        (&mut above[upper * self.cols..][..self.cols], &mut below[..self.cols])
    }

    /// Exchanges two rows.
    #[inline]
    pub fn swap_rows(&mut self, first: usize, second: usize) {
        if first != second {
            let (upper, lower) = self.two_rows_mut(first.min(second), first.max(second));
            upper.swap_with_slice(lower);
        }
    }

    /// Whether every entry is finite.
    pub fn is_finite(&self) -> bool {
        self.entries.iter().all(|entry| entry.is_finite())
    }
}

impl Index<(usize, usize)> for Matrix {
    type Output = f64;

    #[inline]
    fn index(&self, (row, col): (usize, usize)) -> &f64 {
        &self.row(row)[col]
    }
}

impl IndexMut<(usize, usize)> for Matrix {
    #[inline]
    fn index_mut(&mut self, (row, col): (usize, usize)) -> &mut f64 {
        &mut self.row_mut(row)[col]
    }
}
