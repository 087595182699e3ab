//! Training the drone's deep model from its log, and refining a fixed one.
#![allow(missing_docs, reason = "criterion's macros make a public function without any")]

use std::ops::ControlFlow;
use std::time::Duration;

use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
use klift_core::System;
use klift_fit::{Refinement, Structure, Training, least_squares, refine, train};
use klift_model::Form;
use klift_plants::{Drone, Plant};

const HORIZON: usize = 15;

fn training(criterion: &mut Criterion) {
    let (drone, signals) = (Drone::Euler, Drone::Euler.describe());
    let log = |episodes, seed| drone.excitation().episodes(episodes).record(&drone, seed);
    let [training, held_out] = [log(4000, 0), log(250, 1)].map(|log| log.expect("it can fly"));
    let mut group = criterion.benchmark_group("train");
    group.sampling_mode(SamplingMode::Flat).sample_size(10).warm_up_time(Duration::from_millis(1));

    // 4,000 steps of 64 rollouts at a lifted size of 13, with the least-squares start included.
    let lift = "deep:8".parse().expect("the recipe is valid");
    let deep = Structure { lift, ..Structure::new(Form::Bilinear) };
    let (settings, go_on) = (Training::new(HORIZON), |_| ControlFlow::Continue(()));
    group.bench_function("drone-deep", |bencher| {
        let logs = [&training[..], &held_out];
        bencher.iter(|| train(&signals, logs, &deep, &settings, &go_on).expect("it converges"));
    });

    let fixed = least_squares(&signals, &training, &Structure::new(Form::Bilinear));
    let (fixed, settings) = (fixed.expect("the log is rich").model, Refinement::new(HORIZON));
    group.bench_function("drone-refine", |bencher| {
        bencher.iter(|| refine(&fixed, &training, &held_out, &settings).expect("the logs fit"));
    });
    group.finish();
}

criterion_group!(benches, training);
criterion_main!(benches);
