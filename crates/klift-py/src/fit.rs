//! `klift.fit`.

use std::path::PathBuf;

use klift_data::Layout;
use klift_fit::Settings;
use klift_workflow::{fit_logs, least_squares_logs};
use pyo3::prelude::*;

use crate::arguments::{Given, choice, count, names, outputs};
use crate::error::{value_error, warn};
use crate::job;
use crate::logs::Log;
use crate::model::Model;
use crate::report::Report;

/// Learns a model from logs, as `klift fit` does.
///
/// `logs` is a path, a dict of arrays, a data frame, or a list of them. Row k holds the state at k
/// and the input applied from k to k + 1, so an input may lack its last row.
///
/// `state`, `input` and `disturbance` name columns; `angle` and `invariant` mark some of the states.
/// One of `time` (a column) and `dt` (seconds) is required. A new episode starts where the column
/// `episode` changes. `rows="100:500"` reads only those rows of each log.
///
/// `form` is "linear", "bilinear" or "relifted", and `lift` is "none" or a dictionary such as
/// "poly:2+rbf:40". A choice that is None or "auto" is made on held-out rows. `rank` lowers the
/// model's rank, and `one_step` keeps the weights of least squares.
///
/// `validate=False` is plain least squares on a given `form`, `lift` and `delays`, with no report.
/// `output` and `report` are files to write the model and its page to.
#[pyfunction]
#[pyo3(signature = (
    logs, state, input=None, *, disturbance=None, time=None, dt=None, episode=None, angle=None,
    invariant=None, input_shift=None, rows=None, form=None, lift=None, input_lift=None, delays=None,
    max_delays=None, horizon=None, ridge=None, one_step=false, rank=None,
    seed=None, validate=true, output=None, report=None,
))]
#[expect(clippy::too_many_arguments, reason = "each is a flag of the command line")]
pub(crate) fn fit(
    logs: &Bound<PyAny>,
    state: &Bound<PyAny>,
    input: Given,
    disturbance: Given,
    time: Option<String>,
    dt: Option<f64>,
    episode: Option<String>,
    angle: Given,
    invariant: Given,
    input_shift: Given,
    rows: Given,
    form: Given,
    lift: Given,
    input_lift: Given,
    delays: Given,
    max_delays: Given,
    horizon: Given,
    ridge: Given,
    one_step: bool,
    rank: Given,
    seed: Given,
    validate: bool,
    output: Option<PathBuf>,
    report: Option<PathBuf>,
) -> PyResult<Model> {
    let layout = Layout {
        states: names(Some(state))?,
        inputs: names(input)?,
        disturbances: names(disturbance)?,
        angles: names(angle)?,
        invariant: names(invariant)?,
        time,
        dt,
        episode,
        input_shift: count("input_shift", input_shift)?.unwrap_or(0),
        rows: choice("rows", rows)?.unwrap_or_default(),
    };
    let settings = Settings {
        form: choice("form", form)?,
        lift: choice("lift", lift)?,
        input_lift: choice("input_lift", input_lift)?,
        delays: count("delays", delays)?,
        max_delays: count("max_delays", max_delays)?,
        horizon: count("horizon", horizon)?,
        ridge: choice("ridge", ridge)?,
        one_step,
        rank: choice("rank", rank)?,
        seed: count("seed", seed)?.unwrap_or(0),
    };
    let (py, logs) = (logs.py(), Log::all(logs)?);
    if report.is_some() && !validate {
        return Err(value_error("a fit without validation has no `report`"));
    }
    let (model_file, page_file) = outputs(output, report, &Log::files(&logs))?;
    let run = if validate { validated } else { plain };
    let (model, warnings) = run(py, logs, layout, settings)?;
    model.write(py, model_file)?;
    model.report.as_ref().map_or(Ok(()), |report| report.write(py, page_file))?;
    warn(py, &warnings).map(|()| model)
}

/// A model, and the warnings about it.
type Fitted = (Model, Vec<String>);

fn validated(py: Python, logs: Vec<Log>, layout: Layout, settings: Settings) -> PyResult<Fitted> {
    let fit = job::parallel(py, move |hook| {
        fit_logs(logs.iter().map(Log::source), &layout, &settings, hook)
    })?;
    let (inner, summary) = (fit.model.clone(), fit.summary.clone());
    let text = format!("{}\n{}", summary.table().to_terminal(), summary.validation.headline());
    let report = Some(Report::new(&summary, text, move || fit.page())?);
    Ok((Model { inner, report }, summary.warnings))
}

fn plain(py: Python, logs: Vec<Log>, layout: Layout, settings: Settings) -> PyResult<Fitted> {
    let (model, warnings) = job::parallel(py, move |hook| {
        least_squares_logs(logs.iter().map(Log::source), &layout, &settings, hook)
    })?;
    Ok((model.into(), warnings))
}
