//! The methods that the first paper compares with. It specifies none of them, so each is the usual
//! form of its kind, and those that need equations are given the true ones.

mod dithered;
mod lifted_lqr;
mod linear;
mod neural;
mod nonlinear_mpc;
mod snapshots;

pub use dithered::dithered_log;
pub use lifted_lqr::LiftedLqr;
pub use linear::Linear;
pub use neural::Neural;
pub use nonlinear_mpc::NonlinearMpc;
pub use snapshots::Snapshots;

use klift_core::{Interval, Task};

fn state_weights(task: &Task) -> Vec<f64> {
    task.states.iter().map(|state| state.weight).collect()
}

fn input_weights(task: &Task) -> Vec<f64> {
    task.inputs.iter().map(|input| input.weight).collect()
}

fn input_limits(task: &Task) -> Vec<Interval> {
    task.inputs.iter().map(|input| input.limits).collect()
}

fn goal(task: &Task) -> Vec<f64> {
    task.states.iter().map(|state| state.target).collect()
}
