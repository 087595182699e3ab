//! Strictly convex quadratic programs: minimise `½xᵀPx + qᵀx` subject to `l ≤ Ax ≤ u`.

use std::path::Path;

use klift_core::dense::{dot, max_abs};
use klift_core::{Error, Interval};
use klift_qp::{Outcome, Solver};

use super::{Case, Check, Rows, read_problems};
use crate::Result;

const OBJECTIVE_LIMIT: f64 = 1e-8;
const VIOLATION_LIMIT: f64 = 1e-9;

#[derive(serde::Deserialize)]
struct Program {
    name: String,
    #[serde(rename = "P")]
    hessian: Rows,
    #[serde(rename = "q")]
    linear: Vec<f64>,
    #[serde(rename = "A")]
    constraints: Rows,
    /// A bound that is absent is infinite.
    #[serde(rename = "l")]
    lower: Vec<Option<f64>>,
    #[serde(rename = "u")]
    upper: Vec<Option<f64>>,
    /// The reference optimum.
    objective: f64,
}

pub(super) fn run(path: &Path) -> Result<Vec<Case>> {
    let case = |program: Program| Case { checks: check(&program), name: program.name };
    Ok(read_problems(path)?.into_iter().map(case).collect())
}

fn check(program: &Program) -> Result<Vec<Check>> {
    let (hessian, constraints) = (&program.hessian.0, &program.constraints.0);
    let interval = |(low, high): (&Option<f64>, &Option<f64>)| {
        Interval::new(low.unwrap_or(f64::NEG_INFINITY), high.unwrap_or(f64::INFINITY))
    };
    let bounds: Vec<Interval> = program.lower.iter().zip(&program.upper).map(interval).collect();
    Error::check_size("entries of q", hessian.rows(), program.linear.len())?;
    Error::check_size("bounds", constraints.rows(), bounds.len())?;
    let mut solver = Solver::new(hessian, constraints)?;
    let outcome = solver.solve(&program.linear, &bounds);
    if outcome != Outcome::Solved {
        return Err(format!("the outcome is {outcome:?}").into());
    }
    let x = solver.solution();
    let objective = 0.5 * hessian.quadratic_form(x) + dot(&program.linear, x);
    let error = ((objective - program.objective) / program.objective).abs();
    let excess = |(row, bounds): (&[f64], &Interval)| dot(row, x) - bounds.clamp(dot(row, x));
    let excesses: Vec<f64> = constraints.iter_rows().zip(&bounds).map(excess).collect();
    Ok(vec![
        Check { what: "relative error in the objective", value: error, limit: OBJECTIVE_LIMIT },
        Check { what: "largest violation", value: max_abs(&excesses), limit: VIOLATION_LIMIT },
    ])
}
