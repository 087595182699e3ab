//! Scoring a regression on held-out rows.

use std::sync::OnceLock;

use klift_core::Matrix;
use klift_lift::{Basis, Dictionary, sample_windows};
use klift_model::{Model, Saturation};

use super::folds::Fold;
use super::standard::Standard;
use crate::regression::{Design, Reduced};
use crate::sample::total_pairs;
use crate::validation::{Runs, Tally};
use crate::{Edge, Error, Errors, Structure};

/// The steps that scoring one model takes, in at least this many runs.
const SCORED_STEPS: usize = 8192;
const LEAST_RUNS: usize = 16;
/// Runs overlap so much at most, which keeps a short log quick.
const MAX_OVERLAP: usize = 4;
/// The windows that place a candidate's radial features.
const WINDOWS: usize = 1024;
/// The ridges that are tried after the slight default one, in order.
const RIDGES: [f64; 4] = [1e-6, 1e-4, 1e-2, 1.0];
/// A ridge must lower the score by this factor to be taken, and the first to raise it ends the trial.
const RIDGE_GAIN: f64 = 1.005;
/// A model that scores under this has no noise to fit, and gets no ridge.
const NOISELESS_SCORE: f64 = 0.01;

/// The held-out rows, and what all candidates have in common.
pub(super) struct Trial<'a> {
    pub(super) log: &'a Standard,
    pub(super) folds: &'a [Fold],
    /// Each fold's predictions. They start after the most delays, so all candidates share them.
    pub(super) runs: Vec<Runs<'a>>,
    pub(super) horizon: usize,
    pub(super) hold_still: Errors,
    windows: Matrix,
    /// By number of delays, the saturation without stops and with them.
    saturations: Vec<[OnceLock<Option<Saturation>>; 2]>,
}

/// One structure, fitted in each fold and scored on them all.
#[derive(Clone)]
pub(super) struct Outcome {
    pub(super) structure: Structure,
    pub(super) models: Vec<Model>,
    pub(super) errors: Errors,
    pub(super) score: f64,
    pub(super) refined: bool,
}

impl<'a> Trial<'a> {
    /// A trial on the `folds` of `log`, of models with at most these `delays`.
    pub(super) fn new(log: &'a Standard, folds: &'a [Fold], delays: usize, horizon: usize) -> Self {
        let Standard { signals, episodes, logged, .. } = log;
        let held_out = || folds.iter().flat_map(|fold| &fold.held_out).map(|e| e.pairs(delays));
        let horizon = horizon.min(held_out().max().unwrap_or(1));
        let steps = SCORED_STEPS.min(MAX_OVERLAP * held_out().sum::<usize>());
        let count = (steps / horizon).max(LEAST_RUNS).div_ceil(folds.len());
        let runs =
            |fold: &'a Fold| Runs::new((signals, logged), &fold.held_out, delays, horizon, count);
        let runs: Vec<Runs> = folds.iter().map(runs).collect();
        let hold_still =
            Tally::errors((signals.states.len(), horizon), runs.iter().map(|r| (r, None)));
        let windows = sample_windows(signals, episodes, delays);
        let stride = windows.rows().div_ceil(WINDOWS);
        let windows = Matrix::from_rows(&Vec::from_iter(windows.iter_rows().step_by(stride)));
        let saturations = vec![Default::default(); delays + 1];
        Self { log, folds, runs, horizon, hold_still, windows, saturations }
    }

    /// The pairs that the smallest fold trains on.
    pub(super) fn training_pairs(&self, delays: usize) -> usize {
        let pairs = |fold: &Fold| fold.training.iter().map(|e| e.pairs(delays)).sum();
        self.folds.iter().map(pairs).min().unwrap_or(0)
    }

    /// The steps that scoring one model takes.
    pub(super) fn steps(&self) -> usize {
        self.runs.iter().map(Runs::steps).sum()
    }

    /// The pairs that scores rest on.
    pub(super) fn held_out_pairs(&self) -> usize {
        self.folds.iter().map(|fold| total_pairs(&fold.held_out)).sum()
    }

    /// The regression of `structure`. All share one scaling and one set of windows, so that equal
    /// recipes give equal columns at any number of delays.
    pub(super) fn design(&self, structure: &Structure) -> Result<Design, Error> {
        let Structure { form, lift, delays, seed, .. } = structure;
        structure.validate()?;
        let basis =
            Basis::new(self.log.signals.clone(), self.log.scaling.clone(), *delays, form.angles())?;
        let rows = if lift.parts.iter().all(is_polynomial) { 0 } else { self.windows.rows() };
        let windows = self.windows.block(0..rows, 0..basis.window_len());
        Design::new(Dictionary::new(basis, lift, &windows, *seed)?, structure)
    }

    pub(super) fn saturation(&self, edge: Edge, basis: &Basis) -> Option<Saturation> {
        let known = &self.saturations.get(basis.delays())?[usize::from(edge == Edge::Stopped)];
        (edge != Edge::Open)
            .then(|| known.get_or_init(|| edge.saturation(basis, &self.log.episodes)).clone())?
    }

    /// The errors of one model per fold.
    pub(super) fn errors<'m>(&'m self, models: impl IntoIterator<Item = &'m Model>) -> Errors {
        let size = (self.log.signals.states.len(), self.horizon);
        Tally::errors(size, self.runs.iter().zip(models.into_iter().map(Some)))
    }

    /// Scores one model per fold.
    pub(super) fn score(&self, structure: Structure, models: Vec<Model>) -> Outcome {
        let errors = self.errors(&models);
        Outcome { score: errors.score(&self.hold_still), structure, models, errors, refined: false }
    }

    /// Solves a regression in each fold, under its own ridge and, if `tune`, under heavier ones
    /// while they do no harm. Returns the best, and how many were scored.
    pub(super) fn solve(
        &self,
        (structure, design): (&Structure, &Design),
        folds: &[Reduced],
        tune: bool,
    ) -> Result<(Outcome, usize), Error> {
        let saturation = self.saturation(structure.edge, design.dictionary.basis());
        let attempt = |structure: Structure| {
            let models = folds
                .iter()
                .map(|fold| design.model(&structure, fold.weights(&structure), saturation.clone()));
            let models = models.collect::<Result<_, _>>()?;
            Ok::<_, Error>(self.score(structure, models))
        };
        let (mut best, mut attempts) = (attempt(structure.clone())?, 1);
        let nonlinear = (0..design.columns.len()).any(|column| design.is_nonlinear(column));
        for ridge in RIDGES.into_iter().filter(|_| tune) {
            if best.score < NOISELESS_SCORE {
                break;
            }
            let outcome = attempt(match nonlinear {
                true => Structure { nonlinear_ridge: ridge, ..structure.clone() },
                false => Structure { ridge, ..structure.clone() },
            })?;
            attempts += 1;
            if outcome.score * RIDGE_GAIN < best.score {
                best = outcome;
            } else if outcome.score > best.score * RIDGE_GAIN {
                break;
            }
        }
        Ok((best, attempts))
    }
}

fn is_polynomial(part: &klift_lift::Part) -> bool {
    matches!(part.family, klift_lift::Family::Monomials(_))
}
