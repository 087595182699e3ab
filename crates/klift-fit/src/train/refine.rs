//! Refining a fitted model's weights on multi-step error.

use std::cell::Cell;

use klift_core::{Episode, LANES, Logged, System};
use klift_model::Model;

use super::coordinates::{Column, Coordinates, Samples, is_linear, used_columns};
use super::lbfgs::Lbfgs;
use super::objective::{DEFAULT_RIDGE, Objective, penalties, step_cost};
use super::tape::Tape;
use super::windows::{MOST_STEPS, SUMMARY_RUNS, Windows, usable_horizon};
use crate::Error;
use crate::regression::with_residuals;

/// Longer horizons are cut to this. It bounds the memory of a rollout's record.
const LONGEST_HORIZON: usize = 512;
/// Each stage's horizon is this many times the last, from no less than the shortest.
const GROWTH: usize = 4;
const SHORTEST_HORIZON: usize = 4;
const STAGES: usize = 3;
/// A stage takes as many runs as leave it the first of these numbers of iterations. It goes down to
/// the second to have this many runs for each weight, since fewer would be overfitted.
const ITERATIONS: usize = 100;
const FEWEST_ITERATIONS: usize = 25;
const RUNS_PER_WEIGHT: usize = 4;
/// More runs than cover each row this many times add nothing.
const COVERAGE: usize = 16;
/// What an iteration costs in forward steps of its runs: forward, back, and the held-out runs.
const ITERATION_COST: usize = 4;
/// A stage ends after this many iterations that have not lowered the held-out loss by this share.
const PATIENCE: usize = 25;
const PROGRESS: f64 = 1e-3;
/// A few long runs, which take at most this part of a stage's steps each, show whether a candidate
/// has become unstable: so many times worse there than both the given model and holding still.
const LONG_RUNS: usize = 4;
const LONG_STEPS: usize = 1 << 14;
const LONG_PART: usize = 256;
const UNSTABLE: f64 = 10.0;
/// How far the regressors are left correlated. More makes a direction's first steps shorter.
const LINEAR_DAMPING: f64 = 1e-6;
const NONLINEAR_DAMPING: f64 = 1e-2;
const DEFAULT_BUDGET: u64 = 20_000_000_000;

/// How far to refine a model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Refinement {
    /// How many steps ahead the model must be good. It shrinks to what the episodes allow, and to
    /// 512. Removing the bias of sensor noise takes about ten of the plant's time constants.
    pub horizon: usize,
    /// About how many multiplications may be spent. Work is counted and never timed, so the result
    /// does not depend on the machine's load.
    pub budget: u64,
    /// The penalty, beside the logarithm of the loss, on the squared weights of regressors that are
    /// not linear. A weight is 1 if its term alone is as large as the state's change in a tick.
    pub ridge: f64,
}

impl Refinement {
    /// This horizon, with a slight ridge and a budget of a second or two.
    pub fn new(horizon: usize) -> Self {
        Self { horizon, budget: DEFAULT_BUDGET, ridge: DEFAULT_RIDGE }
    }
}

/// The outcome of [`refine`].
#[derive(Clone, Debug)]
pub struct Refined {
    /// The refined model, or the one that was given if nothing did better.
    pub model: Model,
    /// The given model's held-out error, as a share of that of holding still.
    pub before: f64,
    /// That of `model`, which is never greater.
    pub after: f64,
    /// The optimiser's iterations, over all stages.
    pub iterations: usize,
}

/// Lowers the multi-step error of `model` on `training` by moving its weights, for as long as that
/// also lowers the error on `held_out`.
///
/// It runs L-BFGS at up to three growing horizons. The dictionary, the saturation and the logged
/// ranges stay, columns of zeros stay 0, and the logged residuals are measured again on
/// `training`. The same arguments give the same bits.
///
/// Once held-out rows have shown that refining helps, a short log gains from a last call with all
/// of its rows in both roles, where only the ridge holds the weights back.
pub fn refine(
    model: &Model,
    training: &[Episode],
    held_out: &[Episode],
    settings: &Refinement,
) -> Result<Refined, Error> {
    let horizon =
        usable_horizon(model, [training, held_out], settings.horizon)?.min(LONGEST_HORIZON);
    let shorter = |&horizon: &usize| Some(horizon / GROWTH).filter(|&h| h >= SHORTEST_HORIZON);
    let horizons: Vec<usize> = std::iter::successors(Some(horizon), shorter).take(STAGES).collect();
    let stage = Stage::new(model, [training, held_out], settings, horizons.len())?;
    let judge = stage.windows(model, held_out, horizon);
    let long = (stage.steps / LONG_PART).clamp(horizon, LONG_STEPS);
    let long = Windows::new(held_out, model.delays(), long, LONG_RUNS);
    let stable = UNSTABLE * long.errors(model).score().max(1.0);
    let before = judge.errors(model).score();
    let mut best = Refined { model: model.clone(), before, after: before, iterations: 0 };
    for &horizon in horizons.iter().rev() {
        let (candidate, iterations) = stage.run(&best.model, horizon);
        let score = judge.errors(&candidate).score();
        best.iterations += iterations;
        if score < best.after && long.errors(&candidate).score() < stable {
            (best.model, best.after) = (candidate, score);
        }
    }
    if best.after < before {
        let logged =
            model.logged().cloned().unwrap_or_else(|| Logged::of(model.signals(), training));
        best.model = with_residuals(&best.model, logged, training)?;
    }
    Ok(best)
}

