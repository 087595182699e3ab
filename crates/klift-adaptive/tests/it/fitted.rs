//! Starting from a fitted model, with a task of weights and limits alone.

use std::assert_matches;

use klift_adaptive::{Adaptive, Error, Settings};
use klift_core::{
    Dynamics, Episode, Interval, Matrix, Measurement, Real, Signals, Supervisor, Task,
};
use klift_fit::{Structure, least_squares};
use klift_model::{Form, Model};
use klift_plants::{Plant, Unicycle};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::SplitMix64;

use crate::{diagnostic, supervise};

/// A motor with drag, which turns a shaft (an invariant angle) against a measured load.
#[derive(Clone)]
struct Motor {
    gain: f64,
}

impl Dynamics for Motor {
    fn signals(&self) -> Signals {
        let signals =
            Signals::new(["shaft", "speed"], ["current"], 0.05).with_disturbances(["load"]);
        signals.with_angles(["shaft"]).unwrap().with_invariant(["shaft"]).unwrap()
    }

    fn step<R: Real>(&self, state: &[R], drive: &[R], next: &mut [R]) {
        let drag = state[1] + state[1].square() * state[1] * 0.1;
        next[1] = state[1] + (drive[0] * self.gain - drive[1] - drag) * 0.05;
        next[0] = (state[0] + (state[1] + next[1]) * 0.025).wrap_angle();
    }
}

pub(crate) struct Rig {
    motor: Motor,
    pub(crate) state: [f64; 2],
    load: f64,
    noise: f64,
    random: SplitMix64,
}

impl Rig {
    pub(crate) fn new(noise: f64) -> Self {
        Self {
            motor: Motor { gain: 1.0 },
            state: [0.0; 2],
            load: 1.0,
            noise,
            random: SplitMix64::seed_from_u64(1),
        }
    }

    pub(crate) fn measure(&mut self) -> [f64; 2] {
        self.state.map(|value| value + self.noise * self.random.random_range(-1.0..1.0))
    }

    pub(crate) fn advance(&mut self, input: f64) {
        self.motor.step(&self.state.clone(), &[input, self.load], &mut self.state);
    }

    pub(crate) fn reverse(&mut self) {
        self.motor.gain = -self.motor.gain;
    }

    /// Answers this measurement, and returns the input.
    pub(crate) fn serve(&mut self, supervisor: &mut Supervisor, state: [f64; 2]) -> f64 {
        let row =
            Measurement { state: &state, disturbance: &[self.load], ..Measurement::default() };
        let input = supervisor.step_with(&row).input[0];
        self.advance(input);
        input
    }

    pub(crate) fn run(&mut self, supervisor: &mut Supervisor, ticks: usize) {
        for _ in 0..ticks {
            let measured = self.measure();
            self.serve(supervisor, measured);
        }
    }
}

pub(crate) fn fit(form: Form, delays: usize, noise: f64) -> Model {
    let (mut rig, mut input) = (Rig::new(noise), 0.0);
    let (mut states, mut drives) = (Matrix::zeros(0, 2), Matrix::zeros(0, 2));
    for tick in 0..3000 {
        if tick % 7 == 0 {
            (input, rig.load) =
                (rig.random.random_range(-5.0..5.0), rig.random.random_range(-1.5..1.5));
        }
        states.push_row(&rig.measure());
        drives.push_row(&[input, rig.load]);
        rig.advance(input);
    }
    let structure =
        Structure { lift: "poly:3(speed)@0".parse().unwrap(), delays, ..Structure::new(form) };
    least_squares(&rig.motor.signals(), &[Episode::new(states, drives).unwrap()], &structure)
        .unwrap()
        .model
}

pub(crate) fn task(model: &Model, name: &str, target: f64) -> Task {
    let mut task = Task::new(model.signals().clone());
    task.track(name, target, 1.0).unwrap().limit_input("current", -5.0, 5.0).unwrap();
    task
}

#[test]
fn every_form_holds_its_targets_through_a_change_of_the_machine() {
    for (form, delays, noise) in
        [(Form::Linear, 0, 0.0), (Form::Bilinear, 1, 0.002), (Form::Relifted, 3, 0.01)]
    {
        let model = fit(form, delays, noise);
        // Under speed control the shaft coasts. Under position control its target is across the wrap.
        for (state, name, targets) in [(1, "speed", [1.0, -0.5]), (0, "shaft", [3.0, -3.0])] {
            let mut supervisor =
                supervise(&model, &task(&model, name, targets[0]), Settings::default());
            let mut rig = Rig::new(noise);
            for (gain, load, target) in
                [(1.0, 1.0, 0), (0.5, 1.0, 0), (0.5, -0.5, 1), (-1.0, 1.0, 1), (-1.0, 1.0, 0)]
            {
                (rig.motor.gain, rig.load) = (gain, load);
                supervisor.set_target(state, targets[target]);
                rig.run(&mut supervisor, 700);
                let error = (rig.state[state] - targets[target]).wrap_angle().abs();
                assert!(
                    error < 0.005 + 2.0 * noise,
                    "{form}, {name}, gain {gain}, load {load}: {error}"
                );
            }
        }
    }
}

