//! The scaled coordinates that the loop works in.

use std::f64::consts::PI;

use klift_core::local::Scales;
use klift_core::{Archive, Initial, Real, Signals, System, Task};
use klift_lift::Source;
use klift_model::Model;

use crate::surrogate::WEIGHT_FLOOR;

/// No state is taken to be known to better than this share of its range: a log without noise says
/// nothing about the errors of a model that is being learned from few samples.
const NOISE_FLOOR: f64 = 1e-4;
/// Nor to better than this share of the other states' noise.
const RELATIVE_NOISE_FLOOR: f64 = 0.1;
/// An invariant state may roam without bound, so its size is at most its travel in this many ticks.
const TRAVEL_TICKS: f64 = 50.0;
/// Limits that are set very wide to mean "none" count as this many logged ranges.
const WIDEST_INPUT: f64 = 2.0;

/// One entry of a *point*: the window followed by the drive.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    /// Its position among the states, inputs and disturbances, in that order.
    pub(crate) signal: usize,
    pub(crate) lag: usize,
    pub(crate) scale: f64,
    pub(crate) angle: bool,
    pub(crate) invariant: bool,
}

impl Slot {
    /// `value − reference` in scales, the short way round for an angle.
    #[inline]
    pub(crate) fn deviation(self, value: f64, reference: f64) -> f64 {
        let difference = value - reference;
        (if self.angle { difference.wrap_angle() } else { difference }) / self.scale
    }
}

/// What is fixed for a run: each signal's scale and noise, and the task's weights in those scales.
#[derive(Clone, Debug)]
pub(crate) struct Frame {
    pub(crate) task: Task,
    pub(crate) states: usize,
    pub(crate) inputs: usize,
    pub(crate) delays: usize,
    pub(crate) window_len: usize,
    pub(crate) slots: Vec<Slot>,
    /// Per state, the deviation of its one-step error, in scales.
    pub(crate) noise: Vec<f64>,
    /// Where each signal is taken to rest when no model says otherwise.
    pub(crate) centres: Vec<f64>,
}

impl Frame {
    pub(crate) fn new(model: &Model, task: &Task) -> Self {
        let (signals, delays) = (model.signals(), model.delays());
        let (states, usual) = (signals.states.len(), Scales::new(model, task));
        let scales: Vec<f64> = (0..states)
            .map(|state| state_scale(model, state, usual.states[state]))
            .chain(
                (0..signals.drive_len()).map(|at| drive_scale(model, task, at, usual.drives[at])),
            )
            .collect();
        let slot = |signal: usize, lag| {
            let state = signals.states.get(signal);
            let (angle, invariant) = state.map_or((false, false), |it| (it.angle, it.invariant));
            Slot { signal, lag, scale: scales[signal], angle, invariant }
        };
        let past = (1..=delays).flat_map(|lag| (0..scales.len()).map(move |signal| (signal, lag)));
        let layout = (0..states).map(|state| (state, 0)).chain(past);
        let layout = layout.chain((states..scales.len()).map(|drive| (drive, 0)));
        let mut centres = [usual.state_centres, usual.drive_centres].concat();
        for (centre, input) in centres[states..].iter_mut().zip(&task.inputs) {
            if let Initial::Value(value) = input.initial {
                *centre = input.limits.clamp(value);
            }
        }
        Self {
            task: task.clone(),
            states,
            inputs: task.inputs.len(),
            delays,
            window_len: signals.window_len(delays),
            slots: layout.map(|(signal, lag)| slot(signal, lag)).collect(),
            noise: noise(model, &scales[..states]),
            centres,
        }
    }

    pub(crate) fn signals(&self) -> &Signals {
        &self.task.signals
    }

    /// The slots of the present drive.
    pub(crate) fn drive_slots(&self) -> &[Slot] {
        &self.slots[self.window_len..]
    }

    /// The slots of the present inputs.
    pub(crate) fn input_slots(&self) -> &[Slot] {
        &self.drive_slots()[..self.inputs]
    }

