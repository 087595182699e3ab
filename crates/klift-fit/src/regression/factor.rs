//! What can be read from the triangular factor of a regression: rank, conditioning and weights.

use klift_core::Matrix;
use klift_core::dense::{axpy, dot, norm};

use super::qr::StreamingQr;

/// A column is constant if its variation is under this share of its size.
const CONSTANT_SHARE: f64 = 1e-12;
/// A column is redundant if earlier ones explain all but this share of its variation.
const REDUNDANT_SHARE: f64 = 1e-8;
const POWER_ITERATIONS: usize = 12;

/// `[R, QᵀY]` of a regression whose first column is the constant 1.
///
/// The first row then holds the means, and the rest the centred problem. Any subset of the columns
/// can be solved from it, with no further pass over the data.
pub(crate) struct Factor {
    triangle: Matrix,
}

/// Some columns of a [`Factor`], triangular again, with those that add nothing left out.
pub(crate) struct Selection {
    /// The constant, and then the independent columns.
    pub(crate) kept: Vec<usize>,
    pub(crate) constant: Vec<usize>,
    pub(crate) redundant: Vec<usize>,
    /// `[R, QᵀY]` of the kept columns.
    triangle: Matrix,
    /// The length of each kept column once centred.
    spreads: Vec<f64>,
}

impl Factor {
    pub(crate) fn new(triangle: Matrix) -> Self {
        Self { triangle }
    }

    /// Goes through `columns` in order, and keeps each that earlier ones do not explain.
    /// The constant, column 0, is always kept and is not listed.
    pub(crate) fn select(&self, columns: impl IntoIterator<Item = usize>) -> Selection {
        let columns: Vec<usize> = std::iter::once(0).chain(columns).collect();
        let mut work = self.triangle_of(&columns);
        let (mut places, mut spreads) = (vec![0], vec![0.0]);
        let (mut constant, mut redundant) = (Vec::new(), Vec::new());
        for (place, &column) in columns.iter().enumerate().skip(1) {
            let length = |from: usize| {
                (from..=place).map(|row| work[(row, place)].powi(2)).sum::<f64>().sqrt()
            };
            let (pivot, spread) = (places.len(), length(1));
            if spread <= CONSTANT_SHARE * length(0) {
                constant.push(column);
            } else if length(pivot) <= REDUNDANT_SHARE * spread {
                redundant.push(column);
            } else {
                (pivot + 1..=place).for_each(|row| eliminate(&mut work, pivot, row, place));
                places.push(place);
                spreads.push(spread);
            }
        }
        let kept: Vec<usize> = places.iter().map(|&place| columns[place]).collect();
        places.extend(columns.len()..work.cols());
        let triangle =
            Matrix::from_fn(kept.len(), places.len(), |row, col| work[(row, places[col])]);
        Selection { kept, constant, redundant, triangle, spreads }
    }

    /// The share of a column's deviation that the `given` ones leave, or `None` if it is constant.
    pub(crate) fn unexplained(
        &self,
        column: usize,
        given: impl IntoIterator<Item = usize>,
    ) -> Option<f64> {
        self.select(given.into_iter().chain([column])).independent_share(column)
    }

    /// `[R, QᵀY]` of `columns` alone.
    fn triangle_of(&self, columns: &[usize]) -> Matrix {
        let (full, width) = (&self.triangle, self.triangle.rows());
        if columns.iter().copied().eq(0..width) {
            return full.clone();
        }
        let mut qr = StreamingQr::new(columns.len(), full.cols() - width);
        let mut picked = vec![0.0; columns.len()];
        for row in full.iter_rows().take(columns.iter().max().map_or(0, |last| last + 1)) {
            picked.iter_mut().zip(columns).for_each(|(entry, &column)| *entry = row[column]);
            qr.push(&picked, &row[width..]);
        }
        qr.finish()
    }
}

