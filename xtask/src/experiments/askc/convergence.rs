//! Theorem 5: how fast the streaming model approaches the batch one.

use klift_adaptive::OjaSettings;
use klift_core::Matrix;
use klift_linalg::Svd;
use klift_plants::Noise;
use klift_report::{Axis, Figure, Panel, Series};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::SplitMix64;

use super::learners::{Learner, Lifter, RIDGE, Shape, samples};
use super::method::CART_POLE_RANK;
use crate::Result;
use crate::baselines::Snapshots;
use crate::experiment::statistics::{exponent, mean};
use crate::experiment::{Cell, Context, Experiment, Judge, Outcome, Table};
use crate::streaming::Study;

pub(crate) const EXPERIMENT: Experiment = Experiment::new(
    "askc-convergence",
    "Theorem 5: the streaming model's rate of convergence",
    run,
);

/// The numbers of samples after which the error is taken. The exponent is that of the last two.
const STOPS: [usize; 10] = [20, 50, 100, 200, 500, 1000, 3000, 10_000, 30_000, 100_000];
/// The stop at which the paper's streaming model is as good as the batch one.
const CONVERGED: usize = 3;
/// Table 1's ratio of their errors.
const CONVERGED_RATIO: f64 = 1.04;
/// How far an exponent may drift, since a share of one that is near 0 allows nothing.
const RATE_DRIFT: f64 = 0.1;
const TESTS: usize = 500;
const IDEAL: Shape = Shape { states: 20, size: 20, inputs: 2 };
const IDEAL_RANK: usize = 4;
const IDEAL_NOISE: f64 = 0.1;
/// The step falls as `1/t`, and has halved after this many samples.
const HALVING: f64 = 500.0;
const LEARNERS: [&str; 3] = ["Oja, falling step", "Oja, constant step", "klift's least squares"];
const FALLING: usize = 0;
const LEAST_SQUARES: usize = 2;
const BATCH: &str = "full batch EDMD, all samples";
const RATE: Judge = Judge::Same(
    "The theorem needs a falling step, a true map of rank r and well-spread data. Without them the \
     error levels off, or falls at another rate.",
);

/// Samples to learn from, and others whose successors are free of noise.
struct Case {
    shape: Shape,
    /// The ranks of Oja's rule and of least squares.
    ranks: [usize; 2],
    data: Snapshots,
    tests: Snapshots,
}

type Source = fn(usize, u64) -> Result<Case>;

fn run(context: &Context) -> Result<Outcome> {
    let (stops, seeds) = (&STOPS, context.size(10, 1));
    let sources: [(&str, Source, bool); 2] =
        [("a map of rank 4", ideal, true), ("cart-pole, r = 8", cart_pole, false)];
    let columns =
        ["case and learner", "exponent", "RMS error at 200 ÷ batch's", "final squared error"];
    let mut table = Table::new("The mean squared error against the number of samples", columns);
    let mut figure = Figure::new("Convergence of the streaming models").columns(2);
    for (name, source, is_ideal) in sources {
        let count = stops[stops.len() - 1];
        let trials = context.seeds(name, seeds, |seed| errors(&source(count, seed)?, stops))?;
        let axes = (Axis::new("samples", "").log(), Axis::new("squared error", "ranges²").log());
        let mut panel = Panel::new(axes.0, axes.1).title(name);
        for (learner, label) in LEARNERS.into_iter().enumerate() {
            let at =
                |stop: usize| -> Vec<f64> { trials.iter().map(|it| it.0[learner][stop]).collect() };
            let curve: Vec<_> =
                (0..stops.len()).map(|it| (stops[it] as f64, mean(&at(it)))).collect();
            let rate = Cell::value(exponent(&curve[curve.len() - 2..])).tolerance(RATE_DRIFT);
            let is_covered = learner == FALLING || learner == LEAST_SQUARES && is_ideal;
            let rate = if is_covered { rate.paper(-1.0, RATE) } else { rate };
            let early =
                trials.iter().map(|(errors, batch)| (errors[learner][CONVERGED] / batch).sqrt());
            let early = Cell::mean(&early.collect::<Vec<_>>()).unit("×");
            let early = if is_ideal { early } else { early.paper(CONVERGED_RATIO, Judge::Lower) };
            table.row(format!("{name}: {label}"), [rate, early, Cell::mean(&at(stops.len() - 1))]);
            panel = panel.with(Series::line(label, curve).marked());
        }
        let batch: Vec<f64> = trials.iter().map(|(_, batch)| *batch).collect();
        table.row(format!("{name}: {BATCH}"), [Cell::blank(), Cell::blank(), Cell::mean(&batch)]);
        figure = figure.with(panel.with(Series::horizontal(BATCH, mean(&batch))));
    }
    table.note(format!(
        "{seeds} seeds. The error is that of the predicted states, against the noise-free plant on \
         other samples. The first case meets the theorem's assumptions: 20 independent functions \
         and a true map with four singular values of 1, \
         where this error is the theorem's Frobenius norm, and least \
         squares is of full rank. The cart-pole's samples are of random inputs, and there \
         the dictionary sets a floor."
    ));
    Ok(Outcome::default().table(table).figure("errors", figure))
}

