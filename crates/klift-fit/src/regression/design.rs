//! The regression's columns.

use klift_core::Matrix;
use klift_lift::{Dictionary, Variable};
use klift_model::{Form, InputLift, Model, Parts, Saturation};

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
#[derive(Clone)]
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
        let variables = dictionary.basis().variables().len();
        let reach = if structure.couples_features() { size } else { variables };
        let count = coupled.saturating_mul(reach).saturating_add(1 + size + factors);
        if count > MAX_REGRESSORS {
            return Err(Error::TooLarge(count));
        }
        let of_state = |entry| Column { factor: 0, entry };
        let of_drive = |factor| Column { factor, entry: 0 };
        let couplings = |factor| (1..=reach).map(move |entry| Column { factor, entry });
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

    /// How many features are targets too, after the increments.
    pub(crate) fn predicted_features(&self) -> usize {
        let features = self.dictionary.size() - self.dictionary.basis().variables().len();
        if self.form.is_lifted() { features } else { 0 }
    }

    /// The number of targets, which is that of the rows of `W`.
    pub(crate) fn targets(&self) -> usize {
        self.dictionary.basis().increments().len() + self.predicted_features()
    }

    /// Whether a column is anything but the constant, a variable or a drive.
    pub(crate) fn is_nonlinear(&self, column: usize) -> bool {
        let (Column { factor, entry }, basis) = (self.columns[column], self.dictionary.basis());
        factor > basis.signals().drive_len()
            || entry > basis.variables().len()
            || factor * entry > 0
    }

    /// The penalty that `structure` puts on a column's weights.
    pub(crate) fn ridge(&self, column: usize, structure: &Structure) -> f64 {
        structure.ridge + if self.is_nonlinear(column) { structure.nonlinear_ridge } else { 0.0 }
    }

    /// The model of `structure` with these `weights`, and no memory of its log.
    pub(crate) fn model(
        &self,
        structure: &Structure,
        weights: Matrix,
        saturation: Option<Saturation>,
    ) -> Result<Model, Error> {
        Ok(Model::new(Parts {
            weights,
            dictionary: self.dictionary.clone(),
            lift: structure.lift.to_string(),
            form: self.form,
            input_lift: self.input_lift,
            saturation,
            logged: None,
        })?)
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

    /// The number of input features.
    pub(crate) fn factors(&self) -> usize {
        self.input_lift.size(self.dictionary.basis().signals().drive_len())
    }
}

fn present_variables(dictionary: &Dictionary) -> usize {
    dictionary.basis().variables().partition_point(|variable| variable.lag == 0)
}
