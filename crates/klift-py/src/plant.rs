//! `klift.Plant`, and whatever else can predict a machine.

use std::path::PathBuf;
use std::sync::Arc;

use klift_core::Signals;
use klift_plants::{PLANTS, by_name};
use klift_workflow::Machine;
use numpy::PyArray1;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arguments::{Given, count};
use crate::arrays::{Array1, vector};
use crate::error::exception;
use crate::model::{Model, load};

/// The names of the built-in plants.
#[pyfunction]
pub(crate) fn plants() -> Vec<&'static str> {
    PLANTS.iter().map(|&(name, _)| name).collect()
}

/// A built-in simulated machine; `plants()` names them. It holds no state.
///
/// In place of a model, it gives a controller the true equations.
#[pyclass(module = "klift", frozen, from_py_object)]
#[derive(Clone)]
pub(crate) struct Plant {
    /// Its name.
    #[pyo3(get)]
    pub(crate) name: String,
    pub(crate) inner: Arc<dyn klift_plants::Plant>,
    signals: Signals,
}

#[pymethods]
impl Plant {
    #[new]
    pub(crate) fn new(name: String) -> PyResult<Self> {
        let inner: Arc<dyn klift_plants::Plant> = by_name(&name).map_err(exception)?.into();
        Ok(Self { name, signals: inner.describe(), inner })
    }

    /// The states' names.
    #[getter]
    fn state(&self) -> Vec<&str> {
        self.signals.state_names().collect()
    }

    /// The inputs' names.
    #[getter]
    fn input(&self) -> &[String] {
        &self.signals.inputs
    }

    /// The sample time in seconds.
    #[getter]
    fn dt(&self) -> f64 {
        self.signals.dt
    }

    /// The keyword arguments that describe its logs: `fit(log, **plant.columns)`.
    #[getter]
    fn columns<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (layout, columns) = (klift_data::Layout::of(&self.signals), PyDict::new(py));
        columns.set_item("state", layout.states)?;
        columns.set_item("input", layout.inputs)?;
        columns.set_item("disturbance", layout.disturbances)?;
        columns.set_item("angle", layout.angles)?;
        columns.set_item("invariant", layout.invariant)?;
        columns.set_item("time", "t")?;
        columns.set_item("episode", "episode")?;
        Ok(columns)
    }

    /// Where a closed-loop episode with this seed starts.
    #[pyo3(signature = (seed=None))]
    fn start<'py>(&self, py: Python<'py>, seed: Given) -> PyResult<Array1<'py>> {
        Ok(PyArray1::from_vec(py, self.inner.start().sample(count("seed", seed)?.unwrap_or(0))))
    }

    /// The state one sample time later.
    fn step<'py>(&self, state: &Bound<'py, PyAny>, input: &Bound<PyAny>) -> PyResult<Array1<'py>> {
        let now = vector("state", state, self.signals.states.len())?;
        let (drive, mut next) = (vector("input", input, self.signals.drive_len())?, now.clone());
        self.inner.predictor().predict(&now, &drive, &mut next);
        Ok(PyArray1::from_vec(state.py(), next))
    }

    fn __getnewargs__(&self) -> (&str,) {
        (&self.name,)
    }

    fn __repr__(&self) -> String {
        format!("klift.Plant({:?})", self.name)
    }
}

/// What a caller gave as a controller's model.
pub(crate) enum Predictor {
    Model(klift_model::Model),
    Plant(Plant),
}

impl Predictor {
    /// A model, a model's path or a plant.
    pub(crate) fn new(given: &Bound<PyAny>) -> PyResult<Self> {
        if let Ok(model) = given.cast::<Model>() {
            Ok(Self::Model(model.get().inner.clone()))
        } else if let Ok(plant) = given.extract() {
            Ok(Self::Plant(plant))
        } else if let Ok(path) = given.extract::<PathBuf>() {
            Ok(Self::Model(load(given.py(), path)?.inner))
        } else {
            let kind = given.get_type().name()?;
            Err(PyTypeError::new_err(format!("`model` is a Model, a path or a Plant, not {kind}")))
        }
    }

    pub(crate) fn machine(&self) -> Machine<'_> {
        match self {
            Self::Model(model) => Machine::Learned(model),
            Self::Plant(plant) => Machine::Oracle(plant.inner.as_ref()),
        }
    }
}
