//! `klift.Controller` and `klift.SafetyFilter`.

mod row;
mod running;

use std::path::PathBuf;

use klift_workflow::{Requested, resume_checkpoint, save_checkpoint};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arguments::Given;
use crate::error::exception;
use crate::job;
use crate::plant::Predictor;
use crate::task::task_file;
use row::{Row, by_name};
pub(crate) use running::Command;
use running::Running;

/// A running controller, as `klift control` runs it: LQR, MPC, tube MPC, MPPI or adaptive.
///
/// `task` is a path, or a dict with the keys of a task file. Its "reference" may also be a dict of
/// arrays or a data frame. `model` is a Model, a model's path or a Plant; None stands for the
/// model that the task names, or for an adaptive controller's cold start.
#[pyclass(module = "klift")]
pub(crate) struct Controller(Running);

#[pymethods]
impl Controller {
    #[new]
    #[pyo3(signature = (model, task))]
    fn new(py: Python, model: Given, task: &Bound<PyAny>) -> PyResult<Self> {
        let (model, task) = (model.map(Predictor::new).transpose()?, task_file(task)?);
        let setup = job::interruptible(py, move |_| match model {
            Some(model) => task.set_up_on(model.machine()),
            None => task.set_up(),
        })?;
        Running::new(py, setup).map(Self)
    }

    /// Answers one measurement with an input that is finite and within its limits.
    ///
    /// Call it once per sample time. Each vector is in the model's order, or a dict by name; a
    /// dict for `state` may hold the disturbances too. A `state` that is None or not finite is a
    /// "bad-row", and raises nothing. `target` gives new set points, which stay. `applied` is the
    /// input really applied on the previous tick. `t`, in seconds, reveals missed ticks.
    #[pyo3(signature = (state, *, disturbance=None, target=None, applied=None, t=None))]
    fn step(
        &mut self,
        py: Python,
        state: Given,
        disturbance: Given,
        target: Given,
        applied: Given,
        t: Option<f64>,
    ) -> PyResult<Command> {
        let row = Row::new(&self.0.signals, state, disturbance, applied, t)?;
        if let Some(target) = target {
            self.0.set_targets(
                py,
                &by_name("target", "state", target, self.0.signals.state_names())?,
            )?;
        }
        self.0.step(py, &row)
    }

    /// Starts a new episode: clears the plan and the history, and keeps what was learned.
    fn reset(&mut self) {
        self.0.setup().supervisor.reset();
    }

    /// Writes all that an adaptive controller has learned to a file, as `--checkpoint` does.
    fn save(&mut self, py: Python, path: PathBuf) -> PyResult<()> {
        let supervisor = &mut self.0.setup().supervisor;
        job::brief(py, || save_checkpoint(supervisor, &path))?.map_err(exception)
    }

    /// Continues, bit for bit, from the file of a controller with the same model and task.
    fn resume(&mut self, py: Python, path: PathBuf) -> PyResult<()> {
        let supervisor = &mut self.0.setup().supervisor;
        job::brief(py, || resume_checkpoint(supervisor, &path))?.map_err(exception)
    }

    /// The controller's figures about the latest tick, by name.
    #[getter]
    fn diagnostics<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        self.0.diagnostics(py)
    }

    /// The states' names, in the order that `step` takes them.
    #[getter]
    fn state(&self) -> Vec<&str> {
        self.0.signals.state_names().collect()
    }

    /// The inputs' names, in the order that `step` gives them.
    #[getter]
    fn input(&self) -> &[String] {
        &self.0.signals.inputs
    }

    /// The seconds from one `step` to the next.
    #[getter]
    fn dt(&self) -> f64 {
        self.0.signals.dt
    }

    fn __repr__(&mut self) -> String {
        self.0.describe("Controller")
    }
}

/// Keeps a machine within its limits under inputs from elsewhere, such as a person or a policy.
///
/// `task` holds only `state.NAME.limits`, each input's `limits`, `max_rate`, `initial` and
/// `fallback`, and optionally `safety_filter`: the ticks to look ahead, enough to brake in.
#[pyclass(module = "klift")]
pub(crate) struct SafetyFilter(Running, Requested);

#[pymethods]
impl SafetyFilter {
    #[new]
    fn new(py: Python, model: &Bound<PyAny>, task: &Bound<PyAny>) -> PyResult<Self> {
        let (model, task) = (Predictor::new(model)?, task_file(task)?);
        let (setup, requested) =
            job::interruptible(py, move |_| task.set_up_filter(model.machine()))?;
        Ok(Self(Running::new(py, setup)?, requested))
    }

    /// Passes `request` unchanged if the limits can still be kept after it, and else gives the
    /// nearest input for which they can. The other arguments are those of `Controller.step`.
    #[pyo3(signature = (state, request, *, disturbance=None, applied=None, t=None))]
    fn step(
        &mut self,
        state: Given,
        request: &Bound<PyAny>,
        disturbance: Given,
        applied: Given,
        t: Option<f64>,
    ) -> PyResult<Command> {
        let Self(running, requested) = self;
        let row = Row::new(&running.signals, state, disturbance, applied, t)?;
        requested.set(&by_name(
            "request",
            "input",
            request,
            running.signals.inputs.iter().map(String::as_str),
        )?);
        running.step(request.py(), &row)
    }

    /// Starts a new episode.
    fn reset(&mut self) {
        self.0.setup().supervisor.reset();
    }

    /// `filter_change` and `filter_excess` on the latest tick.
    #[getter]
    fn diagnostics<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        self.0.diagnostics(py)
    }

    fn __repr__(&mut self) -> String {
        self.0.describe("SafetyFilter")
    }
}
