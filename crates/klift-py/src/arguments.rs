//! Keyword arguments that stand for the command line's flags.

use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use klift_workflow::Output;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::error::{exception, value_error};

/// An argument of any type, which may be left out.
pub(crate) type Given<'a, 'py> = Option<&'a Bound<'py, PyAny>>;

/// Names, from any iterable of them or from one string with commas.
pub(crate) fn names(given: Given) -> PyResult<Vec<String>> {
    let Some(given) = given else { return Ok(Vec::new()) };
    if let Ok(text) = given.cast::<PyString>() {
        return Ok(text.to_str()?.split(',').map(|name| name.trim().to_owned()).collect());
    }
    given.try_iter()?.map(|name| name?.extract()).collect()
}

/// A value that is written as on the command line. `None` and `"auto"` leave the choice open.
pub(crate) fn choice<T: FromStr<Err: Display>>(name: &str, given: Given) -> PyResult<Option<T>> {
    parse(given, |text, error| format!("`{name}` cannot be {text}: {error}"))
}

/// A [`choice`] of a whole number.
pub(crate) fn count<T: FromStr>(name: &str, given: Given) -> PyResult<Option<T>> {
    parse(given, |text, _| format!("`{name}` must be a whole number, 0 or more, not {text}"))
}

fn parse<T: FromStr>(
    given: Given,
    complain: impl FnOnce(&str, T::Err) -> String,
) -> PyResult<Option<T>> {
    let Some(given) = given else { return Ok(None) };
    let text = given.str()?.to_string();
    if text.eq_ignore_ascii_case("auto") {
        return Ok(None);
    }
    text.parse().map(Some).map_err(|error| value_error(complain(&text, error)))
}

/// Where to write a result, which may not be one of the job's `inputs`.
pub(crate) fn output(path: Option<PathBuf>, inputs: &[PathBuf]) -> PyResult<Option<Output>> {
    path.map(|path| Output::new(&path, inputs).map_err(exception)).transpose()
}

/// Where to write a result and its report, which may not be the same place.
pub(crate) fn outputs(
    result: Option<PathBuf>,
    report: Option<PathBuf>,
    inputs: &[PathBuf],
) -> PyResult<(Option<Output>, Option<Output>)> {
    let (result, report) = (output(result, inputs)?, output(report, inputs)?);
    if let (Some(result), Some(report)) = (&result, &report) {
        report.check_apart_from(result).map_err(exception)?;
    }
    Ok((result, report))
}
