//! Tests of the adaptive loop, on simulated machines that it is told little or nothing about.

mod benchmarks;
mod fitted;
mod parts;
mod resilience;

use klift_adaptive::{Adaptive, ColdStart, Settings};
use klift_core::local::LocalModel;
use klift_core::{Controller, Interval, Matrix, Status, Supervisor, Task, Tick};
use klift_model::Model;
use klift_plants::{ClosedLoop, Noise, Plant, Run};
use klift_riccati::{Problem, lqr};

/// The blank model of a plant under this noise.
fn blank(plant: &dyn Plant, lift: &str, noise: Noise) -> Model {
    let (task, scales) = (plant.task(), plant.scales());
    let states = task.states.iter().zip(&scales);
    let states =
        states.map(|(state, scale)| Interval::new(state.target - scale, state.target + scale));
    let start = ColdStart {
        signals: task.signals.clone(),
        lift: lift.parse().unwrap(),
        ranges: states.chain(task.inputs.iter().map(|input| input.limits)).collect(),
        noise: scales.iter().map(|scale| noise.process.hypot(noise.sensor) * scale).collect(),
    };
    start.model().unwrap()
}

fn supervise(model: &Model, task: &Task, settings: Settings) -> Supervisor {
    Supervisor::new(model, task, Box::new(Adaptive::new(model, task, settings).unwrap())).unwrap()
}

/// `K` of LQR on the plant's true linearisation.
fn true_gain(plant: &dyn Plant) -> Matrix {
    let task = plant.task();
    let goal: Vec<f64> = task.states.iter().map(|state| state.target).collect();
    let mut local = LocalModel::new(plant, &task).unwrap();
    assert!(local.linearise(&goal, &plant.steady_input()));
    let q: Vec<f64> = task.states.iter().map(|state| state.weight).collect();
    let r: Vec<f64> = task.inputs.iter().map(|input| input.weight).collect();
    let (a, b) = (local.a().clone(), local.b().clone());
    lqr(&Problem::new(a, b, Matrix::diagonal(&q), Matrix::diagonal(&r))).unwrap().k
}

fn true_lqr(plant: &dyn Plant) -> Supervisor {
    struct Gain(Matrix, Vec<f64>);

    impl Controller for Gain {
        fn control(&mut self, tick: &Tick, input: &mut [f64]) -> Status {
            let error =
                tick.state.iter().enumerate().map(|(at, value)| value - tick.targets.at(0, at));
            input.copy_from_slice(&self.1);
            self.0.add_applied(-1.0, &error.collect::<Vec<_>>(), input);
            Status::Ok
        }
    }

    Supervisor::new(plant, &plant.task(), Box::new(Gain(true_gain(plant), plant.steady_input())))
        .unwrap()
}

fn episode(plant: &dyn Plant, seed: u64, supervisor: &mut Supervisor) -> Run {
    ClosedLoop::new(plant).seed(seed).noise(Noise::LOW).run(supervisor).unwrap()
}

fn diagnostic(supervisor: &Supervisor, wanted: &str) -> f64 {
    let mut found = f64::NAN;
    supervisor.controller().diagnostics(&mut |name, value| {
        if name == wanted {
            found = value;
        }
    });
    found
}

/// A part of the supervisor's checkpoint, as numbers.
fn saved(supervisor: &mut Supervisor, wanted: &str) -> Vec<f64> {
    let parts = supervisor.checkpoint().unwrap().parts;
    let (_, words) = parts.into_iter().find(|(name, _)| name == wanted).unwrap();
    words.into_iter().map(f64::from_bits).collect()
}

/// The largest difference, as a share of the largest entry of `reference`.
fn drift(values: &[f64], reference: &[f64]) -> f64 {
    let differences: Vec<f64> = values.iter().zip(reference).map(|(a, b)| a - b).collect();
    klift_core::dense::max_abs(&differences) / klift_core::dense::max_abs(reference)
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
