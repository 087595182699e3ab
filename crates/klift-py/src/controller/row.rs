//! The arguments of one `step`.

use klift_core::{Error, Measurement, Signals};
use numpy::PyUntypedArray;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

use crate::arguments::Given;
use crate::arrays::{converters, vector};
use crate::error::value_error;

/// One row of measurements, whose shapes have been checked.
pub(super) struct Row {
    state: Vec<f64>,
    disturbance: Vec<f64>,
    applied: Vec<f64>,
    time: Option<f64>,
}

impl Row {
    pub(super) fn new(
        signals: &Signals,
        state: Given,
        disturbance: Given,
        applied: Given,
        time: Option<f64>,
    ) -> PyResult<Self> {
        let inputs = signals.inputs.iter().map(String::as_str);
        let applied = applied.map(|applied| by_name("applied", "input", applied, inputs));
        let applied = applied.transpose()?.unwrap_or_default();
        let Some(state) = state else {
            return Ok(Self { state: Vec::new(), disturbance: Vec::new(), applied, time });
        };
        let disturbances = signals.disturbances.iter().map(String::as_str);
        let disturbance = match disturbance.or(as_dict(state)?.map(|_| state)) {
            Some(values) => measured("disturbance", values, disturbances)?,
            None if signals.disturbances.is_empty() => Vec::new(),
            None => {
                let names = signals.disturbances.join(", ");
                return Err(value_error(format!("`disturbance` is required, for {names}")));
            }
        };
        let state = measured("state", state, signals.state_names())?;
        Ok(Self { state, disturbance, applied, time })
    }

    pub(super) fn measurement(&self) -> Measurement<'_> {
        let Self { state, disturbance, applied, time } = self;
        Measurement { state, disturbance, applied, time: *time }
    }
}

/// The values by name, if they have names. Lists and arrays are told at once.
fn as_dict<'py>(values: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyDict>>> {
    if values.is_instance_of::<PyList>() || values.is_instance_of::<PyUntypedArray>() {
        Ok(None)
    } else if let Ok(dict) = values.cast::<PyDict>() {
        Ok(Some(dict.clone()))
    } else if values.hasattr(intern!(values.py(), "items"))? {
        Ok(converters(values.py())?.call_method1("named", (values,))?.cast_into().ok())
    } else {
        Ok(None)
    }
}

fn number(value: &Bound<PyAny>) -> PyResult<f64> {
    Ok(value.extract::<Option<f64>>()?.unwrap_or(f64::NAN))
}

/// A vector, or a dict that has every name. Its other keys are ignored, as a log's columns are.
fn measured<'a>(
    argument: &str,
    values: &Bound<PyAny>,
    names: impl Iterator<Item = &'a str>,
) -> PyResult<Vec<f64>> {
    let Some(dict) = as_dict(values)? else { return vector(argument, values, names.count()) };
    let missing = |name| value_error(format!("the {argument} `{name}` is not in the dict"));
    names.map(|name| number(&dict.get_item(name)?.ok_or_else(|| missing(name))?)).collect()
}

/// A vector, or a dict with only some of the names, where the rest are NaN.
pub(super) fn by_name<'a>(
    argument: &str,
    role: &'static str,
    values: &Bound<PyAny>,
    names: impl Iterator<Item = &'a str> + Clone,
) -> PyResult<Vec<f64>> {
    let len = names.clone().count();
    let Some(dict) = as_dict(values)? else { return vector(argument, values, len) };
    let mut vector = vec![f64::NAN; len];
    // A copy, since converting a value can run code that changes the dict.
    for (name, value) in dict.copy()? {
        let name: String = name.extract()?;
        let index = names.clone().position(|known| known == name).ok_or_else(|| {
            let known = names.clone().map(str::to_owned).collect();
            value_error(Error::UnknownSignal { role, name, known })
        })?;
        vector[index] = number(&value)?;
    }
    Ok(vector)
}
