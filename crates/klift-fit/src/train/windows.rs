//! A log cut into short runs, laid side by side in lanes.

use klift_core::{Episode, LANES, Lanes, System};
use klift_lift::Source;
use klift_model::{Model, Simulator};
use rand::seq::SliceRandom;

use crate::Error;
use crate::regression::check_episodes;
use crate::validation::check_horizon;

/// The most steps that a set of runs should have in all. It bounds the memory of their tiles.
pub(super) const MOST_STEPS: usize = 1 << 18;
/// Enough runs to tell the size of each state's error.
pub(super) const SUMMARY_RUNS: usize = 256;
/// Errors are counted up to this many times that of holding still. Past it a run has diverged.
pub(super) const DIVERGED: f64 = 100.0;
/// Under this share of the hold-still error a state is well predicted, and gains no more weight.
const GOOD_SHARE: f64 = 0.01;

/// Where runs start. None crosses an episode, so one near an episode's end is shorter.
#[derive(Clone)]
pub(super) struct Windows<'a> {
    runs: Vec<Run<'a>>,
}

#[derive(Clone, Copy)]
struct Run<'a> {
    episode: &'a Episode,
    /// The last known row.
    row: usize,
    steps: usize,
}

/// Up to [`LANES`] runs, scaled as the model scales them.
pub(super) struct Tile {
    /// The variables where each run starts.
    pub(super) variables: Vec<Lanes>,
    /// The input features, step after step.
    pub(super) factors: Vec<Lanes>,
    /// The measured increments, step after step.
    pub(super) increments: Vec<Lanes>,
    /// Each step's share of its run's loss: 0 past the end of the run.
    pub(super) shares: Vec<Lanes>,
    pub(super) runs: usize,
}

impl<'a> Windows<'a> {
    /// At most `count` runs of up to `horizon` steps, spread evenly over `episodes`. Each has
    /// `delays` rows of history, and at least half the steps that its episode could give.
    pub(super) fn new(
        episodes: &'a [Episode],
        delays: usize,
        horizon: usize,
        count: usize,
    ) -> Self {
        let choices = |e: &Episode| e.pairs(delays) - e.pairs(delays).min(horizon) / 2;
        let total: usize = episodes.iter().map(choices).sum();
        let count = count.min(total);
        let mut picks = (0..count).map(|run| run * total / count).peekable();
        let (mut runs, mut passed) = (Vec::with_capacity(count), 0);
        for episode in episodes {
            while let Some(pick) = picks.next_if(|&pick| pick < passed + choices(episode)) {
                let row = delays + pick - passed;
                runs.push(Run { episode, row, steps: episode.pairs(row).min(horizon) });
            }
            passed += choices(episode);
        }
        Self { runs }
    }

    /// At most `count` of the runs, spread evenly.
    pub(super) fn thinned(&self, count: usize) -> Self {
        let count = count.min(self.runs.len());
        Self { runs: (0..count).map(|run| self.runs[run * self.runs.len() / count]).collect() }
    }

    /// Mixes the runs, so that each tile is a fair sample of the log.
    pub(super) fn shuffle(&mut self, rng: &mut impl rand::Rng) {
        self.runs.shuffle(rng);
    }

    pub(super) fn tiles(&self, model: &Model) -> Vec<Tile> {
        self.runs.chunks(LANES).map(|runs| Tile::new(model, runs)).collect()
    }

    /// Each state's mean squared error, in `f64`, of holding still and of `model`. A run that
    /// diverges counts as [`DIVERGED`].
    pub(super) fn errors(&self, model: &Model) -> Errors {
        let states = &model.signals().states;
        let mut simulator = Simulator::new(model);
        let mut window = vec![0.0; model.signals().window_len(model.delays())];
        let mut errors = Errors { held: vec![0.0; states.len()], model: vec![0.0; states.len()] };
        let mut runs = Vec::new();
        for &Run { episode, row, steps } in &self.runs {
            episode.window(row, &mut window);
            simulator.start(&window);
            let (mut run, share) =
                (vec![0.0; states.len()], 1.0 / (steps * self.runs.len()) as f64);
            for row in row..row + steps {
                let predicted = simulator.step(episode.drives().row(row));
                for (index, &measured) in episode.states().row(row + 1).iter().enumerate() {
                    let square = |value| states[index].difference(value, measured).powi(2) * share;
                    run[index] += square(predicted[index]);
                    errors.held[index] += square(window[index]);
                }
            }
            runs.push(run);
        }
        let cap = DIVERGED.powi(2) / self.runs.len() as f64;
        for (index, sum) in errors.model.iter_mut().enumerate() {
            *sum = runs.iter().map(|run| run[index].min(cap * errors.held[index])).sum();
        }
        errors
    }
}

/// Mean squared errors in each state's physical unit.
pub(super) struct Errors {
    held: Vec<f64>,
    model: Vec<f64>,
}

