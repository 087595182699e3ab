//! Refining the most promising candidates on multi-step error.
//!
//! Least squares is biased by sensor noise, and ranks models only roughly as refinement would. So
//! the finalists are the best of several kinds, and not only the best.

use klift_core::Episode;
use klift_model::{Form, Model};
use rayon::prelude::*;

use super::Watcher;
use super::merit::{Entry, Preference};
use super::trial::{Outcome, Trial};
use crate::regression::with_residuals;
use crate::sample::total_pairs;
use crate::{Error, Refinement, Stage, refine};

/// A model that scores under this has nothing to gain that a controller could use.
const ACCURATE_SCORE: f64 = 0.02;
/// Refinement is not expected to divide a score by more than this.
const MOST_GAIN: f64 = 2.5;
/// The held-out rows also tell it when to stop, so a smaller gain than this may be none.
const LEAST_GAIN: f64 = 1.01;
/// The multiplications that all finalists may take, and that one refinement may.
const BUDGET: f64 = 4e10;
const MOST_EACH: f64 = 1e10;
/// What a refinement takes, for each pair and each regressor, if nothing limits it.
const NEED: f64 = 5e4;
const MAX_FINALISTS: usize = 12;
/// Delays up to each of these are one kind.
const DELAY_KINDS: [usize; 3] = [0, 2, 7];

pub(super) fn knob(name: &str, default: f64) -> f64 {
    std::env::var(name).map_or(default, |v| v.parse().unwrap())
}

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
            if knob("V", 0.0) > 0.0 {
                eprintln!(
                    "  {} p={} {:.4} -> {:?}",
                    entries[index].outcome.structure,
                    entries[index].regressors,
                    entries[index].outcome.score,
                    outcome.as_ref().map(|o| o.score)
                );
            }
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
    let (mut finalists, mut left) = (Vec::new(), knob("B", BUDGET));
    for index in order.chain((1..ranked.len()).filter(of_its_kind)) {
        let entry = &ranked[index];
        let work = trial.folds.len() as f64 * budget(entry, &trial.folds[0].training);
        let hopeful = entry.outcome.score.is_finite() && entry.outcome.score < MOST_GAIN * best;
        if hopeful && !finalists.contains(&index) && (work <= left || finalists.is_empty()) {
            finalists.push(index);
            left -= work;
        }
    }
    finalists.truncate(MAX_FINALISTS);
    finalists
}

fn budget(entry: &Entry, episodes: &[Episode]) -> f64 {
    (knob("N", NEED) * total_pairs(episodes) as f64 * entry.size).min(knob("E", MOST_EACH))
}

fn refinement(entry: &Entry, episodes: &[Episode], horizon: usize) -> Refinement {
    Refinement { budget: budget(entry, episodes) as u64, ..Refinement::new(horizon) }
}

fn refined(entry: &Entry, trial: &Trial) -> Option<Outcome> {
    let folds = trial.folds.par_iter().zip(&entry.outcome.models);
    let models = folds.map(|(fold, model)| {
        let settings = refinement(entry, &fold.training, trial.horizon);
        refine(model, &fold.training, &fold.held_out, &settings).ok().map(|refined| refined.model)
    });
    let outcome = trial.score(entry.outcome.structure.clone(), models.collect::<Option<_>>()?);
    Some(Outcome { refined: true, ..outcome })
}

pub(super) fn finish(
    entry: &Entry,
    fitted: &Model,
    sample: &[Episode],
    episodes: &[Episode],
    horizon: usize,
) -> Result<Model, Error> {
    use klift_core::System;
    let models = &entry.outcome.models;
    let mut weights = models[0].parts().weights.clone();
    models[1..].iter().for_each(|m| weights += &m.parts().weights);
    weights *= 1.0 / models.len() as f64;
    let mean = Model::new(klift_model::Parts { weights, ..models[0].parts().clone() })?;
    let s = refinement(entry, sample, horizon);
    let model = match knob("F", 1.0) as usize {
        0 => mean,
        1 => refine(fitted, sample, sample, &s)?.model,
        2 => refine(&mean, sample, sample, &s)?.model,
        _ => fitted.clone(),
    };
    let _ = Form::Linear;
    with_residuals(&model, fitted.logged().unwrap().clone(), episodes)
}
