//! What a tick costs with learned rollouts, beside rollouts of the true equations.

use klift_core::{Supervisor, System};
use klift_fit::examine;
use klift_model::{Form, Recursion};
use klift_mppi::{Mppi, Settings, Terminal};
use klift_plants::{Plant, by_name};

use super::learning::Logs;
use super::mppi_systems::LIFTED_SIZES;
use crate::Result;
use crate::experiment::statistics::median;
use crate::experiment::{Cell, Context, Experiment, Judge, Outcome, Table};

pub(super) const EXPERIMENT: Experiment =
    Experiment::new("mppi-timing", "The time of a tick, by rollout", run);

const SAMPLES: usize = 1024;
const HORIZON: usize = 30;
/// A tick's time depends on a model's shape alone, so little is spent on its accuracy.
const TRAINING_EPISODES: usize = 200;
const TRAINING_STEPS: usize = 20;
/// The paper's times, which stand beside the largest of its models.
const PAPER_SYSTEM: &str = "quadrotor";
const PAPER_TRUE_MS: f64 = 13.0;
const PAPER_BILINEAR_MS: f64 = 3.9;

fn run(context: &Context) -> Result<Outcome> {
    let columns =
        ["system", "N", "inputs", "true dynamics", "linear", "bilinear", "with the tight tube"];
    let title = format!("A whole tick on one thread, K = {SAMPLES}, T = {HORIZON}");
    let mut table = Table::new(title, columns);
    let unlike = Judge::NotComparable(
        "The paper uses four threads of another processor, and does not name the system.",
    );
    for (name, size) in LIFTED_SIZES {
        let plant = by_name(name)?;
        let [mut truth, linear, mut bilinear, tube] = times(context, &*plant, size)?;
        if name == PAPER_SYSTEM {
            truth = truth.paper(PAPER_TRUE_MS, unlike);
            bilinear = bilinear.paper(PAPER_BILINEAR_MS, unlike);
        }
        let inputs = Cell::count(plant.describe().inputs.len());
        table.row(name, [Cell::count(size), inputs, truth, linear, bilinear, tube]);
    }
    table.note(
        "Medians, from the measured state to the input: lifting, noise, rollouts, costs, weights and \
         the check of the averaged plan. The models have deep dictionaries. The true equations run in \
         the same vector lanes, so where they are short they are the faster. No physics engine is timed.",
    );
    Ok(Outcome::default().table(table))
}

/// The tick on the true equations, the linear model, the bilinear one, and that with its tube.
fn times(context: &Context, plant: &dyn Plant, size: usize) -> Result<[Cell; 4]> {
    let mut logs =
        Logs::record(context, plant, &plant.excitation().episodes(TRAINING_EPISODES), 0)?;
    logs.schedule.steps = TRAINING_STEPS;
    let (linear, bilinear) = (logs.deep(Form::Linear, size)?, logs.deep(Form::Bilinear, size)?);
    let calibrated = examine(bilinear.clone(), &logs.training, logs.schedule.horizon)?;
    let with_tube = calibrated.carrying_tube(Recursion::Tight)?;
    let (task, state) = (plant.task(), plant.start().sample(0));
    let time = |system: &dyn System| -> Result<Cell> {
        // A fixed weight keeps the whole horizon on an unstable plant.
        let terminal = Terminal::Weight(1.0);
        let settings =
            Settings { samples: SAMPLES, horizon: HORIZON, terminal, ..Settings::default() };
        let mppi = Mppi::new(system, &task, settings)?;
        let mut supervisor = Supervisor::new(system, &task, Box::new(mppi))?;
        let seconds = context.time(|| supervisor.step(&state).status);
        Ok(Cell::value(1e3 * median(&seconds)).unit("ms").timing())
    };
    Ok([time(plant)?, time(&linear)?, time(&bilinear)?, time(&with_tube)?])
}
