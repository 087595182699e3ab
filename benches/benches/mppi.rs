//! A whole MPPI tick, through the supervisor.
#![allow(missing_docs, reason = "criterion's macros make a public function without any")]

use criterion::{Criterion, criterion_group, criterion_main};
use klift_core::{Matrix, Signals, Supervisor, System, Task};
use klift_fit::{Structure, examine, least_squares};
use klift_model::{Form, Model, Recursion};
use klift_mppi::{DistanceGrid, Mppi, Obstacle, Obstacles, Settings};
use klift_plants::{Plant, Unicycle};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// The second paper's sizes: lifted size, inputs, samples and horizon.
const SHAPES: [(&str, usize, usize, usize, usize); 4] = [
    ("unicycle", 8, 2, 1536, 40),
    ("drone", 13, 4, 1024, 15),
    ("pendulum", 8, 1, 2560, 65),
    ("quadrotor", 24, 4, 1500, 20),
];

fn time(
    criterion: &mut Criterion,
    name: &str,
    system: &dyn System,
    task: &Task,
    settings: Settings,
) {
    let mppi = Mppi::new(system, task, settings).expect("the settings are valid");
    let mut supervisor = Supervisor::new(system, task, Box::new(mppi)).expect("the task is valid");
    let state = vec![0.5; task.states.len()];
    criterion.bench_function(&format!("mppi/{name}"), |bencher| {
        bencher.iter(|| supervisor.step(&state).status);
    });
}

/// A stable bilinear model with no zero to skip, whose first three states are to reach 0.3.
fn dense_problem(states: usize, inputs: usize) -> (Model, Task) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut small = |cols| Matrix::from_fn(states, cols, |_, _| random.random_range(-0.01..0.01));
    let (mut a, b) = (small(states), small(inputs));
    a.add_diagonal(0.9);
    let couplings: Vec<Matrix> = (0..inputs).map(|_| small(states)).collect();
    let names = |letter: char, count| (0..count).map(move |index| format!("{letter}{index}"));
    let mut task = Task::new(Signals::new(names('x', states), names('u', inputs), 0.05));
    task.states[..3].iter_mut().for_each(|state| (state.target, state.weight) = (0.3, 1.0));
    for input in &mut task.inputs {
        (input.limits, input.weight) = (klift_core::Interval::symmetric(2.0), 0.01);
    }
    (
        Model::from_matrices(task.signals.clone(), &a, &b, &couplings).expect("the shapes agree"),
        task,
    )
}

fn dense(criterion: &mut Criterion) {
    for (name, states, inputs, samples, horizon) in SHAPES {
        let (model, task) = dense_problem(states, inputs);
        for threads in [1, 2] {
            let settings = Settings { samples, horizon, threads, ..Settings::default() };
            time(criterion, &format!("dense-{name}/{threads}-threads"), &model, &task, settings);
        }
    }
}

/// The unicycle's fitted model at the paper's size: alone, with a tube, and on a map.
fn fitted(criterion: &mut Criterion) {
    let log = Unicycle.excitation().record(&Unicycle, 0).expect("the excitation is valid");
    let lift = "trig:3".parse().expect("it is a recipe");
    let structure = Structure { lift, ..Structure::new(Form::Bilinear) };
    let fitted = least_squares(&Unicycle.describe(), &log, &structure).expect("the log is rich");
    let (model, task) = (examine(fitted.model, &log, 15).expect("it was fitted"), Unicycle.task());
    let settings = Settings { samples: 1536, horizon: 40, ..Settings::default() };
    time(criterion, "fitted/plain", &model, &task, settings.clone());
    for recursion in [Recursion::Tight, Recursion::Conformal] {
        let carrying = model.carrying_tube(recursion).expect("it has a tube");
        let settings = Settings { tube_weight: 1.0, ..settings.clone() };
        time(criterion, &format!("fitted/{recursion}-tube"), &carrying, &task, settings);
    }
    let pillar = Matrix::from_fn(200, 200, |row, col| (row as f64).hypot(col as f64) * 0.05 - 1.0);
    let grid = DistanceGrid::new([-5.0, -5.0], 0.05, &pillar).expect("the grid is valid");
    let obstacles = Some(Obstacles::new("x", "y", vec![Obstacle::Grid(grid)]));
    let settings = Settings { samples: 2048, horizon: 100, obstacles, ..settings };
    time(criterion, "fitted/grid", &model, &task, settings);
}

criterion_group!(benches, dense, fitted);
criterion_main!(benches);
