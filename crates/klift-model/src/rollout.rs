//! Rollouts in vector lanes.

use klift_core::lanes::vectorize;
use klift_core::{Lanes, Real, Rollout};

use crate::Model;

/// Takes the measured state as the origin, so every lane starts at exactly 0.
pub(crate) struct ModelRollout {
    model: Model,
    /// A step's memory, with the measured window's lift at its head.
    start: Vec<f64>,
}

impl ModelRollout {
    pub(crate) fn new(model: &Model) -> Self {
        Self { model: model.clone(), start: vec![0.0; model.memory_len()] }
    }
}

impl Rollout for ModelRollout {
    fn scratch_len(&self) -> usize {
        self.start.len()
    }

    fn prepare(&mut self, window: &[f64], origin: &mut [f64]) {
        origin.copy_from_slice(&window[..origin.len()]);
        self.model.start(window, &mut self.start);
    }

    fn start(&self, state: &mut [Lanes], scratch: &mut [Lanes]) {
        state.fill(Lanes::ZERO);
        for (lanes, &value) in scratch.iter_mut().zip(&self.start[..self.model.sizes.lifted]) {
            *lanes = Lanes::constant(value);
        }
    }

    fn advance(&self, drive: &[Lanes], state: &mut [Lanes], scratch: &mut [Lanes]) {
        vectorize(
            #[inline(always)]
            |_| self.model.step(drive, state, scratch),
        );
    }
}
