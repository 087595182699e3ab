//! What a controller is asked to do.

use crate::{Error, Interval, Signals};

/// An input's default weight, when it is measured in half-ranges.
const DEFAULT_INPUT_WEIGHT: f64 = 0.1;

/// Targets, weights and limits, in physical units. Every controller takes the same task.
///
/// The stage cost is `Σ weight·(state − target)² + Σ weight·(input − steady)² +
/// Σ change_weight·(input − previous input)²`. An angle's error is taken the short way round, and
/// `steady` is the input that holds the target.
#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    /// The machine's signals.
    pub signals: Signals,
    /// One per state.
    pub states: Vec<StateTask>,
    /// One per input.
    pub inputs: Vec<InputTask>,
}

/// What is asked of one state.
#[derive(Clone, Debug, PartialEq)]
pub struct StateTask {
    /// The set point.
    pub target: f64,
    /// If not empty, the target on each tick of an episode, in place of the set point. The last
    /// entry holds for ever.
    pub reference: Vec<f64>,
    /// The weight on the squared error. At 0 the state is free.
    pub weight: f64,
    /// Where the state must stay.
    pub limits: Interval,
}

/// What is asked of one input.
#[derive(Clone, Debug, PartialEq)]
pub struct InputTask {
    /// Where the input must stay. Both ends must be finite.
    pub limits: Interval,
    /// How fast it may fall and rise, per second. Must contain 0.
    pub rate: Interval,
    /// The weight on its squared distance from the steady input.
    pub weight: f64,
    /// The weight on its squared change from one tick to the next.
    pub change_weight: f64,
    /// Its value before an episode's first tick.
    pub initial: Initial,
    /// Where it goes when measurements or solves keep failing.
    pub fallback: Fallback,
}

/// An input's value before an episode's first tick.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Initial {
    /// This value, moved inside the limits.
    Value(f64),
    /// The input that holds the first measured state still, so that a running process is taken
    /// over without a bump.
    Steady,
}

/// Where an input goes after two held ticks of trouble.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fallback {
    /// To this value, as fast and as near as its limits allow.
    Value(f64),
    /// Nowhere: it keeps its last value.
    Hold,
}

impl Task {
    /// A task that asks nothing yet. It needs limits on every input and one weighted state.
    pub fn new(signals: Signals) -> Self {
        let state =
            StateTask { target: 0.0, reference: Vec::new(), weight: 0.0, limits: Interval::ALL };
        let input = InputTask {
            limits: Interval::ALL,
            rate: Interval::ALL,
            weight: 0.0,
            change_weight: 0.0,
            initial: Initial::Value(0.0),
            fallback: Fallback::Value(0.0),
        };
        let (states, inputs) = (signals.states.len(), signals.inputs.len());
        Self { signals, states: vec![state; states], inputs: vec![input; inputs] }
    }

    /// What is asked of the named state.
    pub fn state(&mut self, name: &str) -> Result<&mut StateTask, Error> {
        Ok(&mut self.states[self.signals.state_index(name)?])
    }

    /// What is asked of the named input.
    pub fn input(&mut self, name: &str) -> Result<&mut InputTask, Error> {
        Ok(&mut self.inputs[self.signals.input_index(name)?])
    }

    /// Gives a state a set point and a weight.
    pub fn track(&mut self, name: &str, target: f64, weight: f64) -> Result<&mut Self, Error> {
        let state = self.state(name)?;
        (state.target, state.weight) = (target, weight);
        Ok(self)
    }

    /// Gives an input its limits, and with them the default weight of `0.1 / half_range²`.
    pub fn limit_input(&mut self, name: &str, low: f64, high: f64) -> Result<&mut Self, Error> {
        let input = self.input(name)?;
        input.limits = Interval::new(low, high);
        // An input that is pinned to one value has no scale, and any weight serves.
        let scale = if low == high { 1.0 } else { input.limits.half_range() };
        input.weight = DEFAULT_INPUT_WEIGHT / (scale * scale);
        Ok(self)
    }

    /// Checks every number, and that the task is for a machine with these `signals`.
    pub fn validate(&self, signals: &Signals) -> Result<(), Error> {
        signals.validate()?;
        if self.signals != *signals {
            return Err(Error::invalid("the task", "was made for other signals than the system's"));
        }
        Error::check_size("states in the task", signals.states.len(), self.states.len())?;
        Error::check_size("inputs in the task", signals.inputs.len(), self.inputs.len())?;
        if self.inputs.is_empty() {
            return Err(Error::invalid("the system", "has no input, so nothing can control it"));
        }
        for (state, name) in self.states.iter().zip(signals.state_names()) {
            state.validate(&format!("state `{name}`"))?;
        }
        for (input, name) in self.inputs.iter().zip(&signals.inputs) {
            input.validate(&format!("input `{name}`"))?;
        }
        Ok(())
    }
}

impl StateTask {
    fn validate(&self, owner: &str) -> Result<(), Error> {
        for &target in std::iter::once(&self.target).chain(&self.reference) {
            check_finite("target", owner, target)?;
        }
        check_weight("weight", owner, self.weight)?;
        check_limits(owner, self.limits)
    }
}

impl InputTask {
    /// Where the input may lie one tick of `dt` seconds after it was `previous`.
    ///
    /// The rate limit holds exactly, as `input - previous` is computed in `f64`. If `previous` was
    /// too far outside the limits for both to hold, the limits win.
    pub fn reach(&self, previous: f64, dt: f64) -> Interval {
        let (fall, rise) = (self.rate.low * dt, self.rate.high * dt);
        let (mut low, mut high) = (previous + fall, previous + rise);
        if low - previous < fall {
            low = low.next_up();
        }
        if high - previous > rise {
            high = high.next_down();
        }
        Interval::new(self.limits.clamp(low), self.limits.clamp(high))
    }

    fn validate(&self, owner: &str) -> Result<(), Error> {
        check_limits(owner, self.limits)?;
        if !self.limits.is_bounded() {
            return Err(Error::invalid(owner, "needs finite limits on both sides"));
        }
        if !self.rate.contains(0.0) {
            let why = format!("must allow standing still, but are {}", self.rate);
            return Err(Error::invalid(format!("the rate limits of {owner}"), why));
        }
        check_weight("weight", owner, self.weight)?;
        check_weight("change weight", owner, self.change_weight)?;
        if let Initial::Value(value) = self.initial {
            check_finite("initial value", owner, value)?;
        }
        if let Fallback::Value(value) = self.fallback {
            check_finite("fallback", owner, value)?;
        }
        Ok(())
    }
}

fn check_finite(what: &str, owner: &str, value: f64) -> Result<(), Error> {
    if value.is_finite() {
        return Ok(());
    }
    Err(Error::invalid(format!("the {what} of {owner}"), format!("must be finite, not {value}")))
}

fn check_weight(what: &str, owner: &str, weight: f64) -> Result<(), Error> {
    check_finite(what, owner, weight)?;
    if weight >= 0.0 {
        return Ok(());
    }
    Err(Error::invalid(
        format!("the {what} of {owner}"),
        format!("must be 0 or more, not {weight}"),
    ))
}

fn check_limits(owner: &str, limits: Interval) -> Result<(), Error> {
    if limits.low <= limits.high && limits.low < f64::INFINITY && limits.high > f64::NEG_INFINITY {
        return Ok(());
    }
    let why = format!("are crossed or empty: {limits}; give the lower one first");
    Err(Error::invalid(format!("the limits of {owner}"), why))
}
