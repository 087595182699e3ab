//! Designing at the goal, and again wherever the goal goes.

use klift_core::local::{LocalModel, Scales, SteadySolver};
use klift_core::{Error, InputTask, System, Targets, Task, Tick};

use super::gain::Gain;
use super::{Design, Frame};

/// A nonlinear model is linearised anew once a target or disturbance has moved by this share of its
/// scale. Until then the remainder makes up the difference.
const GOAL_MOVED: f64 = 0.1;
/// A move of this many is a wild value. A design there would be of no use, and hard to come back from.
const GOAL_WILD: f64 = 1e4;

pub(crate) struct Designer {
    steady: SteadySolver,
    local: LocalModel,
    gain: Gain,
    /// Where the next design is made, so that a failure leaves the present one whole. A linear model
    /// never needs another.
    spare: Option<Design>,
    /// The targets, moved inside their limits, and the disturbances of the latest attempt.
    targets: Vec<f64>,
    disturbances: Vec<f64>,
    next_window: Vec<f64>,
    next_state: Vec<f64>,
    time_constant: f64,
}

impl Designer {
    /// Makes the first design, at the task's first targets and the usual disturbances.
    pub(crate) fn new(
        system: &dyn System,
        task: &Task,
        has_residuals: bool,
    ) -> Result<(Self, Design), Error> {
        let (steady, local) = (SteadySolver::new(system, task)?, LocalModel::new(system, task)?);
        let scales = Scales::new(system, task);
        let mut design = Design::new(Frame::new(task, system.delays(), &scales), has_residuals);
        if design.frame.tracked.is_empty() {
            return Err(Error::invalid(
                "the task",
                "gives no state a weight, so it asks for nothing",
            ));
        }
        let first = Targets::new(task);
        let mut designer = Self {
            steady,
            local,
            gain: Gain::new(&design),
            spare: None,
            targets: (0..task.states.len())
                .map(|state| reachable(task, state, first.at(0, state)))
                .collect(),
            disturbances: scales.drive_centres[task.inputs.len()..].to_vec(),
            next_window: vec![0.0; design.frame.window_len()],
            next_state: vec![0.0; task.states.len()],
            time_constant: 0.0,
        };
        if !designer.linearise(&mut design) {
            let why = "is not finite at the target; choose a target within its data";
            return Err(Error::invalid("the model", why));
        }
        if let Some(state) = designer.local.stranded_state(system, task, designer.steady.motions())
        {
            return Err(not_stabilisable(state, &design.frame));
        }
        designer.time_constant =
            designer.gain.solve(&mut design).map_err(|error| explain(error, &design.frame))?;
        designer.spare = (!system.is_affine()).then(|| design.clone());
        Ok((designer, design))
    }

    /// The first design's closed-loop time constant, in ticks.
    pub(crate) fn time_constant(&self) -> f64 {
        self.time_constant
    }

    /// Replaces `design` if the goal has moved far, and can be stabilised there. Returns whether it did.
    pub(crate) fn follow(&mut self, tick: &Tick, design: &mut Design) -> bool {
        let has_moved = |scales| self.has_moved(&design.frame, tick, scales);
        if self.spare.is_none() || !has_moved(GOAL_MOVED) || has_moved(GOAL_WILD) {
            return false;
        }
        // A search from the previous goal would make the design depend on where the goal has been.
        self.steady.reset();
        for &state in &design.frame.tracked {
            self.targets[state] = reachable(&design.frame.task, state, tick.targets.at(0, state));
        }
        self.disturbances.copy_from_slice(tick.disturbance);
        let Some(mut spare) = self.spare.take() else { return false };
        let is_designed =
            self.linearise(&mut spare) && self.gain.track(design, &mut spare).is_some();
        if is_designed {
            std::mem::swap(design, &mut spare);
        }
        self.spare = Some(spare);
        is_designed
    }

