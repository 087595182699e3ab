//! Logs, as paths or as columns in memory.

use std::path::PathBuf;

use klift_data::{Column, Frame};
use klift_workflow::LogSource;
use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyIterator, PyList, PyTuple};

use crate::arrays::converters;
use crate::error::value_error;

/// A log that a job can take to its own thread.
pub(crate) enum Log {
    File(PathBuf),
    Frame(String, Frame),
}

impl Log {
    /// A path, or a table that messages will call `name`.
    pub(crate) fn new(name: String, log: &Bound<PyAny>) -> PyResult<Self> {
        if let Ok(path) = log.extract() {
            return Ok(Self::File(path));
        }
        let named = converters(log.py())?.call_method1("columns", (&name, log))?;
        let column = |named: PyResult<Bound<PyAny>>| {
            let (name, kind, values): (String, String, Bound<PyAny>) = named?.extract()?;
            Ok((name, column(&kind, &values)?))
        };
        let columns = named.try_iter()?.map(column).collect::<PyResult<_>>()?;
        Ok(Self::Frame(name, Frame { columns }))
    }

    /// One log, or a list or an iterator of them.
    pub(crate) fn all(logs: &Bound<PyAny>) -> PyResult<Vec<Self>> {
        let is_sequence = logs.is_instance_of::<PyList>() || logs.is_instance_of::<PyTuple>();
        if !(is_sequence || logs.is_instance_of::<PyIterator>()) {
            return Ok(vec![Self::new("the log".to_owned(), logs)?]);
        }
        let numbered = logs.try_iter()?.enumerate();
        let logs = numbered.map(|(index, log)| Self::new(format!("logs[{index}]"), &log?));
        let logs: Vec<_> = logs.collect::<PyResult<_>>()?;
        if logs.is_empty() { Err(value_error("the list of logs is empty")) } else { Ok(logs) }
    }

    /// The files among some logs, which no result may replace.
    pub(crate) fn files(logs: &[Self]) -> Vec<PathBuf> {
        let file = |log: &Self| if let Self::File(path) = log { Some(path.clone()) } else { None };
        logs.iter().filter_map(file).collect()
    }

    pub(crate) fn source(&self) -> LogSource<'_> {
        match self {
            Self::File(path) => LogSource::File(path),
            Self::Frame(name, frame) => LogSource::Frame(name, frame),
        }
    }
}

fn column(kind: &str, values: &Bound<PyAny>) -> PyResult<Column> {
    let numbers = || PyResult::Ok(values.cast::<PyArray1<f64>>()?.to_vec()?);
    Ok(match kind {
        "numbers" => Column::Numbers(numbers()?),
        "seconds" => Column::Seconds(numbers()?),
        "text" => Column::Text(values.extract()?),
        _ => Column::Misshapen(values.extract()?),
    })
}

/// A frame's numbers, as a dict of arrays.
pub(crate) fn to_dict(py: Python<'_>, frame: Frame) -> PyResult<Bound<'_, PyDict>> {
    let dict = PyDict::new(py);
    for (name, column) in frame.columns {
        if let Column::Numbers(values) = column {
            dict.set_item(name, PyArray1::from_vec(py, values))?;
        }
    }
    Ok(dict)
}
