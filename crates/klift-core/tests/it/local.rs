//! Steady states and Jacobians, against closed forms.

use std::f64::consts::{FRAC_PI_2, PI};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use klift_core::local::{LocalModel, Steady, SteadySolver};
use klift_core::{
    Controller, Initial, Interval, Logged, Matrix, Measurement, Predictor, Real, Residual, Rollout,
    Signals, Status, Summary, Supervisor, System, Task, Tick,
};

type Map = dyn Fn(&[f64], &[f64]) -> [f64; 3] + Send + Sync;

/// Up to three states `x0, x1, x2`, moved by a closure that counts its calls.
#[derive(Clone)]
struct Machine {
    signals: Signals,
    delays: usize,
    logged: Option<Logged>,
    map: Arc<Map>,
    calls: Arc<AtomicUsize>,
}

impl Machine {
    fn new(
        states: usize,
        inputs: usize,
        map: impl Fn(&[f64], &[f64]) -> [f64; 3] + Send + Sync + 'static,
    ) -> Self {
        let names = |letter: char, count| (0..count).map(move |index| format!("{letter}{index}"));
        let signals = Signals::new(names('x', states), names('u', inputs), 0.1);
        Self { signals, delays: 0, logged: None, map: Arc::new(map), calls: Arc::default() }
    }

    /// As if fitted, with this one-step error, to a log of these means and deviations.
    fn learned(mut self, states: &[(f64, f64)], drives: &[(f64, f64)], rms: f64) -> Self {
        let summary = |&(mean, deviation): &(f64, f64)| {
            let range = Interval::new(mean - 2.0 * deviation, mean + 2.0 * deviation);
            Summary { mean, deviation, range }
        };
        self.logged = Some(Logged {
            states: states.iter().map(summary).collect(),
            drives: drives.iter().map(summary).collect(),
            residuals: vec![Residual { rms, max: 4.0 * rms }; states.len()],
        });
        self
    }

    fn task(&self, weights: &[f64], limits: &[(f64, f64)]) -> Task {
        let mut task = Task::new(self.describe());
        task.states.iter_mut().zip(weights).for_each(|(state, &weight)| state.weight = weight);
        for (name, &(low, high)) in self.signals.inputs.iter().zip(limits) {
            task.limit_input(name, low, high).unwrap();
        }
        task
    }

    fn steady(&self, weights: &[f64], limits: &[(f64, f64)], targets: &[f64]) -> Steady {
        SteadySolver::new(self, &self.task(weights, limits)).unwrap().solve(targets, &[]).clone()
    }
}

impl Predictor for Machine {
    fn predict(&mut self, window: &[f64], drive: &[f64], next: &mut [f64]) {
        self.calls.fetch_add(1, Ordering::Relaxed);
        next.copy_from_slice(&(self.map)(window, drive)[..next.len()]);
    }
}

impl System for Machine {
    fn describe(&self) -> Signals {
        self.signals.clone()
    }

    fn delays(&self) -> usize {
        self.delays
    }

    fn logged(&self) -> Option<&Logged> {
        self.logged.as_ref()
    }

    fn predictor(&self) -> Box<dyn Predictor> {
        Box::new(self.clone())
    }

    fn rollout(&self) -> Box<dyn Rollout> {
        unreachable!("the local model uses no rollouts")
    }
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance * b.abs().max(1.0);
    let all_near = found.len() == expected.len() && found.iter().zip(expected).all(is_near);
    assert!(all_near, "found {found:?}, expected {expected:?}");
}

#[track_caller]
fn assert_steady(steady: &Steady, state: &[f64], input: &[f64], holds_target: bool) {
    assert_near(steady.state(), state, 1e-10);
    assert_near(steady.input(), input, 1e-10);
    assert_eq!(steady.holds_target(), holds_target);
}

/// At rest, `x0 = 2·u0` and `x1 = 3·x0`.
fn cascade(x: &[f64], u: &[f64]) -> [f64; 3] {
    [0.9 * x[0] + 0.2 * u[0], 0.99 * x[1] + 0.03 * x[0], 0.0]
}