/// Each learner's squared error at each stop, and that of batch EDMD on all the samples.
fn errors(
    Case { shape, ranks, data, tests }: &Case,
    stops: &[usize],
) -> Result<([Vec<f64>; 3], f64)> {
    let falling = OjaSettings { step_halving: HALVING, ..OjaSettings::default() };
    let learners = [
        Learner::oja(*shape, ranks[0], falling)?,
        Learner::oja(*shape, ranks[0], OjaSettings::default())?,
        Learner::pinned(*shape, ranks[1])?,
    ];
    let batch = Learner::Batch(data.solve(RIDGE)?).squared_error(tests, shape.states);
    Ok((
        learners.map(|mut learner| {
            let mut errors = Vec::new();
            for (count, sample) in (1..).zip(samples(data)) {
                learner.update(sample);
                errors.extend(
                    stops.contains(&count).then(|| learner.squared_error(tests, shape.states)),
                );
            }
            errors
        }),
        batch,
    ))
}

fn ideal(count: usize, seed: u64) -> Result<Case> {
    let (mut random, width) = (SplitMix64::seed_from_u64(seed), IDEAL.size + IDEAL.inputs);
    let mut normal = |rows, cols, deviation: f64| {
        Matrix::from_fn(rows, cols, |_, _| deviation * random.sample::<f64, _>(StandardNormal))
    };
    let Svd { u, v, .. } = Svd::new(&normal(width, IDEAL.size, 1.0))?;
    let map = &u.block(0..width, 0..IDEAL_RANK) * v.view(0..IDEAL.size, 0..IDEAL_RANK).t();
    let mut draw = |count, noise| {
        let (regressors, mut successors) =
            (normal(count, width, 1.0), normal(count, IDEAL.size, noise));
        successors.add_product(1.0, &regressors, &map);
        Snapshots { regressors, successors }
    };
    let (data, tests) = (draw(count, IDEAL_NOISE), draw(TESTS, 0.0));
    Ok(Case { shape: IDEAL, ranks: [IDEAL_RANK, IDEAL.size], data, tests })
}

fn cart_pole(count: usize, seed: u64) -> Result<Case> {
    let study = Study::cart_pole(Noise::LOW)?;
    let (mut excitation, mut lifter) = (study.plant.excitation(), Lifter::new(&study)?);
    let mut draw = |count: usize, noise, seed| -> Result<Snapshots> {
        (excitation.episodes, excitation.noise) = (count.div_ceil(excitation.steps), noise);
        Ok(lifter.store(&excitation.record(&*study.plant, seed)?))
    };
    let (data, tests) = (draw(count, study.noise, seed)?, draw(TESTS, Noise::NONE, !seed)?);
    Ok(Case { shape: lifter.shape, ranks: [CART_POLE_RANK; 2], data, tests })
}
