//! Problems that have no solution, and what is said of them.

use std::assert_matches;

use klift_riccati::{
    Error, Matrix, Problem, lqr, lqr_with_decay, solve, undetectable_mode, unstabilisable_mode,
};

use crate::{Random, column, one, scalar};

#[track_caller]
fn assert_refused(problem: &Problem, words: &str) {
    let message = lqr(problem).unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn an_unreachable_mode_is_named() {
    assert_refused(&scalar(2.0, 0.0, 1.0, 1.0), "not stabilisable");
    assert_refused(&scalar(2.0, 0.0, 0.0, 1.0), "modulus 2.000000");
    // A unicycle at rest cannot move sideways, whatever its heading.
    for (heading, sideways) in [(0.0_f64, 1), (1.2, 0), (2.9, 1)] {
        let b = Matrix::from_rows(&[[heading.cos(), 0.0], [heading.sin(), 0.0], [0.0, 1.0]]) * 0.1;
        let mut a = Matrix::identity(3);
        a[(1, 2)] = 1e-14;
        let error = lqr(&Problem::new(a, b, Matrix::identity(3), Matrix::identity(2))).unwrap_err();
        assert_matches!(error, Error::NotStabilisable(mode) if mode.state == sideways);
    }
}

#[test]
fn a_hidden_oscillation_is_found_in_any_coordinates() {
    let mut random = Random::new(5);
    for (modulus, lasts) in [(1.1, true), (1.0, true), (0.99, false)] {
        let (mut a, mut b) = (random.matrix(6, 6) * 0.4, random.matrix(6, 2));
        a.set_block(4, 0, &Matrix::zeros(2, 4));
        a.set_block(4, 4, &(Matrix::from_rows(&[[0.6, -0.8], [0.8, 0.6]]) * modulus));
        b.set_block(4, 0, &Matrix::zeros(2, 2));
        let normal = random.matrix(6, 1);
        let mirror = Matrix::identity(6) - &(&normal * normal.t() * (2.0 / normal.norm().powi(2)));
        let (a, b) = (&mirror * &a * &mirror, &mirror * &b);
        let mode = unstabilisable_mode(&a, &b).unwrap();
        assert_eq!(mode.is_some(), lasts);
        assert!(mode.is_none_or(|mode| (mode.eigenvalue.re - 0.6 * modulus).abs() < 1e-9));
        assert_eq!(undetectable_mode(&a.transpose(), &b.transpose()).unwrap(), mode);
        let result = lqr(&Problem::new(a, b, Matrix::identity(6), Matrix::identity(2)));
        assert_eq!(matches!(result, Err(Error::NotStabilisable(_))), lasts);
        assert_eq!(result.is_ok(), !lasts);
    }
}

#[test]
fn the_equation_alone_has_no_stabilising_solution_for_an_unweighted_integrator() {
    let (a, q) = (Matrix::diagonal(&[0.5, 1.0]), Matrix::diagonal(&[1.0, 0.0]));
    let error = solve(&Problem::new(a, column(&[1.0, 1.0]), q, one(1.0))).unwrap_err();
    assert_matches!(error, Error::NotDetectable(mode) if mode.state == 1);
}

#[test]
fn a_controller_names_the_weight_that_makes_a_cost_negative() {
    assert_refused(&scalar(1.0, 1.0, -1.0, 1.0), "state weight Q");
    assert_refused(&scalar(1.0, 1.0, 1.0, -1.0), "input weight R");
    assert_refused(&scalar(1.0, 1.0, 1.0, 1.0).with_cross_term(one(2.0)), "cross weight S");
    assert_refused(&scalar(1.0, 1.0, 0.0, 1.0).with_cross_term(one(1e-9)), "cross weight S");
    assert!(lqr(&scalar(0.5, 1.0, 1.0, 1.0).with_cross_term(one(1.0))).is_ok());
}

#[test]
fn rounding_may_spoil_symmetry_but_a_mistake_may_not() {
    let with_weight = |q: [[f64; 2]; 2]| {
        Problem::new(
            Matrix::identity(2) * 0.5,
            column(&[1.0, 1.0]),
            Matrix::from_rows(&q),
            one(1.0),
        )
    };
    assert!(lqr(&with_weight([[1e8, 1e-8], [0.0, 1e8]])).is_ok());
    assert_refused(&with_weight([[1.0, 1.0], [0.0, 1.0]]), "Q is not symmetric");
    assert_refused(&with_weight([[1e12, 0.0], [0.0, -1e-12]]), "state weight Q");
}

#[test]
fn malformed_problems_are_refused() {
    assert_refused(&scalar(f64::NAN, 1.0, 1.0, 1.0), "A has an entry that is not finite");
    let tall = Problem { b: column(&[1.0, 1.0]), ..scalar(1.0, 1.0, 1.0, 1.0) };
    assert_refused(&tall, "B must be 1×1, but is 2×1");
    assert_refused(&scalar(0.5, 0.0, 1.0, 0.0), "give every input a weight");
    assert_eq!(solve(&scalar(1.0, 1.0, -1.0, 1.0)), Err(Error::NoSolution));
    let sluggish = scalar(0.9, 0.0, 1.0, 1.0);
    assert_eq!(lqr_with_decay(&sluggish, 1.5), Err(Error::NotContractive(1.5)));
    assert!(lqr_with_decay(&sluggish, 0.8).unwrap_err().to_string().contains("modulus 0.900000"));
}
