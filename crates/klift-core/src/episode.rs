//! Unbroken runs of a machine.

use crate::{Error, Matrix, Signals};

/// One unbroken, evenly sampled run.
///
/// Row `k` holds the state measured at `k` and the drive (inputs, then disturbances) applied from
/// `k` to `k + 1`. The last row's drive is never used and may be NaN.
#[derive(Clone, Debug, PartialEq)]
pub struct Episode {
    states: Matrix,
    drives: Matrix,
    label: String,
}

impl Episode {
    /// Takes one row per sample in each matrix. `drives` may leave out the last row.
    pub fn new(states: Matrix, mut drives: Matrix) -> Result<Self, Error> {
        if drives.rows() + 1 == states.rows() {
            drives.push_row(&vec![f64::NAN; drives.cols()]);
        }
        Error::check_size("rows of inputs in an episode", states.rows(), drives.rows())?;
        Ok(Self { states, drives, label: String::new() })
    }

    /// Says where the episode came from, for messages: "run.csv, lines 2-41".
    pub fn with_label(self, label: impl Into<String>) -> Self {
        Self { label: label.into(), ..self }
    }

    /// Where the episode came from; empty if nobody said.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.states.rows()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The states, one row per sample.
    pub fn states(&self) -> &Matrix {
        &self.states
    }

    /// The inputs and disturbances, one row per sample.
    pub fn drives(&self) -> &Matrix {
        &self.drives
    }

    /// How many pairs of a full window and its next state the episode holds.
    pub fn pairs(&self, delays: usize) -> usize {
        self.len().saturating_sub(delays).saturating_sub(1)
    }

    /// Checks that the columns match `signals`, and that every drive but the last and the first
    /// `known` rows of states are finite.
    pub fn validate(&self, signals: &Signals, known: usize) -> Result<(), Error> {
        Error::check_size("columns of states", signals.states.len(), self.states.cols())?;
        Error::check_size("columns of inputs", signals.drive_len(), self.drives.cols())?;
        let hole = |values: &Matrix, rows: usize| {
            let entries = &values.as_slice()[..rows * values.cols()];
            let at = entries.iter().position(|value| !value.is_finite())?;
            Some((at / values.cols(), at % values.cols()))
        };
        let state = hole(&self.states, known.min(self.len()));
        let drive =
            hole(&self.drives, self.pairs(0)).map(|(row, col)| (row, self.states.cols() + col));
        let Some((row, col)) = state.or(drive) else { return Ok(()) };
        let name = signals.state_names().chain(signals.drive_names()).nth(col).unwrap_or_default();
        let place = if self.label.is_empty() { "an episode" } else { &self.label };
        let what = format!("`{name}` in row {} of {place}", row + 1);
        Err(Error::invalid(what, "is empty or not finite"))
    }

    /// Writes the [window](Signals) that ends at `row`; its length sets the delays.
    /// History from before the first row repeats that row.
    pub fn window(&self, row: usize, window: &mut [f64]) {
        let states = self.states.cols();
        let (now, past) = window.split_at_mut(states);
        now.copy_from_slice(self.states.row(row));
        for (age, lag) in past.chunks_exact_mut(states + self.drives.cols()).enumerate() {
            let earlier = row.saturating_sub(age + 1);
            lag[..states].copy_from_slice(self.states.row(earlier));
            lag[states..].copy_from_slice(self.drives.row(earlier));
        }
    }

    /// A copy of some consecutive rows.
    pub fn slice(&self, rows: std::ops::Range<usize>) -> Self {
        Self {
            states: self.states.block(rows.clone(), 0..self.states.cols()),
            drives: self.drives.block(rows, 0..self.drives.cols()),
            label: self.label.clone(),
        }
    }
}