/// What the stages of a refinement share.
struct Stage<'a> {
    training: &'a [Episode],
    held_out: &'a [Episode],
    samples: Samples,
    columns: Vec<Column>,
    penalties: Vec<f64>,
    /// The steps of a single run that one stage can afford.
    steps: usize,
}

impl<'a> Stage<'a> {
    fn new(
        model: &Model,
        [training, held_out]: [&'a [Episode]; 2],
        settings: &Refinement,
        stages: usize,
    ) -> Result<Self, klift_core::Error> {
        if !(settings.ridge.is_finite() && settings.ridge >= 0.0) {
            return Err(klift_core::Error::invalid("the refinement's ridge", "must be 0 or more"));
        }
        let (columns, samples) = (used_columns(model), Samples::new(model, training));
        let ticks = Windows::new(training, model.delays(), 1, SUMMARY_RUNS).errors(model);
        let penalties = penalties(model, &columns, &samples, &ticks, settings.ridge);
        let budget = usize::try_from(settings.budget).unwrap_or(usize::MAX);
        let steps = budget / (stages * step_cost(model, columns.len()));
        Ok(Self { training, held_out, samples, columns, penalties, steps })
    }

    fn windows(&self, model: &Model, episodes: &'a [Episode], horizon: usize) -> Windows<'a> {
        let pairs: usize = episodes.iter().map(|episode| episode.pairs(model.delays())).sum();
        let leaving = |iterations| self.steps / (iterations * ITERATION_COST);
        let wanted = RUNS_PER_WEIGHT * model.parts().weights.rows() * self.columns.len() * horizon;
        let steps = wanted.clamp(leaving(ITERATIONS), leaving(FEWEST_ITERATIONS));
        let steps = steps.min(MOST_STEPS).min(COVERAGE * pairs);
        let count = steps.div_ceil(horizon).max(1).next_multiple_of(LANES);
        Windows::new(episodes, model.delays(), horizon, count)
    }

    /// Returns the iterate of least held-out loss at this horizon, and the number of iterations.
    fn run(&self, start: &Model, horizon: usize) -> (Model, usize) {
        let windows = self.windows(start, self.training, horizon);
        let weights = windows.thinned(SUMMARY_RUNS).errors(start).urgent_weights(start);
        let mut judge = Tape::new(start, weights.clone());
        let mut objective = self.objective(start, weights);
        let tiles = windows.tiles(start);
        let held_out = self.windows(start, self.held_out, horizon).tiles(start);
        let affordable = self.steps / (tiles.len() * LANES * horizon * ITERATION_COST);
        let evaluations = Cell::new(0);
        let evaluate = |objective: &mut Objective, point: &[f64], gradient: &mut [f64]| {
            evaluations.set(evaluations.get() + 1);
            objective.evaluate(point, &tiles, gradient)
        };
        let (mut best, mut least) = (start.clone(), judge.loss(start, &held_out));
        let (mut iterations, mut last_progress) = (0, (0, least));
        let mut optimiser = Lbfgs::new(objective.len(), |x, g| evaluate(&mut objective, x, g));
        while let Some(optimiser) = &mut optimiser
            && evaluations.get() < affordable
            && iterations < last_progress.0 + PATIENCE
            && let Some(point) = optimiser.step(|x, g| evaluate(&mut objective, x, g))
            && let Some(model) = objective.model(point)
        {
            iterations += 1;
            let loss = judge.loss(&model, &held_out);
            if loss < last_progress.1 - PROGRESS {
                last_progress = (iterations, loss);
            }
            if loss < least {
                (best, least) = (model, loss);
            }
        }
        (best, iterations)
    }

    fn objective(&self, start: &Model, weights: Vec<f64>) -> Objective {
        let of_increment = |&weight: &f64| if weight > 0.0 { weight.sqrt().recip() } else { 0.0 };
        let of_features = self.samples.stepped_deviations(start);
        let scales = weights.iter().map(of_increment).chain(of_features).collect();
        let damping =
            |column| if is_linear(start, column) { LINEAR_DAMPING } else { NONLINEAR_DAMPING };
        let coordinates =
            Coordinates::new(start, self.columns.clone(), &self.samples, damping, scales);
        Objective::new(start, coordinates, weights).with_penalties(self.penalties.clone())
    }
}
