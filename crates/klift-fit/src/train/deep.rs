//! Learning a deep dictionary together with its model.

use std::ops::ControlFlow;

use klift_core::{Episode, LANES, Logged, Signals, System};
use klift_lift::Term;
use klift_model::Model;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::adam::Adam;
use super::coordinates::{Column, Coordinates, Samples, is_linear, used_columns};
use super::objective::{DEFAULT_RIDGE, Objective, penalties, step_cost};
use super::tape::Tape;
use super::windows::{MOST_STEPS, SUMMARY_RUNS, Tile, Windows, usable_horizon};
use crate::regression::{starting_model, with_residuals};
use crate::{Error, Structure};

const DEFAULT_STEPS: usize = 4000;
const DEFAULT_RATE: f64 = 1e-2;
const DEFAULT_BUDGET: u64 = 250_000_000_000;
/// Longer horizons are cut to this. Many short steps learn more than a few long ones.
const LONGEST_HORIZON: usize = 64;
/// What a step costs in forward passes: one forward, and two back.
const PASSES: usize = 3;
/// The least-squares start has this ridge on the features. Large weights on random features would
/// make every move of the network violent.
const STARTING_RIDGE: f64 = 0.1;
/// The weight of the features' mean squared error, each in its starting deviation, beside the
/// states' as a share of holding still.
const LATENT_WEIGHT: f64 = 0.02;
/// A unit step moves an increment by this many times its starting error.
const INCREMENT_SCALE: f64 = 10.0;
/// More features than this take smaller steps. Adam moves every weight at once, so its effect on
/// their matrix grows with their number, until one step makes every rollout run away.
const FULL_STEP_FEATURES: f64 = 16.0;
/// How far the regressors are left correlated. Features change, so they keep more of it.
const LINEAR_DAMPING: f64 = 1e-4;
const NONLINEAR_DAMPING: f64 = 1e-2;
/// How often the held-out runs are scored and progress is told, and how many runs that takes.
const CHECKS: usize = 40;
const CHECKED_RUNS: usize = 8 * LANES;
/// Training has diverged if it ends with this many times the error of holding still.
const DIVERGED_SCORE: f64 = 3.0;

/// How to train a deep dictionary.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Training {
    /// The steps of a rollout. It shrinks to what the episodes allow, and to 64.
    pub horizon: usize,
    /// The optimiser's steps, each on a batch of 64 rollouts.
    pub steps: usize,
    /// Adam's learning rate at the first step.
    pub rate: f64,
    /// About how many multiplications may be spent. A large model takes fewer steps to keep to it.
    pub budget: u64,
}

impl Training {
    /// This horizon, with 4,000 steps and a budget of about ten seconds.
    pub fn new(horizon: usize) -> Self {
        Self { horizon, steps: DEFAULT_STEPS, rate: DEFAULT_RATE, budget: DEFAULT_BUDGET }
    }
}

/// Trains the networks of a [deep](klift_lift::Family::Deep) `structure` together with its weights,
/// on the multi-step error of `training`. In a lifted form the rolled-out features must also agree
/// with the lift of the measured state.
///
/// It starts from least squares on the random networks that the structure's seed gives, and returns
/// the checkpoint with the least error on `held_out`. `progress` hears the share that is done, and
/// may stop it. The same arguments give the same bits.
///
/// # Errors
/// Those of [`least_squares`](crate::least_squares), [`Error::Interrupted`], and [`Error::Diverged`].
pub fn train(
    signals: &Signals,
    [training, held_out]: [&[Episode]; 2],
    structure: &Structure,
    settings: &Training,
    progress: &dyn Fn(f64) -> ControlFlow<()>,
) -> Result<Model, Error> {
    let start = starting_model(signals, training, &starting_structure(structure))?;
    let progress = |done| progress(done).continue_value().ok_or(Error::Interrupted);
    let model = train_from(start, [training, held_out], structure, settings, &progress)?;
    with_residuals(&model, Logged::of(signals, training), training)
}

/// The structure whose least-squares model training starts from.
pub(crate) fn starting_structure(structure: &Structure) -> Structure {
    Structure { nonlinear_ridge: STARTING_RIDGE, ..structure.clone() }
}

