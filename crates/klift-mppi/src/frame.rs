//! The `f64` facts of a tick, against which the `f32` rollouts are measured.

use klift_core::lanes::flush;
use klift_core::{Matrix, State, Targets};

/// Steps that are discounted below this count for nothing, which keeps sums from turning subnormal.
const NEGLIGIBLE_DISCOUNT: f64 = 1e-9;

pub(crate) struct Frame {
    pub(crate) states: Vec<State>,
    /// What rollouts subtract from each state.
    pub(crate) origin: Vec<f64>,
    /// Row `k` holds the targets `k` ticks ahead, from now to the end of the horizon.
    pub(crate) targets: Matrix,
    /// How much each step's cost counts.
    pub(crate) discounts: Vec<f64>,
}

impl Frame {
    pub(crate) fn new(states: &[State], horizon: usize, discount: f64) -> Self {
        let powers = std::iter::successors(Some(1.0), |power| Some(power * discount));
        let kept = |power| if power < NEGLIGIBLE_DISCOUNT { 0.0 } else { power };
        Self {
            states: states.to_vec(),
            origin: vec![0.0; states.len()],
            targets: Matrix::zeros(horizon + 1, states.len()),
            discounts: powers.map(kept).take(horizon).collect(),
        }
    }

    pub(crate) fn horizon(&self) -> usize {
        self.discounts.len()
    }

    pub(crate) fn preview(&mut self, targets: &Targets) {
        for ahead in 0..=self.horizon() {
            targets.write(ahead, self.targets.row_mut(ahead));
        }
    }

    /// A physical `value` of a state as rollouts see it.
    #[inline(always)]
    pub(crate) fn relative(&self, state: usize, value: f64) -> f64 {
        flush(self.states[state].difference(value, self.origin[state]))
    }
}
