//! Carrying the tube's radius through a rollout, in lanes.

use klift_core::lanes::vectorize;
use klift_core::{Lanes, Logged, Predictor, Rollout, Signals, System};

use super::{Envelope, Recursion, padded_norm};
use crate::rollout::ModelRollout;
use crate::{Error, Model};

/// A model whose rollouts carry its error tube. It is a [`System`], like the model itself.
#[derive(Clone, Debug)]
pub struct WithTube {
    envelope: Envelope,
    reach: Vec<f64>,
}

impl Model {
    /// This model, with rollouts that carry the `recursion` of its calibrated tube.
    pub fn carrying_tube(&self, recursion: Recursion) -> Result<WithTube, Error> {
        let why = "has no calibrated error tube; fit it from a log on which it does not diverge";
        let tube = self.evidence().tube.as_ref();
        let tube = tube.ok_or_else(|| klift_core::Error::invalid("the model", why))?;
        let reach = |state: usize| match recursion {
            Recursion::Conformal if tube.conformal_factor == 0.0 => 0.0,
            Recursion::Conformal => tube.conformal_states[state] / tube.conformal_factor,
            _ => self.physical_reach(state),
        };
        let reach = (0..self.signals().states.len()).map(reach).collect();
        Ok(WithTube { envelope: Envelope::new(self, tube, recursion)?, reach })
    }
}

impl System for WithTube {
    fn describe(&self) -> Signals {
        self.envelope.model.describe()
    }

    fn delays(&self) -> usize {
        self.envelope.model.delays()
    }

    fn logged(&self) -> Option<&Logged> {
        self.envelope.model.logged()
    }

    fn predictor(&self) -> Box<dyn Predictor> {
        self.envelope.model.predictor()
    }

    fn rollout(&self) -> Box<dyn Rollout> {
        Box::new(TubeRollout {
            path: ModelRollout::keeping_lift(&self.envelope.model),
            tube: self.clone(),
        })
    }
}

/// Keeps the radius in the first entry of the scratch, before the model's own memory.
struct TubeRollout {
    path: ModelRollout,
    tube: WithTube,
}

impl Rollout for TubeRollout {
    fn focus(&mut self, read: &[bool], horizon: usize) {
        self.path.focus(read, horizon);
    }

    fn scratch_len(&self) -> usize {
        1 + self.path.scratch_len()
    }

    fn prepare(&mut self, window: &[f64], origin: &mut [f64]) {
        self.path.prepare(window, origin);
    }

    fn start(&self, state: &mut [Lanes], scratch: &mut [Lanes]) {
        scratch[0] = Lanes::ZERO;
        self.path.start(state, &mut scratch[1..]);
    }

    fn advance(&self, step: usize, drive: &[Lanes], state: &mut [Lanes], scratch: &mut [Lanes]) {
        let Some((radius, memory)) = scratch.split_first_mut() else { return };
        let (envelope, sizes) = (&self.tube.envelope, self.tube.envelope.model.sizes);
        vectorize(
            #[inline(always)]
            |_| {
                let size = padded_norm(&memory[..sizes.lifted]);
                self.path.advance(step, drive, state, memory);
                *radius = envelope.grow(*radius, size, &memory[sizes.lifted..][..sizes.factors]);
            },
        );
    }

    fn tube_reach(&self) -> Option<&[f64]> {
        Some(&self.tube.reach)
    }

    fn tube_radius<'a>(&self, scratch: &'a [Lanes]) -> &'a Lanes {
        &scratch[0]
    }
}
