//! The regression's columns, and the pass over the log that factorises them.

use klift_core::{Episode, Matrix};
use klift_lift::{Dictionary, Variable};
use klift_model::{Form, InputLift};

use super::factor::Factor;
use super::qr::StreamingQr;
use crate::{Error, Structure};

/// The most columns that a regression may have. Its factor then takes about 400 MB.
pub const MAX_REGRESSORS: usize = 5000;

/// One regressor: an entry of `[1; φ]` times an entry of `[1; z]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Column {
    pub(crate) factor: usize,
    pub(crate) entry: usize,
}

/// The regressors of a structure, simplest first, since of two redundant ones the first is kept:
/// the constant, the present state, the drive, the delays and features, the input features, and
/// the couplings.
pub(crate) struct Design {
    pub(crate) dictionary: Dictionary,
    pub(crate) form: Form,
    pub(crate) input_lift: InputLift,
    pub(crate) columns: Vec<Column>,
}

impl Design {
    pub(crate) fn new(dictionary: Dictionary, structure: &Structure) -> Result<Self, Error> {
        let (present, size) = (present_variables(&dictionary), dictionary.size());
        let drives = dictionary.basis().signals().drive_len();
        let factors = structure.input_lift.size(drives);
        let coupled = if structure.is_coupled() { factors } else { 0 };
        let count = coupled.saturating_mul(size).saturating_add(1 + size + factors);
        if count > MAX_REGRESSORS {
            return Err(Error::TooLarge(count));
        }
        let of_state = |entry| Column { factor: 0, entry };
        let of_drive = |factor| Column { factor, entry: 0 };
        let couplings = |factor| (1..=size).map(move |entry| Column { factor, entry });
        let columns = (0..=present)
            .map(of_state)
            .chain((1..=drives).map(of_drive))
            .chain((present + 1..=size).map(of_state))
            .chain((drives + 1..=factors).map(of_drive))
            .chain((1..=coupled).flat_map(couplings))
            .collect();
        Ok(Self { dictionary, form: structure.form, input_lift: structure.input_lift, columns })
    }

    /// The columns of the inputs and disturbances themselves.
    pub(crate) fn drive_columns(&self) -> std::ops::Range<usize> {
        let start = 1 + present_variables(&self.dictionary);
        start..start + self.dictionary.basis().signals().drive_len()
    }

    /// The columns of the variables that `wanted` picks.
    pub(crate) fn variable_columns(&self, wanted: impl Fn(Variable) -> bool) -> Vec<usize> {
        let drives = self.drive_columns();
        let variables = self.dictionary.basis().variables().iter();
        let columns = (1..drives.start).chain(drives.end..).zip(variables);
        columns.filter(|&(_, &variable)| wanted(variable)).map(|(column, _)| column).collect()
    }

    /// The names of some columns.
    pub(crate) fn names(&self, columns: &[usize]) -> Vec<String> {
        let entries = self.dictionary.names();
        let factors = self.input_lift.names(self.dictionary.basis().signals().drive_names());
        let name = |&column: &usize| match self.columns[column] {
            Column { factor: 0, entry: 0 } => "1".to_owned(),
            Column { factor: 0, entry } => entries[entry - 1].clone(),
            Column { factor, entry: 0 } => factors[factor - 1].clone(),
            Column { factor, entry } => format!("{}*{}", factors[factor - 1], entries[entry - 1]),
        };
        columns.iter().map(name).collect()
    }

    /// Lifts every row of `episodes` once, and reduces the regression to its triangular factor.
    pub(crate) fn factorise(&self, episodes: &[Episode]) -> Result<Factor, Error> {
        let (dictionary, basis) = (&self.dictionary, self.dictionary.basis());
        let increments = basis.increments().len();
        let features =
            if self.form.is_lifted() { basis.variables().len() } else { dictionary.size() };
        let features = 1 + features..1 + dictionary.size();
        // Both lifted vectors, and the input features, open with their constant 1.
        let (mut now, mut next) = (vec![1.0; features.end], vec![1.0; features.end]);
        let mut factors = vec![1.0; 1 + self.factors()];
        let mut window = vec![0.0; basis.window_len()];
        let mut scratch = vec![0.0; dictionary.scratch_len()];
        let mut regressors = vec![0.0; self.columns.len()];
        let mut targets = vec![0.0; increments + features.len()];
        let mut qr = StreamingQr::new(regressors.len(), targets.len());
        for episode in episodes {
            for row in basis.delays()..episode.len() {
                std::mem::swap(&mut now, &mut next);
                episode.window(row, &mut window);
                dictionary.lift_into(&window, &mut next[1..], &mut scratch);
                if row == basis.delays() {
                    continue;
                }
                let (states, drive) = (episode.states(), episode.drives().row(row - 1));
                self.input_lift.evaluate(&basis.scaling().drives, drive, &mut factors[1..]);
                for (regressor, column) in regressors.iter_mut().zip(&self.columns) {
                    *regressor = factors[column.factor] * now[column.entry];
                }
                basis.measure_increments(states.row(row - 1), states.row(row), &mut targets);
                let moved = next[features.clone()].iter().zip(&now[features.clone()]);
                for (target, (next, now)) in targets[increments..].iter_mut().zip(moved) {
                    *target = next - now;
                }
                qr.push(&regressors, &targets);
            }
        }
        let triangle = qr.finish();
        if triangle.is_finite() { Ok(Factor::new(triangle)) } else { Err(Error::Overflow) }
    }

    /// Lays out a solution, which has a row for each of the `kept` columns, as a model's `W`.
    pub(crate) fn weights(&self, kept: &[usize], solution: &Matrix) -> Matrix {
        let width = 1 + self.dictionary.size();
        let mut weights = Matrix::zeros(solution.cols(), (1 + self.factors()) * width);
        for (&column, values) in kept.iter().zip(solution.iter_rows()) {
            let Column { factor, entry } = self.columns[column];
            for (row, &value) in values.iter().enumerate() {
                weights[(row, factor * width + entry)] = value;
            }
        }
        weights
    }

    fn factors(&self) -> usize {
        self.input_lift.size(self.dictionary.basis().signals().drive_len())
    }
}

fn present_variables(dictionary: &Dictionary) -> usize {
    dictionary.basis().variables().partition_point(|variable| variable.lag == 0)
}
