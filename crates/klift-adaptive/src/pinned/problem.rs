//! From the model of the increments to the problem that the gain is designed on.

use klift_core::dense::axpy;
use klift_core::{Matrix, Real, Tick};

use super::goal::Goal;
use super::lift::{Lift, Lifted};
use crate::frame::Frame;
use crate::regulator::Regulator;
use crate::surrogate::{Design, Situation, WEIGHT_FLOOR};

/// The design's state is the window's deviation from the goal, in which an invariant state's past
/// is relative to its present. If any input has a change weight, the previous inputs follow.
///
/// A change weight `S` beside the weight `R` would make a cross term. Measuring the input from
/// `L·previous`, with `L = S/(R + S)`, turns it into the weight `R + S` on the input and `R·L` on
/// the previous one.
pub(super) struct Problem {
    /// The design of a machine whose increments are all zero.
    still: Design,
    /// Each state's increment is added to these rows, with these signs.
    routes: Vec<(usize, usize, f64)>,
    /// `L`, or nothing if there is no change weight.
    carried: Vec<f64>,
    costate: Vec<f64>,
    scratch: Vec<f64>,
    /// The goal of this tick, while later ones are being found.
    present: Vec<f64>,
    input_error: Vec<f64>,
}

impl Problem {
    pub(super) fn new(frame: &Frame, features: usize) -> Self {
        let is_smoothed = frame.task.inputs.iter().any(|input| input.change_weight > 0.0);
        let size = frame.window_len + if is_smoothed { frame.inputs } else { 0 };
        let mut still = Design::zeros(size, frame.inputs, features);
        let routes = write_shifts(frame, &mut still);
        still.q.add_diagonal(WEIGHT_FLOOR * frame.heaviest_weight());
        (0..frame.states).for_each(|state| still.q[(state, state)] += frame.state_weight(state));
        let mut carried = Vec::new();
        for (index, (input, slot)) in frame.task.inputs.iter().zip(frame.input_slots()).enumerate()
        {
            let weight = frame.input_weight(index);
            let change_weight = input.change_weight * slot.scale.square();
            still.r[(index, index)] = weight + change_weight;
            if is_smoothed {
                let previous = frame.window_len + index;
                carried.push(change_weight / (weight + change_weight));
                still.q[(previous, previous)] += weight * carried[index];
                still.b[(previous, index)] = 1.0;
            }
        }
        Self {
            still,
            routes,
            carried,
            costate: vec![0.0; size],
            scratch: vec![0.0; size],
            present: vec![0.0; frame.centres.len()],
            input_error: vec![0.0; frame.inputs],
        }
    }

    pub(super) fn still(&self) -> &Design {
        &self.still
    }

    /// Writes the dynamics of `design` from the coefficients of the increments.
    pub(super) fn write(&self, frame: &Frame, coefficients: &Matrix, design: &mut Design) {
        let (len, first_feature) = (frame.window_len, 1 + frame.slots.len());
        design.a.as_mut_slice().copy_from_slice(self.still.a.as_slice());
        design.b.as_mut_slice().copy_from_slice(self.still.b.as_slice());
        design.g.as_mut_slice().fill(0.0);
        for &(state, row, sign) in &self.routes {
            let coefficients = coefficients.row(state);
            axpy(&mut design.a.row_mut(row)[..len], sign, &coefficients[1..=len]);
            axpy(design.b.row_mut(row), sign, &coefficients[1 + len..][..frame.inputs]);
            axpy(design.g.row_mut(row), sign, &coefficients[first_feature..]);
        }
        for input in (0..frame.inputs).filter(|&input| !frame.is_movable(input)) {
            (0..design.b.rows()).for_each(|row| design.b[(row, input)] = 0.0);
        }
        for (input, carried) in self.carried.iter().enumerate() {
            for row in 0..design.a.rows() {
                design.a[(row, len + input)] = carried * design.b[(row, input)];
            }
        }
    }

