//! The steady state nearest a target.

use super::Scales;
use super::drift::{Drift, Resolution};
use super::newton::{Newton, Unknown};
use super::priorities::Role;
use crate::{Error, Initial, Interval, System, Targets, Task};

/// If the search from the target ends in motion, it starts again this many scales from the centre,
/// which gets it off any point of symmetry.
const RESTARTS: [f64; 3] = [0.0, 0.5, -0.5];

/// A point at which a system stays, and the drive that keeps it there.
#[derive(Clone, Debug, PartialEq)]
pub struct Steady {
    window: Vec<f64>,
    drive: Vec<f64>,
    states: usize,
    inputs: usize,
    holds_target: bool,
}

impl Steady {
    /// The steady state.
    pub fn state(&self) -> &[f64] {
        &self.window[..self.states]
    }

    /// The inputs that hold it, within their limits.
    pub fn input(&self) -> &[f64] {
        &self.drive[..self.inputs]
    }

    /// The window of a system that has long been there.
    pub fn window(&self) -> &[f64] {
        &self.window
    }

    /// The inputs, then the held disturbances.
    pub fn drive(&self) -> &[f64] {
        &self.drive
    }

    /// Whether this is the target itself, as far as the system's accuracy can tell.
    pub fn holds_target(&self) -> bool {
        self.holds_target
    }
}

/// Finds the steady state nearest a task's targets. In order of importance:
///
/// 1. The system stands still, with every input within its limits. State limits play no part.
/// 2. Weighted states are nearest their targets, in the task's weights.
/// 3. Inputs that are still free are nearest their [centres](Scales), and then unweighted states are.
///
/// An unweighted, unlimited state on which nothing depends may keep moving, as a position does under
/// speed control. In a learned system, effects below its own one-step error are taken as flaws of the
/// fit, and no state leaves its target to cancel them. The search is local, and bounded in time.
pub struct SteadySolver {
    newton: Newton,
    centres: Vec<f64>,
    best: Vec<f64>,
    steady: Steady,
    /// Whether `steady` answers an earlier call, and so is a good place to start from.
    warm: bool,
}

impl SteadySolver {
    /// A solver for the weights and input limits of `task`.
    pub fn new(system: &dyn System, task: &Task) -> Result<Self, Error> {
        task.validate(&system.describe())?;
        let scales = Scales::new(system, task);
        Ok(Self::build(system, task, &scales, Resolution::new(system, &scales)))
    }

    /// A solver whose targets are a measured state, for the inputs that start at [`Initial::Steady`].
    pub(crate) fn for_takeover(system: &dyn System, task: &Task) -> Self {
        let scales = Scales::new(system, task);
        let resolution = Resolution::new(system, &scales);
        let mut task = task.clone();
        for (index, state) in task.states.iter_mut().enumerate() {
            let weight =
                if resolution.ignored[index] { 0.0 } else { scales.states[index].powi(-2) };
            (state.weight, state.limits) = (weight, Interval::ALL);
        }
        for input in &mut task.inputs {
            if let Initial::Value(value) = input.initial {
                let value = input.limits.clamp(value);
                input.limits = Interval::new(value, value);
            }
        }
        Self::build(system, &task, &scales, resolution)
    }

    fn build(system: &dyn System, task: &Task, scales: &Scales, resolution: Resolution) -> Self {
        let states = (0..task.states.len()).map(|at| state_unknown(task, scales, &resolution, at));
        let inputs = (0..task.inputs.len()).map(|at| input_unknown(task, scales, at));
        let unknowns: Vec<Unknown> = states.chain(inputs).collect();
        let mut drift = Drift::new(system, scales);
        for (coasting, unknown) in drift.coasting.iter_mut().zip(&unknowns) {
            *coasting = unknown.role == Role::CoastingRate;
        }
        let steady = Steady {
            window: drift.window.clone(),
            drive: drift.drive.clone(),
            states: task.states.len(),
            inputs: task.inputs.len(),
            holds_target: false,
        };
        let newton = Newton::new(drift, resolution, unknowns);
        let centres = newton.values.clone();
        Self { newton, best: centres.clone(), centres, steady, warm: false }
    }