#[test]
fn a_new_target_loses_nothing_that_was_learned() {
    let model = fit(Form::Relifted, 0, 0.0);
    let (mut supervisor, mut rig) =
        (supervise(&model, &task(&model, "speed", 1.0), Settings::default()), Rig::new(0.0));
    rig.reverse();
    rig.run(&mut supervisor, 500);
    let alarms = diagnostic(&supervisor, "alarms");
    assert!(alarms > 0.0);
    supervisor.set_target(1, -1.2);
    rig.run(&mut supervisor, 100);
    assert_eq!(diagnostic(&supervisor, "alarms"), alarms);
    assert!((rig.state[1] + 1.2).abs() < 0.01, "{:?}", rig.state);
}

#[test]
fn a_preview_and_a_change_weight_match_the_optimum_of_a_linear_machine() {
    const TICKS: usize = 120;
    let (a, b, weights) = (0.9, 0.2, [0.05, 0.3]);
    let model = Model::from_matrices(
        Signals::new(["x"], ["u"], 0.1),
        &Matrix::diagonal(&[a]),
        &Matrix::diagonal(&[b]),
        &[],
    )
    .unwrap();
    let path: Vec<f64> = (0..TICKS).map(|tick| f64::from(tick >= 20)).collect();
    let mut task = Task::new(model.signals().clone());
    task.track("x", 0.0, 1.0).unwrap().limit_input("u", -10.0, 10.0).unwrap();
    task.states[0].reference.clone_from(&path);
    [task.inputs[0].weight, task.inputs[0].change_weight] = weights;

    // The same problem as one least-squares system in all the inputs.
    let response =
        Matrix::from_fn(
            TICKS,
            TICKS,
            |k, j| if j < k { b * a.powi((k - j - 1) as i32) } else { 0.0 },
        );
    let change = Matrix::from_fn(TICKS, TICKS, |k, j| f64::from(j == k) - f64::from(j + 1 == k));
    let mut hessian = response.t() * &response + &(change.t() * &change * weights[1]);
    hessian.add_diagonal(weights[0]);
    let mut best: Vec<f64> =
        path.iter().map(|target| weights[0] * target * (1.0 - a) / b).collect();
    response.add_applied_transposed(1.0, &path, &mut best);
    let mut factor = klift_core::dense::Cholesky::new(TICKS);
    factor.factor(&hessian).unwrap();
    factor.solve(&mut best);

    let (mut supervisor, mut x) = (supervise(&model, &task, Settings::default()), 0.0);
    for (tick, best) in best.iter().enumerate().take(60) {
        let input = supervisor.step(&[x]).input[0];
        assert!((input - best).abs() < 1e-4, "tick {tick}: {input} against {best}");
        x = a * x + b * input;
    }
}

#[test]
fn what_cannot_be_honoured_is_refused() {
    let model = fit(Form::Linear, 0, 0.0);
    let mut limited = task(&model, "speed", 1.0);
    limited.states[1].limits = Interval::symmetric(2.0);
    let error = Adaptive::new(&model, &limited, Settings::default()).err().unwrap();
    assert_matches!(error, Error::StateLimit(name) if name == "speed");

    let plant = Unicycle;
    let blank = crate::blank(&plant, "none", klift_plants::Noise::NONE);
    let error =
        Adaptive::with_prior(&blank, &plant, &plant.task(), Settings::default()).err().unwrap();
    assert_matches!(error, Error::Unstabilisable(_));
}

#[test]
fn flaws_of_a_fit_do_not_make_a_unicycle_seem_stabilisable() {
    let mut task = Unicycle.task();
    let log = Unicycle.excitation().record(&Unicycle, 0).unwrap();
    let model = least_squares(&task.signals, &log, &Structure::new(Form::Bilinear)).unwrap().model;
    let error = Adaptive::new(&model, &task, Settings::default()).err().unwrap().to_string();
    assert!(error.contains("`y` does not settle"), "{error}");
    task.states[1].weight = 0.0;
    assert!(Adaptive::new(&model, &task, Settings::default()).is_ok());
}
