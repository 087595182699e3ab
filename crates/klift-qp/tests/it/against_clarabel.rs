//! Random problems, solved again by an interior-point method.

use clarabel::algebra::CscMatrix;
use clarabel::solver::{
    DefaultSettings, DefaultSolver, IPSolver, NonnegativeConeT, SolverStatus, ZeroConeT,
};
use klift_core::dense::{dot, max_abs};
use klift_core::{Interval, Matrix};
use klift_qp::{Outcome, Solver};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use crate::{assert_near, at_most};

const SEEDS: u64 = 400;

struct Problem {
    hessian: Matrix,
    linear: Vec<f64>,
    constraints: Matrix,
    bounds: Vec<Interval>,
}

fn uniform(random: &mut Random, rows: usize, cols: usize) -> Matrix {
    Matrix::from_fn(rows, cols, |_, _| random.random_range(-1.0..1.0))
}

impl Problem {
    /// Rows of every kind, with bounds `slack` from their values at one point.
    fn new(random: &mut Random, slack: fn(&mut Random) -> f64) -> Self {
        let (variables, rows) = (random.random_range(1..14), random.random_range(1..40));
        let root = uniform(random, variables, variables);
        let mut hessian = root.t() * &root;
        hessian.add_diagonal(10f64.powf(random.random_range(-4.0..0.0)));
        let mut constraints = uniform(random, rows, variables);
        for row in (3..rows).step_by(4) {
            // Copies and sums of earlier rows.
            let (first, second) = (random.random_range(0..row), random.random_range(0..row));
            for col in 0..variables {
                constraints[(row, col)] = constraints[(first, col)] + constraints[(second, col)];
            }
        }
        let point = uniform(random, 1, variables);
        let mut bound = |row: &[f64]| {
            let value = dot(row, point.as_slice());
            let high = value + slack(random);
            match random.random_range(0..12) {
                0 => Interval::new(value, value),
                1..6 => at_most(high),
                6..9 => Interval::new(value - slack(random), f64::INFINITY),
                _ => Interval::new(high - 1.5, high),
            }
        };
        let bounds = constraints.iter_rows().map(&mut bound).collect();
        let linear = (uniform(random, 1, variables) * 10.0).as_slice().to_vec();
        Self { hessian, linear, constraints, bounds }
    }

    fn objective(&self, x: &[f64]) -> f64 {
        0.5 * self.hessian.quadratic_form(x) + dot(&self.linear, x)
    }

    fn excesses(&self, x: &[f64]) -> Vec<f64> {
        let values = self.constraints.iter_rows().map(|row| dot(row, x));
        values.zip(&self.bounds).map(|(value, bound)| value - bound.clamp(value)).collect()
    }

    /// The optimal objective, or `None` if the problem is infeasible.
    fn clarabel(&self) -> Option<f64> {
        let (mut rows, mut ends, mut cones) = (Vec::new(), Vec::new(), Vec::new());
        for (row, bound) in self.constraints.iter_rows().zip(&self.bounds) {
            let is_equality = bound.low == bound.high;
            let sides = [(1.0, bound.high), (-1.0, -bound.low)];
            for (sign, end) in sides.into_iter().take(if is_equality { 1 } else { 2 }) {
                if end.is_finite() {
                    rows.push(row.iter().map(|entry| sign * entry).collect::<Vec<_>>());
                    ends.push(end);
                    cones.push(if is_equality { ZeroConeT(1) } else { NonnegativeConeT(1) });
                }
            }
        }
        let settings = DefaultSettings {
            verbose: false,
            tol_gap_abs: 1e-10,
            tol_gap_rel: 1e-10,
            tol_feas: 1e-10,
            ..DefaultSettings::default()
        };
        let (p, a) = (CscMatrix::from(self.hessian.iter_rows()).to_triu(), CscMatrix::from(&rows));
        let mut solver = DefaultSolver::new(&p, &self.linear, &a, &ends, &cones, settings).unwrap();
        solver.solve();
        match solver.solution.status {
            SolverStatus::Solved | SolverStatus::AlmostSolved => Some(solver.solution.obj_val),
            SolverStatus::PrimalInfeasible | SolverStatus::AlmostPrimalInfeasible => None,
            status => panic!("the oracle ended with {status:?}"),
        }
    }

    /// Checks feasibility, stationarity and the multipliers' signs, which prove optimality.
    fn assert_optimal(&self, solver: &Solver) {
        let x = solver.solution();
        assert!(max_abs(&self.excesses(x)) < 1e-9);
        let mut gradient = self.linear.clone();
        self.hessian.add_applied(1.0, x, &mut gradient);
        let mut largest = 1f64;
        for (row, y) in solver.multipliers() {
            let (entries, bound) = (self.constraints.row(row), self.bounds[row]);
            klift_core::dense::axpy(&mut gradient, y, entries);
            if y.abs() > 1e-6 {
                assert_near(dot(entries, x), if y > 0.0 { bound.high } else { bound.low }, 1e-9);
            }
            largest = largest.max(y.abs());
        }
        assert!(max_abs(&gradient) < 1e-9 * largest);
    }
}

