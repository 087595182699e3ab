//! The trait that makes a test bed of a machine's equations.

use klift_core::{Interval, Signals, System, Task};

use crate::{Excitation, Region};

const DEFAULT_EPISODE_STEPS: usize = 200;
/// The default tolerance, as a share of each state's scale.
const TOLERANCE_SHARE: f64 = 0.05;

/// A simulated machine with its standard task.
///
/// Implement [`Dynamics`](klift_core::Dynamics), which makes the type a [`System`], and then the
/// three required methods here. Keep physical parameters as fields: a copy with other values is
/// then a wrong prior, or the plant after a [change](crate::ClosedLoop::change).
pub trait Plant: System {
    /// The standard targets, weights and limits.
    fn task(&self) -> Task;

    /// Where closed-loop episodes start.
    fn start(&self) -> Region;

    /// A random drive whose log is enough to learn the plant from.
    fn excitation(&self) -> Excitation;

    /// The length of a closed-loop episode.
    fn episode_steps(&self) -> usize {
        DEFAULT_EPISODE_STEPS
    }

    /// The input that holds the standard target.
    fn steady_input(&self) -> Vec<f64> {
        vec![0.0; self.describe().inputs.len()]
    }

    /// Per state, the half-width of the box that the plant works in. [`Noise`](crate::Noise) is a
    /// share of it. By default it is the box that excitation starts from.
    fn scales(&self) -> Vec<f64> {
        self.excitation().start.bounds.iter().map(|bound| bound.half_range()).collect()
    }

    /// Per state, how near its target it must end for a run to have
    /// [succeeded](crate::Run::succeeded). By default it is 5% of its scale.
    fn tolerances(&self) -> Vec<f64> {
        self.scales().iter().map(|scale| TOLERANCE_SHARE * scale).collect()
    }

    /// Whether the machine has fallen or run away. A state that is not finite always counts.
    fn has_failed(&self, _state: &[f64]) -> bool {
        false
    }

    /// What the task is about: a vehicle's position, or an arm's tip. By default, the whole state.
    fn output(&self, state: &[f64]) -> Vec<f64> {
        state.to_vec()
    }
}

/// Whether `plant` cannot go on from `state`.
pub(crate) fn is_lost(plant: &dyn Plant, state: &[f64]) -> bool {
    !state.iter().all(|value| value.is_finite()) || plant.has_failed(state)
}

/// Marks the states at these positions as angles and as invariant.
pub(crate) fn with_roles(mut signals: Signals, angles: &[usize], invariant: &[usize]) -> Signals {
    for (index, state) in signals.states.iter_mut().enumerate() {
        (state.angle, state.invariant) = (angles.contains(&index), invariant.contains(&index));
    }
    signals
}

/// The task of reaching `targets` at the cost `xᵀ diag(q) x + uᵀ diag(r) u`, with `|u| ≤ limits`.
pub(crate) fn regulation(
    signals: Signals,
    targets: &[f64],
    q: &[f64],
    r: &[f64],
    limits: &[f64],
) -> Task {
    let mut task = Task::new(signals);
    for (index, state) in task.states.iter_mut().enumerate() {
        (state.target, state.weight) = (targets[index], q[index]);
    }
    for (index, input) in task.inputs.iter_mut().enumerate() {
        (input.limits, input.weight) = (Interval::symmetric(limits[index]), r[index]);
    }
    task
}