    /// The steady state for one finite target per state (those of unweighted states are not read)
    /// under the held `disturbance`.
    ///
    /// It starts from the previous answer, and returns that at once if nothing has changed.
    pub fn solve(&mut self, targets: &[f64], disturbance: &[f64]) -> &Steady {
        let held = &mut self.newton.drift.drive[self.steady.inputs..];
        let mut changed = !self.warm || held != disturbance;
        held.copy_from_slice(disturbance);
        for (unknown, &target) in self.newton.unknowns.iter_mut().zip(targets) {
            if unknown.role == Role::TrackedState {
                changed |= std::mem::replace(&mut unknown.preferred, target) != target;
            }
        }
        if changed {
            let is_still = self.search();
            self.publish(is_still);
        }
        &self.steady
    }

    /// The steady state for the first targets of `task`, with each disturbance at its logged mean.
    /// This allocates.
    pub fn solve_first(&mut self, system: &dyn System, task: &Task) -> &Steady {
        let mut targets = vec![0.0; task.states.len()];
        Targets::new(task).write(0, &mut targets);
        let usual = |drive: usize| system.logged().map_or(0.0, |logged| logged.drives[drive].mean);
        let disturbance: Vec<f64> =
            (task.inputs.len()..task.signals.drive_len()).map(usual).collect();
        self.solve(&targets, &disturbance)
    }

    /// The answer of the latest [`solve`](Self::solve).
    pub fn steady(&self) -> &Steady {
        &self.steady
    }

    /// Per state, how far it usually moves in one tick, anywhere near the middle of its range.
    pub fn motions(&self) -> &[f64] {
        &self.newton.resolution.motions
    }

    /// Forgets the previous answer, so that the next does not depend on it.
    pub fn reset(&mut self) {
        self.warm = false;
    }

    /// Leaves the stillest point that it finds in the values, and returns whether that is still.
    fn search(&mut self) -> bool {
        let newton = &mut self.newton;
        for (value, unknown) in newton.values.iter_mut().zip(&newton.unknowns) {
            if !self.warm || unknown.role == Role::TrackedState {
                *value = unknown.preferred;
            }
        }
        let mut least = newton.run();
        for offset in RESTARTS {
            if least <= 1.0 {
                break;
            }
            self.best.copy_from_slice(&newton.values);
            for (index, unknown) in newton.unknowns.iter().enumerate() {
                let start = self.centres[index] + offset * unknown.scale;
                newton.values[index] = unknown.limits.clamp(start);
            }
            // Only a clear gain is worth leaving the neighbourhood of the target for.
            match newton.run() {
                left if left <= 1.0 || left < least / 2.0 => least = left,
                _ => newton.values.copy_from_slice(&self.best),
            }
        }
        least <= 1.0
    }

    fn publish(&mut self, is_still: bool) {
        let newton = &mut self.newton;
        let is_met = |(index, unknown): (usize, &Unknown)| {
            let excused = newton.resolution.miss * unknown.scale;
            unknown.role != Role::TrackedState || newton.shortfall(index).abs() <= excused
        };
        self.steady.holds_target = is_still && newton.unknowns.iter().enumerate().all(is_met);
        // An angle is given in the same turn as its target.
        for index in 0..self.steady.states {
            if newton.drift.signals.states[index].angle {
                newton.values[index] = newton.unknowns[index].preferred - newton.shortfall(index);
            }
        }
        newton.drift.place(&newton.values);
        self.steady.window.copy_from_slice(&newton.drift.window);
        self.steady.drive.copy_from_slice(&newton.drift.drive);
        self.warm = newton.values.iter().all(|value| value.is_finite());
    }
}

fn state_unknown(task: &Task, scales: &Scales, resolution: &Resolution, index: usize) -> Unknown {
    let (state, centre) = (&task.states[index], scales.state_centres[index]);
    let (role, preferred, scale) = if state.weight > 0.0 {
        (Role::TrackedState, centre, scales.states[index])
    } else if resolution.ignored[index] && state.limits == Interval::ALL {
        (Role::CoastingRate, 0.0, resolution.motions[index])
    } else {
        (Role::FreeState, state.limits.clamp(centre), scales.states[index])
    };
    let weight = if state.weight > 0.0 { state.weight } else { scale.powi(-2) };
    Unknown { role, preferred, weight, scale, limits: Interval::ALL }
}

fn input_unknown(task: &Task, scales: &Scales, index: usize) -> Unknown {
    let (input, scale) = (&task.inputs[index], scales.drives[index]);
    let are_weighted = task.inputs.iter().all(|input| input.weight > 0.0);
    Unknown {
        role: Role::Input,
        preferred: input.limits.clamp(scales.drive_centres[index]),
        weight: if are_weighted { input.weight } else { scale.powi(-2) },
        scale,
        limits: input.limits,
    }
}
