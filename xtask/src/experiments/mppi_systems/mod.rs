//! The second paper's main table: oracle, linear and bilinear rollouts, one module per system.

mod body_frame;
mod cable_arm;
mod drone;
mod pendulum;
mod quadrotor;
mod reaching;
mod study;
mod torque_arm;
mod unicycle;

use klift_report::{Axis, Panel};

use crate::Result;
use crate::experiment::{Context, Experiment, Outcome};
use study::Predictions;

pub(super) const EXPERIMENT: Experiment =
    Experiment::new("mppi-systems", "Oracle, linear and bilinear rollouts, system by system", run)
        .training_networks();

/// Each system's plant, and the size of its lifted vector.
pub(super) const LIFTED_SIZES: [(&str, usize); 6] = [
    ("unicycle", unicycle::LIFTED),
    ("drone", drone::LIFTED),
    ("pendulum", pendulum::LIFTED),
    ("quadrotor", quadrotor::LIFTED),
    ("torque-arm", torque_arm::LIFTED),
    ("cable-arm", cable_arm::LIFTED),
];

/// Each adds its rows to the table of predictions, and returns its closed loops.
const SYSTEMS: [fn(&Context, &mut Predictions) -> Result<Outcome>; 6] =
    [unicycle::run, drone::run, pendulum::run, quadrotor::run, torque_arm::run, cable_arm::run];

fn run(context: &Context) -> Result<Outcome> {
    let (mut predictions, mut closed_loops) = (Predictions::new(), Outcome::default());
    for system in SYSTEMS {
        closed_loops = closed_loops.and(system(context, &mut predictions)?);
    }
    Ok(Outcome::default().table(predictions.into_table()).and(closed_loops))
}

/// Axes for paths seen from above.
fn top_view(title: &str) -> Panel {
    Panel::new(Axis::new("x", "m"), Axis::new("y", "m")).title(title).equal_aspect()
}
