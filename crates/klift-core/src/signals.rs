//! The names and roles of a machine's signals, and the layout of its window of history.

use std::collections::HashSet;
use std::ops::Range;

use crate::{Error, Interval, Real};

/// One measured state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct State {
    /// Its name, as in the log.
    pub name: String,
    /// It is in radians, and whole turns mean nothing.
    pub angle: bool,
    /// Its value does not affect the dynamics, as with a vehicle's position.
    pub invariant: bool,
}

impl State {
    /// `value - reference`, the short way round for an angle.
    #[inline(always)]
    pub fn difference<R: Real>(&self, value: R, reference: R) -> R {
        let difference = value - reference;
        if self.angle { difference.wrap_angle() } else { difference }
    }

    /// How far `value` lies outside `limits`, or 0 inside.
    ///
    /// An angle with two finite limits is first moved by whole turns to where it is nearest them.
    pub fn excess(&self, value: f64, limits: Interval) -> f64 {
        if limits.contains(value) {
            0.0
        } else if self.angle && limits.is_bounded() {
            (self.difference(value, limits.middle()).abs() - limits.half_range()).at_least(0.0)
        } else {
            (value - limits.clamp(value)).abs()
        }
    }
}

/// A machine's signals and its sample time.
///
/// Two words recur throughout klift:
///
/// - The **drive** `v` is the inputs followed by the measured disturbances.
/// - The **window** is the state together with `D` delays, newest first:
///   `[x(k); x(k-1), v(k-1); ...; x(k-D), v(k-D)]`. It is all that a model remembers.
#[derive(Clone, Debug, PartialEq)]
pub struct Signals {
    /// What is measured.
    pub states: Vec<State>,
    /// What is commanded.
    pub inputs: Vec<String>,
    /// What is measured and acts on the machine, but is never commanded.
    pub disturbances: Vec<String>,
    /// Seconds between samples.
    pub dt: f64,
}

impl Signals {
    /// Plain states and inputs, with no angle, invariant state or disturbance.
    pub fn new(
        states: impl IntoIterator<Item: Into<String>>,
        inputs: impl IntoIterator<Item: Into<String>>,
        dt: f64,
    ) -> Self {
        let plain = |name| State { name, angle: false, invariant: false };
        Self {
            states: states.into_iter().map(Into::into).map(plain).collect(),
            inputs: inputs.into_iter().map(Into::into).collect(),
            disturbances: Vec::new(),
            dt,
        }
    }

    /// Marks the named states as angles.
    pub fn with_angles(
        mut self,
        names: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Self, Error> {
        for name in names {
            let index = self.state_index(name.as_ref())?;
            self.states[index].angle = true;
        }
        Ok(self)
    }

    /// Marks the named states as invariant.
    pub fn with_invariant(
        mut self,
        names: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Self, Error> {
        for name in names {
            let index = self.state_index(name.as_ref())?;
            self.states[index].invariant = true;
        }
        Ok(self)
    }

    /// Sets the measured disturbances.
    pub fn with_disturbances(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.disturbances = names.into_iter().map(Into::into).collect();
        self
    }

    /// Checks that there is a state, that names are distinct, and that the sample time is positive.
    pub fn validate(&self) -> Result<(), Error> {
        if self.states.is_empty() {
            return Err(Error::invalid("the list of states", "is empty"));
        }
        if !(self.dt.is_finite() && self.dt > 0.0) {
            let why = format!("must be a positive number of seconds, not {}", self.dt);
            return Err(Error::invalid("the sample time", why));
        }
        let mut seen = HashSet::new();
        for name in self.state_names().chain(self.drive_names()) {
            if name.is_empty() {
                return Err(Error::invalid("a signal", "has an empty name"));
            }
            if !seen.insert(name) {
                return Err(Error::invalid(format!("the signal `{name}`"), "is named twice"));
            }
        }
        Ok(())
    }

    /// The states' names, in order.
    pub fn state_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.states.iter().map(|state| state.name.as_str())
    }

    /// The inputs' names, then the disturbances'.
    pub fn drive_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.inputs.iter().chain(&self.disturbances).map(String::as_str)
    }

    /// The position of a state.
    pub fn state_index(&self, name: &str) -> Result<usize, Error> {
        position("state", name, self.state_names())
    }

    /// The position of an input.
    pub fn input_index(&self, name: &str) -> Result<usize, Error> {
        position("input", name, self.inputs.iter().map(String::as_str))
    }

    /// The number of inputs and disturbances together.
    #[inline]
    pub fn drive_len(&self) -> usize {
        self.inputs.len() + self.disturbances.len()
    }

    /// The length of a window with this many delays.
    pub fn window_len(&self, delays: usize) -> usize {
        self.states.len() + delays * (self.states.len() + self.drive_len())
    }

    /// Where the state of `lag` ticks ago lies in a window.
    pub fn state_slots(&self, lag: usize) -> Range<usize> {
        let start = lag.checked_sub(1).map_or(0, |newer| self.window_len(newer));
        start..start + self.states.len()
    }

    /// Where the drive of `lag` ticks ago lies in a window, for `lag` of at least 1.
    pub fn drive_slots(&self, lag: usize) -> Range<usize> {
        self.state_slots(lag).end..self.window_len(lag)
    }

    /// Moves a window on by one tick, in which `drive` led to the state `next`.
    pub fn shift_window(&self, window: &mut [f64], drive: &[f64], next: &[f64]) {
        let (first, second) = (self.window_len(0), self.window_len(1));
        if window.len() > first {
            window.copy_within(first..window.len() - (second - first), second);
            window.copy_within(..first, first);
            window[self.drive_slots(1)].copy_from_slice(drive);
        }
        window[..first].copy_from_slice(next);
    }

    /// Fills a window with the history of a machine that has rested at `state` under `drive`.
    pub fn fill_window(&self, window: &mut [f64], state: &[f64], drive: &[f64]) {
        let (now, past) = window.split_at_mut(state.len());
        now.copy_from_slice(state);
        for lag in past.chunks_exact_mut(state.len() + drive.len()) {
            lag[..state.len()].copy_from_slice(state);
            lag[state.len()..].copy_from_slice(drive);
        }
    }
}

fn position<'a>(
    role: &'static str,
    name: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Result<usize, Error> {
    known.clone().position(|candidate| candidate == name).ok_or_else(|| Error::UnknownSignal {
        role,
        name: name.to_owned(),
        known: known.map(str::to_owned).collect(),
    })
}
