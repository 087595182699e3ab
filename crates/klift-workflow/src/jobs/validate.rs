//! From a model and logs to its errors on them.

use klift_core::{Episode, System};
use klift_data::{Layout, LogReader};
use klift_fit::{Mode, sample, spectrum};
use klift_model::Model;
use klift_report::Table;
use serde::Serialize;

use crate::input::{LogSource, read_log, report};
use crate::{Error, PredictionErrors, Progress, ProgressHook};

/// A model's validation on some logs.
#[derive(Clone, Debug)]
pub struct Validated {
    /// What it showed.
    pub summary: ValidationSummary,
    pub(super) model: Model,
    /// The rows that a page draws.
    pub(super) sample: Vec<Episode>,
}

/// How well a model predicts some logs.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ValidationSummary {
    /// The episodes that the logs were cut into.
    pub episodes: usize,
    /// Their rows.
    pub rows: usize,
    /// The errors. The linear baseline has the model's delays, and is fitted to these logs.
    #[serde(flatten)]
    pub errors: PredictionErrors,
    /// The model's eigenvalues, largest first.
    pub eigenvalues: Vec<Eigenvalue>,
    /// What the user should know, about the logs and then about the model.
    pub warnings: Vec<String>,
}

impl ValidationSummary {
    /// The errors at a few steps.
    pub fn table(&self) -> Table {
        let mut table = self.errors.table("RMS error, in each state's unit");
        table.note("The linear baseline is fitted to these very rows, which favours it.");
        table
    }
}

/// An eigenvalue of a model, with the evidence for it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Eigenvalue {
    /// Its real part.
    pub re: f64,
    /// Its imaginary part.
    pub im: f64,
    /// Its [data residual](Mode::residual): near 0 for a mode of the machine.
    pub residual: Option<f64>,
}

/// Predicts logs up to `horizon` steps ahead. The `layout` is usually
/// [`layout_of`](crate::layout_of) the model, and the logs may lack its time and episode columns.
pub fn validate_logs<'a>(
    model: &Model,
    logs: impl IntoIterator<Item: Into<LogSource<'a>>>,
    layout: &Layout,
    horizon: Option<usize>,
    hook: ProgressHook,
) -> Result<Validated, Error> {
    let mut reader = LogReader::new(layout.clone())?.with_optional_markers();
    for log in logs {
        read_log(log, hook, |name, bytes| reader.read(name, bytes))?;
    }
    let log = reader.finish()?;
    report(hook, Progress { stage: "predicting", done: 0, total: None })?;
    let mut validated = validate_episodes(model, &log.episodes, horizon)?;
    validated.summary.warnings.splice(..0, log.warnings.messages());
    Ok(validated)
}

/// Predicts episodes in memory up to `horizon` steps ahead.
pub fn validate_episodes(
    model: &Model,
    episodes: &[Episode],
    horizon: Option<usize>,
) -> Result<Validated, Error> {
    let validation = klift_fit::validate(model, episodes, horizon)?;
    let sample = sample(episodes, model.delays(), validation.horizon());
    let summary = ValidationSummary {
        episodes: episodes.len(),
        rows: episodes.iter().map(Episode::len).sum(),
        errors: PredictionErrors::new(model.signals(), &validation),
        eigenvalues: eigenvalues(model, &sample)?,
        warnings: validation.warnings.iter().map(ToString::to_string).collect(),
    };
    Ok(Validated { summary, model: model.clone(), sample })
}

pub(super) fn eigenvalues(model: &Model, episodes: &[Episode]) -> Result<Vec<Eigenvalue>, Error> {
    let plain = |Mode { eigenvalue, residual }| Eigenvalue {
        re: eigenvalue.re,
        im: eigenvalue.im,
        residual,
    };
    Ok(spectrum(model, episodes)?.into_iter().map(plain).collect())
}
