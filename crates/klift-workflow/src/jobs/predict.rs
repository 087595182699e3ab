//! From a model and a log's inputs to the states that follow.

use std::io::{self, Write};

use klift_core::Matrix;
use klift_data::{Layout, TableWriter, read_for_prediction};
use klift_model::{LogColumns, Model};
use serde::{Serialize, Serializer};

use crate::input::{LogSource, read_log};
use crate::{Error, ProgressHook};

/// The predicted states of a log.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Prediction {
    /// The states' names.
    pub columns: Vec<String>,
    /// How many rows of each episode were taken as known.
    pub warmup: usize,
    /// One row per row of the log, the known ones included.
    #[serde(serialize_with = "serialize_rows")]
    pub rows: Matrix,
    /// What the user should know.
    pub warnings: Vec<String>,
}

/// The layout of the logs that a model was fitted to.
pub fn layout_of(model: &Model) -> Layout {
    let LogColumns { time, episode, input_shift } = model.columns().clone();
    Layout { time, episode, input_shift, ..Layout::of(model.signals()) }
}

/// Takes each episode's first `warmup` rows as known, by default the fewest that the model needs,
/// and runs on from there on the inputs alone. The `layout` is usually [`layout_of`] the model.
pub fn predict<'a>(
    model: &Model,
    log: impl Into<LogSource<'a>>,
    layout: &Layout,
    warmup: Option<usize>,
    hook: ProgressHook,
) -> Result<Prediction, Error> {
    let warmup = warmup.unwrap_or(model.min_warmup());
    let log = read_log(log, hook, |name, bytes| read_for_prediction(name, bytes, layout, warmup))?;
    let mut warnings = log.warnings.messages();
    if log.episodes.iter().all(|episode| episode.len() <= warmup) {
        warnings.push(format!(
            "nothing is predicted: no episode is longer than the warm-up of {warmup} rows"
        ));
    }
    let mut rows = Matrix::zeros(0, layout.states.len());
    let mut diverged = Vec::new();
    for episode in log.episodes {
        let states = model.predict(&episode, warmup)?;
        let lost = states.iter_rows().position(|row| !row.iter().all(|value| value.is_finite()));
        diverged
            .extend(lost.map(|row| format!("{} steps into {}", row + 1 - warmup, episode.label())));
        states.iter_rows().for_each(|row| rows.push_row(row));
    }
    if let Some(first) = diverged.first() {
        warnings.push(format!(
            "the prediction diverges in {} episode(s), first {first}",
            diverged.len()
        ));
    }
    Ok(Prediction { columns: layout.states.clone(), warmup, rows, warnings })
}

impl Prediction {
    /// Writes the rows as CSV, at full precision.
    pub fn write(&self, writer: impl Write) -> io::Result<()> {
        let mut table = TableWriter::new(writer, &self.columns)?;
        for row in self.rows.iter_rows() {
            table.numbers(row)?;
            table.end_row()?;
        }
        table.flush()
    }
}

fn serialize_rows<S: Serializer>(rows: &Matrix, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(rows.iter_rows())
}
