//! A whole MPC tick, through the supervisor.
#![allow(missing_docs, reason = "criterion's macros make a public function without any")]

use criterion::{Criterion, criterion_group, criterion_main};
use klift_core::{Controller, Interval, Matrix, Signals, Supervisor, System, Task};
use klift_fit::{Structure, least_squares};
use klift_model::{Form, Model};
use klift_mpc::{Lifted, Regulator, Settings};
use klift_plants::{CartPole, ClosedLoop, Plant, SlowManifold};
use klift_riccati::spectral_radius;
use rand::SeedableRng;
use rand_distr::{Distribution, StandardNormal};
use rand_xoshiro::Xoshiro256PlusPlus;

/// States, inputs and horizon.
const SHAPES: [(usize, usize, usize); 3] = [(35, 1, 20), (35, 2, 30), (156, 3, 30)];
/// The inputs touch the wide limits now and then, and lie on the tight ones on most ticks.
const INPUT_LIMITS: [(&str, f64); 2] = [("wide", 1.0), ("tight", 0.1)];
const TRACKED: usize = 4;
const TICKS: usize = 300;
const OPEN_LOOP_RADIUS: f64 = 0.995;
/// The plant's `A` is this share of the model's.
const MISMATCH: f64 = 0.99;

/// Times the mean tick of a recorded episode, which leaves the plant's own step out.
fn replay(
    criterion: &mut Criterion,
    name: &str,
    mut supervisor: Supervisor,
    states: &Matrix,
    aim: fn(&mut Supervisor, usize),
) {
    let mut ticks = (0..states.rows()).cycle();
    criterion.bench_function(&format!("mpc/{name}"), |bencher| {
        bencher.iter(|| {
            let tick = ticks.next().expect("it cycles");
            if tick == 0 {
                supervisor.reset();
            }
            aim(&mut supervisor, tick);
            supervisor.step(states.row(tick)).status
        });
    });
}

fn supervise(
    system: &dyn System,
    task: &Task,
    controller: impl Controller + 'static,
) -> Supervisor {
    Supervisor::new(system, task, Box::new(controller)).expect("the task is valid")
}

/// A new set point on every tick, with no preview.
fn follow_sine(supervisor: &mut Supervisor, tick: usize) {
    let target = (tick as f64 / 15.0).sin();
    for state in 0..TRACKED {
        supervisor.set_target(state, target);
    }
}

fn dense_task(states: usize, inputs: usize, limit: f64) -> Task {
    let names = |letter: char, count| (0..count).map(move |index| format!("{letter}{index}"));
    let mut task = Task::new(Signals::new(names('z', states), names('u', inputs), 1.0));
    for state in &mut task.states[..TRACKED] {
        (state.weight, state.limits) = (1.0, Interval::symmetric(3.0));
    }
    for input in &mut task.inputs {
        (input.weight, input.limits) = (0.01, Interval::symmetric(limit));
    }
    task
}

fn dense(criterion: &mut Criterion) {
    for (states, inputs, horizon) in SHAPES {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let mut normal = |_, _| StandardNormal.sample(&mut random);
        let mut a = Matrix::from_fn(states, states, &mut normal) * (0.1 / (states as f64).sqrt());
        a.add_diagonal(1.0);
        a *= OPEN_LOOP_RADIUS / spectral_radius(&a).expect("the matrix is finite");
        let b = Matrix::from_fn(states, inputs, &mut normal) * 0.1;
        let start = Matrix::from_fn(1, states, normal) * 0.5;
        for (limits, limit) in INPUT_LIMITS {
            let task = dense_task(states, inputs, limit);
            let model =
                Model::from_matrices(task.signals.clone(), &a, &b, &[]).expect("the shapes agree");
            let mpc = Regulator::new(&model, &task, &Settings::mpc().horizon(horizon));
            let mut supervisor = supervise(&model, &task, mpc.expect("the model is stable"));
            let (mut episode, mut next) = (start.clone(), vec![0.0; states]);
            for tick in 0..TICKS - 1 {
                follow_sine(&mut supervisor, tick);
                b.apply(supervisor.step(episode.row(tick)).input, &mut next);
                a.add_applied(MISMATCH, episode.row(tick), &mut next);
                episode.push_row(&next);
            }
            let name = format!("dense-{states}x{inputs}x{horizon}/{limits}");
            replay(criterion, &name, supervisor, &episode, follow_sine);
        }
    }
}

fn fit(plant: &dyn Plant, form: Form, lift: &str) -> Model {
    let log = plant.excitation().record(plant, 0).expect("the excitation is valid");
    let structure =
        Structure { lift: lift.parse().expect("it is a recipe"), ..Structure::new(form) };
    least_squares(&plant.describe(), &log, &structure).expect("the log is rich").model
}

fn replay_plant(
    criterion: &mut Criterion,
    name: &str,
    plant: &dyn Plant,
    mut supervisor: Supervisor,
) {
    let run = ClosedLoop::new(plant).run(&mut supervisor).expect("the signals agree");
    replay(criterion, name, supervisor, &run.measured, |_, _| {});
}

/// Each law on a nonlinear model, whose remainder is evaluated along the plan.
fn cart_pole(criterion: &mut Criterion) {
    let plant = CartPole::default();
    let (model, task) = (fit(&plant, Form::Relifted, "poly:2"), plant.task());
    for (name, law) in
        [("lqr", Settings::lqr()), ("mpc", Settings::mpc()), ("tube-mpc", Settings::tube_mpc())]
    {
        let regulator =
            Regulator::new(&model, &task, &law.horizon(20)).expect("it is stabilisable");
        replay_plant(
            criterion,
            &format!("cart-pole/{name}"),
            &plant,
            supervise(&model, &task, regulator),
        );
    }
}

/// How a tick grows with the dictionary of a linear model.
fn dictionary_size(criterion: &mut Criterion) {
    let (plant, settings) = (SlowManifold::default(), Settings::mpc().horizon(20));
    for size in [25, 50, 100, 200] {
        let (model, task) = (fit(&plant, Form::Linear, &format!("rbf:{size}")), plant.task());
        let local = Regulator::new(&model, &task, &settings).expect("it is stabilisable");
        replay_plant(
            criterion,
            &format!("jacobian/{size}"),
            &plant,
            supervise(&model, &task, local),
        );
        let lifted = Lifted::new(&model, &task, &settings).expect("it is stabilisable");
        replay_plant(
            criterion,
            &format!("lifted/{size}"),
            &plant,
            supervise(&model, &task, lifted),
        );
    }
}

criterion_group!(benches, dense, cart_pole, dictionary_size);
criterion_main!(benches);
