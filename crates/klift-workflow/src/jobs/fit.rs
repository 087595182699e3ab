//! From logs to a model.

use std::path::Path;

use klift_core::{Episode, Signals};
use klift_data::{Layout, LogReader};
use klift_fit::{Fitted, Settings};
use klift_model::{LogColumns, Model};
use serde::Serialize;

use crate::input::{read_log, report};
use crate::{Error, ModelSummary, Progress, ProgressHook, inspect};

/// A model, with the account of its fit.
#[derive(Clone, Debug)]
pub struct Fit {
    /// The model.
    pub model: Model,
    /// How it came about.
    pub summary: FitSummary,
}

/// The account of a fit.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FitSummary {
    /// The episodes that the logs were cut into.
    pub episodes: usize,
    /// Their rows.
    pub rows: usize,
    /// The pairs of a window and its next state that were used.
    pub pairs: usize,
    /// The regressors that were kept, the constant included.
    pub regressors: usize,
    /// An estimate of their condition number.
    pub condition: f64,
    /// The model.
    pub model: ModelSummary,
    /// What the user should know, about the logs and then about the fit.
    pub warnings: Vec<String>,
}

/// Fits a model to log files, of which `-` is standard input. The model remembers their columns.
pub fn fit_logs(
    paths: &[impl AsRef<Path>],
    layout: &Layout,
    settings: &Settings,
    hook: ProgressHook,
) -> Result<Fit, Error> {
    let mut reader = LogReader::new(layout.clone())?;
    for path in paths {
        read_log(path.as_ref(), hook, |name, bytes| reader.read(name, bytes))?;
    }
    let log = reader.finish()?;
    let columns = LogColumns {
        time: layout.time.clone(),
        episode: layout.episode.clone(),
        input_shift: layout.input_shift,
    };
    let mut fit = fit_with_columns(&log.signals, &log.episodes, columns, settings, hook)?;
    fit.summary.warnings.splice(..0, log.warnings.messages());
    Ok(fit)
}

/// Fits a model to episodes in memory.
pub fn fit_episodes(
    signals: &Signals,
    episodes: &[Episode],
    settings: &Settings,
    hook: ProgressHook,
) -> Result<Fit, Error> {
    fit_with_columns(signals, episodes, LogColumns::default(), settings, hook)
}

fn fit_with_columns(
    signals: &Signals,
    episodes: &[Episode],
    columns: LogColumns,
    settings: &Settings,
    hook: ProgressHook,
) -> Result<Fit, Error> {
    report(hook, Progress { stage: "fitting", done: 0, total: None })?;
    let Fitted { model, report } = klift_fit::fit(signals, episodes, settings)?;
    let model = model.with_columns(columns);
    let summary = FitSummary {
        episodes: episodes.len(),
        rows: episodes.iter().map(Episode::len).sum(),
        pairs: report.pairs,
        regressors: report.regressors,
        condition: report.condition,
        model: inspect(&model),
        warnings: report.warnings.iter().map(ToString::to_string).collect(),
    };
    Ok(Fit { model, summary })
}
