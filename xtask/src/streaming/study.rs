//! A plant with its dictionary and its noise.

use klift_adaptive::{Adaptive, ColdStart, Settings};
use klift_core::{Interval, Supervisor, Task};
use klift_lift::{Family, Features, Function, Spec};
use klift_model::Model;
use klift_plants::{
    CartPole, ClosedLoop, Noise, Plant, PneumaticArm, Run, SlowManifold, VanDerPol,
};

use super::{dictionaries, linearised};
use crate::Result;

/// No run has more episodes than this, so that no two episodes share a seed.
const EPISODES_PER_SEED: u64 = 100;

/// A plant with the paper's dictionary for it, under some noise.
pub struct Study {
    /// The plant.
    pub plant: Box<dyn Plant>,
    /// The noise on it, of which the controller is told the level.
    pub noise: Noise,
    /// Its standard task. As in the paper, no state is marked as an angle or as invariant.
    pub task: Task,
    /// The blank model: the dictionary, the ranges and the noise level.
    pub model: Model,
    start: ColdStart,
}

impl Study {
    /// The cart-pole, with 35 functions.
    pub fn cart_pole(noise: Noise) -> Result<Self> {
        Self::new(CartPole::default(), dictionaries::CartPole, noise)
    }

    /// The slow manifold, with 28 functions.
    pub fn slow_manifold(noise: Noise) -> Result<Self> {
        Self::new(SlowManifold::default(), dictionaries::Planar, noise)
    }

    /// Van der Pol's oscillator, with 28 functions.
    pub fn van_der_pol(plant: VanDerPol, noise: Noise) -> Result<Self> {
        Self::new(plant, dictionaries::Planar, noise)
    }

    /// The soft arm, with 156 functions.
    pub fn soft_arm(noise: Noise) -> Result<Self> {
        Self::new(PneumaticArm::default(), dictionaries::Arm, noise)
    }

    /// The dictionary's recipe.
    pub fn lift(&self) -> &Spec {
        &self.start.lift
    }

    /// The same study with another dictionary.
    pub fn with_lift(self, lift: Spec) -> Result<Self> {
        let start = ColdStart { lift, ..self.start };
        Ok(Self { model: start.model()?, start, ..self })
    }

    /// The adaptive loop, from cold.
    pub fn cold(&self, settings: Settings) -> Result<Supervisor> {
        self.supervise(Adaptive::new(&self.model, &self.task, settings)?)
    }

    /// The adaptive loop, from the linearisation of `prior`, whose goal must be the origin.
    pub fn warm(&self, prior: &dyn Plant, settings: Settings) -> Result<Supervisor> {
        let [a, b] = linearised(prior)?;
        let prior = Model::from_matrices(self.task.signals.clone(), &a, &b, &[])?;
        self.supervise(Adaptive::with_prior(&self.model, &prior, &self.task, settings)?)
    }

    /// One of a seed's episodes on `plant`. A fall is counted, and the plant put back.
    pub fn episode<'a>(&self, plant: &'a dyn Plant, seed: u64, episode: usize) -> ClosedLoop<'a> {
        let seed = seed * EPISODES_PER_SEED + episode as u64;
        ClosedLoop::new(plant).seed(seed).noise(self.noise).restart_after_failure()
    }

    /// Runs a seed's first episodes. What the controller learns carries over.
    pub fn run(&self, supervisor: &mut Supervisor, seed: u64, episodes: usize) -> Result<Vec<Run>> {
        (0..episodes)
            .map(|episode| Ok(self.episode(&*self.plant, seed, episode).run(supervisor)?))
            .collect()
    }

    fn new(plant: impl Plant + 'static, features: impl Features, noise: Noise) -> Result<Self> {
        let (mut task, scales) = (plant.task(), plant.scales());
        task.signals
            .states
            .iter_mut()
            .for_each(|state| (state.angle, state.invariant) = (false, false));
        let states = task.states.iter().zip(&scales);
        let states =
            states.map(|(state, scale)| Interval::new(state.target - scale, state.target + scale));
        // The sensor noise that would give the same one-step error.
        let share = (noise.process.powi(2) / 2.0 + noise.sensor.powi(2)).sqrt();
        let start = ColdStart {
            signals: task.signals.clone(),
            lift: Spec::default().with(Family::Function(Function::new(features))),
            ranges: states.chain(task.inputs.iter().map(|input| input.limits)).collect(),
            noise: scales.iter().map(|scale| share * scale).collect(),
        };
        Ok(Self { plant: Box::new(plant), noise, task, model: start.model()?, start })
    }

    fn supervise(&self, controller: Adaptive) -> Result<Supervisor> {
        Ok(Supervisor::new(&self.model, &self.task, Box::new(controller))?)
    }
}
