//! An inverted pendulum on a cart.

use std::f64::consts::FRAC_PI_2;

use klift_core::{Dynamics, Real, Signals, Task};

use super::GRAVITY;
use crate::plant::{regulation, with_roles};
use crate::{Excitation, Plant, Region, runge_kutta};

const DT: f64 = 0.02;
const FORCE_LIMIT: f64 = 10.0;
const STATE_WEIGHTS: [f64; 4] = [1.0, 1.0, 10.0, 1.0];
const FORCE_WEIGHT: f64 = 0.1;
const START: [f64; 4] = [0.5, 0.5, 0.3, 0.5];
const SCALES: [f64; 4] = [1.0, 2.0, 0.5, 3.0];
const TRACK_END: f64 = 10.0;

/// A point mass `m` on a pole of length `l`, on a cart of mass `M`, upright at `θ = 0`. The task is
/// to balance it at the origin. With `D = M + m sin²θ`,
///
/// ```text
/// ẍ = (u + m sin θ (l θ̇² − g cos θ)) / D        θ̈ = (g sin θ − ẍ cos θ) / l
/// ```
///
/// States `x, x_dot, theta, theta_dot`; input `force`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CartPole {
    /// `M`, in kilograms.
    pub cart_mass: f64,
    /// `m`, in kilograms.
    pub pole_mass: f64,
    /// `l`, in metres.
    pub length: f64,
    /// The force `u` per unit of input. At -1 the motor is wired backwards.
    pub actuator_gain: f64,
}

impl Default for CartPole {
    fn default() -> Self {
        Self { cart_mass: 1.0, pole_mass: 0.1, length: 0.5, actuator_gain: 1.0 }
    }
}

impl CartPole {
    #[inline(always)]
    fn rate<R: Real>(&self, &[_, x_dot, theta, theta_dot]: &[R; 4], force: R) -> [R; 4] {
        let (sin, cos) = theta.sin_cos();
        let pull = sin * (theta_dot.square() * self.length - cos * GRAVITY) * self.pole_mass;
        let x_ddot = (force + pull) / (sin.square() * self.pole_mass + self.cart_mass);
        [x_dot, x_ddot, theta_dot, (sin * GRAVITY - x_ddot * cos) / self.length]
    }
}

impl Dynamics for CartPole {
    fn signals(&self) -> Signals {
        with_roles(Signals::new(["x", "x_dot", "theta", "theta_dot"], ["force"], DT), &[2], &[0])
    }

    #[inline(always)]
    fn step<R: Real>(&self, state: &[R], drive: &[R], next: &mut [R]) {
        let force = drive[0] * self.actuator_gain;
        runge_kutta(|state| self.rate(state, force), DT, 1, state, next);
    }
}

impl Plant for CartPole {
    fn task(&self) -> Task {
        regulation(self.signals(), &[0.0; 4], &STATE_WEIGHTS, &[FORCE_WEIGHT], &[FORCE_LIMIT])
    }

    fn start(&self) -> Region {
        Region::symmetric(&START)
    }

    fn excitation(&self) -> Excitation {
        Excitation::new(&self.task(), self.start()).episodes(500).steps(10).hold(0.0)
    }

    fn episode_steps(&self) -> usize {
        250
    }

    fn scales(&self) -> Vec<f64> {
        SCALES.to_vec()
    }

    fn has_failed(&self, state: &[f64]) -> bool {
        state[2].abs() > FRAC_PI_2 || state[0].abs() > TRACK_END
    }
}
