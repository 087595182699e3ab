//! `klift.Model`: what it is, and its file.

mod matrices;
mod predict;

use std::path::PathBuf;

use klift_core::{Signals, System};
use klift_workflow::{Output, inspect, load_model};
use pyo3::prelude::*;

use crate::arguments::{Given, names, output};
use crate::arrays::{Array1, Array2, matrix, to_array};
use crate::error::{exception, value_error};
use crate::job;
use crate::report::{Report, from_json};
pub(crate) use matrices::Matrices;

/// A Koopman model, from `fit`, `load` or `Model.from_matrices`. It never changes.
///
/// It pickles as its file does, without its report.
#[pyclass(module = "klift", frozen)]
pub(crate) struct Model {
    pub(crate) inner: klift_model::Model,
    /// The account of its fit, or None for a model that was loaded or not validated.
    #[pyo3(get)]
    pub(crate) report: Option<Report>,
}

/// Reads a model file, from `Model.save` or from the command line.
#[pyfunction]
pub(crate) fn load(py: Python, path: PathBuf) -> PyResult<Model> {
    job::interruptible(py, move |_| load_model(&path)).map(Model::from)
}

impl From<klift_model::Model> for Model {
    fn from(inner: klift_model::Model) -> Self {
        Self { inner, report: None }
    }
}

impl Model {
    /// Writes the model, if there is a place for it.
    pub(crate) fn write(&self, py: Python, output: Option<Output>) -> PyResult<()> {
        let (Some(output), model) = (output, self.inner.clone()) else { return Ok(()) };
        job::interruptible(py, move |_| output.write(|writer| model.write(writer)))
    }
}

#[pymethods]
impl Model {
    /// The model `x⁺ = a x + b u + Σ uᵢ couplings[i] x`, on plain states in physical units.
    /// The columns of `b` are the inputs and then the disturbances.
    #[staticmethod]
    #[pyo3(signature = (a, b, *, state, input, dt, disturbance=None, couplings=None))]
    fn from_matrices(
        a: &Bound<PyAny>,
        b: &Bound<PyAny>,
        state: &Bound<PyAny>,
        input: &Bound<PyAny>,
        dt: f64,
        disturbance: Given,
        couplings: Option<Vec<Bound<PyAny>>>,
    ) -> PyResult<Self> {
        let signals = Signals::new(names(Some(state))?, names(Some(input))?, dt)
            .with_disturbances(names(disturbance)?);
        let (states, drives) = (Some(signals.states.len()), Some(signals.drive_len()));
        let (a, b) = (matrix("a", a, states, states)?, matrix("b", b, states, drives)?);
        let coupling = |coupling| matrix("couplings[i]", coupling, states, states);
        let couplings = couplings.iter().flatten().map(coupling).collect::<PyResult<Vec<_>>>()?;
        let model = klift_model::Model::from_matrices(signals, &a, &b, &couplings);
        model.map(Self::from).map_err(exception)
    }

    /// The model in the text of a model file.
    #[staticmethod]
    fn from_json(py: Python, text: &str) -> PyResult<Self> {
        job::brief(py, || klift_model::Model::read(text.as_bytes()))?
            .map(Self::from)
            .map_err(exception)
    }

    /// The text of the model's file.
    fn to_json(&self) -> PyResult<String> {
        let mut bytes = Vec::new();
        self.inner.write(&mut bytes)?;
        String::from_utf8(bytes).map_err(value_error)
    }

