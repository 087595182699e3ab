//! A method's time per tick, and its bytes.

use std::time::{Duration, Instant};

use klift_plants::Run;

use super::method::Method;
use super::trials::{PRACTICE, history};
use crate::Result;
use crate::experiment::statistics::{mean, quantile};
use crate::experiment::{Cell, Context};
use crate::streaming::Study;

pub(super) const MICROSECONDS: f64 = 1e6;
pub(super) const KILOBYTE: f64 = 1e3;
/// A tick's time is the least over identical runs, which leaves out interruptions. They are repeated
/// at most this often, and no more once they have taken this long.
const REPEATS: usize = 3;
const ENOUGH: Duration = Duration::from_secs(1);
/// The length of an episode in which there is something to learn on every tick.
const BUSY_STEPS: usize = 25;
/// The adaptive loop's stages, as its diagnostics name them.
pub(super) const STAGES: [&str; 5] = ["lift", "learn", "gain", "control", "filter"];

pub(super) const NOTE: &str = "A tick is on one thread, with the lift and the supervisor, and its \
    spread is over ticks. The paper's times are of MATLAB on an Intel i7-10700K.";

pub(super) struct Footprint {
    /// The microseconds of each tick.
    ticks: Vec<f64>,
    /// The same for each of the [`STAGES`], if the loop timed them.
    pub(super) stages: [Vec<f64>; STAGES.len()],
    /// The bytes that the supervisor and its controller hold.
    heap: f64,
    /// The bytes of a checkpoint, if it learns.
    saved: Option<f64>,
}

impl Footprint {
    /// On the standard episodes of the first seed that has a controller.
    pub(super) fn of(context: &Context, study: &Study, method: &Method) -> Result<Option<Self>> {
        let episodes = if method.learns { PRACTICE + 1 } else { 1 };
        let schedule = (episodes, study.plant.episode_steps());
        let attempt = |seed| Self::measure(study, method, seed, schedule).transpose();
        (0..context.size(10, 3)).find_map(attempt).transpose()
    }

    /// On short episodes, in which a loop never comes to rest and so never skips its learning.
    pub(super) fn busy(context: &Context, study: &Study, method: &Method) -> Result<Self> {
        let schedule = (context.size(12, 2), BUSY_STEPS);
        Ok(Self::measure(study, method, 0, schedule)?.ok_or("there is no controller to time")?)
    }

    pub(super) fn mean_tick(&self) -> f64 {
        mean(&self.ticks)
    }

    pub(super) fn tick(&self) -> Cell {
        Cell::mean(&self.ticks).unit("µs").timing()
    }

    pub(super) fn ticks(&self) -> &[f64] {
        &self.ticks
    }

    pub(super) fn memory(&self) -> Cell {
        Cell::value(self.heap / KILOBYTE).unit("kB")
    }

    pub(super) fn checkpoint(&self) -> Cell {
        self.saved.map_or_else(Cell::blank, |bytes| Cell::value(bytes / KILOBYTE).unit("kB"))
    }

    /// How many times faster it is than `other`.
    pub(super) fn speed_up(&self, other: &Self) -> Cell {
        Cell::value(other.mean_tick() / self.mean_tick()).unit("×").timing()
    }

    /// How many times smaller it is than `other`.
    pub(super) fn saving(&self, other: &Self) -> Cell {
        Cell::value(other.heap / self.heap).unit("×")
    }

    fn measure(
        study: &Study,
        method: &Method,
        seed: u64,
        (episodes, steps): (usize, usize),
    ) -> Result<Option<Self>> {
        let (began, mut best) = (Instant::now(), None::<Self>);
        for _ in 0..REPEATS {
            let Some(mut supervisor) = method.build(study, seed)? else { return Ok(None) };
            let episode = |index| study.episode(&*study.plant, seed, index).steps(steps);
            let runs = (0..episodes).map(|index| episode(index).run(&mut supervisor));
            let runs: Vec<Run> = runs.collect::<std::result::Result<_, _>>()?;
            let latencies = runs.iter().flat_map(|run| &run.latencies);
            let stage = |name| history(&runs, &format!("{name}_seconds"));
            let saved = supervisor.checkpoint().ok().map(|checkpoint| checkpoint.bytes() as f64);
            let this = Self {
                ticks: latencies.map(|time| time.as_secs_f64() * MICROSECONDS).collect(),
                stages: STAGES.map(|name| stage(name).iter().map(|it| it * MICROSECONDS).collect()),
                saved: saved.filter(|_| method.learns),
                // What it frees is what it held, on whichever thread that was allocated.
                heap: -allocation_counter::measure(|| drop(supervisor)).bytes_current as f64,
            };
            best = Some(match best {
                Some(best) => best.least(&this),
                None => this,
            });
            if began.elapsed() > ENOUGH {
                break;
            }
        }
        Ok(best)
    }

    fn least(mut self, other: &Self) -> Self {
        let own = self.stages.iter_mut().chain([&mut self.ticks]).flatten();
        let others = other.stages.iter().chain([&other.ticks]).flatten();
        own.zip(others).for_each(|(own, other)| *own = own.min(*other));
        self
    }
}

/// The microseconds below which this share of some times lies.
pub(super) fn percentile(times: &[f64], share: f64) -> Cell {
    Cell::value(quantile(times, share)).unit("µs").timing()
}

/// A cell of a footprint, or a blank if there was no controller to measure.
pub(super) fn or_blank(footprint: Option<&Footprint>, cell: impl Fn(&Footprint) -> Cell) -> Cell {
    footprint.map_or_else(Cell::blank, cell)
}
