//! The Riccati solver, on slightly unstable systems with unit weights.

use std::hint::black_box;
use std::rc::Rc;

use klift_riccati::{Matrix, Problem, lqr};

use crate::{Job, Result, Sources, Workload};

const OPEN_LOOP_RADIUS: f64 = 1.02;

pub(crate) fn workloads(sources: &Rc<Sources>) -> Vec<Workload> {
    let workload = |[states, inputs]: [usize; 2]| {
        let sources = sources.clone();
        let recipe = move || solves(&sources, states, inputs);
        Workload::new(format!("riccati/{states}"), recipe).against(peers(states))
    };
    [[8, 1], [35, 1], [156, 3]].map(workload).into()
}

fn peers(states: usize) -> String {
    format!("dare-{states}")
}

fn solves(sources: &Sources, states: usize, inputs: usize) -> Result<Job> {
    let [a, b] = sources.system(&peers(states), [states, inputs], OPEN_LOOP_RADIUS)?;
    let problem = Problem::new(a, b, Matrix::identity(states), Matrix::identity(inputs));
    // A refusal would be timed otherwise.
    lqr(&problem)?;
    Ok(Box::new(move || _ = black_box(lqr(&problem))))
}
