//! Lifting and fitting a long log.
#![allow(missing_docs, reason = "criterion's macros make a public function without any")]

use criterion::{Criterion, criterion_group, criterion_main};
use klift_core::{Episode, Matrix, Signals};
use klift_fit::{Structure, least_squares};
use klift_model::Form;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const ROWS: usize = 200_000;
const SAMPLES: usize = 10;

/// Six states, two inputs, and the 84 monomials up to degree 3.
fn long_log(criterion: &mut Criterion) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut uniform = |cols| Matrix::from_fn(ROWS, cols, |_, _| random.random_range(-1.0..1.0));
    let log = [Episode::new(uniform(6), uniform(2)).expect("the rows agree")];
    let signals = Signals::new(["a", "b", "c", "d", "e", "f"], ["u", "v"], 1.0);
    let lift = "poly:3".parse().expect("it is a recipe");
    let structure = Structure { lift, ..Structure::new(Form::Linear) };
    criterion.benchmark_group("fit").sample_size(SAMPLES).bench_function("200k", |bencher| {
        bencher.iter(|| least_squares(&signals, &log, &structure).expect("the log is rich"));
    });
}

criterion_group!(benches, long_log);
criterion_main!(benches);
