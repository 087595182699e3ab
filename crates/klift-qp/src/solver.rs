//! General strictly convex QPs, by reduction to the least-distance problem.

use klift_core::dense::{Cholesky, axpy, dot, norm};
use klift_core::{Error, Interval, Matrix};

use crate::{LeastDistance, Outcome};

/// Minimises `½xᵀHx + fᵀx` subject to `A·x` lying within bounds, row by row.
///
/// With `H = LLᵀ` and `x = L⁻ᵀ(v − L⁻¹f)` this is a [`LeastDistance`] problem in `v`, whose rules
/// for equalities, warm starts and soft rows it shares. Methods panic on arguments of the wrong
/// shape, and on nothing else.
#[derive(Clone, Debug)]
pub struct Solver {
    cholesky: Cholesky,
    constraints: Matrix,
    core: LeastDistance,
    /// The latest Hessian was positive definite.
    is_convex: bool,
    offsets: Vec<f64>,
    solution: Vec<f64>,
    scratch: Vec<f64>,
}

impl Solver {
    /// Takes `H`, of which only the lower triangle is read, and `A`.
    ///
    /// Fails if their shapes disagree, `A` is not finite, or `H` is not positive definite.
    pub fn new(hessian: &Matrix, constraints: &Matrix) -> Result<Self, Error> {
        Error::check_size("columns of the Hessian", hessian.rows(), hessian.cols())?;
        Error::check_size("columns of the constraints", hessian.rows(), constraints.cols())?;
        if !constraints.is_finite() {
            return Err(Error::invalid("the constraint matrix", "must be finite"));
        }
        let mut solver = Self::with_size(constraints.rows(), hessian.rows());
        if !solver.set_matrices(hessian, constraints) {
            let why = "must be finite and positive definite; give every variable a weight";
            return Err(Error::invalid("the Hessian", why));
        }
        Ok(solver)
    }

    /// Storage for a problem whose matrices come later, from [`set_matrices`](Self::set_matrices).
    pub fn with_size(rows: usize, variables: usize) -> Self {
        Self {
            cholesky: Cholesky::new(variables),
            constraints: Matrix::zeros(rows, variables),
            core: LeastDistance::new(rows, variables),
            is_convex: false,
            offsets: vec![0.0; rows],
            solution: vec![0.0; variables],
            scratch: vec![0.0; variables],
        }
    }

    /// Replaces `H` and `A` by others of the same shapes. The next solve starts cold.
    ///
    /// Returns whether `H` is positive definite. Until one is, solves end in [`Outcome::Breakdown`].
    pub fn set_matrices(&mut self, hessian: &Matrix, constraints: &Matrix) -> bool {
        let shape = (self.offsets.len(), self.solution.len(), self.solution.len());
        assert_eq!((constraints.rows(), constraints.cols(), hessian.rows()), shape);
        self.constraints.copy_from(constraints);
        self.is_convex = self.cholesky.factor(hessian).is_ok();
        for (index, row) in constraints.iter_rows().enumerate() {
            self.scratch.copy_from_slice(row);
            self.cholesky.solve_lower(&mut self.scratch);
            self.core.set_row(index, &self.scratch);
        }
        self.is_convex
    }

    /// Lets a row be exceeded when there is no other way; see [`LeastDistance::soften`].
    pub fn soften(&mut self, row: usize, scale: f64) {
        self.core.soften(row, scale);
    }

    /// Caps the iterations of one solve; see [`LeastDistance::set_max_iterations`].
    pub fn set_max_iterations(&mut self, max_iterations: usize) {
        self.core.set_max_iterations(max_iterations);
    }

    /// Makes the next solve start cold.
    pub fn reset(&mut self) {
        self.core.reset();
    }

    /// Solves for `x`, given `f` and one interval per row of `A`.
    pub fn solve(&mut self, linear: &[f64], bounds: &[Interval]) -> Outcome {
        assert_eq!(
            linear.len(),
            self.solution.len(),
            "the linear term needs one entry per variable"
        );
        self.solution.iter_mut().zip(linear).for_each(|(x, f)| *x = -f);
        self.cholesky.solve_lower(&mut self.solution);
        let distance = norm(&self.solution);
        if !(self.is_convex && distance.is_finite()) {
            return Outcome::Breakdown;
        }
        self.cholesky.solve_upper(&mut self.solution);
        self.constraints.apply(&self.solution, &mut self.offsets);
        let outcome = self.core.solve_near(&self.offsets, bounds, distance, true);
        self.scratch.copy_from_slice(self.core.solution());
        self.take_step();
        if outcome == Outcome::Solved && self.core.multipliers().next().is_some() {
            self.polish(bounds);
        }
        outcome
    }

    /// The `x` of the latest solve.
    pub fn solution(&self) -> &[f64] {
        &self.solution
    }

    /// The active rows, each with its multiplier `y` in `Hx + f + Aᵀy = 0`.
    pub fn multipliers(&self) -> impl Iterator<Item = (usize, f64)> {
        self.core.multipliers()
    }

    /// How many iterations the latest solve took: 1 if its warm start was right.
    pub fn iterations(&self) -> usize {
        self.core.iterations()
    }

    /// Adds the step in `v` that the scratch holds to the solution.
    fn take_step(&mut self) {
        self.cholesky.solve_upper(&mut self.scratch);
        axpy(&mut self.solution, 1.0, &self.scratch);
    }

    /// Puts the active rows on their bounds as measured in `x`. The unconstrained minimum can be
    /// far away, and the way back from it loses digits.
    fn polish(&mut self, bounds: &[Interval]) {
        let step = self.core.polish(|row, sign| {
            let bound = if sign > 0.0 { bounds[row].low } else { bounds[row].high };
            bound - dot(self.constraints.row(row), &self.solution)
        });
        self.scratch.copy_from_slice(step);
        self.take_step();
    }
}
