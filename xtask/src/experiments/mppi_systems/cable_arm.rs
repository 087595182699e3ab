//! Reaching with the tip of a cable-driven soft arm.

use klift_core::{Dynamics, Real, Signals, Task};
use klift_plants::{CableArm, ClosedLoop, Excitation, Plant, Region, Run};

use super::reaching::Reach;
use super::study::{Case, Pair, Predictions, Study, Tuning, record};
use crate::Result;
use crate::experiment::{Cell, Context, Judge, Outcome};
use crate::experiments::learning::Logs;

pub(super) const LIFTED: usize = 12;
const TUNING: Tuning = Tuning { samples: 1024, horizon: 15, spread: &[0.3; 6], temperature: 0.5 };
/// The bilinear error is so small that the optimiser's noise sets it, and one run says little.
const TRAINING_RUNS: usize = 6;
const BENDS: usize = 4;
const TIP: [&str; 3] = ["tip_x", "tip_y", "tip_z"];
/// An error of 1 cm costs 1.
const TIP_WEIGHT: f64 = 1e4;

pub(super) fn run(context: &Context, predictions: &mut Predictions) -> Result<Outcome> {
    let plant = WithTip(CableArm::default());
    predict(context, &plant, predictions)?;
    let study = Study::train(record(context, &plant, &plant.excitation())?, LIFTED)?;
    let reach = Reach {
        name: "cable-arm",
        title: "Soft arm: reaching",
        trials: context.size(20, 2),
        near: 0.002,
        note: "From a random shape to the tip of another, for 3 s. The cost sees the tip alone, which \
               the models must predict. N = 12, K = 1024, T = 15. The paper gives no figure for this \
               task, and the arm, the sizes and the tuning are ours.",
    };
    reach.compare(context, &study, |case, seed| touch(&plant, case, seed), |_, median| median)
}

fn predict(context: &Context, plant: &WithTip, predictions: &mut Predictions) -> Result {
    let excitation = plant.excitation();
    let errors = context.seeds("soft arm", context.size(TRAINING_RUNS, 2), |seed| {
        let pair = Pair::train(Logs::record(context, plant, &excitation, seed)?, LIFTED)?;
        pair.errors(&pair.logs.test, excitation.steps)
    })?;
    let noiseless = Judge::Same(
        "This arm has no noise, so both errors are small enough for the slight variation of its gain to show.",
    );
    let judge = |ratio: Cell| ratio.paper(0.93..=1.09, noiseless);
    predictions.row("soft arm tip, deep", excitation.steps, (&errors, "m"), judge);
    Ok(())
}

fn touch(plant: &WithTip, case: &Case, seed: u64) -> Result<(Run, Vec<f64>)> {
    let (mut task, goal) = (plant.task(), plant.start().sample(!seed));
    task.states.iter_mut().zip(&goal).for_each(|(state, &target)| state.target = target);
    let run =
        case.control(&ClosedLoop::new(plant).seed(seed), &task, case.settings(&TUNING, seed))?;
    Ok((run, plant.output(&goal)))
}

/// The arm with its tip as three more states. Its bends alone are linear, so it is the tip that
/// tests a model.
#[derive(Clone, Copy)]
struct WithTip(CableArm);

impl Dynamics for WithTip {
    fn signals(&self) -> Signals {
        let bends = self.0.signals();
        Signals::new(bends.state_names().chain(TIP), &bends.inputs, bends.dt)
    }

    fn step<R: Real>(&self, state: &[R], drive: &[R], next: &mut [R]) {
        let (bends, tip) = next.split_at_mut(BENDS);
        self.0.step(&state[..BENDS], drive, bends);
        tip[..TIP.len()].copy_from_slice(&self.0.tip(bends));
    }
}

impl Plant for WithTip {
    fn task(&self) -> Task {
        let mut task = Task { inputs: self.0.task().inputs, ..Task::new(self.signals()) };
        task.states[BENDS..].iter_mut().for_each(|state| state.weight = TIP_WEIGHT);
        task
    }

    fn start(&self) -> Region {
        let arm = self.0;
        arm.start().mapped(move |bends| [bends, &arm.tip(bends)].concat())
    }

    fn excitation(&self) -> Excitation {
        Excitation { start: self.start(), ..self.0.excitation() }
    }

    fn episode_steps(&self) -> usize {
        self.0.episode_steps()
    }

    fn scales(&self) -> Vec<f64> {
        let bends = self.0.scales();
        [&bends[..], &self.0.tip(&bends)].concat()
    }

    fn output(&self, state: &[f64]) -> Vec<f64> {
        state[BENDS..].to_vec()
    }
}