/// [`train`] from the model of the [`starting_structure`]. What that has logged is not renewed.
pub(crate) fn train_from(
    start: Model,
    [training, held_out]: [&[Episode]; 2],
    structure: &Structure,
    settings: &Training,
    progress: &dyn Fn(f64) -> Result<(), Error>,
) -> Result<Model, Error> {
    if !(settings.rate.is_finite() && settings.rate > 0.0 && settings.steps > 0) {
        let why = "needs at least one step and a positive learning rate";
        return Err(klift_core::Error::invalid("training", why).into());
    }
    let horizon = usable_horizon(&start, [training, held_out], settings.horizon)?;
    let horizon = horizon.min(LONGEST_HORIZON);

    let mut rng = Xoshiro256PlusPlus::seed_from_u64(structure.seed);
    let mut windows = Windows::new(training, start.delays(), horizon, MOST_STEPS / horizon);
    windows.shuffle(&mut rng);
    let summary = windows.thinned(SUMMARY_RUNS);
    let weights = summary.errors(&start).even_weights(&start);
    let columns = columns(&start, structure);
    let cost = PASSES * step_cost(&start, columns.len()) + start.dictionary().cost();
    let affordable = settings.budget / (cost * horizon * LANES) as u64;
    let mut descent = Descent {
        steps: affordable.clamp(1, settings.steps as u64) as usize,
        batches: windows.tiles(&start),
        held_out: Windows::new(held_out, start.delays(), horizon, CHECKED_RUNS).tiles(&start),
        judge: Tape::new(&start, weights.clone()),
        objective: objective(&start, training, columns, weights),
        rng,
    };
    let (best, last) = descent.run(start, settings.rate, progress)?;
    if summary.errors(&last).score() > DIVERGED_SCORE {
        return Err(Error::Diverged(descent.steps));
    }
    Ok(best)
}

struct Descent {
    steps: usize,
    batches: Vec<Tile>,
    held_out: Vec<Tile>,
    /// Scores the states alone.
    judge: Tape,
    objective: Objective,
    rng: Xoshiro256PlusPlus,
}

impl Descent {
    /// Returns the model of least held-out loss, and the last one.
    fn run(
        &mut self,
        start: Model,
        rate: f64,
        progress: &dyn Fn(f64) -> Result<(), Error>,
    ) -> Result<(Model, Model), Error> {
        let mut point = vec![0.0; self.objective.len()];
        let (mut gradient, mut adam) = (point.clone(), Adam::new(point.len(), rate, self.steps));
        let mut least = self.judge.loss(&start, &self.held_out);
        let (mut best, mut last) = (start.clone(), start);
        for step in 1..=self.steps {
            let at = (step - 1) % self.batches.len();
            if at == 0 {
                self.batches.shuffle(&mut self.rng);
            }
            let value = self.objective.evaluate(&point, &self.batches[at..=at], &mut gradient);
            value.ok_or(Error::Diverged(step))?;
            adam.step(&mut point, &gradient);
            if (self.steps - step).is_multiple_of(self.steps.div_ceil(CHECKS)) {
                last = self.objective.model(&point).ok_or(Error::Diverged(step))?;
                let loss = self.judge.loss(&last, &self.held_out);
                if loss < least {
                    (best, least) = (last.clone(), loss);
                }
                progress(step as f64 / self.steps as f64)?;
            }
        }
        Ok((best, last))
    }
}

/// The loss on the states, which have these `weights`, and on the features of a lifted form.
fn objective(
    start: &Model,
    training: &[Episode],
    columns: Vec<Column>,
    mut weights: Vec<f64>,
) -> Objective {
    let samples = Samples::new(start, training);
    let ticks = Windows::new(training, start.delays(), 1, SUMMARY_RUNS).errors(start);
    let deviations = samples.stepped_deviations(start);
    let latent = |&deviation: &f64| match deviation > 0.0 {
        true => LATENT_WEIGHT / (deviations.len() as f64 * deviation * deviation),
        false => 0.0,
    };
    weights.extend(deviations.iter().map(latent));
    let of_increments = ticks.misses(start).into_iter().map(|miss| INCREMENT_SCALE * miss.sqrt());
    let crowding = (deviations.len() as f64 / FULL_STEP_FEATURES).max(1.0);
    let of_features = deviations.iter().map(|deviation| deviation / crowding);
    let scales = of_increments.chain(of_features).collect();
    let penalties = penalties(start, &columns, &samples, &ticks, DEFAULT_RIDGE);
    let damping =
        |column| if is_linear(start, column) { LINEAR_DAMPING } else { NONLINEAR_DAMPING };
    let coordinates = Coordinates::new(start, columns, &samples, damping, scales);
    Objective::new(start, coordinates, weights).with_penalties(penalties).with_networks()
}

/// The columns that least squares kept, and those of every learned feature, since features that
/// start as nearly the same function need not stay so.
fn columns(start: &Model, structure: &Structure) -> Vec<Column> {
    let mut columns = used_columns(start);
    let mut factors: Vec<usize> = columns.iter().map(|&(factor, _)| factor).collect();
    factors.dedup();
    factors.retain(|&factor| factor == 0 || structure.couples_features());
    let mut first = 1 + start.dictionary().basis().variables().len();
    for term in start.dictionary().terms() {
        for entry in (first..first + term.size()).filter(|_| matches!(term, Term::Network { .. })) {
            columns.extend(factors.iter().map(|&factor| (factor, entry)));
        }
        first += term.size();
    }
    columns.sort_unstable();
    columns.dedup();
    columns
}
