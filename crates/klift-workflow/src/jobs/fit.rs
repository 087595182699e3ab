//! From logs to a model.

use klift_core::{Episode, Signals, System};
use klift_data::{Layout, Log, LogReader};
use klift_fit::{Fitted, Reduced, Settings, Stage, fit_with_progress, sample};
use klift_model::{LogColumns, Model};
use klift_report::Table;
use serde::Serialize;

use crate::input::{LogSource, read_log, report};
use crate::{
    ChoiceSummary, Error, ModelSummary, PredictionErrors, Progress, ProgressHook, inspect,
};

/// The steps in which a stage of the fit reports its progress.
const PROGRESS_STEPS: u64 = 1000;

/// A model, with the account of its fit.
#[derive(Clone, Debug)]
pub struct Fit {
    /// The model.
    pub model: Model,
    /// How it came about.
    pub summary: FitSummary,
    /// The rows that a page draws.
    pub(super) sample: Vec<Episode>,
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
    /// Its shape, in words.
    pub shape: String,
    /// The rank that it was lowered to, if one was asked for.
    pub rank: Option<usize>,
    /// Why it has that shape.
    pub choice: ChoiceSummary,
    /// The errors of that shape on held-out rows, or the model's own if none could be held out or
    /// its rank was lowered.
    pub validation: PredictionErrors,
    /// What the user should know, about the logs and then about the fit.
    pub warnings: Vec<String>,
}

impl FitSummary {
    /// The errors at a few steps, under a title that says which rows they are from.
    pub fn table(&self) -> Table {
        let is_held_out = self.choice.scored > 0 && self.rank.is_none();
        let rows = if is_held_out { "held-out rows" } else { "the training rows" };
        self.validation.table(&format!("RMS error on {rows}, in each state's unit"))
    }
}

/// Fits a model to logs. The model remembers their columns.
pub fn fit_logs<'a>(
    logs: impl IntoIterator<Item: Into<LogSource<'a>>>,
    layout: &Layout,
    settings: &Settings,
    hook: ProgressHook,
) -> Result<Fit, Error> {
    let (log, columns) = read_logs(logs, layout, hook)?;
    let mut fit = fit_with_columns(&log.signals, &log.episodes, columns, settings, hook)?;
    fit.summary.warnings.splice(..0, log.warnings.messages());
    Ok(fit)
}

/// The logs as one, and the columns that a model of them remembers.
pub(super) fn read_logs<'a>(
    logs: impl IntoIterator<Item: Into<LogSource<'a>>>,
    layout: &Layout,
    hook: ProgressHook,
) -> Result<(Log, LogColumns), Error> {
    let mut reader = LogReader::new(layout.clone())?;
    for log in logs {
        read_log(log, hook, |name, bytes| reader.read(name, bytes))?;
    }
    let log = reader.finish()?;
    let columns = LogColumns {
        time: layout.time.clone(),
        episode: layout.episode.clone(),
        input_shift: layout.input_shift,
    };
    Ok((log, columns))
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
    report(hook, Progress { stage: "surveying", done: 0, total: None })?;
    let watch = |progress: klift_fit::Progress| {
        let stage = match progress.stage {
            Stage::Searching => "searching",
            Stage::Refining => "refining",
            Stage::Training => "training the network",
            Stage::Fitting => "fitting every row",
        };
        let done = (progress.done * PROGRESS_STEPS as f64) as u64;
        hook(Progress { stage, done, total: Some(PROGRESS_STEPS) })
    };
    let Fitted { model, report } = match fit_with_progress(signals, episodes, settings, &watch) {
        Err(klift_fit::Error::Interrupted) => return Err(Error::Interrupted),
        fitted => fitted?,
    };
    let choice = report.choice.as_ref().expect("`fit` always gives its reasons");
    let model = model.with_columns(columns);
    let summary = FitSummary {
        episodes: episodes.len(),
        rows: episodes.iter().map(Episode::len).sum(),
        pairs: report.pairs,
        regressors: report.regressors,
        condition: report.condition,
        model: inspect(&model),
        shape: match report.reduced {
            Some(Reduced { rank, size }) => format!("{}, rank {rank} of {size}", report.structure),
            None => report.structure.to_string(),
        },
        rank: report.reduced.map(|reduced| reduced.rank),
        choice: ChoiceSummary::new(choice),
        validation: PredictionErrors::new(signals, &choice.validation),
        warnings: report.warnings.iter().map(ToString::to_string).collect(),
    };
    let sample = sample(episodes, model.delays(), summary.validation.horizon);
    Ok(Fit { model, summary, sample })
}
