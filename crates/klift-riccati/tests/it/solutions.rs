//! Problems that have a solution.

use std::f64::consts::GOLDEN_RATIO;

use klift_core::dense::Lu;
use klift_riccati::{
    Contraction, Matrix, Problem, Solution, lqr, lqr_with_decay, solve, spectral_radius,
};

use crate::{Random, assert_close, column, one, scalar};

/// Checks the equation as textbooks write it, and that this is its one stabilising solution.
#[track_caller]
fn assert_solves(problem: &Problem, Solution { p, k, closed_loop, .. }: &Solution) {
    let Problem { a, b, q, r, s } = problem;
    let coupling = a.t() * p * b + &s.clone().unwrap_or(b * 0.0);
    let (mut gain, mut lu) = (coupling.transpose(), Lu::new(0));
    lu.factor(&(b.t() * p * b + r)).unwrap();
    lu.solve_matrix(&mut gain);
    assert_close(&(a.t() * p * a - &(coupling * &gain) + q), p, 1e-12);
    assert_close(k, &gain, 1e-10);
    assert!(spectral_radius(closed_loop).unwrap() < 1.0);
}

#[test]
fn small_problems_match_their_closed_forms() {
    let two_states = |a: [[f64; 2]; 2], b: [f64; 2]| {
        Problem::new(Matrix::from_rows(&a), column(&b), Matrix::identity(2), one(1.0))
    };
    let cases: [(Problem, &[f64], &[f64]); 7] = [
        (scalar(1.0, 1.0, 1.0, 1.0), &[GOLDEN_RATIO], &[GOLDEN_RATIO - 1.0]),
        (
            two_states([[1.0, 0.0], [0.0, 0.0]], [1.0, 0.0]),
            &[GOLDEN_RATIO, 1.0],
            &[GOLDEN_RATIO - 1.0, 0.0],
        ),
        (two_states([[0.0, 1.0], [0.0, 0.0]], [0.0, 1.0]), &[1.0, 2.0], &[0.0, 0.0]),
        // P = 0 solves the equation too, but does not stabilise.
        (scalar(2.0, 1.0, 0.0, 1.0), &[3.0], &[1.5]),
        (scalar(0.5, 1.0, 0.0, 1.0), &[0.0], &[0.0]),
        (scalar(2.0, 4.0, 3.0, 0.0), &[3.0], &[0.5]),
        (scalar(0.5, 0.0, 3.0, 1.0), &[4.0], &[0.0]),
    ];
    for (problem, p, k) in cases {
        let solution = lqr(&problem).unwrap();
        assert_close(&solution.p, &Matrix::diagonal(p), 1e-14);
        assert_close(&solution.k, &Matrix::from_rows(&[k]), 1e-14);
        assert!(solution.stabilising && solution.residual < 1e-14);
        assert_eq!(solve(&problem), Ok(solution));
    }
}

#[test]
fn random_problems_are_solved_in_few_doublings() {
    let mut random = Random::new(1);
    for (states, inputs) in [(1, 3), (2, 1), (5, 5), (8, 1), (17, 2), (35, 1), (70, 3)] {
        let problem = random.problem(states, inputs);
        let solution = lqr(&problem).unwrap();
        assert_solves(&problem, &solution);
        assert!(solution.doublings <= 12, "{} doublings", solution.doublings);
    }
}

#[test]
fn indefinite_and_singular_weights_are_solved() {
    let mut random = Random::new(2);
    for _ in 0..20 {
        // Adding the change of any quadratic form to the stage cost moves P by that form, and
        // leaves the gain alone.
        let Problem { a, b, q, r, s } = random.problem(4, 2);
        let plain = solve(&Problem::new(a.clone(), b.clone(), q.clone(), r.clone())).unwrap();
        let mut form = random.matrix(4, 4) * 10.0;
        form.symmetrise();
        let shifted = Problem {
            q: a.t() * &form * &a - &form + &q,
            r: b.t() * &form * &b + &r,
            s: Some(a.t() * &form * &b),
            a: a.clone(),
            b: b.clone(),
        };
        assert_close(&solve(&shifted).unwrap().p, &(&plain.p - &form), 1e-10);

        let c = s.unwrap();
        for weight in [0.0, 1e-14] {
            let cheap = Problem::new(a.clone(), b.clone(), &c * c.t(), &r * weight);
            assert_solves(&cheap, &lqr(&cheap).unwrap());
        }
    }
}

