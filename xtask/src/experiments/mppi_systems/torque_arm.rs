//! Predicting and posing an arm that is driven by joint torques.

use klift_plants::{ClosedLoop, Plant, Run, TorqueArm};

use super::reaching::Reach;
use super::study::{Case, Pair, Predictions, Study, Tuning, record};
use crate::Result;
use crate::experiment::{Cell, Context, Judge, Outcome};

pub(super) const LIFTED: usize = 16;
const TUNING: Tuning = Tuning { samples: 1024, horizon: 30, spread: &[0.6, 0.3], temperature: 0.5 };
/// A fifth of the standard limits, under which the arm mostly coasts.
const WEAK_TORQUES: [f64; 2] = [0.4, 0.2];

pub(super) fn run(context: &Context, predictions: &mut Predictions) -> Result<Outcome> {
    let plant = TorqueArm::default();
    let weak_plant = TorqueArm { torque_limits: WEAK_TORQUES, ..plant };
    let study = Study::train(record(context, &plant, &plant.excitation())?, LIFTED)?;
    let weak = Pair::train(record(context, &weak_plant, &weak_plant.excitation())?, LIFTED)?;
    let inertia = Judge::Same(
        "The inertia depends on the elbow, so the stronger the torques, the more the bilinear terms explain. The paper does not publish its torques.",
    );
    let steps = plant.excitation().steps;
    for (torques, pair) in [("weak", &weak), ("standard", &study.pair)] {
        let (label, errors) = (
            format!("torque arm tip, {torques} torques, deep"),
            pair.errors(&pair.logs.test, steps)?,
        );
        predictions
            .row(&label, steps, (&[errors], "m"), |ratio: Cell| ratio.paper(0.88..=0.98, inertia));
    }
    let reach = Reach {
        name: "torque-arm",
        title: "Torque arm: reaching a pose",
        trials: context.size(20, 1),
        near: 0.02,
        note: "From rest with each joint up to 1 rad off, for 4 s, on a quadratic cost of the joints. \
               The distance is the tip's. N = 16, K = 1024, T = 30. The paper closes no loop on this \
               arm, so the sizes and the tuning are ours. A torque moves a joint's sine in proportion \
               to its cosine, so over whole turns a linear model cannot tell which way it steers.",
    };
    reach.compare(context, &study, |case, seed| pose(&plant, case, seed), |_, median| median)
}

fn pose(plant: &TorqueArm, case: &Case, seed: u64) -> Result<(Run, Vec<f64>)> {
    let task = plant.task();
    let goal: Vec<f64> = task.states.iter().map(|state| state.target).collect();
    let run =
        case.control(&ClosedLoop::new(plant).seed(seed), &task, case.settings(&TUNING, seed))?;
    Ok((run, plant.output(&goal)))
}
