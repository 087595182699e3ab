//! Refining the most promising candidates on multi-step error.
//!
//! Least squares is biased by sensor noise, and ranks models only roughly as refinement would. So
//! the finalists are the best of several kinds, and not only the best.

use klift_model::Model;
use rayon::prelude::*;

use super::Watcher;
use super::folds::Fold;
use super::merit::{Entry, Preference};
use super::survey::Survey;
use super::trial::{Outcome, Trial};
use crate::regression::{Pool, Reduced};
use crate::sample::total_pairs;
use crate::{Error, Refinement, Stage, refine};

/// A model that scores under this has nothing to gain that a controller could use.
const ACCURATE_SCORE: f64 = 0.02;
/// Refinement is not expected to divide a score by more than this.
const MOST_GAIN: f64 = 2.5;
/// The held-out rows also tell it when to stop, so a smaller gain than this may be none.
const LEAST_GAIN: f64 = 1.001;
/// The multiplications that all finalists may take, and that one refinement may.
const BUDGET: f64 = 4e10;
const MOST_EACH: f64 = 1e10;
/// What a refinement takes, for each pair and each regressor, if nothing limits it.
const NEED: f64 = 5e4;
const MAX_FINALISTS: usize = 12;
/// The mean of several refinements is kept unless one of them scores better by this factor.
const MEAN_TOLERANCE: f64 = 1.1;
/// The blocks of a log this short stop a refinement almost at random, so a last one uses all rows.
const SHORT_LOG_PAIRS: usize = 3000;
/// Delays up to each of these are one kind.
const DELAY_KINDS: [usize; 3] = [0, 2, 7];

/// Replaces the finalists among `entries` by their refinements, where those score better.
pub(super) fn polish(
    entries: &mut [Entry],
    trial: &Trial,
    preference: Preference,
    progress: Watcher,
) -> Result<(), Error> {
    entries.sort_by(|a, b| preference.compare(a, b));
    let finalists = finalists(entries, trial);
    let groups = finalists.chunks(rayon::current_num_threads());
    let count = groups.len();
    for (done, group) in groups.enumerate() {
        progress(Stage::Refining, done as f64 / count as f64)?;
        let refined: Vec<_> =
            group.par_iter().map(|&index| refined(&entries[index], trial)).collect();
        for (&index, outcome) in group.iter().zip(refined) {
            if let Some(outcome) =
                outcome.filter(|o| o.score * LEAST_GAIN < entries[index].outcome.score)
            {
                entries[index].outcome = outcome;
            }
        }
    }
    Ok(())
}

/// The places of the best entry of each kind, in order of preference, as far as the budget goes.
/// The baseline and the best without delays come straight after the winner.
fn finalists(ranked: &[Entry], trial: &Trial) -> Vec<usize> {
    let best = ranked.first().map_or(0.0, |entry| entry.outcome.score);
    if best < ACCURATE_SCORE || trial.horizon < 2 {
        return Vec::new();
    }
    let kind = |entry: &Entry| {
        let structure = &entry.outcome.structure;
        let delays = DELAY_KINDS.partition_point(|&most| most < structure.delays);
        (structure.lift.parts.is_empty(), structure.is_coupled(), delays)
    };
    let undelayed = ranked.iter().position(|entry| entry.outcome.structure.delays == 0);
    let baseline = ranked.iter().position(Entry::is_plain_linear);
    let of_its_kind =
        |&index: &usize| ranked[..index].iter().all(|e| kind(e) != kind(&ranked[index]));
    let order = [Some(0), undelayed, baseline].into_iter().flatten();
    let (mut finalists, mut left) = (Vec::new(), BUDGET);
    for index in order.chain((1..ranked.len()).filter(of_its_kind)) {
        let entry = &ranked[index];
        let work = trial.folds.len() as f64 * budget(entry.size, &trial.folds[0]);
        let hopeful = entry.outcome.score.is_finite() && entry.outcome.score < MOST_GAIN * best;
        if hopeful && !finalists.contains(&index) && (work <= left || finalists.is_empty()) {
            finalists.push(index);
            left -= work;
        }
    }
    finalists.truncate(MAX_FINALISTS);
    finalists
}

fn budget(size: f64, fold: &Fold) -> f64 {
    (NEED * total_pairs(&fold.training) as f64 * size).min(MOST_EACH)
}

fn refine_in(fold: &Fold, model: &Model, size: f64, horizon: usize) -> Option<Model> {
    let settings = Refinement { budget: budget(size, fold) as u64, ..Refinement::new(horizon) };
    refine(model, &fold.training, &fold.held_out, &settings).ok().map(|refined| refined.model)
}

fn refined(entry: &Entry, trial: &Trial) -> Option<Outcome> {
    let folds = trial.folds.par_iter().zip(&entry.outcome.models);
    let models = folds.map(|(fold, model)| refine_in(fold, model, entry.size, trial.horizon));
    let outcome = trial.score(entry.outcome.structure.clone(), models.collect::<Option<_>>()?);
    Some(Outcome { refined: true, ..outcome })
}

/// The refined model of the `winner`'s shape, from the whole sample and in physical units.
///
/// Refinement overfits unless held-out rows stop it. So it is repeated as it was scored, with each
/// block of the sample held out in turn, and the weights are averaged.
pub(super) fn finish(winner: &Entry, survey: &Survey) -> Result<Model, Error> {
    let (log, structure) = (&survey.standard, &winner.outcome.structure);
    let folds = Fold::all(&log.episodes, structure.delays);
    let trial = Trial::new(log, &folds, structure.delays, survey.horizon);
    let (design, mut pool) = (trial.design(structure)?, Pool::default());
    let places = pool.add(&design);
    let saturation = trial.saturation(structure.edge, design.dictionary.basis());
    let with_weights = |weights| design.model(structure, weights, saturation.clone());
    let refined =
        |fold: &Fold, start| refine_in(fold, &start, winner.size, trial.horizon).unwrap_or(start);
    let refit = |fold: &Fold| {
        let reduced = Reduced::new(&design, &places, &pool.factorise(&fold.training)?);
        Ok(refined(fold, with_weights(reduced.weights(structure))?))
    };
    let models = folds.par_iter().map(refit).collect::<Result<Vec<Model>, Error>>()?;
    let mut mean = models[0].parts().weights.clone();
    models[1..].iter().for_each(|model| mean += &model.parts().weights);
    let mean = with_weights(mean * (1.0 / models.len() as f64))?;

    // Refinements can end in different valleys, and their mean then lies on the ridge between.
    let score = |model: &Model| trial.errors(std::iter::repeat(model)).score(&trial.hold_still);
    let enough = score(&mean) / MEAN_TOLERANCE;
    let scored = models.into_iter().map(|model| (score(&model), model));
    let single = scored.filter(|&(score, _)| score < enough).min_by(|a, b| a.0.total_cmp(&b.0));
    let mut model = single.map_or(mean, |(_, model)| model);
    if total_pairs(&log.episodes) <= SHORT_LOG_PAIRS {
        model = refined(
            &Fold { training: log.episodes.clone(), held_out: log.episodes.clone() },
            model,
        );
    }
    log.restore_model(model)
}
