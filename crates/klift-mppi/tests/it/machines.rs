//! Small machines, with a task each.

use klift_core::{Dynamics, Real, Signals, Task};

pub(crate) const DT: f64 = 0.05;

/// A point in the plane, whose velocity is `drift + gain × input`.
#[derive(Clone)]
pub(crate) struct Point {
    pub(crate) gain: [f64; 2],
    pub(crate) drift: f64,
}

impl Point {
    pub(crate) const PLAIN: Self = Self { gain: [1.0; 2], drift: 0.0 };

    pub(crate) fn task(&self, target: [f64; 2], limit: f64) -> Task {
        let mut task = Task::new(self.signals());
        task.track("x", target[0], 1.0).unwrap().track("y", target[1], 1.0).unwrap();
        task.limit_input("u", -limit, limit).unwrap().limit_input("v", -limit, limit).unwrap();
        task
    }
}

impl Dynamics for Point {
    fn signals(&self) -> Signals {
        Signals::new(["x", "y"], ["u", "v"], DT).with_invariant(["x", "y"]).unwrap()
    }

    #[inline(always)]
    fn step<R: Real>(&self, state: &[R], drive: &[R], next: &mut [R]) {
        next[0] = state[0] + (drive[0] * self.gain[0] + self.drift) * DT;
        next[1] = state[1] + drive[1] * (self.gain[1] * DT);
    }
}

/// A mass under a force.
#[derive(Clone)]
pub(crate) struct Cart;

impl Dynamics for Cart {
    fn signals(&self) -> Signals {
        Signals::new(["position", "speed"], ["force"], DT)
    }

    #[inline(always)]
    fn step<R: Real>(&self, state: &[R], drive: &[R], next: &mut [R]) {
        next[1] = state[1] + drive[0] * DT;
        next[0] = state[0] + next[1] * DT;
    }
}

/// A room that settles at 293 K plus 0.4 K for each percent of power.
#[derive(Clone)]
pub(crate) struct Heater;

impl Dynamics for Heater {
    fn signals(&self) -> Signals {
        Signals::new(["kelvin"], ["percent"], 1.0)
    }

    #[inline(always)]
    fn step<R: Real>(&self, state: &[R], drive: &[R], next: &mut [R]) {
        next[0] = state[0] + (drive[0] * 0.4 - (state[0] - 293.0)) * 0.05;
    }
}

/// A robot on two wheels of radius 0.1 m, 0.5 m apart.
#[derive(Clone)]
pub(crate) struct Robot;

impl Dynamics for Robot {
    fn signals(&self) -> Signals {
        let signals = Signals::new(["x", "y", "yaw"], ["left", "right"], DT);
        signals.with_angles(["yaw"]).unwrap().with_invariant(["x", "y"]).unwrap()
    }

    #[inline(always)]
    fn step<R: Real>(&self, state: &[R], drive: &[R], next: &mut [R]) {
        let (ahead, turn) =
            ((drive[0] + drive[1]) * (0.05 * DT), (drive[1] - drive[0]) * (0.2 * DT));
        let (sin, cos) = (state[2] + turn * 0.5).sin_cos();
        [next[0], next[1], next[2]] =
            [state[0] + ahead * cos, state[1] + ahead * sin, state[2] + turn];
    }
}