    /// Writes the file that `load` and the command line read. An existing one is replaced whole.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        self.write(py, output(Some(path), &[])?)
    }

    /// The states' names, in the order of every array.
    #[getter]
    fn state(&self) -> Vec<&str> {
        self.inner.signals().state_names().collect()
    }

    /// The inputs' names.
    #[getter]
    fn input(&self) -> &[String] {
        &self.inner.signals().inputs
    }

    /// The measured disturbances' names.
    #[getter]
    fn disturbance(&self) -> &[String] {
        &self.inner.signals().disturbances
    }

    /// The sample time in seconds.
    #[getter]
    fn dt(&self) -> f64 {
        self.inner.signals().dt
    }

    /// "linear", "bilinear" or "relifted".
    #[getter]
    fn form(&self) -> String {
        self.inner.form().to_string()
    }

    /// How many past states and inputs it sees.
    #[getter]
    fn delays(&self) -> usize {
        self.inner.delays()
    }

    /// The name of each entry of the lifted vector.
    #[getter]
    fn features(&self) -> Vec<String> {
        self.inner.lifted_names()
    }

    /// `W` of the model file, which every form has: `next = current + W·([1; φ] ⊗ [1; z])`, on
    /// scaled signals.
    #[getter]
    fn weights<'py>(&self, py: Python<'py>) -> PyResult<Array2<'py>> {
        to_array(py, &self.inner.parts().weights)
    }

    /// The matrices of a linear or bilinear model, in physical units.
    fn matrices(&self, py: Python) -> PyResult<Matrices> {
        Matrices::of(py, &self.inner)
    }

    /// The lifted vector that the `matrices` act on.
    ///
    /// With delays, `state` has a row for each of the last `delays + 1` ticks, oldest first, and
    /// `input` the `delays` rows of inputs and disturbances between them.
    #[pyo3(signature = (state, input=None))]
    fn lift<'py>(&self, state: &Bound<'py, PyAny>, input: Given) -> PyResult<Array1<'py>> {
        matrices::lift(&self.inner, state, input)
    }

    /// What `klift inspect --json` gives: the form, the signals, their logged ranges and more.
    fn inspect<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        from_json(py, &serde_json::to_string(&inspect(&self.inner)).map_err(value_error)?)
    }

    /// Runs on a log's inputs from each episode's first `warmup` rows, as `klift predict` does.
    ///
    /// Returns a row of states per row of the log, the known ones included. Later states of the
    /// log may be NaN. `warmup` defaults to the fewest rows that the model needs.
    #[pyo3(signature = (log, *, warmup=None, rows=None, episode=None))]
    fn predict<'py>(
        &self,
        log: &Bound<'py, PyAny>,
        warmup: Given,
        rows: Given,
        episode: Option<String>,
    ) -> PyResult<Array2<'py>> {
        predict::predict(&self.inner, log, predict::layout(&self.inner, rows, episode)?, warmup)
    }

    /// Runs on `input`, a row of inputs and disturbances per step, from `state`.
    ///
    /// Returns one row more than `input` has, starting with `state`. With delays, `state` has at
    /// least `delays + 1` rows, oldest first, and `input` starts at the first of them.
    fn rollout<'py>(
        &self,
        state: &Bound<'py, PyAny>,
        input: &Bound<PyAny>,
    ) -> PyResult<Array2<'py>> {
        predict::rollout(&self.inner, state, input)
    }

    /// Measures the error up to `horizon` steps ahead on some logs, as `klift validate` does.
    #[pyo3(signature = (logs, *, horizon=None, rows=None, episode=None, report=None))]
    fn validate(
        &self,
        logs: &Bound<PyAny>,
        horizon: Given,
        rows: Given,
        episode: Option<String>,
        report: Option<PathBuf>,
    ) -> PyResult<Report> {
        let layout = predict::layout(&self.inner, rows, episode)?;
        predict::validate(&self.inner, logs, layout, horizon, report)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (String,))> {
        Ok((py.get_type::<Self>().getattr("from_json")?, (self.to_json()?,)))
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.inner == other.inner
    }

    fn __repr__(&self) -> String {
        let (form, lift, delays) = (self.form(), &self.inner.parts().lift, self.delays());
        let (state, input, dt) = (self.state(), self.input(), self.dt());
        format!(
            "<klift.Model state={state:?} input={input:?} dt={dt} form={form} lift={lift} \
             delays={delays}>"
        )
    }

    fn _repr_html_(&self, py: Python) -> PyResult<Option<String>> {
        self.report.as_ref().map(|report| report._repr_html_(py)).transpose()
    }
}
