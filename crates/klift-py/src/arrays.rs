//! Between array-likes and Rust's vectors and matrices, with every shape checked.

use klift_core::Matrix;
use numpy::{PyArray1, PyArray2, PyArrayDyn, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::error::value_error;

pub(crate) type Array1<'py> = Bound<'py, PyArray1<f64>>;
pub(crate) type Array2<'py> = Bound<'py, PyArray2<f64>>;

/// The Python module that knows the many kinds of arrays and tables.
pub(crate) fn converters(py: Python<'_>) -> PyResult<Bound<'_, PyModule>> {
    py.import("klift._convert")
}

/// The shape and the entries, row after row, of anything that NumPy can turn into real numbers.
fn floats(name: &str, value: &Bound<PyAny>) -> PyResult<(Vec<usize>, Vec<f64>)> {
    if let Ok(array) = value.cast_exact::<PyArrayDyn<f64>>()
        && array.is_c_contiguous()
        && let Ok(entries) = array.to_vec()
    {
        return Ok((array.shape().to_vec(), entries));
    }
    let array = converters(value.py())?.call_method1("floats", (name, value))?;
    let array = array.cast::<PyArrayDyn<f64>>()?;
    Ok((array.shape().to_vec(), array.to_vec()?))
}

/// Exactly `len` numbers, as a row or a column. One number may stand alone.
pub(crate) fn vector(name: &str, value: &Bound<PyAny>, len: usize) -> PyResult<Vec<f64>> {
    if let Some(entries) = usual_vector(value).filter(|entries| entries.len() == len) {
        return Ok(entries);
    }
    match floats(name, value)? {
        (shape, entries) if shape == [len] || shape == [len, 1] => Ok(entries),
        (shape, entries) if shape.is_empty() && len == 1 => Ok(entries),
        (shape, _) => Err(wrong_shape(name, &format!("({len},)"), &shape)),
    }
}

/// Reads the kinds of vector that control loops pass, without a call into Python.
fn usual_vector(value: &Bound<PyAny>) -> Option<Vec<f64>> {
    if let Ok(list) = value.cast_exact::<PyList>() {
        list.iter().map(|entry| entry.extract().ok()).collect()
    } else if let Ok(array) = value.cast_exact::<PyArray1<f64>>() {
        array.to_vec().ok()
    } else {
        let entries = value.cast_exact::<PyArray1<f32>>().ok()?.to_vec().ok()?;
        Some(entries.into_iter().map(f64::from).collect())
    }
}

/// A matrix, with these rows and columns where they are given. A number stands for a 1×1 matrix,
/// and a vector for the one column or the one row that fits.
pub(crate) fn matrix(
    name: &str,
    value: &Bound<PyAny>,
    rows: Option<usize>,
    cols: Option<usize>,
) -> PyResult<Matrix> {
    let (shape, entries) = floats(name, value)?;
    let readings = match shape[..] {
        [] | [_] => vec![(entries.len(), 1), (1, entries.len())],
        [rows, cols] => vec![(rows, cols)],
        _ => Vec::new(),
    };
    let fits = |&(height, width): &(usize, usize)| {
        rows.is_none_or(|rows| rows == height) && cols.is_none_or(|cols| cols == width)
    };
    let (height, width) = readings.into_iter().find(fits).ok_or_else(|| {
        let size =
            |size: Option<usize>, any: &str| size.map_or(any.into(), |size| size.to_string());
        wrong_shape(name, &format!("({}, {})", size(rows, "rows"), size(cols, "columns")), &shape)
    })?;
    Ok(Matrix::from_vec(height, width, entries))
}

/// A square matrix of at least one entry.
pub(crate) fn square(name: &str, value: &Bound<PyAny>) -> PyResult<Matrix> {
    let (shape, entries) = floats(name, value)?;
    match shape[..] {
        [] | [1] => Ok(Matrix::from_vec(1, 1, entries)),
        [rows, cols] if rows == cols && rows > 0 => Ok(Matrix::from_vec(rows, cols, entries)),
        _ => Err(wrong_shape(name, "(n, n)", &shape)),
    }
}

fn wrong_shape(name: &str, expected: &str, found: &[usize]) -> PyErr {
    let sizes: Vec<_> = found.iter().map(usize::to_string).collect();
    let (sizes, comma) = (sizes.join(", "), if found.len() == 1 { "," } else { "" });
    value_error(format!("`{name}`: expected shape {expected}, found ({sizes}{comma})"))
}

pub(crate) fn to_array<'py>(py: Python<'py>, matrix: &Matrix) -> PyResult<Array2<'py>> {
    PyArray1::from_slice(py, matrix.as_slice()).reshape([matrix.rows(), matrix.cols()])
}
