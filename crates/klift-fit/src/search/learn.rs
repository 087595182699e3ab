//! Training the chosen model's network. Until here it has been a set of random features.

use klift_model::Model;

use super::Watcher;
use super::folds::Fold;
use super::survey::Survey;
use super::trial::{Outcome, Trial};
use crate::regression::{Pool, Reduced};
use crate::train::{starting_structure, train_from};
use crate::{Error, Refinement, Stage, Structure, Training, least_squares, refine};

/// Trains the network of `outcome` in each fold, and then refines the weights if `multi_step`.
/// Returns whether that scores better, and so has taken its place.
pub(super) fn learn(
    outcome: &mut Outcome,
    trial: &Trial,
    multi_step: bool,
    progress: Watcher,
) -> Result<bool, Error> {
    let (structure, count) = (starting_structure(&outcome.structure), trial.folds.len());
    let (design, mut pool) = (trial.design(&structure)?, Pool::default());
    let places = pool.add(&design);
    let saturation = trial.saturation(structure.edge, design.dictionary.basis());
    // Only a short log has several folds, and it needs fewer steps.
    let full = Training::new(trial.horizon);
    let settings =
        Training { steps: full.steps / count, budget: full.budget / count as u64, ..full };
    let mut models = Vec::new();
    for (index, Fold { training, held_out }) in trial.folds.iter().enumerate() {
        let reduced = Reduced::new(&design, &places, &pool.factorise(training)?);
        let start = design.model(&structure, reduced.weights(&structure), saturation.clone())?;
        let progress = |done| progress(Stage::Training, (index as f64 + done) / count as f64);
        let model = train_from(start, [training, held_out], &structure, &settings, &progress)?;
        models.push(match multi_step {
            true => refine(&model, training, held_out, &Refinement::new(trial.horizon))?.model,
            false => model,
        });
    }
    let trained = trial.score(outcome.structure.clone(), models);
    let better = trained.score < outcome.score;
    if better {
        *outcome = Outcome { refined: true, ..trained };
    }
    Ok(better)
}

/// Trains a network on the whole sample, where the search could score no candidate.
pub(super) fn learn_unscored(
    structure: &Structure,
    survey: &Survey,
    progress: Watcher,
) -> Result<Model, Error> {
    let start =
        least_squares(survey.signals, &survey.sample, &starting_structure(structure))?.model;
    let (settings, sample) = (Training::new(survey.scored_horizon()), &survey.sample[..]);
    let progress = |done| progress(Stage::Training, done);
    train_from(start, [sample, sample], structure, &settings, &progress)
}
