//! A wheeled robot that cannot move sideways.

use std::f64::consts::PI;

use klift_core::{Dynamics, Real, Signals, Task};

use crate::integrate::sinc;
use crate::plant::{regulation, with_roles};
use crate::{Excitation, Plant, Region};

const DT: f64 = 0.05;
const INPUT_LIMITS: [f64; 2] = [1.5, 1.5];
const STATE_WEIGHTS: [f64; 3] = [1.0, 1.0, 0.3];
const INPUT_WEIGHTS: [f64; 2] = [0.01, 0.01];
const CHANGE_WEIGHT: f64 = 0.05;
const YARD: [f64; 3] = [2.0, 2.0, PI];

/// `ẋ = v cos θ`, `ẏ = v sin θ`, `θ̇ = ω`, integrated exactly. The task is to park at the origin.
///
/// States `x, y, theta`; inputs `v, omega`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Unicycle;

impl Dynamics for Unicycle {
    fn signals(&self) -> Signals {
        with_roles(Signals::new(["x", "y", "theta"], ["v", "omega"], DT), &[2], &[0, 1])
    }

    #[inline(always)]
    fn step<R: Real>(&self, state: &[R], drive: &[R], next: &mut [R]) {
        // Held inputs trace an arc, whose chord points along the heading at half time.
        let half_turn = drive[1] * (DT / 2.0);
        let chord = drive[0] * sinc(half_turn) * DT;
        let (sin, cos) = (state[2] + half_turn).sin_cos();
        next[0] = state[0] + chord * cos;
        next[1] = state[1] + chord * sin;
        next[2] = state[2] + drive[1] * DT;
    }
}

impl Plant for Unicycle {
    fn task(&self) -> Task {
        let mut task =
            regulation(self.signals(), &[0.0; 3], &STATE_WEIGHTS, &INPUT_WEIGHTS, &INPUT_LIMITS);
        task.inputs.iter_mut().for_each(|input| input.change_weight = CHANGE_WEIGHT);
        task
    }

    fn start(&self) -> Region {
        Region::symmetric(&YARD)
    }

    fn excitation(&self) -> Excitation {
        Excitation::new(&self.task(), self.start()).episodes(2000).steps(15).hold(0.0)
    }

    fn episode_steps(&self) -> usize {
        180
    }

    fn output(&self, state: &[f64]) -> Vec<f64> {
        state[..2].to_vec()
    }
}
