//! Coordinates for a matrix of weights in which a step of any direction matters about as much.
//!
//! Delays and monomials are nearly collinear, so the loss is a long thin valley in the weights
//! themselves. Here row `r` is `startᵣ + scaleᵣ·L⁻ᵀxᵣ`, where `LLᵀ` is the regressors' damped second
//! moment. A unit step in `xᵣ` then changes the row's output by about `scaleᵣ`.

use klift_core::dense::{Cholesky, Matrix};
use klift_core::lanes::WeightGradient;
use klift_core::{Episode, Summary, System};
use klift_model::Model;

use super::windows::Windows;

/// Regressors are decorrelated in groups of at most this many, which bounds the cost.
const GROUP: usize = 512;
/// The rows of the log on which their second moment is measured.
const SAMPLES: usize = 4 * GROUP;

/// An entry of `[1; φ]`, and the entry of `[1; z]` that it multiplies.
pub(super) type Column = (usize, usize);

pub(super) struct Coordinates {
    start: Matrix,
    columns: Vec<Column>,
    /// The length of `[1; z]`.
    width: usize,
    scales: Vec<f64>,
    groups: Vec<Cholesky>,
}

/// `[1; φ]` and `[1; z]` at typical rows of a log, a row for each.
pub(super) struct Samples {
    factors: Matrix,
    lifted: Matrix,
}

impl Samples {
    pub(super) fn new(model: &Model, episodes: &[Episode]) -> Self {
        let tiles = Windows::new(episodes, model.delays(), 1, SAMPLES).tiles(model);
        let factors = model.parts().input_lift.size(model.signals().drive_len());
        let (mut factors, mut z) =
            (vec![1.0; 1 + factors], vec![1.0; 1 + model.dictionary().size()]);
        let mut work = vec![0.0; model.work_len()];
        let mut samples =
            Self { factors: Matrix::zeros(0, factors.len()), lifted: Matrix::zeros(0, z.len()) };
        for (tile, lane) in tiles.iter().flat_map(|tile| (0..tile.runs).map(move |l| (tile, l))) {
            for (values, all) in [(&mut factors, &tile.factors), (&mut z, &tile.variables)] {
                values[1..].iter_mut().zip(all).for_each(|(value, all)| *value = all[lane].into());
            }
            model.complete(&mut z[1..], &mut work);
            samples.factors.push_row(&factors);
            samples.lifted.push_row(&z);
        }
        samples
    }

    /// The deviation of each feature that has a row of `W`: all of them, or in a relifted model none.
    pub(super) fn stepped_deviations(&self, model: &Model) -> Vec<f64> {
        let first = 1 + model.dictionary().basis().variables().len();
        let stepped = (first..self.lifted.cols()).filter(|_| model.form().is_lifted());
        stepped.map(|entry| Summary::of(self.lifted.column(entry)).deviation).collect()
    }

    /// The mean square of a regressor.
    pub(super) fn mean_square(&self, (factor, entry): Column) -> f64 {
        let values = self.factors.column(factor).zip(self.lifted.column(entry));
        values.map(|(factor, entry)| (factor * entry).powi(2)).sum::<f64>()
            / self.lifted.rows() as f64
    }

    /// The Cholesky factor of the second moment of `columns`, each with its own `damping` added
    /// as a share of its mean square.
    fn factor(&self, columns: &[Column], damping: impl Fn(Column) -> f64) -> Cholesky {
        let regressors = Matrix::from_fn(self.lifted.rows(), columns.len(), |row, col| {
            self.factors[(row, columns[col].0)] * self.lifted[(row, columns[col].1)]
        });
        let mut moment = Matrix::zeros(columns.len(), columns.len());
        moment.add_symmetric_product(1.0 / regressors.rows() as f64, regressors.t(), &regressors);
        for (at, &column) in columns.iter().enumerate() {
            let square = &mut moment[(at, at)];
            *square = if *square > 0.0 { *square * (1.0 + damping(column)) } else { 1.0 };
        }
        let mut cholesky = Cholesky::new(columns.len());
        // Only features that overflow can fail, and then the loss says so.
        cholesky.factor(&moment).map_or_else(|_| Cholesky::new(columns.len()), |()| cholesky)
    }
}

impl Coordinates {
    /// Coordinates about the weights of `model`, in which only `columns` move.
    pub(super) fn new(
        model: &Model,
        columns: Vec<Column>,
        samples: &Samples,
        damping: impl Fn(Column) -> f64,
        scales: Vec<f64>,
    ) -> Self {
        Self {
            start: model.parts().weights.clone(),
            width: 1 + model.dictionary().size(),
            groups: columns.chunks(GROUP).map(|group| samples.factor(group, &damping)).collect(),
            columns,
            scales,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.start.rows() * self.columns.len()
    }

    pub(super) fn new_gradient(&self) -> WeightGradient {
        WeightGradient::new(self.start.rows(), self.columns.clone())
    }

    /// The weights at `point`.
    pub(super) fn weights(&self, point: &[f64]) -> Matrix {
        let (mut weights, mut moves) = (self.start.clone(), point.to_vec());
        self.transform(&mut moves, Cholesky::solve_upper_matrix);
        for (row, moves) in moves.chunks_exact(self.columns.len()).enumerate() {
            for (&(factor, entry), step) in self.columns.iter().zip(moves) {
                weights[(row, factor * self.width + entry)] += step;
            }
        }
        weights
    }

    /// The entries of `weights` that move, row after row.
    pub(super) fn moving(&self, weights: &Matrix) -> impl Iterator<Item = f64> {
        let at = |&(factor, entry): &Column| factor * self.width + entry;
        weights.iter_rows().flat_map(move |row| self.columns.iter().map(move |col| row[at(col)]))
    }

    /// Turns a gradient with respect to the moving weights into one in these coordinates.
    pub(super) fn pull_back(&self, gradient: &mut [f64]) {
        self.transform(gradient, Cholesky::solve_lower_matrix);
    }

    /// Scales each row of `values`, and solves for it with each group's triangle.
    fn transform(&self, values: &mut [f64], solve: fn(&Cholesky, &mut Matrix)) {
        let (rows, cols) = (self.start.rows(), self.columns.len());
        for (group, first) in self.groups.iter().zip((0..).step_by(GROUP)) {
            let size = group.lower().rows();
            let mut block =
                Matrix::from_fn(size, rows, |col, row| values[row * cols + first + col]);
            solve(group, &mut block);
            for (col, solved) in block.iter_rows().enumerate() {
                for (row, (value, scale)) in solved.iter().zip(&self.scales).enumerate() {
                    values[row * cols + first + col] = value * scale;
                }
            }
        }
    }
}

/// The columns of `W` that are not masked, and the constant.
pub(super) fn used_columns(model: &Model) -> Vec<Column> {
    let (weights, width) = (&model.parts().weights, 1 + model.dictionary().size());
    let used = |&col: &usize| col == 0 || weights.column(col).any(|weight| weight != 0.0);
    (0..weights.cols()).filter(used).map(|col| (col / width, col % width)).collect()
}

/// Whether a regressor is the constant, a variable or a drive.
pub(super) fn is_linear(model: &Model, (factor, entry): Column) -> bool {
    let basis = model.dictionary().basis();
    match factor {
        0 => entry <= basis.variables().len(),
        _ => entry == 0 && factor <= basis.signals().drive_len(),
    }
}
