//! `klift.simulate`.

use std::path::PathBuf;

use klift_core::Task;
use klift_data::Frame;
use klift_workflow::{Error, ProgressHook, Schedule, TaskFile, close_loop, excite};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arguments::{Given, count, outputs};
use crate::error::{exception, value_error, warn};
use crate::job;
use crate::logs::to_dict;
use crate::plant::{Plant, Predictor};
use crate::report::Report;
use crate::task::task_file;

/// What `simulate` recorded. A notebook displays its report.
#[pyclass(module = "klift", frozen, get_all)]
pub(crate) struct Simulation {
    /// The columns `episode`, `t`, the states and the inputs. An episode's last input is NaN.
    log: Py<PyDict>,
    /// The costs, errors, statuses and latency.
    report: Report,
}

#[pymethods]
impl Simulation {
    fn __repr__(&self) -> &str {
        &self.report.text
    }

    fn _repr_html_(&self, py: Python) -> PyResult<String> {
        self.report._repr_html_(py)
    }
}

/// Logs a built-in plant under random inputs, or under a task's controller, as `klift simulate` does.
///
/// `model` stands in for the one that the task names. `output` and `report` are files to write
/// the log and its page to.
#[pyfunction]
#[pyo3(signature = (
    plant, task=None, *, model=None, episodes=None, steps=None, seed=None, output=None, report=None
))]
#[expect(clippy::too_many_arguments, reason = "each is a flag of the command line")]
pub(crate) fn simulate(
    plant: &Bound<PyAny>,
    task: Given,
    model: Given,
    episodes: Given,
    steps: Given,
    seed: Given,
    output: Option<PathBuf>,
    report: Option<PathBuf>,
) -> PyResult<Simulation> {
    let py = plant.py();
    let plant = plant.extract::<Plant>().or_else(|_| Plant::new(plant.extract()?))?;
    let (task, model) = (task.map(task_file).transpose()?, model.map(Predictor::new).transpose()?);
    if task.is_none() && model.is_some() {
        return Err(value_error("`model` has no use without a `task`; give one, or leave it out"));
    }
    let schedule = Schedule {
        episodes: count("episodes", episodes)?,
        steps: count("steps", steps)?,
        seed: count("seed", seed)?.unwrap_or(0),
    };
    let inputs = task.as_ref().map(TaskFile::files).unwrap_or_default();
    let (log_file, page_file) = outputs(output, report, &inputs)?;
    let name = plant.name.clone();
    let (simulation, task) =
        job::interruptible(py, move |hook| run(&plant, task, model, schedule, hook))?;
    let log = to_dict(py, Frame::of_log(&simulation.signals, &simulation.episodes))?.unbind();
    if let Some(file) = log_file {
        job::brief(py, || file.write(|writer| simulation.write(writer)))?.map_err(exception)?;
    }
    let summary = simulation.summary.clone();
    let text = format!("<{name}: {} rows in {} episode(s)>", summary.rows, summary.episodes);
    let report = Report::new(&summary, text, move || Ok(simulation.page(&name, task.as_ref())))?;
    report.write(py, page_file)?;
    warn(py, &summary.warnings).map(|()| Simulation { log, report })
}

/// The simulation, with the resolved task if it had one.
fn run(
    plant: &Plant,
    task: Option<TaskFile>,
    model: Option<Predictor>,
    schedule: Schedule,
    hook: ProgressHook,
) -> Result<(klift_workflow::Simulation, Option<Task>), Error> {
    let plant = plant.inner.as_ref();
    let mut setup = match (task, model) {
        (None, _) => return Ok((excite(plant, schedule)?, None)),
        (Some(task), None) => task.set_up_for(plant)?,
        (Some(task), Some(model)) => task.set_up_on(model.machine())?,
    };
    let simulation = close_loop(plant, &mut setup, schedule, hook)?;
    Ok((simulation, Some(setup.supervisor.task().clone())))
}
