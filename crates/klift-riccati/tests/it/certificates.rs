//! The certificates, against closed forms and simulated closed loops.

use klift_core::dense::Cholesky;
use klift_linalg::Svd;
use klift_riccati::{
    Contraction, Ellipsoid, Error, IssBound, Matrix, Solution, bauer_fike_margin, lqr,
    spectral_radius,
};

use crate::{Random, one};

fn two_norm(matrix: &Matrix) -> f64 {
    Svd::new(matrix).unwrap().values[0]
}

fn with_norm(matrix: Matrix, norm: f64) -> Matrix {
    &matrix * (norm / two_norm(&matrix))
}

#[test]
fn the_contraction_is_the_two_norm_in_whitened_coordinates() {
    let mut random = Random::new(8);
    let (whitened, t) = (with_norm(random.matrix(5, 5), 0.8), random.matrix(5, 5));
    let closed_loop = Svd::new(&t).unwrap().pseudo_inverse(0.0) * &whitened * &t;
    let (p, mut contraction) = (t.t() * &t, Contraction::new(5));
    assert!((contraction.factor(&closed_loop, &p).unwrap() - 0.8).abs() < 1e-10);
    assert!((contraction.stretch(&p).unwrap() - two_norm(&t)).abs() < 1e-12);
    assert_eq!(contraction.factor(&one(0.5), &one(0.0)), Err(Error::NotANorm));
}

#[test]
fn no_perturbation_within_the_bauer_fike_margin_destabilises() {
    let spiral = Matrix::from_rows(&[[0.3, -0.4, 0.0], [0.4, 0.3, 0.0], [0.0, 0.0, -0.2]]);
    assert!((bauer_fike_margin(&spiral).unwrap() - 0.5).abs() < 1e-14);
    // The eigenvectors (2, ±i)/√5 have a condition number of 2.
    let squashed = Matrix::from_rows(&[[0.0, -1.0], [0.25, 0.0]]);
    assert!((bauer_fike_margin(&squashed).unwrap() - 0.25).abs() < 1e-14);
    assert!(bauer_fike_margin(&Matrix::from_rows(&[[0.5, 1.0], [0.0, 0.5]])).unwrap() < 1e-12);
    assert_eq!(bauer_fike_margin(&one(1.0)), Err(Error::Unstable));

    let mut random = Random::new(9);
    for _ in 0..20 {
        let closed_loop = lqr(&random.problem(4, 1)).unwrap().closed_loop;
        let margin = bauer_fike_margin(&closed_loop).unwrap();
        for _ in 0..50 {
            let perturbed = with_norm(random.matrix(4, 4), margin) + &closed_loop;
            assert!(spectral_radius(&perturbed).unwrap() < 1.0);
        }
    }
}

#[test]
fn the_iss_bounds_hold_in_random_runs_and_the_worst_run_meets_them() {
    let (gamma, delta, epsilon) = (0.7, 0.2, 0.05);
    let (bound, mut random) = (IssBound::new(gamma, delta, epsilon).unwrap(), Random::new(10));
    for run in 0..100 {
        // In odd runs the loop, the mismatch and the disturbance all push straight outwards.
        let worst = run % 2 == 1;
        let shape =
            |random: &mut Random| if worst { Matrix::identity(3) } else { random.matrix(3, 3) };
        let (closed_loop, mut x) = (with_norm(shape(&mut random), gamma), random.matrix(3, 1));
        let (initial, ceiling) = (x.norm(), x.norm().max(bound.ultimate()));
        for step in 1..=200 {
            let w = if worst { x.clone() } else { random.matrix(3, 1) };
            x = (with_norm(shape(&mut random), delta) + &closed_loop) * &x + &with_norm(w, epsilon);
            assert!(x.norm() <= bound.after(step, initial));
            assert!(x.norm() <= bound.after_within(step, initial, ceiling));
        }
        assert!(!worst || (x.norm() / bound.ultimate() - 1.0).abs() < 1e-6);
    }
    assert_eq!(IssBound::new(0.75, 0.25, 0.0), Err(Error::NotContractive(1.0)));
    assert_eq!(IssBound::new(0.5, 0.0, -1.0), Err(Error::NotABound(-1.0)));
}

#[test]
fn the_ellipsoid_of_a_scalar_loop_is_exact_whatever_the_scale_of_p() {
    // x⁺ = x/2 + 1 tends to 2. Without the factor √λmax(P), P = 100 would promise 0.2.
    for p in [0.01, 1.0, 100.0] {
        let ellipsoid = Ellipsoid::invariant(&one(0.5), &one(p), 1.0).unwrap();
        assert!((ellipsoid.extent(&[1.0]) - 2.0).abs() < 1e-14);
        assert!(ellipsoid.contains(&[1.999]) && !ellipsoid.contains(&[2.001]));
    }
    assert!(Ellipsoid::invariant(&one(1.0), &one(1.0), 1.0).is_err());
}

#[test]
fn no_run_leaves_the_ellipsoid_from_its_boundary() {
    let (mut random, mut cholesky, epsilon) = (Random::new(11), Cholesky::new(4), 0.3);
    for run in 0..200 {
        let Solution { p, closed_loop, .. } = lqr(&random.problem(4, 2)).unwrap();
        let ellipsoid = Ellipsoid::invariant(&closed_loop, &p, epsilon).unwrap();
        // The point of the boundary that lies furthest along c.
        let c = random.matrix(4, 1);
        let mut x = c.clone();
        cholesky.factor(&p).unwrap();
        cholesky.solve_matrix(&mut x);
        x *= ellipsoid.radius() / p.quadratic_form(x.as_slice()).sqrt();
        assert!(((c.t() * &x)[(0, 0)] / ellipsoid.extent(c.as_slice()) - 1.0).abs() < 1e-10);
        for _ in 0..200 {
            x = &closed_loop * &x;
            // Odd runs push along the gradient of the norm.
            let w = if run % 2 == 1 { &p * &x } else { random.matrix(4, 1) };
            x.add_scaled(epsilon / w.norm(), &w);
            assert!(ellipsoid.contains(x.as_slice()));
        }
    }
}
