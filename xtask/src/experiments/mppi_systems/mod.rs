//! The second paper's main table: oracle, linear and bilinear rollouts, one module per system.

mod body_frame;
mod drone;
mod unicycle;

use klift_core::{Supervisor, System, Task};
use klift_mppi::Mppi;
use klift_report::{Axis, Panel};

use crate::Result;
use crate::experiment::{Context, Experiment, Outcome};

pub(super) const EXPERIMENT: Experiment =
    Experiment::new("mppi-systems", "Oracle, linear and bilinear rollouts, system by system", run);

const SYSTEMS: &[fn(&Context) -> Result<Outcome>] = &[unicycle::run, drone::run];

/// The seed of the log behind the closed-loop models, and the first of those behind prediction.
const TRAINING_SEED: u64 = 1000;
/// The seed of the held-out episodes.
const TEST_SEED: u64 = 2000;

/// Whose MPPI runs.
#[derive(Clone, Copy, PartialEq)]
enum Sampler {
    Paper,
    Default,
}

fn run(context: &Context) -> Result<Outcome> {
    SYSTEMS.iter().try_fold(Outcome::default(), |all, system| Ok(all.and(system(context)?)))
}

fn supervise(system: &dyn System, task: &Task, mppi: Mppi) -> Result<Supervisor> {
    Ok(Supervisor::new(system, task, Box::new(mppi))?)
}

/// Axes for paths seen from above.
fn top_view(title: &str) -> Panel {
    Panel::new(Axis::new("x", "m"), Axis::new("y", "m")).title(title).equal_aspect()
}
