//! Running a model on logs and on arrays.

use std::path::PathBuf;

use klift_core::{Episode, Matrix};
use klift_data::Layout;
use klift_model::Model;
use klift_workflow::{layout_of, validate_logs};
use pyo3::prelude::*;

use crate::arguments::{Given, choice, count, output};
use crate::arrays::{Array2, matrix, to_array};
use crate::error::{exception, value_error, warn};
use crate::job;
use crate::logs::Log;
use crate::report::Report;

/// The model's own layout, with what the caller has changed.
pub(super) fn layout(model: &Model, rows: Given, episode: Option<String>) -> PyResult<Layout> {
    let own = layout_of(model);
    let rows = choice("rows", rows)?.unwrap_or_default();
    Ok(Layout { rows, episode: episode.or(own.episode), ..own })
}

pub(super) fn predict<'py>(
    model: &Model,
    log: &Bound<'py, PyAny>,
    layout: Layout,
    warmup: Given,
) -> PyResult<Array2<'py>> {
    let (py, model, warmup) = (log.py(), model.clone(), count("warmup", warmup)?);
    let log = Log::new("the log".to_owned(), log)?;
    let prediction = job::interruptible(py, move |hook| {
        klift_workflow::predict(&model, log.source(), &layout, warmup, hook)
    })?;
    warn(py, &prediction.warnings)?;
    to_array(py, &prediction.rows)
}

pub(super) fn rollout<'py>(
    model: &Model,
    state: &Bound<'py, PyAny>,
    input: &Bound<PyAny>,
) -> PyResult<Array2<'py>> {
    let (py, model) = (state.py(), model.clone());
    let known = matrix("state", state, None, Some(model.signals().states.len()))?;
    let drives = matrix("input", input, None, Some(model.signals().drive_len()))?;
    if known.rows() > drives.rows() + 1 {
        return Err(value_error(
            "`input` must start at the first row of `state`, and is too short",
        ));
    }
    let mut states = Matrix::from_fn(drives.rows() + 1, known.cols(), |_, _| f64::NAN);
    states.set_block(0, 0, &known);
    let work = drives.rows().saturating_mul(model.parts().weights.as_slice().len());
    let episode = Episode::new(states, drives).map_err(exception)?;
    let states = job::sized(py, work, move || model.predict(&episode, known.rows()))?;
    to_array(py, &states.map_err(exception)?)
}

pub(super) fn validate(
    model: &Model,
    logs: &Bound<PyAny>,
    layout: Layout,
    horizon: Given,
    page: Option<PathBuf>,
) -> PyResult<Report> {
    let (py, model, horizon) = (logs.py(), model.clone(), count("horizon", horizon)?);
    let logs = Log::all(logs)?;
    let page = output(page, &Log::files(&logs))?;
    let validated = job::parallel(py, move |hook| {
        validate_logs(&model, logs.iter().map(Log::source), &layout, horizon, hook)
    })?;
    let summary = validated.summary.clone();
    let text = format!("{}\n{}", summary.table().to_terminal(), summary.errors.headline());
    let report = Report::new(&summary, text, move || validated.page())?;
    report.write(py, page)?;
    warn(py, &summary.warnings).map(|()| report)
}
