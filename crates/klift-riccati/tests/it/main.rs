//! The solvers and certificates, against closed forms, residuals and simulation.

mod certificates;
mod refusals;
mod solutions;
mod steps;

use klift_riccati::{Matrix, Problem, spectral_radius};
use rand::SeedableRng;
use rand_distr::{Distribution, StandardNormal};
use rand_xoshiro::Xoshiro256PlusPlus;

struct Random(Xoshiro256PlusPlus);

impl Random {
    fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    fn matrix(&mut self, rows: usize, cols: usize) -> Matrix {
        Matrix::from_fn(rows, cols, |_, _| StandardNormal.sample(&mut self.0))
    }

    /// A slightly unstable system with dense positive definite weights and a cross term.
    fn problem(&mut self, states: usize, inputs: usize) -> Problem {
        let (a, size) = (self.matrix(states, states), states + inputs);
        let root = self.matrix(2 * size, size);
        let (joint, x, u) = (root.t() * &root, 0..states, states..size);
        Problem {
            a: &a * (1.05 / spectral_radius(&a).unwrap()),
            b: self.matrix(states, inputs),
            q: joint.block(x.clone(), x.clone()),
            r: joint.block(u.clone(), u.clone()),
            s: Some(joint.block(x, u)),
        }
    }
}

fn one(value: f64) -> Matrix {
    Matrix::diagonal(&[value])
}

fn column(entries: &[f64]) -> Matrix {
    Matrix::from_vec(entries.len(), 1, entries.to_vec())
}

fn scalar(a: f64, b: f64, q: f64, r: f64) -> Problem {
    Problem::new(one(a), one(b), one(q), one(r))
}

#[track_caller]
fn assert_close(found: &Matrix, expected: &Matrix, tolerance: f64) {
    let error = (found - expected).max_abs() / expected.max_abs().max(1.0);
    assert!(error <= tolerance, "off by {error:e}: found {found:?}, expected {expected:?}");
}
