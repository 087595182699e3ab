//! What the search's steps cost, counted in floating-point operations of the QR kernel.
//!
//! The search stops on this count and never on a clock, so its result is the same on any machine.

use super::trial::Trial;
use crate::regression::Design;

/// What a whole search may cost.
pub(super) const BUDGET: f64 = 2e11;
/// What the last pass over the whole log may cost. It limits a huge log to smaller models.
const FINAL_PASS: f64 = 3e11;
/// The largest regression that the search proposes, and the pairs that it needs for each column.
const MAX_REGRESSORS: usize = 800;
const PAIRS_PER_REGRESSOR: usize = 4;
/// Lifting and storing one entry of a row.
const ENTRY: f64 = 60.0;
/// One step of a prediction, and each weight in it.
const STEP: f64 = 2000.0;
const WEIGHT: f64 = 10.0;

/// The most columns of a candidate that has these pairs to train on, and to be fitted to at last.
pub(super) fn max_regressors(training_pairs: usize, log_pairs: usize) -> usize {
    let affordable = (FINAL_PASS / (2 * log_pairs) as f64).sqrt() as usize;
    (training_pairs / PAIRS_PER_REGRESSOR).min(affordable).min(MAX_REGRESSORS)
}

fn factorisation(rows: usize, columns: usize, targets: usize) -> f64 {
    rows as f64 * columns as f64 * (2.0 * (columns + 2 * targets) as f64 + ENTRY)
}

/// Factorising `columns` in every fold.
pub(super) fn pass(trial: &Trial, columns: usize, targets: usize) -> f64 {
    trial.folds.len() as f64 * factorisation(trial.training_pairs(0), columns, targets)
}

/// Solving a design under one ridge in every fold, and scoring it.
pub(super) fn attempt(trial: &Trial, design: &Design) -> f64 {
    let (columns, targets) = (design.columns.len(), design.targets());
    let solving = trial.folds.len() as f64 * factorisation(4 * columns, columns, targets);
    solving + trial.steps() as f64 * (STEP + WEIGHT * (columns * (targets + 1)) as f64)
}
