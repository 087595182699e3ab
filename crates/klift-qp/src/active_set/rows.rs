//! The constraint rows, scaled to unit length.

use klift_core::Matrix;
use klift_core::dense::{axpy, dot, max_abs, norm};

/// Rows are cut at a multiple of this, so that their products have no scalar remainder.
pub(super) const BLOCK: usize = 8;

/// Unit rows that skip their trailing zeros: in a control problem, no input acts on the past.
#[derive(Clone, Debug)]
pub(super) struct Rows {
    units: Matrix,
    /// Where each row's trailing zeros begin, rounded up to a whole block.
    ends: Vec<usize>,
    /// One over each row's original length, or 0 for a row of zeros.
    scales: Vec<f64>,
}

impl Rows {
    pub(super) fn new(rows: usize, variables: usize) -> Self {
        Self {
            units: Matrix::zeros(rows, variables.next_multiple_of(BLOCK)),
            ends: vec![0; rows],
            scales: vec![0.0; rows],
        }
    }

    /// The number of variables, with their padding.
    pub(super) fn width(&self) -> usize {
        self.units.cols()
    }

    /// A row that is not finite gets a scale of NaN.
    pub(super) fn set(&mut self, row: usize, entries: &[f64]) {
        let unit = &mut self.units.row_mut(row)[..entries.len()];
        let largest = max_abs(entries);
        if largest < f64::MIN_POSITIVE {
            (self.ends[row], self.scales[row]) = (0, 0.0);
            return;
        }
        // Two divisions, so that the squares neither overflow nor vanish.
        let coarse = largest.recip();
        unit.iter_mut().zip(entries).for_each(|(unit, entry)| *unit = entry * coarse);
        let fine = norm(unit).recip();
        unit.iter_mut().for_each(|unit| *unit *= fine);
        let last = entries.iter().rposition(|&entry| entry != 0.0);
        self.ends[row] = last.map_or(0, |last| (last + 1).next_multiple_of(BLOCK));
        self.scales[row] = coarse * fine;
    }

    /// What turns the row as it was given into the unit row.
    #[inline(always)]
    pub(super) fn scale(&self, row: usize) -> f64 {
        self.scales[row]
    }

    #[inline(always)]
    fn unit(&self, row: usize) -> &[f64] {
        &self.units.row(row)[..self.ends[row]]
    }

    /// The unit row's value at `point`.
    #[inline(always)]
    pub(super) fn value(&self, row: usize, point: &[f64]) -> f64 {
        let unit = self.unit(row);
        dot(unit, &point[..unit.len()])
    }

    /// The inner product of two unit rows.
    #[inline(always)]
    pub(super) fn cosine(&self, first: usize, second: usize) -> f64 {
        let end = self.ends[first].min(self.ends[second]);
        dot(&self.units.row(first)[..end], &self.units.row(second)[..end])
    }

    /// `point += amount · unit row`.
    #[inline(always)]
    pub(super) fn add_to(&self, point: &mut [f64], amount: f64, row: usize) {
        let unit = self.unit(row);
        axpy(&mut point[..unit.len()], amount, unit);
    }
}
