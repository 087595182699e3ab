//! `klift.lqr` and `klift.riccati`.

use klift_riccati::{Error, Problem, Solution};
use numpy::PyArray2;
use pyo3::prelude::*;

use crate::arguments::Given;
use crate::arrays::{matrix, square, to_array};
use crate::error::value_error;
use crate::job;

/// About how many products of two square matrices a solution takes.
const PRODUCTS: usize = 100;

/// A solution of the discrete Riccati equation.
#[pyclass(module = "klift", frozen, get_all)]
pub(crate) struct RiccatiSolution {
    /// The cost to go is `xᵀ p x`.
    p: Py<PyArray2<f64>>,
    /// The best input is `u = −k x`.
    k: Py<PyArray2<f64>>,
    /// `a − b k`.
    closed_loop: Py<PyArray2<f64>>,
    /// Whether every mode of the closed loop decays.
    stabilising: bool,
    /// The norm of the equation's residual, over that of `p`.
    residual: f64,
}

#[pymethods]
impl RiccatiSolution {
    fn __repr__(&self) -> String {
        format!("<klift.RiccatiSolution k={} residual={:e}>", self.k, self.residual)
    }
}

/// The regulator of `x⁺ = a x + b u` for the stage cost `xᵀ q x + 2 xᵀ s u + uᵀ r u`.
///
/// It refuses weights that make any cost negative. A mode on the unit circle that the cost does
/// not see is left to drift. With `decay` in (0, 1], the closed loop shrinks by that factor per step.
#[pyfunction]
#[pyo3(signature = (a, b, q, r, s=None, *, decay=None))]
pub(crate) fn lqr(
    a: &Bound<PyAny>,
    b: &Bound<PyAny>,
    q: &Bound<PyAny>,
    r: &Bound<PyAny>,
    s: Given,
    decay: Option<f64>,
) -> PyResult<RiccatiSolution> {
    solve(a.py(), problem([a, b, q, r], s)?, move |problem| match decay {
        Some(decay) => klift_riccati::lqr_with_decay(problem, decay),
        None => klift_riccati::lqr(problem),
    })
}

/// The stabilising solution of `p = q + aᵀ p a − (aᵀ p b + s) k`, where
/// `k = (r + bᵀ p b)⁻¹ (bᵀ p a + sᵀ)`, for any symmetric weights.
#[pyfunction]
#[pyo3(signature = (a, b, q, r, s=None))]
pub(crate) fn riccati(
    a: &Bound<PyAny>,
    b: &Bound<PyAny>,
    q: &Bound<PyAny>,
    r: &Bound<PyAny>,
    s: Given,
) -> PyResult<RiccatiSolution> {
    solve(a.py(), problem([a, b, q, r], s)?, klift_riccati::solve)
}

fn problem([a, b, q, r]: [&Bound<PyAny>; 4], s: Given) -> PyResult<Problem> {
    let a = square("a", a)?;
    let states = Some(a.rows());
    let b = matrix("b", b, states, None)?;
    let inputs = Some(b.cols());
    let (q, r) = (matrix("q", q, states, states)?, matrix("r", r, inputs, inputs)?);
    Ok(Problem { a, b, q, r, s: s.map(|s| matrix("s", s, states, inputs)).transpose()? })
}

fn solve(
    py: Python,
    problem: Problem,
    solver: impl FnOnce(&Problem) -> Result<Solution, Error> + Send + 'static,
) -> PyResult<RiccatiSolution> {
    let work = problem.a.rows().saturating_pow(3).saturating_mul(PRODUCTS);
    let solution = job::sized(py, work, move || solver(&problem))?.map_err(value_error)?;
    let array = |matrix| to_array(py, matrix).map(Bound::unbind);
    Ok(RiccatiSolution {
        p: array(&solution.p)?,
        k: array(&solution.k)?,
        closed_loop: array(&solution.closed_loop)?,
        stabilising: solution.stabilising,
        residual: solution.residual,
    })
}
