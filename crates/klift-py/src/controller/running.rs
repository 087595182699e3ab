//! A supervisor that Python holds.

use std::sync::{Mutex, PoisonError};

use klift_core::{Signals, Status};
use klift_workflow::Setup;
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use super::row::Row;
use crate::error::warn;
use crate::job;

/// The answer to one measurement.
#[pyclass(module = "klift", frozen)]
pub(crate) struct Command {
    /// The inputs to apply: always finite, and within their limits and rate limits.
    #[pyo3(get)]
    input: Py<PyArray1<f64>>,
    status: Status,
}

#[pymethods]
impl Command {
    /// The worst that applies of "bad-row", "failed", "late", "limit-exceeded", "outside-data",
    /// "warming" and "ok".
    #[getter]
    fn status(&self) -> &'static str {
        self.status.as_str()
    }

    fn __repr__(&self) -> String {
        format!("<klift.Command input={} status={}>", self.input, self.status)
    }
}

pub(super) struct Running {
    /// Never locked: a class must be `Sync`, and Python's borrow already keeps other threads out.
    setup: Mutex<Setup>,
    pub(super) signals: Signals,
}

impl Running {
    pub(super) fn new(py: Python, setup: Setup) -> PyResult<Self> {
        warn(py, &setup.warnings)?;
        Ok(Self { signals: setup.supervisor.task().signals.clone(), setup: Mutex::new(setup) })
    }

    pub(super) fn setup(&mut self) -> &mut Setup {
        self.setup.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    /// A target that is NaN changes nothing.
    pub(super) fn set_targets(&mut self, py: Python, targets: &[f64]) -> PyResult<()> {
        let supervisor = &mut self.setup().supervisor;
        for (state, &target) in targets.iter().enumerate() {
            let is_set = supervisor.set_target(state, target);
            let task = supervisor.task();
            if is_set && task.states[state].weight == 0.0 {
                let name = &task.signals.states[state].name;
                let why = "has no effect, since the task gives it no weight";
                warn(py, &[format!("a target for `{name}` {why}")])?;
            }
        }
        Ok(())
    }

    pub(super) fn step(&mut self, py: Python, row: &Row) -> PyResult<Command> {
        let supervisor = &mut self.setup().supervisor;
        let command = job::brief(py, move || {
            let supervisor = supervisor;
            supervisor.step_with(&row.measurement())
        })?;
        let input = PyArray1::from_slice(py, command.input).unbind();
        Ok(Command { input, status: command.status })
    }

    pub(super) fn diagnostics<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let mut figures = Vec::new();
        let controller = self.setup().supervisor.controller();
        controller.diagnostics(&mut |name, value| figures.push((name.to_owned(), value)));
        figures.into_py_dict(py)
    }

    pub(super) fn describe(&mut self, class: &str) -> String {
        let (kind, Signals { inputs, dt, .. }) = (self.setup().controller, &self.signals);
        let states: Vec<_> = self.signals.state_names().collect();
        format!("<klift.{class} {kind} state={states:?} input={inputs:?} dt={dt}>")
    }
}
