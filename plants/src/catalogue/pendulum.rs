//! A pendulum whose motor is too weak to lift it directly.

use std::f64::consts::PI;

use klift_core::{Dynamics, Real, Signals, Task};

use crate::plant::{regulation, with_roles};
use crate::{Excitation, Plant, Region};

const DT: f64 = 0.05;
const TORQUE_LIMIT: f64 = 2.0;
const STATE_WEIGHTS: [f64; 2] = [1.0, 0.02];
const TORQUE_WEIGHT: f64 = 0.001;
const HANGING: [f64; 2] = [PI, 0.0];
const START_OFFSET: [f64; 2] = [0.3, 0.5];
const SWING: [f64; 2] = [PI, 8.0];

/// `θ̈ = a sin θ + b u`, upright at `θ = 0`, stepped by the semi-implicit Euler rule. The task is to
/// swing it up from hanging, and hold it.
///
/// States `theta, omega`; input `torque`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pendulum {
    /// `a`, per second squared.
    pub gravity_gain: f64,
    /// `b`, in radians per second squared for a unit of torque.
    pub actuator_gain: f64,
}

impl Default for Pendulum {
    fn default() -> Self {
        Self { gravity_gain: 15.0, actuator_gain: 3.0 }
    }
}

impl Dynamics for Pendulum {
    fn signals(&self) -> Signals {
        with_roles(Signals::new(["theta", "omega"], ["torque"], DT), &[0], &[])
    }

    #[inline(always)]
    fn step<R: Real>(&self, state: &[R], drive: &[R], next: &mut [R]) {
        let acceleration = state[0].sin() * self.gravity_gain + drive[0] * self.actuator_gain;
        next[1] = state[1] + acceleration * DT;
        next[0] = state[0] + next[1] * DT;
    }
}

impl Plant for Pendulum {
    fn task(&self) -> Task {
        regulation(self.signals(), &[0.0; 2], &STATE_WEIGHTS, &[TORQUE_WEIGHT], &[TORQUE_LIMIT])
    }

    fn start(&self) -> Region {
        Region::around(&HANGING, &START_OFFSET)
    }

    fn excitation(&self) -> Excitation {
        Excitation::new(&self.task(), Region::symmetric(&SWING)).episodes(3000).steps(12)
    }

    fn output(&self, state: &[f64]) -> Vec<f64> {
        vec![state[0]]
    }
}