/// Returns how many of the problems were feasible.
fn compare(slack: fn(&mut Random) -> f64) -> u64 {
    let is_feasible = |&seed: &u64| {
        let problem = Problem::new(&mut Random::seed_from_u64(seed), slack);
        let mut solver = Solver::new(&problem.hessian, &problem.constraints).unwrap();
        let outcome = solver.solve(&problem.linear, &problem.bounds);
        let Some(expected) = problem.clarabel() else {
            assert_eq!(outcome, Outcome::Infeasible, "seed {seed}");
            return false;
        };
        assert_eq!(outcome, Outcome::Solved, "seed {seed}");
        problem.assert_optimal(&solver);
        assert_near(problem.objective(solver.solution()), expected, 1e-6 * (1.0 + expected.abs()));
        true
    };
    (0..SEEDS).filter(is_feasible).count() as u64
}

#[test]
fn feasible_problems_agree() {
    assert_eq!(compare(|random| random.random_range(0.0..1.0)), SEEDS);
}

#[test]
fn degenerate_problems_agree() {
    // Most rows pass through the same point.
    assert_eq!(compare(|random| random.random_range(-3.0..1.0f64).max(0.0)), SEEDS);
}

#[test]
fn infeasible_problems_are_told_from_feasible_ones() {
    let feasible = compare(|random| random.random_range(-0.4..1.0));
    assert!((SEEDS / 5..SEEDS * 4 / 5).contains(&feasible), "{feasible} were feasible");
}

#[test]
fn a_long_run_of_warm_starts_stays_optimal() {
    let mut random = Random::seed_from_u64(7);
    for _ in 0..20 {
        let mut problem = Problem::new(&mut random, |random| random.random_range(0.0..1.0));
        let mut solver = Solver::new(&problem.hessian, &problem.constraints).unwrap();
        for _ in 0..1000 {
            problem.linear.iter_mut().for_each(|f| *f = 0.9 * *f + random.random_range(-3.0..3.0));
            assert_eq!(solver.solve(&problem.linear, &problem.bounds), Outcome::Solved);
            problem.assert_optimal(&solver);
        }
    }
}

#[test]
fn scaling_rows_variables_and_the_objective_changes_nothing() {
    for seed in 0..SEEDS {
        let random = &mut Random::seed_from_u64(seed);
        let p = Problem::new(random, |random| random.random_range(-0.2..1.0));
        let mut scales = |count| -> Vec<f64> {
            (0..count).map(|_| 10f64.powf(random.random_range(-8.0..8.0))).collect()
        };
        let (rows, columns, cost) = (scales(p.bounds.len()), scales(p.linear.len()), scales(1)[0]);
        let (left, right) = (Matrix::diagonal(&rows), Matrix::diagonal(&columns));
        let linear: Vec<_> = p.linear.iter().zip(&columns).map(|(f, c)| f * c * cost).collect();
        let scale = |(b, r): (&Interval, &f64)| Interval::new(b.low * r, b.high * r);
        let bounds: Vec<_> = p.bounds.iter().zip(&rows).map(scale).collect();
        let mut plain = Solver::new(&p.hessian, &p.constraints).unwrap();
        let (hessian, constraints) =
            (&right * &p.hessian * &right, &left * &p.constraints * &right);
        let mut scaled = Solver::new(&(hessian * cost), &constraints).unwrap();
        let outcome = plain.solve(&p.linear, &p.bounds);
        assert_eq!(scaled.solve(&linear, &bounds), outcome, "seed {seed}");
        for (index, column) in columns.iter().enumerate().filter(|_| outcome.has_solution()) {
            let expected = plain.solution()[index];
            assert_near(scaled.solution()[index] * column, expected, 1e-8 * (1.0 + expected.abs()));
        }
    }
}

#[test]
fn soft_rows_are_exact_or_else_exceeded_as_little_as_possible() {
    for seed in 0..SEEDS {
        let problem = Problem::new(&mut Random::seed_from_u64(seed), |r| r.random_range(-0.4..1.0));
        let (rows, variables) = (problem.bounds.len(), problem.linear.len());
        let mut solver = Solver::new(&problem.hessian, &problem.constraints).unwrap();
        let is_soft = |row: usize| problem.bounds[row].low < problem.bounds[row].high;
        (0..rows).filter(|&row| is_soft(row)).for_each(|row| solver.soften(row, 1.0));
        let outcome = solver.solve(&problem.linear, &problem.bounds);
        if problem.clarabel().is_some() {
            assert_eq!(outcome, Outcome::Solved, "seed {seed}");
            problem.assert_optimal(&solver);
            continue;
        }
        assert_eq!(outcome, Outcome::Softened, "seed {seed}");
        // The least sum of squared excesses, with a slack variable for each soft row.
        let size = variables + rows;
        let least = Problem {
            hessian: Matrix::from_fn(size, size, |i, j| f64::from(i == j && i >= variables)),
            linear: vec![0.0; size],
            constraints: Matrix::from_fn(rows, size, |row, col| match col.checked_sub(variables) {
                None => problem.constraints[(row, col)],
                Some(slack) => f64::from(slack == row && is_soft(row)),
            }),
            bounds: problem.bounds.clone(),
        };
        let excesses = problem.excesses(solver.solution());
        assert_near(0.5 * dot(&excesses, &excesses), least.clarabel().unwrap(), 1e-5);
    }
}
