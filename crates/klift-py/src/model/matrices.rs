//! A model's matrices, and the lifted vector that they act on.

use klift_core::{Episode, Matrix, System};
use klift_model::Model;
use numpy::{PyArray1, PyArray2};
use pyo3::prelude::*;

use crate::arguments::Given;
use crate::arrays::{Array1, matrix, to_array};
use crate::error::{exception, value_error};
use crate::job;

/// The matrices of `z⁺ = a z + b φ + Σ φᵢ couplings[i] z + constant`.
///
/// `z` is `Model.lift`, whose states and delayed signals are in their own units. `φ` is the
/// inputs, the disturbances and any products of them, also in their own units.
#[pyclass(module = "klift", frozen, get_all)]
pub(crate) struct Matrices {
    /// A row and a column per feature.
    a: Py<PyArray2<f64>>,
    /// A column per entry of `φ`.
    b: Py<PyArray2<f64>>,
    /// A square matrix per entry of `φ`; none for a linear model.
    couplings: Vec<Py<PyArray2<f64>>>,
    /// An entry per feature.
    constant: Py<PyArray1<f64>>,
    /// The name of each entry of `z`.
    features: Vec<String>,
    /// The name of each entry of `φ`.
    input_features: Vec<String>,
}

impl Matrices {
    pub(super) fn of(py: Python, model: &Model) -> PyResult<Self> {
        let matrices = job::brief(py, || model.physical_matrices())?.ok_or_else(|| {
            value_error(
                "a relifted model lifts its state again at every step, so it has `weights` and no \
                 matrices; fit with form=\"linear\" or form=\"bilinear\"",
            )
        })?;
        let array = |matrix| to_array(py, matrix).map(Bound::unbind);
        Ok(Self {
            a: array(&matrices.a)?,
            b: array(&matrices.b)?,
            couplings: matrices.couplings.iter().map(array).collect::<PyResult<_>>()?,
            constant: PyArray1::from_slice(py, &matrices.constant).unbind(),
            features: model.lifted_names(),
            input_features: model.parts().input_lift.names(model.signals().drive_names()),
        })
    }
}

#[pymethods]
impl Matrices {
    fn __repr__(&self) -> String {
        format!(
            "<klift.Matrices features={:?} input_features={:?}>",
            self.features, self.input_features
        )
    }
}

pub(super) fn lift<'py>(
    model: &Model,
    state: &Bound<'py, PyAny>,
    input: Given,
) -> PyResult<Array1<'py>> {
    let (signals, delays) = (model.signals(), model.delays());
    let states = matrix("state", state, Some(delays + 1), Some(signals.states.len()))?;
    let drives = match input {
        Some(input) => matrix("input", input, Some(delays), Some(signals.drive_len()))?,
        None if delays * signals.drive_len() == 0 => Matrix::zeros(delays, signals.drive_len()),
        None => return Err(value_error("`input` is required, since the model has delays")),
    };
    let mut window = vec![0.0; signals.window_len(delays)];
    Episode::new(states, drives).map_err(exception)?.window(delays, &mut window);
    Ok(PyArray1::from_vec(state.py(), model.physical_lift(&window)))
}
