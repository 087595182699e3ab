//! What a learned system remembers about its training data.

use crate::{Interval, State};

/// How far past its logged range a state may go before it counts as outside, as a share of the
/// half-range. A finite log never quite reaches the edges of the region that it samples.
const RANGE_MARGIN: f64 = 0.1;

/// The spread of one signal in a log, in its physical unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    /// The mean; for an angle, the circular mean.
    pub mean: f64,
    /// The root-mean-square distance from the mean.
    pub deviation: f64,
    /// The least and greatest values; for an angle, within half a turn of the mean.
    pub range: Interval,
}

impl Summary {
    /// Whether a model of this log would have to extrapolate at `value` of `state`.
    pub fn excludes(&self, state: &State, value: f64) -> bool {
        !state.invariant && state.excess(value, self.range) > RANGE_MARGIN * self.range.half_range()
    }
}

/// A model's one-step error in one state over its log, in the state's physical unit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Residual {
    /// The root mean square.
    pub rms: f64,
    /// The largest magnitude.
    pub max: f64,
}

/// What a learned system remembers about its training data.
#[derive(Clone, Debug, PartialEq)]
pub struct Logged {
    /// One per state.
    pub states: Vec<Summary>,
    /// One per input, then one per disturbance.
    pub drives: Vec<Summary>,
    /// One per state.
    pub residuals: Vec<Residual>,
}
