//! Errors as Python's exceptions, and warnings as its warnings.

use std::ffi::CString;
use std::fmt::Display;
use std::io;

use klift_workflow::Error;
use pyo3::exceptions::{PyKeyboardInterrupt, PyUserWarning, PyValueError};
use pyo3::prelude::*;

pyo3::create_exception!(
    klift,
    KliftWarning,
    PyUserWarning,
    "Something that the command line would print as a warning."
);

pub(crate) fn value_error(error: impl Display) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// An `OSError` of the fitting kind for trouble with a file, and else a `ValueError`.
pub(crate) fn exception(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    match &error {
        Error::Io { error: cause, .. } | Error::Log(klift_data::Error::Io { error: cause, .. }) => {
            io::Error::new(cause.kind(), error.to_string()).into()
        }
        Error::Interrupted => PyKeyboardInterrupt::new_err(error.to_string()),
        _ => value_error(error),
    }
}

/// Issues each message as a warning at the caller's line.
pub(crate) fn warn(py: Python, messages: &[String]) -> PyResult<()> {
    messages.iter().try_for_each(|message| {
        let message = CString::new(message.replace('\0', " "))?;
        PyErr::warn(py, &py.get_type::<KliftWarning>(), &message, 1)
    })
}