    fn has_moved(&self, frame: &Frame, tick: &Tick, scales: f64) -> bool {
        let target_moved = |&state: &usize| {
            let signal = &frame.task.signals.states[state];
            let target = reachable(&frame.task, state, tick.targets.at(0, state));
            !signal.invariant
                && signal.difference(target, self.targets[state]).abs()
                    > scales * frame.scales[state]
        };
        let mut disturbances = tick
            .disturbance
            .iter()
            .zip(&self.disturbances)
            .zip(&frame.drive_scales[frame.inputs()..]);
        frame.tracked.iter().any(target_moved)
            || disturbances.any(|((now, then), scale)| (now - then).abs() > scales * scale)
    }

    /// Anchors `design` at the steady state, and gives it the model there. Returns whether that is finite.
    fn linearise(&mut self, design: &mut Design) -> bool {
        let steady = self.steady.solve(&self.targets, &self.disturbances);
        if !self.local.linearise(steady.window(), steady.drive()) {
            return false;
        }
        design.frame.set_anchor(steady.window(), steady.drive());
        for ((next, state), drift) in
            self.next_state.iter_mut().zip(steady.state()).zip(self.local.drift())
        {
            *next = state + drift;
        }
        self.next_window.copy_from_slice(steady.window());
        design.frame.task.signals.shift_window(
            &mut self.next_window,
            steady.drive(),
            &self.next_state,
        );
        self.write_model(design);
        true
    }

    /// Scales the Jacobians into the design.
    fn write_model(&self, design: &mut Design) {
        let Design { frame, a, b_t, e, .. } = design;
        let (window, inputs, scales) = (frame.window_len(), frame.inputs(), &frame.scales);
        a.edit(|a| {
            for (row, entries) in self.local.a().iter_rows().enumerate() {
                (0..window)
                    .for_each(|col| a[(row, col)] = entries[col] * scales[col] / scales[row]);
            }
        });
        for row in 0..window {
            e[(row, 0)] = (self.next_window[row] - frame.anchor[row]) / scales[row];
            let drives = self.local.b().row(row).iter().chain(self.local.e().row(row));
            for (drive, (entry, scale)) in drives.zip(&frame.drive_scales).enumerate() {
                let entry = entry * scale / scales[row];
                match frame.task.inputs.get(drive) {
                    // The gain must not count on an input that cannot move.
                    Some(input) if is_pinned(input) => {}
                    Some(_) => b_t[(drive, row)] = entry,
                    None => e[(row, 1 + drive - inputs)] = entry,
                }
            }
        }
        for (input, previous) in (window..frame.size()).enumerate() {
            b_t[(input, previous)] = 1.0;
        }
        for (state, load) in design.residual_slots().enumerate() {
            design.e[(state, load)] = 1.0;
        }
    }
}

fn is_pinned(input: &InputTask) -> bool {
    input.limits.low == input.limits.high
}

/// The point nearest to a target that the state's limits allow.
fn reachable(task: &Task, state: usize, target: f64) -> f64 {
    let (signal, limits) = (&task.signals.states[state], task.states[state].limits);
    if signal.angle && limits.is_bounded() {
        return limits.clamp(limits.middle() + signal.difference(target, limits.middle()));
    }
    limits.clamp(target)
}

/// Words a Riccati error in the task's own names.
fn explain(error: klift_riccati::Error, frame: &Frame) -> Error {
    let klift_riccati::Error::NotStabilisable(mode) = error else {
        let remedy = if frame.delays > 0 { "; a fit with fewer delays may do" } else { "" };
        return Error::invalid(
            "the model",
            format!("has no LQR gain at the target: {error}{remedy}"),
        );
    };
    let holds_mode = |&state: &usize| frame.slots(state).any(|slot| slot == mode.state);
    not_stabilisable((0..frame.states()).find(holds_mode).unwrap_or(frame.tracked[0]), frame)
}

fn not_stabilisable(state: usize, frame: &Frame) -> Error {
    let name = &frame.task.signals.states[state].name;
    let why = format!(
        "is not stabilisable at the target: `{name}` does not settle by itself there, and no input \
         moves it to first order; give it no weight, choose another target, or use MPPI"
    );
    Error::invalid("the model", why)
}
