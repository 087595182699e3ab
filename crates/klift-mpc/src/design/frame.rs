//! The coordinates that a regulator works in: scaled deviations from an anchor near the goal.

use std::sync::Arc;

use klift_core::local::Scales;
use klift_core::{Interval, Real, Task, Tick};

/// Turns physical signals into the deviation `ξ` and back.
///
/// `ξ` is the window, followed by the previous inputs if their changes have weights or limits.
/// Angles in it run on unwrapped, so that they can be treated as numbers.
#[derive(Clone, Debug)]
pub(crate) struct Frame {
    pub(crate) task: Arc<Task>,
    pub(crate) delays: usize,
    /// The states that have a weight.
    pub(crate) tracked: Vec<usize>,
    /// The states that are angles or invariant.
    movable: Vec<usize>,
    /// The physical value of `ξ = 0`.
    pub(crate) anchor: Vec<f64>,
    /// The anchor as it was set. Each tick shifts it afresh, so that a wild value leaves no trace.
    unshifted: Vec<f64>,
    pub(crate) scales: Vec<f64>,
    /// The physical inputs and disturbances at which their deviations are 0.
    pub(crate) drive_anchor: Vec<f64>,
    pub(crate) drive_scales: Vec<f64>,
}

impl Frame {
    pub(super) fn new(task: &Task, delays: usize, scales: &Scales) -> Self {
        let signals = &task.signals;
        let mut slot_scales = vec![0.0; signals.window_len(delays)];
        signals.fill_window(&mut slot_scales, &scales.states, &scales.drives);
        if task.inputs.iter().any(|input| input.change_weight > 0.0 || input.rate != Interval::ALL)
        {
            slot_scales.extend(&scales.drives[..task.inputs.len()]);
        }
        let states = 0..task.states.len();
        let is_movable = |&at: &usize| signals.states[at].angle || signals.states[at].invariant;
        Self {
            task: Arc::new(task.clone()),
            delays,
            tracked: states.clone().filter(|&state| task.states[state].weight > 0.0).collect(),
            movable: states.filter(is_movable).collect(),
            anchor: vec![0.0; slot_scales.len()],
            unshifted: vec![0.0; slot_scales.len()],
            scales: slot_scales,
            drive_anchor: scales.drive_centres.clone(),
            drive_scales: scales.drives.clone(),
        }
    }

    /// The length of `ξ`.
    #[inline]
    pub(crate) fn size(&self) -> usize {
        self.anchor.len()
    }

    #[inline]
    pub(crate) fn states(&self) -> usize {
        self.task.states.len()
    }

    #[inline]
    pub(crate) fn inputs(&self) -> usize {
        self.task.inputs.len()
    }

    /// The length of the window, after which the previous inputs follow, if `ξ` has them.
    #[inline]
    pub(crate) fn window_len(&self) -> usize {
        self.task.signals.window_len(self.delays)
    }

    /// Where a state lies in `ξ`, now and at each delay.
    pub(crate) fn slots(&self, state: usize) -> impl Iterator<Item = usize> {
        (0..=self.delays).map(move |lag| self.task.signals.state_slots(lag).start + state)
    }

    pub(super) fn set_anchor(&mut self, window: &[f64], drive: &[f64]) {
        let (window_anchor, previous_inputs) = self.anchor.split_at_mut(window.len());
        window_anchor.copy_from_slice(window);
        previous_inputs.copy_from_slice(&drive[..previous_inputs.len()]);
        self.drive_anchor.copy_from_slice(drive);
        self.unshifted.copy_from_slice(&self.anchor);
    }

    /// Writes this tick's `ξ`. The anchor follows the targets of invariant states, and the turns of
    /// angles, neither of which changes the dynamics.
    pub(crate) fn encode(&mut self, tick: &Tick, deviation: &mut [f64]) {
        for index in 0..self.movable.len() {
            self.follow(self.movable[index], tick);
        }
        let (window, previous_inputs) = deviation.split_at_mut(tick.window.len());
        window.copy_from_slice(tick.window);
        previous_inputs.copy_from_slice(&tick.previous_input[..previous_inputs.len()]);
        for &state in self.movable.iter().filter(|&&state| self.task.signals.states[state].angle) {
            let mut newer = tick.state[state];
            for slot in self.slots(state).skip(1) {
                newer += (deviation[slot] - newer).wrap_angle();
                deviation[slot] = newer;
            }
        }
        for ((value, anchor), scale) in deviation.iter_mut().zip(&self.anchor).zip(&self.scales) {
            *value = (*value - anchor) / scale;
        }
    }

    fn follow(&mut self, state: usize, tick: &Tick) {
        let mut goal = tick.state[state];
        if self.task.states[state].weight > 0.0 {
            goal += self.separation(state, tick.targets.at(0, state), goal);
        }
        let gap = goal - self.unshifted[state];
        let shift =
            if self.task.signals.states[state].invariant { gap } else { gap - gap.wrap_angle() };
        for lag in 0..=self.delays {
            let slot = self.task.signals.state_slots(lag).start + state;
            self.anchor[slot] = self.unshifted[slot] + shift;
        }
    }

    /// `to − from`. An angle goes the short way round, unless its limits bar that way.
    #[inline]
    pub(crate) fn separation(&self, state: usize, to: f64, from: f64) -> f64 {
        let (signal, limits) = (&self.task.signals.states[state], self.task.states[state].limits);
        if signal.angle && limits.is_bounded() {
            signal.difference(to, limits.middle()) - signal.difference(from, limits.middle())
        } else {
            signal.difference(to, from)
        }
    }

    /// A state's limits as deviations, on the turn that the `measured` value belongs to.
    pub(crate) fn state_limits(&self, state: usize, measured: f64) -> Interval {
        let limits = self.task.states[state].limits;
        let mut anchor = self.anchor[state];
        if self.task.signals.states[state].angle && limits.is_bounded() {
            let gap = measured - limits.middle();
            anchor -= gap - gap.wrap_angle();
        }
        rescale(limits, anchor, self.scales[state])
    }

    /// The deviation of an input or, after the inputs, of a disturbance.
    #[inline]
    pub(crate) fn encode_drive(&self, index: usize, value: f64) -> f64 {
        (value - self.drive_anchor[index]) / self.drive_scales[index]
    }

    #[inline]
    pub(crate) fn decode_drive(&self, index: usize, deviation: f64) -> f64 {
        self.drive_anchor[index] + deviation * self.drive_scales[index]
    }

    /// An interval of an input, as deviations.
    #[inline]
    pub(crate) fn input_bounds(&self, input: usize, bounds: Interval) -> Interval {
        rescale(bounds, self.drive_anchor[input], self.drive_scales[input])
    }

    /// How far an input's deviation may move in one tick.
    pub(crate) fn change_limits(&self, input: usize) -> Interval {
        rescale(self.task.inputs[input].rate, 0.0, self.drive_scales[input] / self.task.signals.dt)
    }
}

#[inline]
fn rescale(interval: Interval, origin: f64, scale: f64) -> Interval {
    Interval::new((interval.low - origin) / scale, (interval.high - origin) / scale)
}
