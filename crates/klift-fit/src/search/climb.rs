//! A local search over shapes, in rounds that share their passes over the log.

use rayon::prelude::*;

use super::Watcher;
use super::merit::{Entry, Preference};
use super::space::{Shape, Space};
use super::trial::Trial;
use super::work::{self, BUDGET};
use crate::regression::{Design, Pool, Reduced};
use crate::{Error, Stage, Structure};

const MAX_ROUNDS: usize = 8;
/// A round may spend this share of what is left, so that later ones can follow its lead.
const ROUND_SHARE: f64 = 0.5;
/// The share of the budget after which the search goes on to delays, if it may.
const UNDELAYED_SHARE: f64 = 0.5;
/// The ridges that a candidate is expected to be scored under.
const EXPECTED_ATTEMPTS: f64 = 2.0;

/// A candidate that is not scored yet.
struct Proposal {
    shape: Shape,
    structure: Structure,
    design: Design,
}

/// Proposals that share a pool, each with the places of its columns in it.
#[derive(Default)]
struct Batch {
    pool: Pool,
    members: Vec<(Proposal, Vec<usize>)>,
}

/// The state of a search.
pub(super) struct Climb<'a> {
    pub(super) trial: &'a Trial<'a>,
    pub(super) entries: Vec<Entry>,
    /// Whether ridges are tried.
    tune: bool,
    log_pairs: usize,
    progress: Watcher<'a>,
    tried: Vec<Structure>,
    spent: f64,
}

impl<'a> Climb<'a> {
    pub(super) fn new(
        trial: &'a Trial<'a>,
        tune: bool,
        log_pairs: usize,
        progress: Watcher<'a>,
    ) -> Self {
        Self {
            trial,
            entries: Vec::new(),
            tune,
            log_pairs,
            progress,
            tried: Vec::new(),
            spent: 0.0,
        }
    }

    pub(super) fn preference(&self) -> Preference {
        Preference::new(&self.entries, self.trial.held_out_pairs())
    }

    /// Scores the linear shapes, then climbs without delays, and then with them.
    pub(super) fn explore(&mut self, space: Space) -> Result<(), Error> {
        self.round(space, space.linear(), BUDGET)?;
        if space.settings.delays.is_none() && space.max_delays > 0 {
            self.ascend(Space { max_delays: 0, ..space }, UNDELAYED_SHARE * BUDGET)?;
        }
        self.ascend(space, BUDGET)
    }

    fn ascend(&mut self, space: Space, budget: f64) -> Result<(), Error> {
        self.round(space, space.starts(), budget)?;
        let mut visited: Vec<Structure> = Vec::new();
        for _ in 0..MAX_ROUNDS {
            let within = |entry: &&Entry| entry.outcome.structure.delays <= space.max_delays;
            let Some(best) = self.preference().best(self.entries.iter().filter(within)) else {
                break;
            };
            if visited.contains(&best.outcome.structure) {
                break;
            }
            visited.push(best.outcome.structure.clone());
            self.round(space, space.neighbours(&best.shape), budget)?;
        }
        Ok(())
    }

    /// Scores those of `shapes` that are new, could win and are affordable, the smallest first.
    fn round(&mut self, space: Space, shapes: Vec<Shape>, budget: f64) -> Result<(), Error> {
        let mut proposals = self.propose(space, shapes);
        proposals.sort_by_key(|proposal| proposal.design.columns.len());
        let allowance = ROUND_SHARE * (budget - self.spent);
        let batches = self.plan(proposals, allowance);
        let (trial, tune) = (self.trial, self.tune);
        let results: Vec<_> = batches.par_iter().map(|batch| batch.score(trial, tune)).collect();
        for (batch, (entries, work)) in batches.into_iter().zip(results) {
            self.tried.extend(batch.members.into_iter().map(|(proposal, _)| proposal.structure));
            self.entries.extend(entries);
            self.spent += work;
        }
        (self.progress)(Stage::Searching, (self.spent / BUDGET).min(1.0))
    }

