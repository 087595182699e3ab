//! The solver on problems whose answers are known.

use klift_core::{Interval, Matrix};
use klift_qp::{Outcome, Solver};

use crate::{assert_near, at_most};

fn scalar(rows: &[f64]) -> Solver {
    Solver::new(&Matrix::identity(1), &Matrix::from_vec(rows.len(), 1, rows.to_vec())).unwrap()
}

#[test]
fn a_row_of_zeros_is_judged_by_its_bounds() {
    let mut solver = scalar(&[0.0, 1.0]);
    assert_eq!(solver.solve(&[-2.0], &[at_most(-1.0), at_most(5.0)]), Outcome::Infeasible);
    for bound in [1.0, -1e-17] {
        assert_eq!(solver.solve(&[-2.0], &[at_most(bound), at_most(5.0)]), Outcome::Solved);
        assert_eq!(solver.solution(), [2.0]);
    }
    solver.soften(0, 1.0);
    assert_eq!(solver.solve(&[-2.0], &[at_most(-1.0), at_most(1.0)]), Outcome::Softened);
    assert_eq!(solver.solution(), [1.0]);
}

#[test]
fn a_failed_solve_never_harms_the_next() {
    let good = [at_most(1.0), at_most(0.5)];
    let mut fresh = scalar(&[1.0, -3.0]);
    assert_eq!(fresh.solve(&[-2.0], &good), Outcome::Solved);
    let mut solver = fresh.clone();
    for (linear, bad, outcome) in [
        (-2.0, at_most(-6.0), Outcome::Infeasible),
        (-2.0, Interval::new(1.0, -1.0), Outcome::Infeasible),
        (-2.0, at_most(f64::NEG_INFINITY), Outcome::Infeasible),
        (-2.0, at_most(f64::NAN), Outcome::Breakdown),
        (f64::NAN, good[1], Outcome::Breakdown),
    ] {
        for _ in 0..4 {
            assert_eq!(solver.solve(&[linear], &[good[0], bad]), outcome);
        }
        assert_eq!(solver.solve(&[-2.0], &good), Outcome::Solved);
        assert_eq!(solver.solution(), fresh.solution());
    }
}

#[test]
fn a_bound_can_become_infinite_and_finite_again() {
    let mut solver = scalar(&[1.0]);
    for (bound, expected) in [(1.0, 1.0), (f64::INFINITY, 2.0), (1.0, 1.0)] {
        assert_eq!(solver.solve(&[-2.0], &[at_most(bound)]), Outcome::Solved);
        assert_near(solver.solution()[0], expected, 1e-15);
    }
}

#[test]
fn an_equality_can_open_into_an_interval() {
    let mut solver = scalar(&[1.0]);
    for (low, high, linear, expected) in
        [(1.0, 1.0, 0.0, 1.0), (1.0, 1.0, -5.0, 1.0), (1.0, 3.0, -5.0, 3.0)]
    {
        assert_eq!(solver.solve(&[linear], &[Interval::new(low, high)]), Outcome::Solved);
        assert_near(solver.solution()[0], expected, 1e-15);
    }
}

#[test]
fn warm_starts_take_one_iteration_and_the_cap_is_reported() {
    let mut solver = Solver::new(&Matrix::identity(10), &Matrix::identity(10)).unwrap();
    let (linear, bounds) = ([-2.0; 10], [at_most(1.0); 10]);
    let allocations = allocation_counter::measure(|| {
        for iterations in [11, 1] {
            assert_eq!(solver.solve(&linear, &bounds), Outcome::Solved);
            assert_eq!(solver.iterations(), iterations);
        }
        solver.reset();
        solver.set_max_iterations(5);
        assert_eq!(solver.solve(&linear, &bounds), Outcome::Exhausted);
    });
    assert_eq!(allocations.count_total, 0);
}

#[test]
fn bad_matrices_are_refused_by_name() {
    let message = |h: &Matrix, a: &Matrix| Solver::new(h, a).unwrap_err().to_string();
    let (one, nan) = (Matrix::identity(1), Matrix::diagonal(&[f64::NAN]));
    assert!(message(&-one.clone(), &one).contains("Hessian must be finite and positive definite"));
    assert!(message(&one, &nan).contains("constraint matrix"));
    assert!(message(&one, &Matrix::identity(2)).contains("columns of the constraints"));
}