    /// Writes the state and the input's origin, for a `goal` that is solved.
    pub(super) fn locate(
        &self,
        (lift, goal): (&Lift, &Goal),
        lifted: &Lifted,
        tick: &Tick,
        situation: &mut Situation,
    ) {
        let (frame, len) = (&lift.frame, lift.frame.window_len);
        for (index, state) in situation.state[..len].iter_mut().enumerate() {
            *state = lifted.pinned[1 + index] - tracked_slot(lift, goal, index);
        }
        for (input, slot) in frame.input_slots().iter().enumerate() {
            let steady = lift.anchor()[len + input] + slot.scale * goal.values[slot.signal];
            situation.origin[input] = steady;
            if let Some(carried) = self.carried.get(input) {
                situation.state[len + input] = slot.deviation(tick.previous_input[input], steady);
                situation.origin[input] += carried * (tick.previous_input[input] - steady);
            }
        }
    }

    /// Finds what the targets of the next `horizon` ticks add to the input.
    ///
    /// With `tⱼ` and `rⱼ` the later targets and steady inputs, measured from this tick's goal, the
    /// cost to go has the linear term `2pᵀs`, where `pⱼ = Cᵀpⱼ₊₁ − Q tⱼ + KᵀR rⱼ` under `u = −Ks`.
    pub(super) fn preview(
        &mut self,
        (lift, goal): (&Lift, &mut Goal),
        (tick, horizon): (&Tick, usize),
        regulator: &Regulator,
        preview: &mut [f64],
    ) {
        let (frame, len) = (&lift.frame, lift.frame.window_len);
        self.present.copy_from_slice(&goal.values);
        self.scratch.fill(0.0);
        (0..len).for_each(|index| self.scratch[index] = tracked_slot(lift, goal, index));
        goal.wish(lift, tick, horizon);
        goal.solve(lift);
        (0..len).for_each(|index| self.scratch[index] -= tracked_slot(lift, goal, index));
        for input in 0..self.carried.len() {
            self.scratch[len + input] =
                self.present[frame.states + input] - goal.values[frame.states + input];
        }
        regulator.cost().apply(&self.scratch, &mut self.costate);
        for ahead in (1..horizon).rev() {
            regulator.closed_loop().apply_transposed(&self.costate, &mut self.scratch);
            std::mem::swap(&mut self.costate, &mut self.scratch);
            goal.wish(lift, tick, ahead);
            for state in 0..frame.states {
                self.costate[state] -=
                    frame.state_weight(state) * (goal.values[state] - self.present[state]);
            }
            goal.solve(lift);
            self.add_input_cost(frame, goal, regulator);
        }
        goal.values.copy_from_slice(&self.present);
        regulator.respond_to(&self.costate, preview);
    }

    fn add_input_cost(&mut self, frame: &Frame, goal: &Goal, regulator: &Regulator) {
        for input in 0..frame.inputs {
            let moved = goal.values[frame.states + input] - self.present[frame.states + input];
            let carried = self.carried.get(input).copied();
            self.input_error[input] =
                self.still.r[(input, input)] * (1.0 - carried.unwrap_or(0.0)) * moved;
            if let Some(carried) = carried {
                self.costate[frame.window_len + input] -= carried * self.input_error[input];
            }
        }
        regulator.gain().add_applied_transposed(1.0, &self.input_error, &mut self.costate);
    }
}

/// A slot of the goal, in which a tracked invariant state is not hidden as it is from the model.
fn tracked_slot(lift: &Lift, goal: &Goal, index: usize) -> f64 {
    let is_tracked = index < lift.frame.states && !lift.frame.is_coasting(index);
    if is_tracked { goal.values[index] } else { goal.slot(lift, index) }
}

/// Writes how the window moves on when no state changes, and returns where the increments go.
fn write_shifts(frame: &Frame, still: &mut Design) -> Vec<(usize, usize, f64)> {
    let mut routes = Vec::new();
    for (row, slot) in frame.slots[..frame.window_len].iter().enumerate() {
        match (slot.lag, slot.signal < frame.states) {
            (0, _) if frame.is_coasting(row) => {}
            (0, _) => {
                still.a[(row, row)] = 1.0;
                routes.push((row, row, 1.0));
            }
            (1, true) => still.a[(row, slot.signal)] = f64::from(!slot.invariant),
            (1, false) => {
                if let Some(input) = frame.input_of(*slot) {
                    still.b[(row, input)] = 1.0;
                }
            }
            _ => still.a[(row, row - frame.centres.len())] = 1.0,
        }
        if slot.invariant && slot.lag > 0 {
            routes.push((slot.signal, row, -1.0));
        }
    }
    routes
}
