//! A nonlinear plant with an exact, finite, linear lift.

use klift_core::{Dynamics, Real, Signals, Task};

use super::has_run_away;
use crate::plant::regulation;
use crate::{Excitation, Plant, Region, runge_kutta};

const DT: f64 = 0.05;
const INPUT_LIMIT: f64 = 30.0;
const START: [f64; 2] = [3.0, 3.0];
/// No input moves `x₁`, and the cheapest `x₂` is about `x₁²/2`, which is up to 0.75 late in an episode.
const TOLERANCES: [f64; 2] = [f64::INFINITY, 1.0];

/// `ẋ₁ = μ x₁`, `ẋ₂ = λ (x₂ − x₁²) + u`, which is linear in `(x₁, x₂, x₁²)`. The task is to reach
/// the origin, where a controller that knows the lift beats one from the linearisation.
///
/// States `x1, x2`; input `u`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SlowManifold {
    /// `μ`, per second. No input reaches this mode, so it must be negative.
    pub slow_rate: f64,
    /// `λ`, per second.
    pub fast_rate: f64,
}

impl Default for SlowManifold {
    fn default() -> Self {
        Self { slow_rate: -0.1, fast_rate: 1.0 }
    }
}

impl Dynamics for SlowManifold {
    fn signals(&self) -> Signals {
        Signals::new(["x1", "x2"], ["u"], DT)
    }

    #[inline(always)]
    fn step<R: Real>(&self, state: &[R], drive: &[R], next: &mut [R]) {
        let rate = |&[x1, x2]: &[R; 2]| {
            [x1 * self.slow_rate, (x2 - x1.square()) * self.fast_rate + drive[0]]
        };
        runge_kutta(rate, DT, 1, state, next);
    }
}

impl Plant for SlowManifold {
    fn task(&self) -> Task {
        regulation(self.signals(), &[0.0; 2], &[1.0; 2], &[1.0], &[INPUT_LIMIT])
    }

    fn start(&self) -> Region {
        Region::symmetric(&START)
    }

    fn excitation(&self) -> Excitation {
        Excitation::new(&self.task(), self.start()).episodes(500).steps(10).hold(0.0)
    }

    fn tolerances(&self) -> Vec<f64> {
        TOLERANCES.to_vec()
    }

    fn has_failed(&self, state: &[f64]) -> bool {
        has_run_away(state)
    }
}
