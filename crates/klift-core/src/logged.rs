//! What a learned system remembers about its training data.

use crate::{Episode, Interval, Real, Signals, State};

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
    /// Summarises finite values. With none, everything is 0.
    pub fn of(values: impl Iterator<Item = f64> + Clone) -> Self {
        // Summing offsets from the first value keeps the mean of a constant exact.
        let first = values.clone().next().unwrap_or(0.0);
        let mean = first + mean(values.clone().map(|value| value - first));
        Self::about(mean, values)
    }

    /// Summarises finite angles, wrapped or not.
    pub fn of_angles(angles: impl Iterator<Item = f64> + Clone) -> Self {
        let mean = mean(angles.clone().map(f64::sin)).atan2(mean(angles.clone().map(f64::cos)));
        Self::about(mean, angles.map(move |angle| mean + (angle - mean).wrap_angle()))
    }

    fn about(centre: f64, values: impl Iterator<Item = f64> + Clone) -> Self {
        let widen = |range: Interval, x: f64| Interval::new(range.low.min(x), range.high.max(x));
        Self {
            mean: centre,
            deviation: mean(values.clone().map(|value| (value - centre).square())).sqrt(),
            range: values.fold(Interval::new(centre, centre), widen),
        }
    }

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

impl Logged {
    /// Summarises each signal of finite episodes. The residuals are 0 until a model is fitted.
    pub fn of(signals: &Signals, episodes: &[Episode]) -> Self {
        let state = |(index, state): (usize, &State)| {
            let values = episodes.iter().flat_map(move |episode| episode.states().column(index));
            if state.angle { Summary::of_angles(values) } else { Summary::of(values) }
        };
        let drive = |index| {
            Summary::of(
                episodes.iter().flat_map(move |e| e.drives().column(index).take(e.pairs(0))),
            )
        };
        Self {
            states: signals.states.iter().enumerate().map(state).collect(),
            drives: (0..signals.drive_len()).map(drive).collect(),
            residuals: vec![Residual::default(); signals.states.len()],
        }
    }
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0_usize), |(sum, count), value| (sum + value, count + 1));
    sum / count.max(1) as f64
}
