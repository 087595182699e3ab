//! The safety filter around a user's controller.

use klift_core::{
    Controller, Dynamics, Interval, Matrix, Real, Signals, Status, Supervisor, Task, Tick,
};
use klift_qp::{Contraction, SafetyFilter};

use crate::assert_near;

struct Constant(f64);

impl Controller for Constant {
    fn control(&mut self, _: &Tick, input: &mut [f64]) -> Status {
        input.fill(self.0);
        Status::Ok
    }
}

#[derive(Clone)]
struct Integrator;

impl Dynamics for Integrator {
    fn signals(&self) -> Signals {
        Signals::new(["x"], ["u"], 1.0)
    }

    fn step<R: Real>(&self, state: &[R], drive: &[R], next: &mut [R]) {
        next[0] = state[0] + drive[0];
    }
}

/// A cart with drag, whose input moves its position only on the tick after next.
#[derive(Clone)]
struct Cart;

impl Dynamics for Cart {
    fn signals(&self) -> Signals {
        Signals::new(["x", "speed"], ["u"], 0.1)
    }

    fn step<R: Real>(&self, state: &[R], drive: &[R], next: &mut [R]) {
        next[0] = state[0] + state[1] * 0.1;
        next[1] = state[1] + (drive[0] - state[1] * state[1] * state[1] * 0.1) * 0.1;
    }
}

fn wall(system: &impl Dynamics) -> Task {
    let mut task = Task::new(system.signals());
    task.limit_input("u", -1.0, 1.0).unwrap().states[0].limits.high = 1.0;
    task
}

fn filter(system: &impl Dynamics, task: &Task, horizon: usize, request: f64) -> SafetyFilter {
    SafetyFilter::new(system, task, horizon, Box::new(Constant(request))).unwrap()
}

fn answer(filter: SafetyFilter, x: f64) -> (f64, Status) {
    let mut supervisor =
        Supervisor::new(&Integrator, &wall(&Integrator), Box::new(filter)).unwrap();
    let command = supervisor.step(&[x]);
    (command.input[0], command.status)
}

#[test]
fn a_request_changes_only_as_much_as_it_must() {
    for horizon in [1, 20] {
        let ask = |request, x| answer(filter(&Integrator, &wall(&Integrator), horizon, request), x);
        assert_near(ask(0.5, 0.9).0, 0.1, 1e-9);
        assert_eq!(ask(0.05, 0.9), (0.05, Status::Ok));
        assert_near(ask(0.5, 2.5).0, -1.0, 1e-9);
        assert_eq!(ask(f64::NAN, 0.0).1, Status::Failed);
    }
}

#[test]
fn a_reckless_driver_is_stopped_in_time_without_allocating() {
    let mut task = wall(&Cart);
    task.inputs[0].rate = Interval::symmetric(2.0);
    let mut supervisor =
        Supervisor::new(&Cart, &task, Box::new(filter(&Cart, &task, 40, 1.0))).unwrap();
    let mut state = [-8.0, 0.0];
    let allocations = allocation_counter::measure(|| {
        for tick in 0..200 {
            let (before, command) = (state, supervisor.step(&state));
            assert_eq!(command.status, Status::Ok, "tick {tick}");
            assert!(!(5..25).contains(&tick) || command.input == [1.0], "tick {tick}");
            Cart.step(&before, command.input, &mut state);
        }
    });
    assert!((0.9..=1.0).contains(&state[0]), "it ends at {}", state[0]);
    assert_eq!(allocations.count_total, 0);
    assert_eq!(supervisor.step(&[0.9, 2.0]).status, Status::LimitExceeded);
}

#[test]
fn a_contraction_is_enforced_outside_its_tube() {
    let contraction = |rate| Contraction { shape: Matrix::diagonal(&[4.0]), rate, tube: 0.4 };
    let wrap =
        |rate| filter(&Integrator, &wall(&Integrator), 5, 0.01).with_contraction(contraction(rate));
    assert_near(answer(wrap(0.5).unwrap(), 0.8).0, -0.4, 1e-8);
    assert_eq!(answer(wrap(0.5).unwrap(), 0.05).0, 0.01);
    assert!(wrap(1.5).is_err());
}
