//! The quantities that have limits, and how they move in the closed loop.

use klift_core::dense::axpy;
use klift_core::{Interval, Task};

use crate::design::{Design, Frame};

/// One limited quantity of a tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Channel {
    Input(usize),
    /// An input minus its value a tick earlier.
    Change(usize),
    /// A state at the end of the tick.
    State(usize),
}

impl Channel {
    /// The channels of a task, of which the inputs come first.
    pub(crate) fn all(task: &Task) -> Vec<Self> {
        let (inputs, states) = (0..task.inputs.len(), 0..task.states.len());
        let changes = inputs.clone().filter(|&input| task.inputs[input].rate != Interval::ALL);
        let limited = states.filter(|&state| task.states[state].limits != Interval::ALL);
        inputs
            .map(Self::Input)
            .chain(changes.map(Self::Change))
            .chain(limited.map(Self::State))
            .collect()
    }

    /// Its limits as deviations, given the measured states.
    pub(crate) fn limits(self, frame: &Frame, measured: &[f64]) -> Interval {
        match self {
            Self::Input(input) => frame.input_bounds(input, frame.task.inputs[input].limits),
            Self::Change(input) => frame.change_limits(input),
            Self::State(state) => frame.state_limits(state, measured[state]),
        }
    }

    /// Its entry in the settled `[ξ; u]`. A change has none, as it settles at 0.
    pub(crate) fn settled_entry(self, frame: &Frame) -> Option<usize> {
        match self {
            Self::Input(input) => Some(frame.size() + input),
            Self::Change(_) => None,
            Self::State(state) => Some(state),
        }
    }

    /// Its limits, in words.
    pub(crate) fn describe(self, task: &Task) -> String {
        let signals = &task.signals;
        match self {
            Self::Input(input) => format!("the limits of input `{}`", signals.inputs[input]),
            Self::Change(input) => format!("the rate limits of input `{}`", signals.inputs[input]),
            Self::State(state) => format!("the limits of state `{}`", signals.states[state].name),
        }
    }
}

/// Steps the closed loop of a [`Design`], and reads its channels.
#[derive(Clone, Debug)]
pub(crate) struct Walker {
    pub(crate) channels: Vec<Channel>,
    pub(crate) state: Vec<f64>,
    /// What is added to the state on every step.
    pub(crate) forcing: Vec<f64>,
    next: Vec<f64>,
    input: Vec<f64>,
}

impl Walker {
    pub(crate) fn new(frame: &Frame) -> Self {
        let zeros = vec![0.0; frame.size()];
        Self {
            channels: Channel::all(&frame.task),
            state: zeros.clone(),
            forcing: zeros.clone(),
            next: zeros,
            input: vec![0.0; frame.inputs()],
        }
    }

    /// Goes to rest at the anchor, with no forcing.
    pub(crate) fn clear(&mut self) {
        self.state.fill(0.0);
        self.forcing.fill(0.0);
    }

    /// Takes one step under `push`, with `extra` added to the leading states, and writes the channels.
    #[inline(always)]
    pub(crate) fn step(
        &mut self,
        design: &Design,
        push: &[f64],
        extra: &[f64],
        values: &mut [f64],
    ) {
        design.input(&self.state, push, &mut self.input);
        design.advance(&self.state, &self.input, &self.forcing, &mut self.next);
        axpy(&mut self.next[..extra.len()], 1.0, extra);
        for (value, channel) in values.iter_mut().zip(&self.channels) {
            *value = match *channel {
                Channel::Input(input) => self.input[input],
                Channel::Change(input) => {
                    self.input[input] - self.state[design.frame.window_len() + input]
                }
                Channel::State(state) => self.next[state],
            };
        }
        std::mem::swap(&mut self.state, &mut self.next);
    }
}
