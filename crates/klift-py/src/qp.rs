//! `klift.QpSolver`.

use klift_core::{Interval, Matrix};
use klift_qp::{Outcome, Solver};
use numpy::PyArray1;
use pyo3::prelude::*;

use crate::arguments::Given;
use crate::arrays::{matrix, square, vector};
use crate::error::value_error;
use crate::job;

/// Minimises `½ xᵀ hessian x + linearᵀ x` subject to `lower ≤ constraints x ≤ upper`.
///
/// The Hessian must be positive definite. Each solve starts from the active rows of the one before.
/// `soft` gives each row a scale: one above 0 lets the row be exceeded when there is no other way,
/// and its excess counts in that unit.
#[pyclass(module = "klift")]
pub(crate) struct QpSolver {
    solver: Solver,
    rows: usize,
}

/// The result of a quadratic program.
#[pyclass(module = "klift", frozen, get_all)]
pub(crate) struct QpSolution {
    /// The minimiser; NaN unless the status is "solved" or "softened".
    x: Py<PyArray1<f64>>,
    /// Per row, `y` in `hessian x + linear + constraintsᵀ y = 0`.
    multipliers: Py<PyArray1<f64>>,
    /// "solved", "softened", "infeasible", "exhausted" or "breakdown".
    status: &'static str,
    /// How many iterations it took: 1 if the warm start was right.
    iterations: usize,
}

#[pymethods]
impl QpSolution {
    fn __repr__(&self) -> String {
        format!("<klift.QpSolution x={} status={}>", self.x, self.status)
    }
}

#[pymethods]
impl QpSolver {
    #[new]
    #[pyo3(signature = (hessian, constraints, *, soft=None))]
    fn new(hessian: &Bound<PyAny>, constraints: &Bound<PyAny>, soft: Given) -> PyResult<Self> {
        let (py, given) = (hessian.py(), square("hessian", hessian)?);
        let size = given.rows();
        // The solver reads one triangle, and the objective depends on the mean of the two.
        let hessian = Matrix::from_fn(size, size, |i, j| given[(i, j)].midpoint(given[(j, i)]));
        let constraints = matrix("constraints", constraints, None, Some(size))?;
        let rows = constraints.rows();
        let scales = soft.map(|soft| vector("soft", soft, rows)).transpose()?.unwrap_or_default();
        if !scales.iter().all(|scale| (0.0..f64::INFINITY).contains(scale)) {
            return Err(value_error("`soft` must hold finite scales, with 0 for a hard row"));
        }
        let work = (rows + size).saturating_mul(size * size);
        let solver = job::sized(py, work, move || Solver::new(&hessian, &constraints))?;
        let mut solver = solver.map_err(value_error)?;
        for (row, scale) in scales.into_iter().enumerate().filter(|&(_, scale)| scale > 0.0) {
            solver.soften(row, scale);
        }
        Ok(Self { solver, rows })
    }

    /// Solves for `x`. A side that is left out has no bounds, and equal bounds make an equality.
    #[pyo3(signature = (linear, lower=None, upper=None))]
    fn solve(&mut self, linear: &Bound<PyAny>, lower: Given, upper: Given) -> PyResult<QpSolution> {
        let (py, Self { solver, rows }) = (linear.py(), self);
        let linear = vector("linear", linear, solver.solution().len())?;
        let side = |name, given: Given, open: f64| {
            given.map_or_else(|| Ok(vec![open; *rows]), |given| vector(name, given, *rows))
        };
        let lower = side("lower", lower, f64::NEG_INFINITY)?;
        let sides = lower.into_iter().zip(side("upper", upper, f64::INFINITY)?);
        let bounds: Vec<_> = sides.map(|(low, high)| Interval::new(low, high)).collect();
        let outcome = job::brief(py, || solver.solve(&linear, &bounds))?;
        let (mut x, mut multipliers) = (vec![f64::NAN; linear.len()], vec![0.0; *rows]);
        if outcome.has_solution() {
            x.copy_from_slice(solver.solution());
            solver.multipliers().for_each(|(row, multiplier)| multipliers[row] = multiplier);
        }
        Ok(QpSolution {
            x: PyArray1::from_slice(py, &x).unbind(),
            multipliers: PyArray1::from_slice(py, &multipliers).unbind(),
            status: word(outcome),
            iterations: solver.iterations(),
        })
    }

    /// Makes the next solve start cold.
    fn reset(&mut self) {
        self.solver.reset();
    }
}

fn word(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Solved => "solved",
        Outcome::Softened => "softened",
        Outcome::Infeasible => "infeasible",
        Outcome::Exhausted => "exhausted",
        Outcome::Breakdown => "breakdown",
    }
}