    fn propose(&self, space: Space, shapes: Vec<Shape>) -> Vec<Proposal> {
        let mut fresh: Vec<(Shape, Structure)> = Vec::new();
        for shape in shapes {
            let structure = space.structure(&shape);
            if !self.tried.iter().chain(fresh.iter().map(|(_, s)| s)).any(|s| *s == structure) {
                fresh.push((shape, structure));
            }
        }
        let (trial, preference, log_pairs) = (self.trial, self.preference(), self.log_pairs);
        let to_beat =
            preference.best(&self.entries).map_or(f64::INFINITY, |e| preference.demerit(e));
        let simplest = space.structure(&Shape::LINEAR);
        let proposal = |(shape, structure): (Shape, Structure)| {
            let design = trial.design(&structure).ok()?;
            let (columns, pairs) = (design.columns.len(), trial.training_pairs(structure.delays));
            let most =
                if structure == simplest { pairs } else { work::max_regressors(pairs, log_pairs) };
            let could_win = preference.bound(size(&design), structure.delays) < to_beat;
            (columns <= most && could_win).then_some(Proposal { shape, structure, design })
        };
        fresh.into_par_iter().filter_map(proposal).collect()
    }

    /// Puts each proposal where it adds the least work, which may be in a batch of its own.
    fn plan(&self, proposals: Vec<Proposal>, mut allowance: f64) -> Vec<Batch> {
        let mut batches: Vec<Batch> = Vec::new();
        for proposal in proposals {
            let design = &proposal.design;
            let pass = |columns| work::pass(self.trial, columns, design.targets());
            let alone = (batches.len(), pass(design.columns.len()));
            let shared =
                batches.iter_mut().enumerate().filter_map(|(index, Batch { pool, .. })| {
                    Some((index, pass(pool.width_with(design)?) - pass(pool.width())))
                });
            let (index, added) = shared.fold(alone, |a, b| if b.1 < a.1 { b } else { a });
            let added = added + EXPECTED_ATTEMPTS * work::attempt(self.trial, design);
            if added <= allowance {
                allowance -= added;
                batches.resize_with(batches.len().max(index + 1), Batch::default);
                let places = batches[index].pool.add(design);
                batches[index].members.push((proposal, places));
            }
        }
        batches
    }
}

impl Batch {
    /// The members that could be fitted, and the work that it took.
    fn score(&self, trial: &Trial, tune: bool) -> (Vec<Entry>, f64) {
        let targets = self.members.first().map_or(0, |(proposal, _)| proposal.design.targets());
        let pass = work::pass(trial, self.pool.width(), targets);
        let factors = trial.folds.par_iter().map(|fold| self.pool.factorise(&fold.training));
        let Ok(factors) = factors.collect::<Result<Vec<_>, _>>() else { return (Vec::new(), pass) };
        let entry = |(Proposal { shape, structure, design }, places): &(Proposal, Vec<usize>)| {
            let folds: Vec<Reduced> =
                factors.iter().map(|f| Reduced::new(design, places, f)).collect();
            let (outcome, attempts) = trial.solve((structure, design), &folds, tune).ok()?;
            let regressors = folds.iter().map(Reduced::regressors).max()?;
            let entry = Entry { shape: shape.clone(), outcome, regressors, size: size(design) };
            Some((entry, attempts as f64 * work::attempt(trial, design)))
        };
        let (entries, work): (Vec<Entry>, Vec<f64>) =
            self.members.par_iter().filter_map(entry).unzip();
        (entries, pass + work.iter().sum::<f64>())
    }
}

/// About the multiplications in a step, for each state. For a small relifted model, its regressors.
fn size(design: &Design) -> f64 {
    let states = design.dictionary.basis().signals().states.len();
    let features = if design.form.is_lifted() { 0 } else { design.dictionary.cost() };
    (design.columns.len() * (design.targets() + 1) + features) as f64 / (states + 1) as f64
}
