//! A plan of inputs, and the states that a system's own equations say it leads to.

use klift_core::local::Scales;
use klift_core::{Interval, Matrix, Predictor, System, Task, Tick};

/// The share of an input's scale by which it is moved to find its effect.
const NUDGE: f64 = 1e-4;

pub(super) struct Preview {
    pub(super) task: Task,
    pub(super) scales: Scales,
    predictor: Box<dyn Predictor>,
    /// The inputs on each tick.
    pub(super) plan: Matrix,
    /// The states after each tick. Angles run on unwrapped.
    pub(super) states: Matrix,
    /// Per input, the effect of its first value on those states, row after row.
    pub(super) effects: Matrix,
    window: Vec<f64>,
    drive: Vec<f64>,
}

impl Preview {
    pub(super) fn new(system: &dyn System, task: &Task, horizon: usize) -> Self {
        let (states, inputs) = (task.states.len(), task.inputs.len());
        Self {
            task: task.clone(),
            scales: Scales::new(system, task),
            predictor: system.predictor(),
            plan: Matrix::zeros(horizon, inputs),
            states: Matrix::zeros(horizon, states),
            effects: Matrix::zeros(inputs, horizon * states),
            window: vec![0.0; task.signals.window_len(system.delays())],
            drive: vec![0.0; task.signals.drive_len()],
        }
    }

    /// Moves the plan inside the input and rate limits, and predicts its states.
    pub(super) fn run(&mut self, tick: &Tick) {
        for (index, input) in self.task.inputs.iter().enumerate() {
            let mut reach = tick.bounds[index];
            for step in 0..self.plan.rows() {
                self.plan[(step, index)] = reach.clamp(self.plan[(step, index)]);
                reach = input.reach(self.plan[(step, index)], self.task.signals.dt);
            }
        }
        self.predict(tick);
    }

    /// Finds the effects, around the latest [`run`](Self::run), which it repeats.
    pub(super) fn differentiate(&mut self, tick: &Tick) {
        for input in 0..self.plan.cols() {
            let (planned, nudge) = (self.plan[(0, input)], NUDGE * self.scales.drives[input]);
            self.plan[(0, input)] = planned + nudge;
            self.predict(tick);
            self.effects.row_mut(input).copy_from_slice(self.states.as_slice());
            self.plan[(0, input)] = planned;
        }
        self.predict(tick);
        for input in 0..self.plan.cols() {
            let nudge = NUDGE * self.scales.drives[input];
            let pairs = self.effects.row_mut(input).iter_mut().zip(self.states.as_slice());
            pairs.for_each(|(nudged, state)| *nudged = (*nudged - state) / nudge);
        }
    }

    /// The effect of an input on a state, this many ticks after the next.
    pub(super) fn effect(&self, input: usize, state: usize, later: usize) -> f64 {
        self.effects[(input, later * self.states.cols() + state)]
    }

    /// A state's limits. Those of an angle are on the turn that it was measured on.
    pub(super) fn limits(&self, state: usize, tick: &Tick) -> Interval {
        let (signal, limits) = (&self.task.signals.states[state], self.task.states[state].limits);
        if !(signal.angle && limits.is_bounded()) {
            return limits;
        }
        let gap = tick.state[state] - limits.middle();
        let turns = gap - signal.difference(gap, 0.0);
        Interval::new(limits.low + turns, limits.high + turns)
    }

    fn predict(&mut self, tick: &Tick) {
        let (signals, inputs) = (&self.task.signals, self.plan.cols());
        self.window.copy_from_slice(tick.window);
        self.drive[inputs..].copy_from_slice(tick.disturbance);
        for step in 0..self.plan.rows() {
            self.drive[..inputs].copy_from_slice(self.plan.row(step));
            let next = self.states.row_mut(step);
            self.predictor.predict(&self.window, &self.drive, next);
            for ((next, &now), signal) in next.iter_mut().zip(&self.window).zip(&signals.states) {
                if signal.angle {
                    *next = now + signal.difference(*next, now);
                }
            }
            signals.shift_window(&mut self.window, &self.drive, next);
        }
    }
}
