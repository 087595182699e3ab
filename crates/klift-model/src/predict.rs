//! Prediction in `f64`.

use klift_core::lanes::vectorize;
use klift_core::{Episode, Matrix, Predictor, System};

use crate::{Error, Model};

/// Runs a model step by step in `f64`, without allocating.
#[derive(Clone, Debug)]
pub struct Simulator {
    model: Model,
    state: Vec<f64>,
    memory: Vec<f64>,
}

impl Simulator {
    /// A simulator of `model`, which must be [started](Self::start) before it is stepped.
    pub fn new(model: &Model) -> Self {
        Self {
            state: vec![0.0; model.signals().states.len()],
            memory: vec![0.0; model.memory_len()],
            model: model.clone(),
        }
    }

    /// Starts from a [window](klift_core::Signals) of known history.
    pub fn start(&mut self, window: &[f64]) {
        let states = self.state.len();
        self.state.copy_from_slice(&window[..states]);
        self.model.start(window, &mut self.memory);
    }

    /// Takes one step under `drive`, and returns the new state. Angles run on unwrapped.
    pub fn step(&mut self, drive: &[f64]) -> &[f64] {
        vectorize(
            #[inline(always)]
            |_| self.model.step(drive, &mut self.state, &mut self.memory),
        );
        &self.state
    }

    /// The state that the next step starts from.
    pub fn state(&self) -> &[f64] {
        &self.state
    }

    /// The lifted vector `z` that the next step starts from.
    pub fn lifted(&self) -> &[f64] {
        &self.memory[..self.model.sizes.lifted]
    }
}

impl Predictor for Simulator {
    fn predict(&mut self, window: &[f64], drive: &[f64], next: &mut [f64]) {
        let Self { model, memory, .. } = self;
        next.copy_from_slice(&window[..next.len()]);
        model.start(window, memory);
        // One step needs only the states' rows, so its time is linear in the dictionary's size.
        vectorize(
            #[inline(always)]
            |_| model.step_variables(model.sizes.increments, drive, next, memory),
        );
    }
}

impl Model {
    /// The fewest known rows that a prediction can start from.
    pub fn min_warmup(&self) -> usize {
        self.delays() + 1
    }

    /// Takes the first `warmup` rows of `episode` as known, and runs on from there on its inputs
    /// alone. Returns one row of states per row of the episode, the known ones included.
    ///
    /// Later states are not read, and may be NaN. A model that diverges gives non-finite rows.
    pub fn predict(&self, episode: &Episode, warmup: usize) -> Result<Matrix, Error> {
        self.check_episode(episode, warmup)?;
        let mut states = episode.states().clone();
        if episode.len() > warmup {
            let mut window = vec![0.0; self.dictionary().basis().window_len()];
            episode.window(warmup - 1, &mut window);
            let mut simulator = Simulator::new(self);
            simulator.start(&window);
            for row in warmup..episode.len() {
                states.row_mut(row).copy_from_slice(simulator.step(episode.drives().row(row - 1)));
            }
        }
        Ok(states)
    }

    fn check_episode(&self, episode: &Episode, warmup: usize) -> Result<(), klift_core::Error> {
        if warmup < self.min_warmup() {
            let (delays, least) = (self.delays(), self.min_warmup());
            let why = format!("is too short: with {delays} delays the model needs {least}");
            return Err(klift_core::Error::invalid(format!("a warm-up of {warmup} rows"), why));
        }
        episode.validate(self.signals(), warmup)
    }
}
