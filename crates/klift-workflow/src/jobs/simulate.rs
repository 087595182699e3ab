//! Running a simulated plant, at random or under a controller.

use std::io::{self, Write};

use klift_core::{Episode, Signals};
use klift_data::TableWriter;
use klift_plants::{ClosedLoop, Plant, Run};
use serde::Serialize;

use crate::input::report;
use crate::ticks::TickCounter;
use crate::{Error, Progress, ProgressHook, Setup, TickSummary};

/// The most ticks in one closed-loop simulation, all of which are kept in memory.
const MAX_TICKS: usize = 5_000_000;

/// Episode seeds lie this far apart, so that runs with neighbouring seeds share no episode.
const SEED_STRIDE: u64 = 1 << 32;

/// How much to simulate. Each `None` is the plant's own choice.
#[derive(Clone, Copy, Debug, Default)]
pub struct Schedule {
    /// How many episodes.
    pub episodes: Option<usize>,
    /// The steps in each. Its log has one row more.
    pub steps: Option<usize>,
    /// Seeds the starts and the random inputs.
    pub seed: u64,
}

/// What a simulation recorded.
#[derive(Clone, Debug)]
pub struct Simulation {
    /// The plant's signals.
    pub signals: Signals,
    /// The log.
    pub episodes: Vec<Episode>,
    /// The full record of each closed-loop episode; none without a controller.
    pub runs: Vec<Run>,
    /// The figures.
    pub summary: SimulationSummary,
}

/// The figures of a simulation.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SimulationSummary {
    /// The episodes in the log.
    pub episodes: usize,
    /// Their rows.
    pub rows: usize,
    /// The sample time in seconds.
    pub dt: f64,
    /// How the controller did, if there was one.
    #[serde(flatten)]
    pub closed_loop: Option<LoopSummary>,
    /// What the user should know.
    pub warnings: Vec<String>,
}

/// How a controller did.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LoopSummary {
    /// The controller's name.
    pub controller: &'static str,
    /// The mean of the episodes' costs. One that failed has paid for fewer ticks.
    pub cost: f64,
    /// The sum of each episode's stage costs.
    pub costs: Vec<f64>,
    /// How many episodes ended early, since the plant fell or ran away.
    pub failures: usize,
    /// The errors of each weighted state.
    pub errors: Vec<ErrorSummary>,
    /// The statuses and the latency.
    #[serde(flatten)]
    pub ticks: TickSummary,
}

/// How far one state was from its target, in its own unit.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ErrorSummary {
    /// The state's name.
    pub state: String,
    /// The root mean square over all rows.
    pub rms: f64,
    /// The root mean square over the episodes' last rows.
    pub final_rms: f64,
    /// The largest magnitude on a last row.
    pub final_max: f64,
}

impl Simulation {
    /// Writes the log as CSV.
    pub fn write(&self, writer: impl Write) -> io::Result<()> {
        TableWriter::write_log(writer, &self.signals, &self.episodes)
    }

    fn new(signals: Signals, episodes: Vec<Episode>) -> Self {
        let summary = SimulationSummary {
            episodes: episodes.len(),
            rows: episodes.iter().map(Episode::len).sum(),
            dt: signals.dt,
            closed_loop: None,
            warnings: Vec::new(),
        };
        Self { signals, episodes, runs: Vec::new(), summary }
    }
}

/// Drives a plant at random, for a log to learn from.
pub fn excite(plant: &dyn Plant, schedule: Schedule) -> Result<Simulation, Error> {
    let mut excitation = plant.excitation();
    (excitation.episodes, excitation.steps) =
        schedule.lengths(excitation.episodes, excitation.steps)?;
    Ok(Simulation::new(plant.describe(), excitation.record(plant, schedule.seed)?))
}

/// Runs a plant under a controller, which keeps what it learns from one episode to the next.
pub fn close_loop(
    plant: &dyn Plant,
    setup: &mut Setup,
    schedule: Schedule,
    hook: ProgressHook,
) -> Result<Simulation, Error> {
    let (episodes, steps) = schedule.lengths(1, plant.episode_steps())?;
    if episodes.saturating_mul(steps) > MAX_TICKS {
        let why = format!("is over the limit of {MAX_TICKS} ticks; ask for fewer");
        return Err(klift_core::Error::invalid(
            format!("{episodes} episodes of {steps} steps"),
            why,
        )
        .into());
    }
    let run = |episode: u64| {
        report(
            hook,
            Progress { stage: "simulating", done: episode, total: Some(episodes as u64) },
        )?;
        let seed = schedule.seed.wrapping_add(episode * SEED_STRIDE);
        Ok(ClosedLoop::new(plant).steps(steps).seed(seed).run(&mut setup.supervisor)?)
    };
    let runs: Vec<Run> = (0..episodes as u64).map(run).collect::<Result<_, Error>>()?;
    let mut simulation =
        Simulation::new(plant.describe(), runs.iter().flat_map(Run::episodes).collect());
    simulation.summary.closed_loop = Some(summarise(setup.controller, &simulation.signals, &runs));
    simulation.summary.warnings = setup.warnings.clone();
    Ok(Simulation { runs, ..simulation })
}

impl Schedule {
    fn lengths(self, episodes: usize, steps: usize) -> Result<(usize, usize), klift_core::Error> {
        match (self.episodes.unwrap_or(episodes), self.steps.unwrap_or(steps)) {
            (0, _) | (_, 0) => Err(klift_core::Error::invalid(
                "a simulation",
                "needs at least one episode and one step",
            )),
            lengths => Ok(lengths),
        }
    }
}

fn summarise(controller: &'static str, signals: &Signals, runs: &[Run]) -> LoopSummary {
    let mut counter = TickCounter::new(signals.dt);
    for (&status, &latency) in runs.iter().flat_map(|run| run.statuses.iter().zip(&run.latencies)) {
        counter.record(status, latency);
    }
    let costs: Vec<_> = runs.iter().map(Run::cost).collect();
    let weighted = (0..signals.states.len()).filter(|&state| !runs[0].targets[(0, state)].is_nan());
    LoopSummary {
        controller,
        cost: costs.iter().sum::<f64>() / costs.len() as f64,
        costs,
        failures: runs.iter().filter(|run| run.failed()).count(),
        errors: weighted.map(|state| summarise_errors(signals, runs, state)).collect(),
        ticks: counter.summary(),
    }
}

fn summarise_errors(signals: &Signals, runs: &[Run], index: usize) -> ErrorSummary {
    let state = &signals.states[index];
    let error =
        |run: &Run, row| state.difference(run.states[(row, index)], run.targets[(row, index)]);
    let finals = || runs.iter().map(|run| error(run, run.steps()));
    ErrorSummary {
        state: state.name.clone(),
        rms: root_mean_square(
            runs.iter().flat_map(|run| (0..=run.steps()).map(|row| error(run, row))),
        ),
        final_rms: root_mean_square(finals()),
        final_max: finals().map(f64::abs).max_by(f64::total_cmp).unwrap_or(f64::NAN),
    }
}

fn root_mean_square(values: impl Iterator<Item = f64>) -> f64 {
    let (count, sum) =
        values.fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + value * value));
    f64::sqrt(sum / count)
}
