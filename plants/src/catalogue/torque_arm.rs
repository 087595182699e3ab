//! A rigid arm that is driven by joint torques.

use std::f64::consts::{FRAC_PI_2, PI};

use klift_core::{Dynamics, Real, Signals, Task};

use crate::plant::{regulation, with_roles};
use crate::{Excitation, Plant, Region, runge_kutta};

const DT: f64 = 0.02;
/// The elbow at a right angle, at rest.
const GOAL: [f64; 4] = [0.0, FRAC_PI_2, 0.0, 0.0];
const STATE_WEIGHTS: [f64; 4] = [10.0, 10.0, 0.5, 0.5];
const TORQUE_WEIGHTS: [f64; 2] = [0.05, 0.2];
const START_OFFSET: [f64; 4] = [1.0, 1.0, 0.0, 0.0];
const WORKSPACE: [f64; 4] = [PI, PI, 2.0, 2.0];

/// Two equal links in a horizontal plane, with a point mass at the end of each. The task is to
/// reach a pose.
///
/// States `q1, q2, q1_dot, q2_dot`, the second angle relative to the first link; inputs `tau1, tau2`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TorqueArm {
    /// Of each link, in metres.
    pub length: f64,
    /// At the end of each link, in kilograms.
    pub mass: f64,
    /// At each joint, in N m s.
    pub damping: f64,
    /// The task's bounds on the torques, in N m.
    pub torque_limits: [f64; 2],
}

impl Default for TorqueArm {
    fn default() -> Self {
        Self { length: 0.5, mass: 1.0, damping: 0.3, torque_limits: [2.0, 1.0] }
    }
}

impl TorqueArm {
    /// The tip's position in metres.
    pub fn tip<R: Real>(&self, state: &[R]) -> [R; 2] {
        let ((sin1, cos1), (sin2, cos2)) = (state[0].sin_cos(), (state[0] + state[1]).sin_cos());
        [(cos1 + cos2) * self.length, (sin1 + sin2) * self.length]
    }

    #[inline(never)]
    fn rate<R: Real>(&self, &[_, q2, w1, w2]: &[R; 4], torque: &[R]) -> [R; 4] {
        // M(q) q̈ = f, both sides in units of m l², where M = [3 + 2c, 1 + c; 1 + c, 1].
        let (sin, cos) = q2.sin_cos();
        let unit = self.mass * self.length * self.length;
        let f1 = (torque[0] - w1 * self.damping) / unit + sin * w2 * (w1 * 2.0 + w2);
        let f2 = (torque[1] - w2 * self.damping) / unit - sin * w1.square();
        let shoulder = (f1 - (cos + 1.0) * f2) / (sin.square() + 1.0);
        [w1, w2, shoulder, f2 - (cos + 1.0) * shoulder]
    }
}

impl Dynamics for TorqueArm {
    fn signals(&self) -> Signals {
        let signals = Signals::new(["q1", "q2", "q1_dot", "q2_dot"], ["tau1", "tau2"], DT);
        with_roles(signals, &[0, 1], &[])
    }

    fn step<R: Real>(&self, state: &[R], drive: &[R], next: &mut [R]) {
        runge_kutta(|state| self.rate(state, drive), DT, 1, state, next);
    }
}

impl Plant for TorqueArm {
    fn task(&self) -> Task {
        regulation(self.signals(), &GOAL, &STATE_WEIGHTS, &TORQUE_WEIGHTS, &self.torque_limits)
    }

    fn start(&self) -> Region {
        Region::around(&GOAL, &START_OFFSET)
    }

    fn excitation(&self) -> Excitation {
        Excitation::new(&self.task(), Region::around(&GOAL, &WORKSPACE)).episodes(1500).steps(20)
    }

    fn output(&self, state: &[f64]) -> Vec<f64> {
        self.tip(state).to_vec()
    }
}
