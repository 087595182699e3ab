//! DAREX: the benchmark collection of discrete Riccati equations by Benner, Laub and Mehrmann.

use std::path::Path;

use klift_core::dense::Lu;
use klift_core::{Error, Matrix};
use klift_riccati::Problem;

use super::{Case, Check, Rows, read_problems};
use crate::Result;

const RESIDUAL_LIMIT: f64 = 1e-12;
const ERROR_LIMIT: f64 = 1e-8;

#[derive(serde::Deserialize)]
#[serde(rename_all = "UPPERCASE")]
struct Example {
    #[serde(rename = "name")]
    name: String,
    a: Rows,
    b: Rows,
    q: Rows,
    r: Rows,
    s: Option<Rows>,
    /// The reference solution.
    x: Rows,
}

pub(super) fn run(path: &Path) -> Result<Vec<Case>> {
    let case = |Example { name, a, b, q, r, s, x }| {
        let problem = Problem { a: a.0, b: b.0, q: q.0, r: r.0, s: s.map(|s| s.0) };
        Case { name, checks: check(&problem, &x.0) }
    };
    Ok(read_problems(path)?.into_iter().map(case).collect())
}

fn check(problem: &Problem, reference: &Matrix) -> Result<Vec<Check>> {
    let x = klift_riccati::solve(problem)?.p;
    Error::check_size("rows of X", x.rows(), reference.rows())?;
    Error::check_size("columns of X", x.cols(), reference.cols())?;
    let residual = residual(problem, &x)?.norm() / x.norm();
    let error = (x - reference).norm() / reference.norm();
    Ok(vec![
        Check { what: "relative residual", value: residual, limit: RESIDUAL_LIMIT },
        Check { what: "relative error in X", value: error, limit: ERROR_LIMIT },
    ])
}

/// `AᵀXA − X − (AᵀXB + S)(R + BᵀXB)⁻¹(BᵀXA + Sᵀ) + Q`, as the collection writes it, so that the
/// solver does not mark its own work.
fn residual(Problem { a, b, q, r, s }: &Problem, x: &Matrix) -> Result<Matrix> {
    let coupling = a.t() * x * b + s.as_ref().unwrap_or(&(b * 0.0));
    let (mut gain, mut lu) = (coupling.transpose(), Lu::new(b.cols()));
    lu.factor(&(b.t() * x * b + r))?;
    lu.solve_matrix(&mut gain);
    Ok(a.t() * x * a - x - &(coupling * &gain) + q)
}