fn pendulum() -> Machine {
    let mut machine = Machine::new(2, 1, |x, u| {
        [(x[0] + 0.1 * x[1]).wrap_angle(), x[1] + 0.1 * (u[0] - 2.0 * x[0].sin()), 0.0]
    });
    machine.signals.states[0].angle = true;
    machine
}

/// At rest, the temperature is the ambient plus 0.8 degrees per percent of power.
fn heater() -> Machine {
    let mut machine = Machine::new(1, 1, |w, v| {
        [w[0] + 0.5 * (w[0] - w[1]) + 0.01 * (v[1] - w[0] + 0.5 * v[0] + 0.3 * w[2]), 0.0, 0.0]
    });
    (machine.signals.disturbances, machine.delays) = (vec!["ambient".to_owned()], 1);
    machine.learned(&[(60.0, 10.0)], &[(40.0, 15.0), (20.0, 3.0)], 0.3)
}

#[test]
fn free_states_follow_and_targets_out_of_reach_give_way() {
    let machine = Machine::new(2, 1, cascade);
    let limits = [(-1.0, 1.0)];
    assert_steady(&machine.steady(&[0.0, 1.0], &limits, &[7.0, 3.0]), &[1.0, 3.0], &[0.5], true);
    assert_steady(&machine.steady(&[0.0, 1.0], &limits, &[0.0, 9.0]), &[2.0, 6.0], &[1.0], false);
    assert_steady(&machine.steady(&[1.0, 1.0], &limits, &[1.0, 3.0]), &[1.0, 3.0], &[0.5], true);
    // 11·(x0 − 1)² + (3·x0)² is least at 0.55.
    let compromise = machine.steady(&[11.0, 1.0], &limits, &[1.0, 0.0]);
    assert_steady(&compromise, &[0.55, 1.65], &[0.275], false);
}

#[test]
fn units_and_offsets_change_nothing() {
    for (unit, offset) in [(1e-6, 0.0), (1e6, 0.0), (1.0, 1e3), (1e-3, 273.0e-3)] {
        let machine = Machine::new(2, 1, move |x, u| {
            let plain = [(x[0] - offset) / unit, (x[1] - offset) * unit];
            let next = cascade(&plain, &[(u[0] - offset) / unit]);
            [next[0] * unit + offset, next[1] / unit + offset, 0.0]
        });
        let limits = [(offset - unit, offset + unit)];
        for (first_weight, input, held) in [(0.0, 0.0, true), (11.0, 0.275, false)] {
            let weights = [first_weight / (unit * unit), unit * unit];
            let steady = machine.steady(&weights, &limits, &[offset + unit, offset]);
            assert_near(&[(steady.input()[0] - offset) / unit], &[input], 1e-9);
            assert_eq!(steady.holds_target(), held);
        }
    }
}

#[test]
fn spare_inputs_share_the_load_until_one_saturates() {
    let machine = Machine::new(1, 2, |x, u| [0.5 * x[0] + 0.5 * (u[0] + u[1]), 0.0, 0.0]);
    let steady = |target| machine.steady(&[1.0], &[(-1.0, 1.0), (-2.0, 2.0)], &[target]);
    assert_steady(&steady(1.0), &[1.0], &[0.2, 0.8], true);
    assert_steady(&steady(-2.9), &[-2.9], &[-0.9, -2.0], true);
    assert_steady(&steady(5.0), &[3.0], &[1.0, 2.0], false);
}

