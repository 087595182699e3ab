//! What a job found, as a dict and as a page.

use std::path::PathBuf;
use std::sync::Arc;

use klift_workflow::{Error, Output};
use pyo3::prelude::*;
use serde::Serialize;

use crate::arguments::output;
use crate::arrays::converters;
use crate::error::value_error;
use crate::job;

type Draw = dyn Fn() -> Result<String, Error> + Send + Sync;

/// The account of a fit, a validation or a simulation. A notebook displays its page.
///
/// `report[key]` is short for `report.summary[key]`.
#[pyclass(module = "klift", frozen, mapping, from_py_object)]
#[derive(Clone)]
pub(crate) struct Report {
    json: Arc<str>,
    pub(crate) text: String,
    /// Pages take longer than many jobs do, so one is drawn only when it is asked for.
    draw: Arc<Draw>,
}

impl Report {
    pub(crate) fn new(
        summary: &impl Serialize,
        text: String,
        draw: impl Fn() -> Result<String, Error> + Send + Sync + 'static,
    ) -> PyResult<Self> {
        let json = serde_json::to_string(summary).map_err(value_error)?.into();
        Ok(Self { json, text, draw: Arc::new(draw) })
    }

    /// Writes the page, if there is a place for it.
    pub(crate) fn write(&self, py: Python, output: Option<Output>) -> PyResult<()> {
        let Some(output) = output else { return Ok(()) };
        let page = self.html(py)?;
        job::interruptible(py, move |_| output.write(|writer| writer.write_all(page.as_bytes())))
    }
}

#[pymethods]
impl Report {
    /// The figures, as the command line's `--json` gives them.
    #[getter]
    fn summary<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        from_json(py, &self.json)
    }

    /// The self-contained HTML page that the command line's `--report` writes.
    fn html(&self, py: Python) -> PyResult<String> {
        let draw = Arc::clone(&self.draw);
        job::parallel(py, move |_| draw())
    }

    /// Writes the page to a file.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        self.write(py, output(Some(path), &[])?)
    }

    fn __getitem__<'py>(&self, key: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        self.summary(key.py())?.get_item(key)
    }

    fn __repr__(&self) -> &str {
        &self.text
    }

    pub(crate) fn _repr_html_(&self, py: Python) -> PyResult<String> {
        converters(py)?.call_method1("embedded", (self.html(py)?,))?.extract()
    }
}

pub(crate) fn from_json<'py>(py: Python<'py>, json: &str) -> PyResult<Bound<'py, PyAny>> {
    py.import("json")?.call_method1("loads", (json,))
}
