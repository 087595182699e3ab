//! Refining a fitted model's weights on multi-step error.

use std::cell::Cell;

use klift_core::{Episode, LANES, Logged, Summary, System};
use klift_model::Model;

use super::coordinates::{Column, Coordinates, Samples, is_linear, used_columns};
use super::lbfgs::Lbfgs;
use super::objective::{Objective, step_cost};
use super::windows::Windows;
use crate::Error;
use crate::regression::{check_episodes, with_residuals};
use crate::validation::check_horizon;

/// Longer horizons are cut to this. It bounds the memory of a rollout's record.
pub(super) const LONGEST_HORIZON: usize = 512;
/// Each stage's horizon is this many times the last, from no less than the shortest.
const GROWTH: usize = 4;
const SHORTEST_HORIZON: usize = 4;
const STAGES: usize = 3;
/// A stage takes as many runs as leave it this many iterations, but no more steps in all than
/// bound its memory, and no more runs than cover each row this many times.
const ITERATIONS: usize = 100;
const MOST_STEPS: usize = 1 << 18;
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
const DEFAULT_RIDGE: f64 = 0.1;
const DEFAULT_BUDGET: u64 = 20_000_000_000;
/// The runs on which each state's weight is settled.
pub(super) const WEIGHING_RUNS: usize = 256;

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
    let horizon = usable_horizon(model, [training, held_out], settings.horizon)?;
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

/// Checks each log, and returns the horizon that the first of them allows.
pub(super) fn usable_horizon(
    model: &Model,
    logs: [&[Episode]; 2],
    horizon: usize,
) -> Result<usize, Error> {
    check_horizon(Some(horizon))?;
    let delays = model.delays();
    logs.iter().try_for_each(|episodes| check_episodes(model.signals(), episodes, delays))?;
    let longest = logs[0].iter().map(|episode| episode.pairs(delays)).max().unwrap_or(1);
    Ok(horizon.min(longest).min(LONGEST_HORIZON))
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
        let ticks = Windows::new(training, model.delays(), 1, WEIGHING_RUNS).errors(model);
        let movements = ticks.movements(model);
        let penalty = |&column: &Column| match is_linear(model, column) {
            true => 0.0,
            false => settings.ridge * samples.mean_square(column) / movements.len() as f64,
        };
        let of_columns: Vec<f64> = columns.iter().map(penalty).collect();
        let row = |&moved: &f64| {
            of_columns.iter().map(move |p| if moved > 0.0 { p / moved } else { 0.0 })
        };
        let penalties = movements.iter().flat_map(row).collect();
        let budget = usize::try_from(settings.budget).unwrap_or(usize::MAX);
        let steps = budget / (stages * step_cost(model, columns.len()));
        Ok(Self { training, held_out, samples, columns, penalties, steps })
    }

    fn windows(&self, model: &Model, episodes: &'a [Episode], horizon: usize) -> Windows<'a> {
        let pairs: usize = episodes.iter().map(|episode| episode.pairs(model.delays())).sum();
        let steps =
            (self.steps / (ITERATIONS * ITERATION_COST)).min(MOST_STEPS).min(COVERAGE * pairs);
        let count = steps.div_ceil(horizon).max(1).next_multiple_of(LANES);
        Windows::new(episodes, model.delays(), horizon, count)
    }

    /// Returns the iterate of least held-out loss at this horizon, and the number of iterations.
    fn run(&self, start: &Model, horizon: usize) -> (Model, usize) {
        let windows = self.windows(start, self.training, horizon);
        let mut objective = self.objective(start, &windows);
        let tiles = windows.tiles(start);
        let held_out = self.windows(start, self.held_out, horizon).tiles(start);
        let affordable = self.steps / (tiles.len() * LANES * horizon * ITERATION_COST);
        let evaluations = Cell::new(0);
        let evaluate = |objective: &mut Objective, point: &[f64], gradient: &mut [f64]| {
            evaluations.set(evaluations.get() + 1);
            objective.evaluate(point, &tiles, gradient)
        };
        let (mut best, mut least) = (start.clone(), objective.loss(start, &held_out));
        let (mut iterations, mut last_progress) = (0, (0, least));
        let mut optimiser = Lbfgs::new(objective.len(), |x, g| evaluate(&mut objective, x, g));
        while let Some(optimiser) = &mut optimiser
            && evaluations.get() < affordable
            && iterations < last_progress.0 + PATIENCE
            && let Some(point) = optimiser.step(|x, g| evaluate(&mut objective, x, g))
            && let Some(model) = objective.model(point)
        {
            iterations += 1;
            let loss = objective.loss(&model, &held_out);
            if loss < last_progress.1 - PROGRESS {
                last_progress = (iterations, loss);
            }
            if loss < least {
                (best, least) = (model, loss);
            }
        }
        (best, iterations)
    }

    fn objective(&self, start: &Model, windows: &Windows) -> Objective {
        let weights = windows.thinned(WEIGHING_RUNS).errors(start).weights(start);
        let variables = start.dictionary().basis().variables().len();
        let rows = start.parts().weights.rows();
        let of_increment = |&weight: &f64| if weight > 0.0 { weight.sqrt().recip() } else { 0.0 };
        let of_feature = |entry| Summary::of(self.samples.lifted.column(1 + entry)).deviation;
        let scales = weights.iter().map(of_increment).chain((variables..).map(of_feature));
        let damping =
            |column| if is_linear(start, column) { LINEAR_DAMPING } else { NONLINEAR_DAMPING };
        let scales = scales.take(rows).collect();
        let coordinates =
            Coordinates::new(start, self.columns.clone(), &self.samples, damping, scales);
        Objective::new(start, coordinates, weights).with_penalties(self.penalties.clone())
    }
}
