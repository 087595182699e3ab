//! The Riccati solver, and the steps that a real-time loop takes.
#![allow(missing_docs, reason = "criterion's macros make a public function without any")]

use std::hint::black_box;

use criterion::{Criterion, criterion_group, criterion_main};
use klift_riccati::{Contraction, Iteration, Matrix, Problem, Solution, lqr, spectral_radius};
use rand::SeedableRng;
use rand_distr::{Distribution, StandardNormal};
use rand_xoshiro::Xoshiro256PlusPlus;

const OPEN_LOOP_RADIUS: f64 = 1.02;

/// A slightly unstable system that moves little in one tick, with unit weights.
fn problem(states: usize, inputs: usize) -> Problem {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(states as u64);
    let mut normal = |_, _| StandardNormal.sample(&mut random);
    let mut a = Matrix::from_fn(states, states, &mut normal) * (0.1 / (states as f64).sqrt());
    a.add_diagonal(1.0);
    a *= OPEN_LOOP_RADIUS / spectral_radius(&a).expect("the matrix is finite");
    let b = Matrix::from_fn(states, inputs, normal) * 0.1;
    Problem::new(a, b, Matrix::identity(states), Matrix::identity(inputs))
}

fn solves(criterion: &mut Criterion) {
    for (states, inputs) in [(8, 1), (35, 1), (156, 3)] {
        let problem = problem(states, inputs);
        lqr(&problem).expect("a refusal would be timed otherwise");
        criterion.bench_function(&format!("riccati/solve/{states}"), |bencher| {
            bencher.iter(|| lqr(black_box(&problem)));
        });
    }
}

fn steps(criterion: &mut Criterion) {
    for states in [4, 8, 30] {
        let problem = problem(states, 1);
        let Solution { mut p, mut k, closed_loop, .. } = lqr(&problem).expect("it is stabilisable");
        let (mut iteration, mut contraction) =
            (Iteration::new(states, 1), Contraction::new(states));
        criterion.bench_function(&format!("riccati/value-step/{states}"), |bencher| {
            bencher.iter(|| iteration.value_step(&problem, &mut p, &mut k));
        });
        criterion.bench_function(&format!("riccati/kleinman-step/{states}"), |bencher| {
            bencher.iter(|| iteration.kleinman_step(&problem, &mut p, &mut k));
        });
        criterion.bench_function(&format!("riccati/contraction/{states}"), |bencher| {
            bencher.iter(|| contraction.factor(black_box(&closed_loop), &p));
        });
    }
}

criterion_group!(benches, solves, steps);
criterion_main!(benches);