impl Errors {
    /// Each state's squared error as a share of that of holding still, if it moves.
    fn shares(&self) -> impl Iterator<Item = Option<f64>> {
        self.model.iter().zip(&self.held).map(|(model, &held)| (held > 0.0).then(|| model / held))
    }

    /// For each increment, the scaled mean squared error of its state when that holds still.
    pub(super) fn movements(&self, model: &Model) -> Vec<f64> {
        per_increment(model, &self.held)
    }

    /// The same for the model's error.
    pub(super) fn misses(&self, model: &Model) -> Vec<f64> {
        per_increment(model, &self.model)
    }

    /// The geometric mean over states of the error, as a share of that of holding still.
    pub(super) fn score(&self) -> f64 {
        let log = |share: f64| (share.sqrt() / GOOD_SHARE).ln_1p();
        let logs: Vec<f64> = self.shares().flatten().map(log).collect();
        GOOD_SHARE * (logs.iter().sum::<f64>() / logs.len().max(1) as f64).exp_m1()
    }

    /// The weight of each increment's squared error, at which holding still has an error of about 1
    /// and every state that moves has the same share of it.
    pub(super) fn even_weights(&self, model: &Model) -> Vec<f64> {
        self.weights(model, |_| 1.0)
    }

    /// The same, with states counting as they do in the [score](Self::score): by relative gain.
    pub(super) fn urgent_weights(&self, model: &Model) -> Vec<f64> {
        self.weights(model, |share| (share.sqrt().min(1.0) + GOOD_SHARE).powi(-2))
    }

    fn weights(&self, model: &Model, urgency: fn(f64) -> f64) -> Vec<f64> {
        let urgencies: Vec<f64> = self.shares().map(|share| share.map_or(0.0, urgency)).collect();
        let total: f64 = urgencies.iter().sum();
        let weight = |(source, held): (Source, f64)| {
            if held > 0.0 { urgencies[source.index()] / (total * held) } else { 0.0 }
        };
        let sources = model.dictionary().basis().increments();
        sources.into_iter().zip(self.movements(model)).map(weight).collect()
    }
}

/// Each state's physical square, as the scaled square of each of its increments.
fn per_increment(model: &Model, squares: &[f64]) -> Vec<f64> {
    let basis = model.dictionary().basis();
    let scaled = |source: Source| squares[source.index()] / basis.scale(source).scale.powi(2);
    basis.increments().into_iter().map(scaled).collect()
}

impl Tile {
    fn new(model: &Model, runs: &[Run]) -> Self {
        let (basis, input_lift) = (model.dictionary().basis(), model.parts().input_lift);
        let steps = runs.iter().map(|run| run.steps).max().unwrap_or(0);
        let mut window = vec![0.0; basis.window_len()];
        let mut variables = vec![0.0; basis.variables().len()];
        let mut factors = vec![0.0; input_lift.size(basis.signals().drive_len())];
        let mut increments = vec![0.0; basis.increments().len()];
        let mut tile = Self {
            variables: vec![Lanes::ZERO; variables.len()],
            factors: vec![Lanes::ZERO; steps * factors.len()],
            increments: vec![Lanes::ZERO; steps * increments.len()],
            shares: vec![Lanes::ZERO; steps],
            runs: runs.len(),
        };
        // Spare lanes repeat a run with no share, so that they hold ordinary numbers.
        for (lane, &Run { episode, row, steps }) in (0..LANES).zip(runs.iter().cycle()) {
            let put = |all: &mut [Lanes], step: usize, values: &[f64]| {
                let slots = all[step * values.len()..].iter_mut();
                slots.zip(values).for_each(|(slot, &value)| slot[lane] = value as f32);
            };
            episode.window(row, &mut window);
            basis.encode(&window, &mut variables);
            put(&mut tile.variables, 0, &variables);
            for (step, row) in (row..row + steps).enumerate() {
                let (states, drive) = (episode.states(), episode.drives().row(row));
                input_lift.evaluate(&basis.scaling().drives, drive, &mut factors);
                basis.measure_increments(states.row(row), states.row(row + 1), &mut increments);
                put(&mut tile.factors, step, &factors);
                put(&mut tile.increments, step, &increments);
                put(&mut tile.shares, step, &[f64::from(lane < runs.len()) / steps as f64]);
            }
        }
        tile
    }

    pub(super) fn count_runs(tiles: &[Self]) -> f64 {
        tiles.iter().map(|tile| tile.runs).sum::<usize>() as f64
    }

    pub(super) fn steps(&self) -> usize {
        self.shares.len()
    }
}

/// Checks each log, and returns the horizon that the first of them allows.
pub(super) fn usable_horizon(
    model: &Model,
    logs: [&[Episode]; 2],
    horizon: usize,
) -> Result<usize, Error> {
    check_horizon(Some(horizon))?;
    let delays = model.delays();
    logs.iter().try_for_each(|episodes| check_episodes(model.signals(), episodes, delays))?;
    let longest = logs[0].iter().map(|episode| episode.pairs(delays)).max().unwrap_or(1);
    Ok(horizon.min(longest))
}
