//! What a finished search has found.

use super::climb::Climb;
use super::merit::Entry;
use super::space::Space;
use crate::diagnosis::disagreement;
use crate::{Candidate, Errors, Warning};

/// A rival predicts as well as the winner within this factor of its score.
const NEAR_EQUAL: f64 = 1.1;
const MAX_RIVALS: usize = 8;
/// Responses that differ by this share would lead to different controllers.
const DISAGREEMENT: f64 = 0.5;
/// The error is still falling if fewer delays score worse by this factor.
const STILL_FALLING: f64 = 1.03;
/// A gain on the baseline under this score is rounding.
const EXACT_SCORE: f64 = 1e-4;

/// The result of a search.
pub(super) struct Verdict {
    /// The entries in order of preference, the winner first.
    pub(super) entries: Vec<Entry>,
    /// The preferred linear model with no dictionary, if the settings allow one.
    pub(super) baseline: Option<Entry>,
    pub(super) runs: usize,
    pub(super) hold_still: Errors,
    pub(super) warnings: Vec<Warning>,
    /// Whether the winner's models hold trained networks, which no refit could give again.
    pub(super) learned: bool,
}

impl Verdict {
    /// Ranks the entries of `climb`, or returns `None` if it has none.
    pub(super) fn of(climb: Climb, space: Space) -> Option<Self> {
        let (preference, trial, mut entries) = (climb.preference(), climb.trial, climb.entries);
        entries.sort_by(|a, b| preference.compare(a, b));
        let plain = entries.iter().position(Entry::is_plain_linear);
        let baseline = plain.map(|at| entries[at].clone());
        if let Some(at) = plain
            && entries[0].outcome.score > entries[at].outcome.score.max(EXACT_SCORE)
        {
            entries[..=at].rotate_right(1);
        }
        let (winner, others) = entries.split_first()?;
        let is_rival = |entry: &&Entry| entry.outcome.score < NEAR_EQUAL * winner.outcome.score;
        let disagrees = |rival: &Entry| {
            let models = [winner, rival].map(|entry| &entry.outcome.models[0]);
            let share =
                disagreement(models, &trial.runs[0], &trial.log.logged, &trial.hold_still.overall);
            let rival = Box::new(rival.outcome.structure.clone());
            (share > DISAGREEMENT).then_some(Warning::Disagreement { rival, share })
        };
        let disagreement = others.iter().filter(is_rival).take(MAX_RIVALS).find_map(disagrees);
        let warnings = delay_cap(winner, others, space).into_iter().chain(disagreement).collect();
        let runs = trial.runs.iter().map(|runs| runs.len()).sum();
        Some(Self {
            entries,
            baseline,
            runs,
            hold_still: trial.hold_still.clone(),
            warnings,
            learned: false,
        })
    }

    pub(super) fn candidates(&self) -> Vec<Candidate> {
        let candidate = |Entry { outcome, regressors, .. }: &Entry| Candidate {
            structure: outcome.structure.clone(),
            regressors: *regressors,
            refined: outcome.refined,
            score: outcome.score,
        };
        self.entries.iter().map(candidate).collect()
    }
}

fn delay_cap(winner: &Entry, others: &[Entry], space: Space) -> Option<Warning> {
    let (settings, delays) = (space.settings, winner.outcome.structure.delays);
    let cap = settings.max_delays.unwrap_or(crate::DEFAULT_MAX_DELAYS);
    let mut fewer = others.iter().filter(|entry| entry.outcome.structure.delays < delays);
    let falling = fewer.all(|entry| entry.outcome.score > STILL_FALLING * winner.outcome.score);
    let capped = settings.delays.is_none() && delays == cap && cap > 0;
    (capped && falling && winner.outcome.score > EXACT_SCORE).then_some(Warning::DelayCap(cap))
}