#[test]
fn a_change_of_units_changes_nothing() {
    let problem = Random::new(3).problem(4, 2);
    let expected = lqr(&problem).unwrap();
    let (x, u) = ([1e-8, 1.0, 1e8, 1e3], [1e7, 1e-5]);
    let per_x = Matrix::diagonal(&x.map(f64::recip));
    let (x, u) = (Matrix::diagonal(&x), Matrix::diagonal(&u));
    for cost in [1e-20, 1.0, 1e20] {
        let solution = lqr(&Problem {
            a: &per_x * &problem.a * &x,
            b: &per_x * &problem.b * &u,
            q: &x * &problem.q * &x * cost,
            r: &u * &problem.r * &u * cost,
            s: problem.s.as_ref().map(|s| &x * s * &u * cost),
        })
        .unwrap();
        assert_close(&(&u * &solution.k * &per_x), &expected.k, 1e-12);
        assert_close(&(&per_x * &solution.p * &per_x * cost.recip()), &expected.p, 1e-12);
    }
}

#[test]
fn a_long_input_delay_gives_the_predictor_gain() {
    // The state is x and then the inputs in transit, oldest first, so A and Q are very singular.
    for (pole, delay) in [(1.05_f64, 25), (0.5, 70), (1.0, 3)] {
        let size = delay + 1;
        let mut a = Matrix::from_fn(size, size, |row, col| f64::from(col == row + 1));
        a[(0, 0)] = pole;
        let b = Matrix::from_fn(size, 1, |row, _| f64::from(row == delay));
        let q = Matrix::from_fn(size, size, |row, col| f64::from(row + col == 0));
        let solution = lqr(&Problem::new(a, b, q, one(1.0))).unwrap();
        let undelayed = lqr(&scalar(pole, 1.0, 1.0, 1.0)).unwrap().k[(0, 0)];
        let expected = Matrix::from_fn(1, size, |_, at| undelayed * pole.powi((delay - at) as i32));
        assert_close(&solution.k, &expected, 1e-12);
        assert!(solution.stabilising);
    }
}

#[test]
fn a_controller_leaves_alone_what_drifts_unweighted() {
    // A position that sums the state, and a constant that nothing reaches.
    let a = Matrix::from_rows(&[[1.0, 0.0, 0.0], [0.1, 1.0, 0.0], [0.0, 0.0, 1.0]]);
    let (b, q) = (column(&[1.0, 0.05, 0.0]), Matrix::diagonal(&[1.0, 0.0, 0.0]));
    // A singular R needs a shift, which on the unit circle leaves half the digits.
    for (r, gain, tolerance) in [(1.0, GOLDEN_RATIO - 1.0, 1e-14), (0.0, 1.0, 1e-6)] {
        let solution = lqr(&Problem::new(a.clone(), b.clone(), q.clone(), one(r))).unwrap();
        assert_close(&solution.k, &Matrix::from_rows(&[[gain, 0.0, 0.0]]), tolerance);
        assert!(!solution.stabilising);
    }
}

#[test]
fn a_controller_tames_an_unweighted_unstable_mode_beside_one_that_drifts() {
    let (a, b) = (Matrix::diagonal(&[2.0, 1.0]), column(&[1.0, 1.0]));
    let solution = lqr(&Problem::new(a, b, Matrix::zeros(2, 2), one(1.0))).unwrap();
    assert_close(&solution.k, &Matrix::from_rows(&[[1.5, 0.0]]), 1e-6);
}

#[test]
fn a_design_for_decay_contracts_at_that_rate() {
    let problem = Random::new(4).problem(6, 2);
    for gamma in [1.0, 0.9, 0.5] {
        let Solution { p, k, closed_loop, .. } = lqr_with_decay(&problem, gamma).unwrap();
        assert_close(&closed_loop, &(&problem.a - &(&problem.b * &k)), 1e-13);
        assert!(Contraction::new(6).factor(&closed_loop, &p).unwrap() <= gamma);
    }
}