    /// Which input a slot holds, at any lag.
    pub(crate) fn input_of(&self, slot: Slot) -> Option<usize> {
        slot.signal.checked_sub(self.states).filter(|&input| input < self.inputs)
    }

    /// A state's weight, on its scaled error.
    pub(crate) fn state_weight(&self, state: usize) -> f64 {
        self.task.states[state].weight * self.slots[state].scale.square()
    }

    pub(crate) fn heaviest_weight(&self) -> f64 {
        (0..self.states).map(|state| self.state_weight(state)).fold(0.0, f64::max)
    }

    /// An input's weight, on its scaled distance from the steady input. It is never quite 0.
    pub(crate) fn input_weight(&self, input: usize) -> f64 {
        let weight = self.task.inputs[input].weight * self.input_slots()[input].scale.square();
        weight.max(WEIGHT_FLOOR * self.heaviest_weight())
    }

    /// Whether nothing depends on this state and nothing is asked of it, so it may keep moving.
    pub(crate) fn is_coasting(&self, state: usize) -> bool {
        self.slots[state].invariant && self.task.states[state].weight == 0.0
    }

    /// Whether an input's limits leave it any room.
    pub(crate) fn is_movable(&self, input: usize) -> bool {
        self.task.inputs[input].limits.half_range() > 0.0
    }

    /// Measures each invariant state of a window from its present value.
    pub(crate) fn make_relative(&self, window: &mut [f64]) {
        for (index, slot) in self.slots[..self.window_len].iter().enumerate().rev() {
            if slot.invariant {
                let state = &self.signals().states[slot.signal];
                window[index] = state.difference(window[index], window[slot.signal]);
            }
        }
    }

    /// Writes the point of rest at these targets and disturbances, with the rest at their centres.
    pub(crate) fn guess_rest(&self, targets: &[f64], disturbance: &[f64], point: &mut [f64]) {
        for (value, slot) in point.iter_mut().zip(&self.slots) {
            *value = match slot.signal.checked_sub(self.states + self.inputs) {
                Some(index) => disturbance[index],
                None if slot.invariant => 0.0,
                None if slot.signal < self.states && self.state_weight(slot.signal) > 0.0 => {
                    targets[slot.signal]
                }
                None => self.centres[slot.signal],
            };
        }
    }

    /// Weights and targets are left out: what was learned stays true when they change.
    pub(crate) fn archive(&self, archive: &mut Archive) {
        archive.setup("ranges and input limits", self.slots.iter().map(|slot| slot.scale));
        archive.setup("noise levels", self.noise.iter().copied());
    }
}

fn state_scale(model: &Model, index: usize, usual: f64) -> f64 {
    let state = &model.signals().states[index];
    let Some(logged) = model.logged() else { return usual };
    let mut scale = logged.states[index].range.half_range();
    if state.invariant {
        let change = model.dictionary().basis().scale(Source::Change(index)).scale;
        scale = scale.min(TRAVEL_TICKS * change);
    }
    if state.angle {
        scale = scale.min(PI);
    }
    if scale.is_normal() { scale } else { usual }
}

fn drive_scale(model: &Model, task: &Task, index: usize, usual: f64) -> f64 {
    let logged = model.logged().map(|logged| logged.drives[index].range.half_range());
    let logged = logged.filter(|range| range.is_normal()).unwrap_or(usual);
    let allowed = task.inputs.get(index).map(|input| input.limits.half_range());
    allowed
        .filter(|range| range.is_normal())
        .map_or(logged, |range| range.min(WIDEST_INPUT * logged))
}

fn noise(model: &Model, scales: &[f64]) -> Vec<f64> {
    let rms = |state: usize| model.logged().map_or(0.0, |logged| logged.residuals[state].rms);
    let noise = scales.iter().enumerate().map(|(state, scale)| rms(state) / scale);
    let pooled = (noise.clone().map(Real::square).sum::<f64>() / scales.len() as f64).sqrt();
    noise.map(|noise| noise.max(NOISE_FLOOR).max(RELATIVE_NOISE_FLOOR * pooled)).collect()
}
