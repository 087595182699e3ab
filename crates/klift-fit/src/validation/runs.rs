//! Multi-step predictions along logged episodes, and the sums of their squared errors.

use klift_core::{Episode, Interval, Logged, Matrix, Signals, System};
use klift_model::{Model, Simulator};

use super::{Divergence, Errors};

/// A prediction has diverged once it is wrong by this many times the state's whole range.
const DIVERGED_RANGES: f64 = 100.0;

/// Where predictions start. Each runs on the logged drive to the horizon or its episode's end.
pub(crate) struct Runs<'a> {
    signals: &'a Signals,
    episodes: &'a [Episode],
    /// Each run's episode, and its last known row.
    starts: Vec<(usize, usize)>,
    horizon: usize,
    /// Per state, the error past which a run has diverged.
    tolerances: Vec<f64>,
}

/// Squared errors by step and state, summed over runs.
pub(crate) struct Tally {
    squares: Matrix,
    counts: Vec<usize>,
    divergence: Option<Divergence>,
}

impl<'a> Runs<'a> {
    /// At most `count` runs, spread evenly, that each have `delays` rows of history. `logged`
    /// gives the ranges by which divergence is judged.
    pub(crate) fn new(
        (signals, logged): (&'a Signals, &Logged),
        episodes: &'a [Episode],
        delays: usize,
        horizon: usize,
        count: usize,
    ) -> Self {
        let choices = |episode: &Episode| match episode.pairs(delays) {
            0 => 0,
            pairs => 1 + pairs.saturating_sub(horizon),
        };
        let total: usize = episodes.iter().map(choices).sum();
        let count = count.min(total);
        let mut picks = (0..count).map(|run| run * (total - 1) / (count - 1).max(1)).peekable();
        let (mut starts, mut passed) = (Vec::new(), 0);
        for (index, episode) in episodes.iter().enumerate() {
            while let Some(pick) = picks.next_if(|&pick| pick < passed + choices(episode)) {
                starts.push((index, delays + pick - passed));
            }
            passed += choices(episode);
        }
        let tolerances = logged.states.iter().map(|state| tolerance(state.range)).collect();
        Self { signals, episodes, starts, horizon, tolerances }
    }

    pub(crate) fn len(&self) -> usize {
        self.starts.len()
    }

    /// The steps that all the runs take together.
    pub(crate) fn steps(&self) -> usize {
        self.starts.iter().map(|&(episode, row)| self.length(episode, row)).sum()
    }

    /// The episode and the last known row of each run, with its number of steps.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&'a Episode, usize, usize)> {
        let run =
            |&(index, row): &(usize, usize)| (&self.episodes[index], row, self.length(index, row));
        self.starts.iter().map(run)
    }

    /// The share of the runs that `model` diverges on.
    pub(crate) fn diverging_share(&self, model: &Model) -> f64 {
        let mut runner = Runner::new(model);
        let diverges = |&(episode, row, steps): &(&Episode, usize, usize)| {
            runner.start(episode, row);
            (row..row + steps).any(|row| {
                let predicted = runner.simulator.step(episode.drives().row(row));
                self.squared_errors(predicted, episode, row + 1).any(|square| square.is_none())
            })
        };
        self.iter().filter(diverges).count() as f64 / self.len().max(1) as f64
    }

    fn length(&self, episode: usize, row: usize) -> usize {
        self.episodes[episode].pairs(row).min(self.horizon)
    }

    /// Each state's squared error at `row`, or `None` where it has diverged.
    fn squared_errors(
        &self,
        predicted: &[f64],
        episode: &Episode,
        row: usize,
    ) -> impl Iterator<Item = Option<f64>> {
        let pairs = predicted.iter().zip(episode.states().row(row));
        let states = self.signals.states.iter().zip(&self.tolerances);
        pairs.zip(states).map(|((&predicted, &measured), (state, &tolerance))| {
            let error = state.difference(predicted, measured);
            (error.abs() <= tolerance).then_some(error * error)
        })
    }
}

/// A state that never moves is judged by its size, and one that is always 0 only by overflow.
fn tolerance(range: Interval) -> f64 {
    let sizes = [range.high - range.low, range.high.abs()];
    sizes.into_iter().find(|&size| size > 0.0).map_or(f64::from(f32::MAX), |s| DIVERGED_RANGES * s)
}

/// A simulator that starts from rows of episodes.
pub(crate) struct Runner {
    pub(crate) simulator: Simulator,
    window: Vec<f64>,
}

impl Runner {
    pub(crate) fn new(model: &Model) -> Self {
        let window = vec![0.0; model.signals().window_len(model.delays())];
        Self { simulator: Simulator::new(model), window }
    }

    /// Takes the rows up to `row` as known.
    pub(crate) fn start(&mut self, episode: &Episode, row: usize) {
        episode.window(row, &mut self.window);
        self.simulator.start(&self.window);
    }
}

impl Tally {
    /// The errors of each model on its runs, all together. With no model, the state holds still.
    pub(crate) fn errors<'a>(
        (states, horizon): (usize, usize),
        parts: impl IntoIterator<Item = (&'a Runs<'a>, Option<&'a Model>)>,
    ) -> Errors {
        let squares = Matrix::zeros(horizon, states);
        let mut tally = Self { squares, counts: vec![0; horizon], divergence: None };
        parts.into_iter().for_each(|(runs, model)| tally.add(runs, model));
        tally.finish()
    }

    fn add(&mut self, runs: &Runs, model: Option<&Model>) {
        let mut runner = model.map(Runner::new);
        for (episode, start, steps) in runs.iter() {
            runner.iter_mut().for_each(|runner| runner.start(episode, start));
            // From the earliest divergence on, every error is infinite already.
            'run: for step in 0..steps.min(self.finite_steps()) {
                let predicted = match &mut runner {
                    Some(runner) => runner.simulator.step(episode.drives().row(start + step)),
                    None => episode.states().row(start),
                };
                let squares = runs.squared_errors(predicted, episode, start + step + 1);
                for (sum, square) in self.squares.row_mut(step).iter_mut().zip(squares) {
                    let Some(square) = square else {
                        let (episode, row, step) =
                            (episode.label().to_owned(), start + 1, step + 1);
                        self.divergence = Some(Divergence { episode, row, step });
                        break 'run;
                    };
                    *sum += square;
                }
                self.counts[step] += 1;
            }
        }
    }

    fn finite_steps(&self) -> usize {
        self.divergence.as_ref().map_or(self.counts.len(), |divergence| divergence.step - 1)
    }

    fn finish(mut self) -> Errors {
        let (finite, states) = (self.finite_steps(), self.squares.cols());
        self.squares.as_mut_slice()[finite * states..].fill(f64::INFINITY);
        let root_mean = |sum: f64, count: usize| (sum / count.max(1) as f64).sqrt();
        let total = self.counts.iter().sum();
        Errors {
            by_step: Matrix::from_fn(self.counts.len(), states, |step, state| {
                root_mean(self.squares[(step, state)], self.counts[step])
            }),
            overall: (0..states).map(|s| root_mean(self.squares.column(s).sum(), total)).collect(),
            divergence: self.divergence,
        }
    }
}
