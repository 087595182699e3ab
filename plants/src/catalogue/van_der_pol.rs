//! An oscillator with a limit cycle.

use klift_core::{Dynamics, Interval, Real, Signals, Task};

use super::has_run_away;
use crate::plant::regulation;
use crate::{Excitation, Plant, Region, runge_kutta};

const DT: f64 = 0.05;
const SUBSTEPS: usize = 2;
const INPUT_WEIGHT: f64 = 0.1;
const SCALES: [f64; 2] = [2.0, 4.0];
/// A point of the limit cycle at `μ = 2`, and near it at any `μ`.
const ON_CYCLE: [f64; 2] = [2.0199, 0.0];
/// Seconds per cycle at `μ = 2`.
const PERIOD: f64 = 7.63;

/// `ẋ₁ = x₂`, `ẋ₂ = μ (1 − x₁²) x₂ − x₁ + u`. The task is to bring it from a random phase of its
/// limit cycle to rest at the unstable origin.
///
/// States `x1, x2`; input `u`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VanDerPol {
    /// `μ`, the strength of the nonlinear damping.
    pub mu: f64,
    /// The task's bound on `|u|`. Below about 1 the cycle cannot be left.
    pub input_limit: f64,
}

impl Default for VanDerPol {
    fn default() -> Self {
        Self { mu: 2.0, input_limit: 3.0 }
    }
}

impl VanDerPol {
    #[inline(always)]
    fn rate<R: Real>(&self, &[x1, x2]: &[R; 2], u: R) -> [R; 2] {
        [x2, (x2 - x1.square() * x2) * self.mu - x1 + u]
    }
}

impl Dynamics for VanDerPol {
    fn signals(&self) -> Signals {
        Signals::new(["x1", "x2"], ["u"], DT)
    }

    #[inline(always)]
    fn step<R: Real>(&self, state: &[R], drive: &[R], next: &mut [R]) {
        runge_kutta(|state| self.rate(state, drive[0]), DT, SUBSTEPS, state, next);
    }
}

impl Plant for VanDerPol {
    fn task(&self) -> Task {
        regulation(self.signals(), &[0.0; 2], &[1.0; 2], &[INPUT_WEIGHT], &[self.input_limit])
    }

    fn start(&self) -> Region {
        let plant = *self;
        Region::new([Interval::new(0.0, PERIOD)]).mapped(move |time| {
            let (mut state, substeps) = (vec![0.0; 2], SUBSTEPS * (PERIOD / DT) as usize);
            runge_kutta(|state| plant.rate(state, 0.0), time[0], substeps, &ON_CYCLE, &mut state);
            state
        })
    }

    fn excitation(&self) -> Excitation {
        Excitation::new(&self.task(), Region::symmetric(&SCALES)).episodes(500).steps(20)
    }

    fn episode_steps(&self) -> usize {
        400
    }

    fn has_failed(&self, state: &[f64]) -> bool {
        has_run_away(state)
    }
}
