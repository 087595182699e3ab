//! What the Jacobian leaves out, evaluated along the plan.
//!
//! The previous plan is run through the nonlinear model, under the feedback that keeps an unstable
//! one on course. The linear model plus these remainders then predicts that plan exactly.

use std::f64::consts::PI;

use klift_core::dense::axpy;
use klift_core::{Interval, Logged, Matrix, Predictor, System, Tick};

use crate::design::{Design, Frame};
use crate::situation::Situation;

/// How many half-ranges from the middle of its log a learned model's remainder is believed. Beyond,
/// the remainder is held, since high-degree features run away there.
const BELIEVED_HALF_RANGES: f64 = 1.25;

/// Evaluates the remainder at one point.
pub(crate) struct Probe {
    predictor: Box<dyn Predictor>,
    logged: Option<Logged>,
    /// Where each entry of `ξ` is believed.
    believed: Vec<Interval>,
    /// `E·ℓ` without the residuals.
    forcing: Vec<f64>,
    point: Vec<f64>,
    window: Vec<f64>,
    drive: Vec<f64>,
    linear: Vec<f64>,
}

impl Probe {
    fn new(system: &dyn System, frame: &Frame) -> Self {
        Self {
            predictor: system.predictor(),
            logged: system.logged().cloned(),
            believed: vec![Interval::ALL; frame.size()],
            forcing: vec![0.0; frame.size()],
            point: vec![0.0; frame.size()],
            window: vec![0.0; frame.window_len()],
            drive: frame.drive_anchor.clone(),
            linear: vec![0.0; frame.states()],
        }
    }

    /// The believed region is the log's range, stretched to take in the goal.
    fn adopt(&mut self, frame: &Frame) {
        let Some(logged) = &self.logged else { return };
        for (state, (signal, summary)) in
            frame.task.signals.states.iter().zip(&logged.states).enumerate()
        {
            let half_range = summary.range.half_range();
            let reach = BELIEVED_HALF_RANGES * half_range;
            if signal.invariant || signal.angle && reach >= PI {
                continue;
            }
            let middle = signal.difference(summary.range.middle(), frame.anchor[state]);
            let (low, high) = (
                (middle - reach).min(half_range - reach),
                (middle + reach).max(reach - half_range),
            );
            let believed = Interval::new(low / frame.scales[state], high / frame.scales[state]);
            frame.slots(state).for_each(|slot| self.believed[slot] = believed);
        }
    }

    /// Writes the model's prediction minus the linear one, or 0 where the model gives none.
    pub(crate) fn evaluate(
        &mut self,
        design: &Design,
        state: &[f64],
        input: &[f64],
        remainder: &mut [f64],
    ) {
        let frame = &design.frame;
        for ((point, believed), &value) in self.point.iter_mut().zip(&self.believed).zip(state) {
            *point = believed.clamp(value);
        }
        for (slot, value) in self.window.iter_mut().enumerate() {
            *value = frame.anchor[slot] + self.point[slot] * frame.scales[slot];
        }
        for (index, &input) in input.iter().enumerate() {
            self.drive[index] = frame.decode_drive(index, input);
        }
        self.predictor.predict(&self.window, &self.drive, remainder);
        design.advance(&self.point, input, &self.forcing, &mut self.linear);
        for (index, (signal, entry)) in frame.task.signals.states.iter().zip(remainder).enumerate()
        {
            let moved = signal.difference(*entry, self.window[index]) / frame.scales[index];
            let missed = self.point[index] + moved - self.linear[index];
            *entry = if missed.is_finite() { missed } else { 0.0 };
        }
    }
}

