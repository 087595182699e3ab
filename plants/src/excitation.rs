//! Driving a plant at random, for a log to learn from.

use klift_core::{Episode, Error, Interval, Matrix, Signals, Task};
use rand::RngExt;

use crate::disturbance::Surroundings;
use crate::plant::is_lost;
use crate::random::{Random, streams, uniform};
use crate::{Noise, Plant, Region, Site};

/// The most numbers that one simulation may record: 2 GB of them.
const MAX_RECORDED_VALUES: usize = 250_000_000;

/// Open-loop episodes from random starts under random inputs.
///
/// On each step, each input keeps its value with probability `hold`, and is
/// otherwise drawn again, uniformly. An unstable plant needs many short episodes.
#[derive(Clone, Debug)]
pub struct Excitation {
    /// Where episodes start.
    pub start: Region,
    /// The range of each input, then of each measured disturbance.
    pub drives: Vec<Interval>,
    /// How many episodes to record.
    pub episodes: usize,
    /// The steps in each. It has one row more.
    pub steps: usize,
    /// The probability that an input keeps its value.
    pub hold: f64,
    /// The noise on the plant and in the log.
    pub noise: Noise,
    /// Whether an episode ends early where the plant [has failed](Plant::has_failed).
    pub end_at_failure: bool,
}

impl Excitation {
    /// 500 noise-free episodes of 20 steps that span the input limits of `task`. Inputs are held
    /// with probability ½, and an episode ends early at a failure.
    pub fn new(task: &Task, start: Region) -> Self {
        Self {
            start,
            drives: task.inputs.iter().map(|input| input.limits).collect(),
            episodes: 500,
            steps: 20,
            hold: 0.5,
            noise: Noise::NONE,
            end_at_failure: true,
        }
    }

    /// Sets the number of episodes.
    pub fn episodes(self, episodes: usize) -> Self {
        Self { episodes, ..self }
    }

    /// Sets the steps in each episode.
    pub fn steps(self, steps: usize) -> Self {
        Self { steps, ..self }
    }

    /// Sets the probability that an input keeps its value.
    pub fn hold(self, hold: f64) -> Self {
        Self { hold, ..self }
    }

    /// Simulates the episodes. Asking for more of them leaves the earlier ones as they were.
    pub fn record(&self, plant: &dyn Plant, seed: u64) -> Result<Vec<Episode>, Error> {
        let signals = plant.describe();
        self.validate(&signals)?;
        let (noise, mut stream) = (self.noise.on(plant), streams(seed));
        (0..self.episodes)
            .map(|_| {
                let mut random = stream();
                let mut surroundings = Surroundings::new(&noise, &signals, &mut stream)?;
                let start = self.start.draw(&mut random);
                Error::check_size("states in the start", signals.states.len(), start.len())?;
                self.episode(plant, start, &mut random, &mut surroundings)
            })
            .collect()
    }

    fn episode(
        &self,
        plant: &dyn Plant,
        mut state: Vec<f64>,
        random: &mut Random,
        surroundings: &mut Surroundings,
    ) -> Result<Episode, Error> {
        let mut predictor = plant.predictor();
        let (mut next, mut drive) = (state.clone(), vec![0.0; self.drives.len()]);
        let (mut states, mut drives) =
            (Matrix::zeros(0, state.len()), Matrix::zeros(0, drive.len()));
        for step in 0..=self.steps {
            states.push_row(&state);
            surroundings.add(Site::Sensor, step, &state, states.row_mut(step));
            if step == self.steps || self.end_at_failure && is_lost(plant, &state) {
                break;
            }
            for (value, &range) in drive.iter_mut().zip(&self.drives) {
                if step == 0 || random.random::<f64>() >= self.hold {
                    *value = uniform(random, range);
                }
            }
            predictor.predict(&state, &drive, &mut next);
            surroundings.add(Site::State, step, &state, &mut next);
            if !next.iter().all(|value| value.is_finite()) {
                break;
            }
            drives.push_row(&drive);
            state.copy_from_slice(&next);
        }
        Episode::new(states, drives)
    }

    fn validate(&self, signals: &Signals) -> Result<(), Error> {
        signals.validate()?;
        let what = "ranges of inputs and disturbances in the excitation";
        Error::check_size(what, signals.drive_len(), self.drives.len())?;
        let mut ranges = self.drives.iter().chain(&self.start.bounds);
        if let Some(range) = ranges.find(|range| !range.is_bounded() || range.low > range.high) {
            let why = "must be finite, with the lower end first";
            return Err(Error::invalid(format!("the excitation's range {range}"), why));
        }
        if !(0.0..=1.0).contains(&self.hold) {
            let why = format!("is a probability, so must be from 0 to 1, not {}", self.hold);
            return Err(Error::invalid("the excitation's `hold`", why));
        }
        check_length(self.episodes.saturating_mul(self.steps.saturating_add(1)), signals)
    }
}

/// Refuses a simulation whose record would not fit in memory.
pub(crate) fn check_length(rows: usize, signals: &Signals) -> Result<(), Error> {
    let most = MAX_RECORDED_VALUES / (signals.states.len() + signals.drive_len());
    if rows <= most {
        return Ok(());
    }
    let why = format!("is over this plant's limit of {most}; ask for fewer episodes or steps");
    Err(Error::invalid(format!("a simulation of {rows} rows"), why))
}
