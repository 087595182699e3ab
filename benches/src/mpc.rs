//! Whole MPC ticks on dense linear models, through the supervisor.

use std::rc::Rc;

use klift_core::{Interval, Supervisor, Task};
use klift_model::Model;

use crate::control::{Control, replay};
use crate::problems::{normal, numbered_signals};
use crate::{Job, Result, Sources, Workload};

/// States, inputs and horizon.
const SHAPES: [[usize; 3]; 3] = [[35, 1, 20], [35, 2, 30], [156, 3, 30]];
/// The inputs touch the peers' limit now and then, and lie on the tight one on most ticks.
const PEERS_LIMIT: f64 = 1.0;
const TIGHT_LIMIT: f64 = 0.1;
const TRACKED: usize = 4;
const TICKS: usize = 300;
const OPEN_LOOP_RADIUS: f64 = 0.995;
/// The plant's `A` is this share of the model's.
const MISMATCH: f64 = 0.99;

pub(crate) fn workloads(sources: &Rc<Sources>) -> Vec<Workload> {
    let workload = |group: &str, shape: [usize; 3], limit: f64| {
        let sources = sources.clone();
        Workload::new(format!("{group}/{}", label(shape)), move || ticks(&sources, shape, limit))
    };
    let compared = SHAPES.map(|shape| workload("mpc", shape, PEERS_LIMIT).against(peers(shape)));
    compared
        .into_iter()
        .chain(SHAPES.map(|shape| workload("mpc-saturated", shape, TIGHT_LIMIT)))
        .collect()
}

fn label([states, inputs, horizon]: [usize; 3]) -> String {
    format!("{states}x{inputs}x{horizon}")
}

fn peers(shape: [usize; 3]) -> String {
    format!("mpc-{}", label(shape))
}

fn ticks(
    sources: &Sources,
    shape @ [states, inputs, horizon]: [usize; 3],
    limit: f64,
) -> Result<Job> {
    let [a, b] = sources.system(&peers(shape), [states, inputs], OPEN_LOOP_RADIUS)?;
    let mut task = Task::new(numbered_signals(states, inputs));
    for state in &mut task.states[..TRACKED] {
        (state.weight, state.limits) = (1.0, Interval::symmetric(3.0));
    }
    for input in &mut task.inputs {
        (input.weight, input.limits) = (0.01, Interval::symmetric(limit));
    }
    let model = Model::from_matrices(task.signals.clone(), &a, &b, &[])?;
    let keys = format!("controller = 'mpc'\nhorizon = {horizon}");
    let mut supervisor = Control::new(model, &task, &keys)?.supervisor()?;
    let mut episode =
        sources.stored(&peers(shape), "z0")?.unwrap_or_else(|| normal(1, states) * 0.5);
    let mut next = vec![0.0; states];
    for tick in 0..TICKS - 1 {
        follow_sine(&mut supervisor, tick);
        b.apply(supervisor.step(episode.row(tick)).input, &mut next);
        a.add_applied(MISMATCH, episode.row(tick), &mut next);
        episode.push_row(&next);
    }
    Ok(replay(supervisor, episode, follow_sine))
}

/// A new set point on every tick, with no preview.
fn follow_sine(supervisor: &mut Supervisor, tick: usize) {
    let target = (tick as f64 / 15.0).sin();
    for state in 0..TRACKED {
        supervisor.set_target(state, target);
    }
}
