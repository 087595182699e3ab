//! Borrowed operands.

use std::ops::Range;

use super::Matrix;

/// A borrowed rectangle of a [`Matrix`], or its transpose, as an operand that costs no copy.
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    /// Starts at the first entry of the rectangle.
    entries: &'a [f64],
    rows: usize,
    cols: usize,
    /// The distance between stored rows, which are this view's columns if it is transposed.
    stride: usize,
    transposed: bool,
}

impl<'a> View<'a> {
    /// Reads a slice as a matrix, row after row.
    #[inline]
    pub fn new(rows: usize, cols: usize, entries: &'a [f64]) -> Self {
        assert_eq!(entries.len(), rows * cols, "a {rows}×{cols} matrix needs that many entries");
        Self { entries, rows, cols, stride: cols, transposed: false }
    }

    /// The number of rows.
    #[inline]
    pub fn rows(self) -> usize {
        self.rows
    }

    /// The number of columns.
    #[inline]
    pub fn cols(self) -> usize {
        self.cols
    }

    /// The transpose.
    #[inline]
    pub fn t(self) -> Self {
        Self { rows: self.cols, cols: self.rows, transposed: !self.transposed, ..self }
    }

    /// A rectangle of this view.
    #[inline]
    pub fn view(self, rows: Range<usize>, cols: Range<usize>) -> Self {
        assert!(rows.end <= self.rows && cols.end <= self.cols, "a view must lie in its matrix");
        // An empty rectangle may start past the last entry.
        let start = self.offset(rows.start, cols.start).min(self.entries.len());
        Self { entries: &self.entries[start..], rows: rows.len(), cols: cols.len(), ..self }
    }

    /// The entries row after row, if that is how they are stored.
    #[inline(always)]
    pub(super) fn as_slice(self) -> Option<&'a [f64]> {
        let is_whole = !self.transposed && self.stride == self.cols;
        is_whole.then(|| &self.entries[..self.rows * self.cols])
    }

    #[inline(always)]
    pub(super) fn at(self, row: usize, col: usize) -> f64 {
        self.entries[self.offset(row, col)]
    }

    #[inline(always)]
    pub(super) fn is_transposed(self) -> bool {
        self.transposed
    }

    /// The `len` entries that are stored from `(row, col)` on: down a column if transposed, and
    /// otherwise along a row.
    #[inline(always)]
    pub(super) fn run(self, row: usize, col: usize, len: usize) -> &'a [f64] {
        let start = self.offset(row, col);
        &self.entries[start..start + len]
    }

    #[inline(always)]
    fn offset(self, row: usize, col: usize) -> usize {
        let (major, minor) = if self.transposed { (col, row) } else { (row, col) };
        major.wrapping_mul(self.stride).wrapping_add(minor)
    }
}

impl<'a> From<&'a Matrix> for View<'a> {
    #[inline]
    fn from(matrix: &'a Matrix) -> Self {
        Self::new(matrix.rows(), matrix.cols(), matrix.as_slice())
    }
}
