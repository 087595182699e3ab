//! The streaming learner alone, on synthetic data whose answer is known.

use klift_core::Matrix;
use klift_core::dense::axpy;
use klift_linalg::Svd;
use klift_stream::{PinnedLearner, PinnedSettings, Point, Rank};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::seeds;
use crate::Result;
use crate::experiment::statistics::quantile;
use crate::experiment::{Cell, Context, Outcome, Table};

const PINNED: usize = 5;
const FEATURES: usize = 30;
const OUTPUTS: usize = 4;
const RIDGE: f64 = 1e-3;
const SAMPLES: usize = 1000;
const MEMORY: f64 = 0.999;
/// The system has each of these ranks in turn, for so many steps.
const RANKS: [usize; 3] = [4, 7, 2];
const STEPS: usize = 10_000;
const MAX_RANK: usize = 12;
/// The system's modes keep this share of themselves per step.
const PERSISTENCE: f64 = 0.8;

pub(super) fn run(context: &Context) -> Result<Outcome> {
    let count = context.size(20, 4);
    let gaps = seeds(context, ("streaming against batch", count), gap_to_batch)?;
    let mut equality =
        Table::new("Streaming against batch, at full rank", ["", "worst relative gap"]);
    let gap = Cell::value(quantile(&gaps, 1.0)).tolerance(1e-11).at_most(1e-10);
    equality.row("coefficients", [gap]).note(format!(
        "{count} seeds of {SAMPLES} weighted samples of {} regressors, against the ridge solution by SVD.",
        PINNED + FEATURES
    ));

    Ok(Outcome::default().table(equality).table(ranks(context, count)?))
}

fn ranks(context: &Context, count: usize) -> Result<Table> {
    let columns =
        ["true rank and noise", "seeds that hold it", "steps until it stays", "largest overshoot"];
    let mut table = Table::new("Adaptive rank on a linear system in 30 dimensions", columns);
    for noise in [0.01, 0.1] {
        let trials = seeds(context, ("rank", count), |seed| follow_rank(seed, noise))?;
        for (phase, truth) in RANKS.into_iter().enumerate() {
            let paths = || trials.iter().map(|trial| &trial[phase * STEPS..][..STEPS]);
            let stays = |path: &[usize]| {
                path.iter().rposition(|&rank| rank != truth).map_or(0, |last| last + 1)
            };
            let steps: Vec<_> = paths().map(|path| stays(path) as f64).collect();
            let held = Cell::share(paths().filter(|path| stays(path) <= STEPS / 2).count(), count);
            let reached = paths().flat_map(|path| path.iter().skip_while(|&&rank| rank != truth));
            let overshoot =
                Cell::count(reached.map(|rank| rank.abs_diff(truth)).max().unwrap_or(0));
            table.row(
                format!("{truth}, {noise}"),
                [held.at_least(100.0), Cell::median(&steps), overshoot],
            );
        }
    }
    table.note(format!(
        "The learner starts at rank 1, and the system is replaced every {STEPS} steps. A seed holds the \
         rank if it has it on every step of the second half of those. Noise is a share of one mode's \
         deviation in each dimension."
    ));
    Ok(table)
}

fn normal(random: &mut Xoshiro256PlusPlus, rows: usize, cols: usize) -> Matrix {
    Matrix::from_fn(rows, cols, |_, _| random.sample(StandardNormal))
}

fn learner(pinned: usize, rank: Rank) -> Result<PinnedLearner> {
    Ok(PinnedLearner::new(PinnedSettings {
        outputs: OUTPUTS,
        pinned_precision: vec![RIDGE; pinned],
        pinned_features: 0,
        features: FEATURES,
        feature_precision: RIDGE,
        rank,
        memory: MEMORY,
    })?)
}

fn gap_to_batch(seed: u64) -> Result<f64> {
    let (mut random, width) = (Xoshiro256PlusPlus::seed_from_u64(seed), PINNED + FEATURES);
    let (mut points, mut targets) =
        (normal(&mut random, SAMPLES, width), normal(&mut random, SAMPLES, OUTPUTS));
    let mut learner = learner(PINNED, Rank::Fixed(FEATURES))?;
    for row in 0..SAMPLES {
        let (weight, (pinned, features)) =
            (random.random_range(0.1..10.0), points.row(row).split_at(PINNED));
        learner.update(
            (Point { pinned, features }, Point { pinned, features }),
            targets.row(row),
            weight,
            |_| {},
        );
        points
            .row_mut(row)
            .iter_mut()
            .chain(targets.row_mut(row))
            .for_each(|value| *value *= f64::sqrt(weight));
    }
    for penalty in (Matrix::identity(width) * RIDGE.sqrt()).iter_rows() {
        points.push_row(penalty);
        targets.push_row(&[0.0; OUTPUTS]);
    }
    let batch = (&Svd::new(&points)?.pseudo_inverse(0.0) * &targets).transpose();
    Ok((learner.fit().coefficients() - &batch).norm() / batch.norm())
}

/// The learner's rank on each step.
fn follow_rank(seed: u64, noise: f64) -> Result<Vec<usize>> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let (mut learner, mut path) = (learner(0, Rank::between(1, MAX_RANK))?, Vec::new());
    for rank in RANKS {
        let (directions, mut modes) = (normal(&mut random, rank, FEATURES), Matrix::zeros(1, rank));
        let mut now = Matrix::zeros(1, FEATURES);
        for _ in 0..STEPS {
            modes *= PERSISTENCE;
            modes.add_scaled((1.0 - PERSISTENCE.powi(2)).sqrt(), &normal(&mut random, 1, rank));
            let mut next = &modes * &directions;
            axpy(next.as_mut_slice(), noise, normal(&mut random, 1, FEATURES).as_slice());
            let [before, after] =
                [&now, &next].map(|it| Point { pinned: &[], features: it.as_slice() });
            learner.update((before, after), &next.as_slice()[..OUTPUTS], 1.0, |_| {});
            path.push(learner.subspace().rank());
            now = next;
        }
    }
    Ok(path)
}
