//! The adaptive loop against its own targets, with one set of constants for every plant.

mod change;
mod learner;
mod regulation;
mod rest;
mod scaling;

use klift_adaptive::{Rank, Settings};
use klift_plants::{Noise, Run};

use crate::Result;
use crate::experiment::{Cell, Context, Experiment, Outcome};

pub(super) const EXPERIMENT: Experiment =
    Experiment::new("adaptive", "The adaptive loop: from cold, through changes, and at rest", run);

/// No constant was chosen on the seeds from here on.
const FIRST_SEED: u64 = 70_000;
const CART_POLE_RANK: usize = 8;
/// The targets are for the first.
const NOISES: [(&str, Noise); 3] =
    [("low", Noise::LOW), ("high", Noise::HIGH), ("sensor", Noise::SENSOR)];
const NOISE_NOTE: &str = "Noise is Gaussian, per step, as a share of each state's half-range: low is \
                          1e-4 on the state, high is 1e-3, and sensor is low plus 1e-3 on each \
                          measurement. The targets are for low noise.";

fn run(context: &Context) -> Result<Outcome> {
    let parts = [regulation::run, change::run, rest::run, learner::run, scaling::run];
    parts.into_iter().try_fold(Outcome::default(), |all, part| Ok(all.and(part(context)?)))
}

/// The defaults, at this rank.
fn settings(rank: usize, seed: u64) -> Settings {
    Settings { rank: Some(Rank::Fixed(rank)), seed, ..Settings::default() }
}

fn seeds<T: Send>(
    context: &Context,
    (label, count): (&str, usize),
    trial: impl Fn(u64) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    context.seeds(label, count, |seed| trial(FIRST_SEED + seed))
}

/// The cost of `runs` over that of `reference`; infinite after a fall.
fn cost_ratio(runs: &[Run], reference: &[Run]) -> f64 {
    let cost = |runs: &[Run]| runs.iter().map(Run::cost).sum::<f64>();
    if runs.iter().any(Run::failed) { f64::INFINITY } else { cost(runs) / cost(reference) }
}

/// The cell with a target, if there is one at this noise.
fn at_most(cell: Cell, noise: Noise, bound: Option<f64>) -> Cell {
    match bound.filter(|_| noise == Noise::LOW) {
        Some(bound) => cell.at_most(bound),
        None => cell,
    }
}
