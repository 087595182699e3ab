//! The tiles of samples: drawing and evaluating them on any number of threads, and their average.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use klift_core::lanes::vectorize;
use klift_core::{Error, LANES, Lanes, Task};
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::SeedableRng;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::noise::Sampler;
use crate::plan::unit;
use crate::problem::{Outcome, Problem, Workspace};
use crate::weights::{Place, sum};
use crate::{Settings, Update};

/// The default spread, in half-ranges of each input.
const DEFAULT_SPREAD: f64 = 0.5;
/// Waking a thread takes tens of microseconds, so each must get at least this much work.
const LEAST_WORK_PER_THREAD: Duration = Duration::from_micros(100);

pub(crate) struct Samples {
    tiles: Vec<Tile>,
    pub(crate) outcomes: Vec<Outcome>,
    /// Per input, in half-ranges.
    pub(crate) spreads: Vec<f32>,
    /// One per thread.
    workspaces: Vec<Workspace>,
    /// The threads besides the caller's.
    helpers: Option<ThreadPool>,
    /// The least time that a tile has taken. It decides how many threads run, and so no result.
    tile_time: Option<Duration>,
    /// Per row of a tile, its weighted sum over the tiles.
    sums: Vec<Lanes>,
}

struct Tile {
    sampler: Sampler,
    /// How many lanes hold a sample: all, except perhaps in the last tile.
    count: usize,
    /// The deviations from the plan that were rolled out.
    deviations: Vec<Lanes>,
    /// The deviations as they were drawn, if it is those that are averaged.
    unclamped: Option<Vec<Lanes>>,
    clipped: f32,
}

impl Samples {
    pub(crate) fn new(problem: &Problem, task: &Task, settings: &Settings) -> Result<Self, Error> {
        let rows = vec![Lanes::ZERO; problem.plan.len()];
        let tile = |index: usize| Tile {
            sampler: Sampler::new(&settings.noise, index, settings.samples),
            count: (settings.samples - index * LANES).min(LANES),
            deviations: rows.clone(),
            unclamped: (settings.update == Update::Unclamped).then(|| rows.clone()),
            clipped: 0.0,
        };
        let spread = |(index, input)| match &settings.noise.spread {
            Some::<Vec<f64>>(spreads) => (spreads[index] / unit(input)) as f32,
            None => (DEFAULT_SPREAD * input.limits.half_range() / unit(input)) as f32,
        };
        let tiles = settings.samples.div_ceil(LANES);
        let threads = settings.threads.min(tiles);
        let helpers =
            (threads > 1).then(|| ThreadPoolBuilder::new().num_threads(threads - 1).build());
        let refused = |error| Error::invalid("the threads", format!("could not start: {error}"));
        Ok(Self {
            tiles: (0..tiles).map(tile).collect(),
            outcomes: vec![Outcome { cost: Lanes::ZERO, violation: Lanes::ZERO }; tiles],
            spreads: task.inputs.iter().enumerate().map(spread).collect(),
            workspaces: (0..threads).map(|_| problem.workspace()).collect(),
            helpers: helpers.transpose().map_err(refused)?,
            tile_time: None,
            sums: rows,
        })
    }

    /// Makes room for costs that were added to the problem.
    pub(crate) fn refit(&mut self, problem: &Problem) {
        self.workspaces.fill_with(|| problem.workspace());
        self.tile_time = None;
    }

    pub(crate) fn seed(&mut self, seed: u64) {
        let mut seeds = SplitMix64::seed_from_u64(seed);
        self.tiles.iter_mut().for_each(|tile| tile.sampler.seed(&mut seeds));
    }

    /// Draws every sample afresh and evaluates it.
    pub(crate) fn run(&mut self, problem: &Problem) {
        let threads = self.worthwhile_threads();
        let jobs = self.tiles.iter_mut().zip(&mut self.outcomes);
        let (spreads, (own, others)) = (&self.spreads, self.workspaces[..threads].split_at_mut(1));
        let Some(helpers) = &self.helpers else {
            return jobs
                .for_each(|(tile, outcome)| *outcome = tile.run(problem, spreads, &mut own[0]));
        };
        // The caller works too, and each thread takes the next tile, so a late one takes fewer.
        let jobs = Mutex::new(jobs);
        let next = || jobs.lock().unwrap_or_else(PoisonError::into_inner).next();
        let drain = |work: &mut Workspace| {
            let (start, mut count) = (Instant::now(), 0);
            while let Some((tile, outcome)) = next() {
                *outcome = tile.run(problem, spreads, work);
                count += 1;
            }
            start.elapsed().checked_div(count)
        };
        let tile_time = helpers.in_place_scope(|scope| {
            others.iter_mut().for_each(|work| scope.spawn(|_| _ = drain(work)));
            drain(&mut own[0])
        });
        self.tile_time = self.tile_time.into_iter().chain(tile_time).min();
    }

    fn worthwhile_threads(&self) -> usize {
        let shares = |time: Duration| time.div_duration_f64(LEAST_WORK_PER_THREAD);
        let shares = self.tile_time.map_or(f64::INFINITY, shares) * self.tiles.len() as f64;
        (shares as usize).clamp(1, self.workspaces.len())
    }

    /// Writes the weighted average of the deviations.
    pub(crate) fn average(&mut self, weights: &[Lanes], average: &mut [f32]) {
        vectorize(
            #[inline(always)]
            |cpu| {
                self.sums.fill(Lanes::ZERO);
                for (tile, &weights) in self.tiles.iter().zip(weights) {
                    if sum(&weights) == 0.0 {
                        continue;
                    }
                    let rows = tile.unclamped.as_ref().unwrap_or(&tile.deviations);
                    for (sums, row) in self.sums.iter_mut().zip(rows) {
                        *sums = Lanes::from_fn(|i| cpu.mul_add(weights[i], row[i], sums[i]));
                    }
                }
                for (average, sums) in average.iter_mut().zip(&self.sums) {
                    *average = sum(sums);
                }
            },
        );
    }

    /// Writes one sample's deviation.
    pub(crate) fn copy(&self, place: Place, deviation: &mut [f32]) {
        for (value, row) in deviation.iter_mut().zip(&self.tiles[place.tile].deviations) {
            *value = row[place.lane];
        }
    }

    /// The share of the sampled inputs that a limit or a rate limit moved.
    pub(crate) fn clipped_share(&self) -> f64 {
        let clipped: f64 = self.tiles.iter().map(|tile| f64::from(tile.clipped)).sum();
        let samples: usize = self.tiles.iter().map(|tile| tile.count).sum();
        clipped / (samples * self.sums.len()) as f64
    }
}

impl Tile {
    fn run(&mut self, problem: &Problem, spreads: &[f32], work: &mut Workspace) -> Outcome {
        self.sampler.draw(spreads, &mut self.deviations);
        if let Some(unclamped) = &mut self.unclamped {
            unclamped.copy_from_slice(&self.deviations);
        }
        let mut outcome = problem.evaluate(&mut self.deviations, work, &mut []);
        outcome.cost.0[self.count..].fill(f32::INFINITY);
        work.inputs.clipped.0[self.count..].fill(0.0);
        self.clipped = sum(&work.inputs.clipped);
        outcome
    }
}
