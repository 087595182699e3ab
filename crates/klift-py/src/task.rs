//! Tasks, as paths or as dicts.

use std::path::PathBuf;

use klift_workflow::TaskFile;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyList, PyTuple};
use toml::{Table, Value};

use crate::error::{exception, value_error};

/// Deeper than any task, so that a dict which holds itself is an error and no stack overflow.
const MAX_DEPTH: usize = 16;

pub(crate) fn task_file(task: &Bound<PyAny>) -> PyResult<TaskFile> {
    if let Ok(path) = task.extract::<PathBuf>() {
        return TaskFile::load(&path).map_err(exception);
    }
    if !task.hasattr("items")? {
        let kind = task.get_type().name()?;
        return Err(PyTypeError::new_err(format!("a task is a dict or a path, not {kind}")));
    }
    table(task, MAX_DEPTH)?.try_into().map_err(value_error)
}

/// A key whose value is `None` counts as left out.
fn table(mapping: &Bound<PyAny>, depth: usize) -> PyResult<Table> {
    let mut table = Table::new();
    for item in mapping.call_method0("items")?.try_iter()? {
        let (key, item): (Bound<PyAny>, Bound<PyAny>) = item?.extract()?;
        if !item.is_none() {
            let key = key.str()?.to_string();
            table.insert(key.clone(), value(&key, &item, depth)?);
        }
    }
    Ok(table)
}

fn value(key: &str, item: &Bound<PyAny>, depth: usize) -> PyResult<Value> {
    let Some(depth) = depth.checked_sub(1) else {
        return Err(value_error(format!("the task is nested too deeply at `{key}`")));
    };
    Ok(if let Ok(flag) = item.cast::<PyBool>() {
        Value::Boolean(flag.is_true())
    } else if item.is_instance_of::<PyList>() || item.is_instance_of::<PyTuple>() {
        let items = item.try_iter()?.map(|item| value(key, &item?, depth));
        Value::Array(items.collect::<PyResult<_>>()?)
    } else if item.hasattr("tolist")? {
        value(key, &item.call_method0("tolist")?, depth)?
    } else if item.hasattr("items")? {
        Value::Table(table(item, depth)?)
    } else if let Ok(integer) = item.extract() {
        Value::Integer(integer)
    } else if let Ok(number) = item.extract() {
        Value::Float(number)
    } else if let Ok(text) = item.extract::<PathBuf>() {
        Value::String(text.to_string_lossy().into_owned())
    } else {
        return Err(PyTypeError::new_err(format!(
            "the task's `{key}` holds a {}, but a task holds only numbers, text, lists and dicts",
            item.get_type().name()?
        )));
    })
}