/// Rotates two rows so that the lower one is 0 in `col`.
fn eliminate(work: &mut Matrix, upper: usize, lower: usize, col: usize) {
    let (a, b, cols) = (work[(upper, col)], work[(lower, col)], work.cols());
    if b == 0.0 {
        return;
    }
    let (cos, sin) = (a / a.hypot(b), b / a.hypot(b));
    let (above, below) = work.as_mut_slice().split_at_mut(lower * cols);
    for (x, y) in above[upper * cols..][col..cols].iter_mut().zip(&mut below[col..cols]) {
        (*x, *y) = (cos * *x + sin * *y, cos * *y - sin * *x);
    }
    below[col] = 0.0;
}

impl Selection {
    /// The share of a column's variation that the kept columns before it do not explain, or `None`
    /// if it does not vary.
    pub(crate) fn independent_share(&self, column: usize) -> Option<f64> {
        match self.kept.iter().position(|&kept| kept == column) {
            Some(at) => Some(self.triangle[(at, at)].abs() / self.spreads[at]),
            None => self.redundant.contains(&column).then_some(0.0),
        }
    }

    /// The weights, with a row for each kept column and a column for each target.
    ///
    /// `ridge` gives each column's penalty, for a column scaled to deviation 1.
    pub(crate) fn solve(&self, ridge: impl Fn(usize) -> f64) -> Matrix {
        let size = self.kept.len();
        let targets = self.triangle.cols() - size;
        let mut qr = StreamingQr::new(size, targets);
        self.triangle.iter_rows().for_each(|row| qr.push(&row[..size], &row[size..]));
        let (mut penalty, zeros) = (vec![0.0; size], vec![0.0; targets]);
        for (at, &column) in self.kept.iter().enumerate().skip(1) {
            (penalty[at - 1], penalty[at]) = (0.0, ridge(column).sqrt() * self.spreads[at]);
            qr.push(&penalty, &zeros);
        }
        let triangle = qr.finish();
        let mut weights = Matrix::zeros(size, targets);
        for row in (0..size).rev() {
            let mut sum = triangle.row(row)[size..].to_vec();
            (row + 1..size).for_each(|col| axpy(&mut sum, -triangle[(row, col)], weights.row(col)));
            axpy(weights.row_mut(row), 1.0 / triangle[(row, row)], &sum);
        }
        weights
    }

    /// The condition number of the kept columns, centred and scaled, by power iteration.
    pub(crate) fn condition(&self) -> f64 {
        let size = self.kept.len() - 1;
        let r = Matrix::from_fn(size, size, |row, col| {
            self.triangle[(row + 1, col + 1)] / self.spreads[col + 1]
        });
        let largest = dominant_eigenvalue(size, |x| {
            let image: Vec<f64> = r.iter_rows().map(|row| dot(row, x)).collect();
            x.fill(0.0);
            r.iter_rows().zip(image).for_each(|(row, y)| axpy(x, y, row));
        });
        let inverse_smallest = dominant_eigenvalue(size, |x| {
            for (at, row) in r.iter_rows().enumerate() {
                let (done, rest) = x.split_at_mut(at + 1);
                done[at] /= row[at];
                axpy(rest, -done[at], &row[at + 1..]);
            }
            for at in (0..size).rev() {
                x[at] = (x[at] - dot(&r.row(at)[at + 1..], &x[at + 1..])) / r[(at, at)];
            }
        });
        (largest * inverse_smallest).sqrt().max(1.0)
    }
}

fn dominant_eigenvalue(size: usize, apply: impl Fn(&mut [f64])) -> f64 {
    // An irregular start, which no eigenvector of a real log is orthogonal to.
    let mut x: Vec<f64> = (1..=size).map(|index| (index as f64).sin()).collect();
    for _ in 0..POWER_ITERATIONS {
        let length = norm(&x);
        x.iter_mut().for_each(|value| *value /= length);
        apply(&mut x);
    }
    norm(&x)
}