pub(crate) struct Remainder {
    pub(crate) probe: Probe,
    /// The remainder at the goal, which is part of the load.
    pub(crate) at_goal: Vec<f64>,
    /// Per tick of the horizon, the remainder on the plan less the one at the goal.
    pub(crate) along_plan: Matrix,
    /// The pushes of the latest plan, the lasting one last.
    pub(crate) pushes: Matrix,
    /// The first input of the plan that the remainders belong to.
    pub(crate) first_input: Vec<f64>,
    forcing: Vec<f64>,
    state: Vec<f64>,
    next: Vec<f64>,
    input: Vec<f64>,
    previous_input: Vec<f64>,
}

impl Remainder {
    pub(crate) fn new(system: &dyn System, frame: &Frame, horizon: usize) -> Self {
        let (zeros, no_input) = (vec![0.0; frame.size()], vec![0.0; frame.inputs()]);
        let mut remainder = Self {
            probe: Probe::new(system, frame),
            at_goal: vec![0.0; frame.states()],
            along_plan: Matrix::zeros(horizon, frame.states()),
            pushes: Matrix::zeros(horizon + 1, frame.inputs()),
            first_input: no_input.clone(),
            forcing: zeros.clone(),
            state: zeros.clone(),
            next: zeros,
            input: no_input.clone(),
            previous_input: no_input,
        };
        remainder.adopt(frame);
        remainder
    }

    pub(crate) fn adopt(&mut self, frame: &Frame) {
        self.probe.adopt(frame);
        self.forget();
    }

    /// Falls back on the plan of plain feedback toward the anchor.
    pub(crate) fn forget(&mut self) {
        self.at_goal.fill(0.0);
        self.pushes.as_mut_slice().fill(0.0);
    }

    /// Moves the plan on by some ticks.
    pub(crate) fn shift(&mut self, ticks: usize) {
        let (last, inputs) = (self.pushes.rows() - 1, self.pushes.cols());
        for tick in 0..last {
            let source = tick.saturating_add(ticks).min(last) * inputs;
            self.pushes.as_mut_slice().copy_within(source..source + inputs, tick * inputs);
        }
    }

    /// Takes this tick's measured disturbances.
    pub(crate) fn read(&mut self, design: &Design, situation: &Situation, tick: &Tick) {
        self.probe.drive[design.frame.inputs()..].copy_from_slice(tick.disturbance);
        self.probe.forcing.fill(0.0);
        design.add_measured_forcing(situation.load(), &mut self.probe.forcing);
    }

    /// Evaluates the remainder where the loop settles under `push`.
    pub(crate) fn update_goal(&mut self, design: &Design, situation: &Situation, push: &[f64]) {
        for (entry, value) in self.state.iter_mut().enumerate() {
            *value = design.settle(entry, push, situation);
        }
        self.probe.evaluate(design, &self.state, situation.steady_input(), &mut self.at_goal);
    }

    /// Runs the plan from the present state, within the input and rate limits.
    pub(crate) fn update_plan(&mut self, design: &Design, situation: &Situation, tick: &Tick) {
        let frame = &design.frame;
        design.e.apply(situation.load(), &mut self.forcing);
        self.state.copy_from_slice(situation.state());
        self.previous_input.copy_from_slice(tick.previous_input);
        for step in 0..self.along_plan.rows() {
            design.input(&self.state, self.pushes.row(step), &mut self.input);
            for (index, (input, previous)) in
                self.input.iter_mut().zip(&mut self.previous_input).enumerate()
            {
                let reach = frame.task.inputs[index].reach(*previous, frame.task.signals.dt);
                *previous = reach.clamp(frame.decode_drive(index, *input));
                *input = frame.encode_drive(index, *previous);
            }
            if step == 0 {
                self.first_input.copy_from_slice(&self.input);
            }
            let remainder = self.along_plan.row_mut(step);
            self.probe.evaluate(design, &self.state, &self.input, remainder);
            axpy(remainder, -1.0, &self.at_goal);
            design.advance(&self.state, &self.input, &self.forcing, &mut self.next);
            axpy(&mut self.next[..remainder.len()], 1.0, remainder);
            std::mem::swap(&mut self.state, &mut self.next);
        }
    }
}