#[test]
fn a_weak_pendulum_settles_for_the_nearest_angle_it_can_hold() {
    let steady = |angle| pendulum().steady(&[1.0, 1.0], &[(-1.0, 1.0)], &[angle, 0.0]);
    assert_steady(&steady(PI), &[PI, 0.0], &[0.0], true);
    assert_steady(&steady(0.3 + 4.0 * PI), &[0.3 + 4.0 * PI, 0.0], &[2.0 * 0.3_f64.sin()], true);
    assert_steady(&steady(1.5), &[PI / 6.0, 0.0], &[1.0], false);
    assert_steady(&steady(-2.0), &[-5.0 * PI / 6.0, 0.0], &[-1.0], false);
    // Level, where the torque needed has no slope, both sides are equally near.
    assert_near(&[(steady(FRAC_PI_2).state()[0] - FRAC_PI_2).abs()], &[PI / 3.0], 1e-10);
}

#[test]
fn the_nearest_point_of_a_curve_is_found_from_far_away() {
    let parabola = Machine::new(2, 1, |x, u| [u[0], 0.5 * (x[1] + x[0] * x[0]), 0.0]);
    // The normal at (1, 1) runs along (2, −1).
    let steady = parabola.steady(&[1.0, 1.0], &[(-5.0, 5.0)], &[11.0, -4.0]);
    assert_near(steady.state(), &[1.0, 1.0], 1e-6);
}

#[test]
fn a_position_coasts_only_if_nothing_is_asked_of_it() {
    // The speed is seen only through the delayed position, as in a model fitted with delays.
    let mut car = Machine::new(2, 1, |w, u| {
        let speed = 0.9 * (w[0] - w[2]) / 0.1 + 0.2 * u[0];
        [w[0] + 0.1 * speed, speed, 0.0]
    });
    car.delays = 1;
    for invariant in [false, true] {
        car.signals.states[0].invariant = invariant;
        let cruising = car.steady(&[0.0, 1.0], &[(-1.0, 1.0)], &[0.0, 1.0]);
        assert_steady(&cruising, &[0.0, 1.0], &[0.5], true);
        let parked = car.steady(&[1.0, 1.0], &[(-1.0, 1.0)], &[5e3, 1.0]);
        assert_steady(&parked, &[5e3, 0.0], &[0.0], false);
    }
}

#[test]
fn flaws_of_a_fit_do_not_turn_a_unicycle() {
    let mut unicycle = Machine::new(3, 2, |x, u| {
        let (sin, cos) = x[2].sin_cos();
        [
            x[0] + 0.1 * u[0] * cos + 1e-4 * (1.0 + sin + 0.3 * x[1]),
            x[1] + 0.1 * u[0] * sin + 1e-4 * (0.5 - cos),
            x[2] + 0.1 * u[1] + 1e-4 * cos,
        ]
    })
    .learned(&[(0.0, 3.0), (0.0, 3.0), (0.4, 1.8)], &[(0.5, 0.2), (0.0, 1.0)], 1e-3);
    unicycle.signals.states[2].angle = true;
    for heading in [0.0, 1.0, FRAC_PI_2, 3.0] {
        for (heading_weight, expected) in [(1.0, heading), (0.0, 0.4)] {
            let (weights, limits) = ([1.0, 1.0, heading_weight], [(0.0, 1.0), (-2.0, 2.0)]);
            let steady = unicycle.steady(&weights, &limits, &[2.0, -1.0, heading]);
            assert_near(steady.state(), &[2.0, -1.0, expected], 1e-9);
            assert_near(steady.input(), &[0.0, 0.0], 5e-3);
            assert!(steady.holds_target());
        }
    }
}

#[test]
fn a_slow_noisy_heater_is_solved_exactly_and_an_unchanged_question_is_free() {
    let heater = heater();
    let mut solver = SteadySolver::new(&heater, &heater.task(&[1.0], &[(0.0, 100.0)])).unwrap();
    assert_steady(solver.solve(&[60.0], &[20.0]), &[60.0], &[50.0], true);
    assert_steady(solver.solve(&[103.0], &[20.0]), &[100.0], &[100.0], false);
    heater.calls.store(0, Ordering::Relaxed);
    assert_steady(solver.solve(&[60.0], &[28.0]), &[60.0], &[40.0], true);
    assert_near(solver.steady().window(), &[60.0, 60.0, 40.0, 28.0], 1e-10);
    assert!(heater.calls.swap(0, Ordering::Relaxed) <= 11);
    solver.solve(&[60.0], &[28.0]);
    assert_eq!(heater.calls.load(Ordering::Relaxed), 0);
}

