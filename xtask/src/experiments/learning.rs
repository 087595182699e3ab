//! A plant's logs, and the deep models that the second paper's experiments learn from them.

use std::ops::ControlFlow;

use klift_core::Episode;
use klift_fit::{Structure, Training, train};
use klift_lift::{Family, Spec};
use klift_model::{Form, InputLift, Model};
use klift_plants::{Excitation, Plant};

use super::prediction::fit;
use crate::Result;
use crate::experiment::Context;

const HELD_OUT_EPISODES: usize = 250;
const TEST_EPISODES: usize = 1000;
const QUICK_TEST_EPISODES: usize = 200;
const QUICK_TRAINING_STEPS: usize = 400;

/// A plant with logs for training, for choosing the checkpoint, and for testing.
pub(super) struct Logs<'a> {
    pub(super) plant: &'a dyn Plant,
    pub(super) training: Vec<Episode>,
    held_out: Vec<Episode>,
    pub(super) test: Vec<Episode>,
    /// How deep models are trained: as by default, over whole episodes, and briefly under `--quick`.
    pub(super) schedule: Training,
    seed: u64,
}

impl<'a> Logs<'a> {
    /// Records the three logs. The seed is that of the networks too.
    pub(super) fn record(
        context: &Context,
        plant: &'a dyn Plant,
        excitation: &Excitation,
        seed: u64,
    ) -> Result<Self> {
        let record =
            |episodes, part| excitation.clone().episodes(episodes).record(plant, 3 * seed + part);
        let default = Training::new(excitation.steps);
        Ok(Self {
            plant,
            training: record(excitation.episodes, 0)?,
            held_out: record(HELD_OUT_EPISODES, 1)?,
            test: record(context.size(TEST_EPISODES, QUICK_TEST_EPISODES), 2)?,
            schedule: Training {
                steps: context.size(default.steps, QUICK_TRAINING_STEPS),
                ..default
            },
            seed,
        })
    }

    /// Adds episodes of another kind to what is learned from.
    pub(super) fn add(&mut self, excitation: &Excitation) -> Result {
        let mut episodes = excitation
            .clone()
            .episodes(excitation.episodes + HELD_OUT_EPISODES)
            .record(self.plant, !self.seed)?;
        self.held_out.extend(episodes.split_off(excitation.episodes));
        self.training.extend(episodes);
        Ok(())
    }

    /// A model whose network fills its lifted vector up to `size` entries. Every form starts from
    /// the same network, and sees the same batches.
    pub(super) fn deep(&self, form: Form, size: usize) -> Result<Model> {
        let signals = self.plant.describe();
        // An angle is lifted to its sine and cosine.
        let fixed: usize = signals.states.iter().map(|state| 1 + usize::from(state.angle)).sum();
        let lift = Spec::default().with(Family::Deep(size - fixed));
        let structure = Structure { lift, seed: self.seed, ..Structure::new(form) };
        let logs = [&self.training[..], &self.held_out];
        Ok(train(&signals, logs, &structure, &self.schedule, &|_| ControlFlow::Continue(()))?)
    }

    /// The least-squares model on a fixed dictionary.
    pub(super) fn fixed(&self, form: Form, lift: &str, input_lift: InputLift) -> Result<Model> {
        fit(self.plant, &self.training, form, lift, input_lift)
    }
}