#[test]
fn a_system_that_never_rests_gets_a_finite_answer_in_bounded_time() {
    let runaway = Machine::new(1, 1, |x, u| [x[0] + 2.0 + u[0], 0.0, 0.0]);
    assert_steady(&runaway.steady(&[1.0], &[(-1.0, 1.0)], &[3.0]), &[3.0], &[-1.0], false);
    let broken = Machine::new(1, 1, |_, _| [f64::NAN; 3]);
    assert_steady(&broken.steady(&[1.0], &[(-1.0, 1.0)], &[3.0]), &[3.0], &[0.0], false);
    assert!(broken.calls.load(Ordering::Relaxed) < 1000);
}

#[test]
fn the_jacobian_and_the_remainder_are_right_across_the_wrap_of_an_angle() {
    let pendulum = pendulum();
    let mut local = LocalModel::new(&pendulum, &pendulum.task(&[1.0], &[(-1.0, 1.0)])).unwrap();
    for angle in [1.0, PI] {
        assert!(local.linearise(&[angle, 0.0], &[0.0]));
        assert_near(local.a().as_slice(), &[1.0, 0.1, -0.2 * angle.cos(), 1.0], 1e-11);
        assert_near(local.b().as_slice(), &[0.0, 0.1], 1e-11);
        assert_near(local.drift(), &[0.0, -0.2 * angle.sin()], 1e-14);
    }
    let mut remainder = [0.0; 2];
    local.remainder(&[0.5 - PI, 1.0], &[0.7], &mut remainder);
    assert_near(&remainder, &[0.0, 0.2 * (0.5_f64.sin() - 0.5)], 1e-11);
}

#[test]
fn the_jacobian_shifts_the_delays_and_nothing_allocates() {
    let heater = heater();
    let task = heater.task(&[1.0], &[(0.0, 100.0)]);
    let mut solver = SteadySolver::new(&heater, &task).unwrap();
    let mut local = LocalModel::new(&heater, &task).unwrap();
    let counted = allocation_counter::measure(|| {
        let steady = solver.solve(&[200.0], &[20.0]);
        assert!(local.linearise(steady.window(), steady.drive()));
        local.remainder(steady.window(), steady.drive(), &mut [0.0]);
    });
    assert_eq!(counted.count_total, 0);
    let a =
        Matrix::from_rows(&[[1.49, -0.5, 0.003, 0.0], [1.0, 0.0, 0.0, 0.0], [0.0; 4], [0.0; 4]]);
    assert_near(local.a().as_slice(), a.as_slice(), 1e-12);
    assert_near(local.b().as_slice(), &[0.005, 0.0, 1.0, 0.0], 1e-12);
    assert_near(local.e().as_slice(), &[0.01, 0.0, 0.0, 1.0], 1e-12);
}

#[test]
fn a_running_heater_is_taken_over_without_a_bump() {
    struct KeepGoing;

    impl Controller for KeepGoing {
        fn control(&mut self, tick: &Tick, input: &mut [f64]) -> Status {
            input.copy_from_slice(tick.previous_input);
            Status::Ok
        }
    }

    let heater = heater();
    let mut task = heater.task(&[1.0], &[(0.0, 100.0)]);
    (task.states[0].target, task.inputs[0].initial) = (80.0, Initial::Steady);
    let mut supervisor = Supervisor::new(&heater, &task, Box::new(KeepGoing)).unwrap();
    let row = Measurement { state: &[65.0], disturbance: &[25.0], ..Measurement::default() };
    assert_near(supervisor.step_with(&row).input, &[50.0], 1e-10);
    supervisor.reset();
    assert_eq!(supervisor.step_with(&Measurement { applied: &[33.0], ..row }).input, [33.0]);
}
