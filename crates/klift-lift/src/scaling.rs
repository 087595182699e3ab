//! Centres and scales that bring every signal to about ±1.

use klift_core::{Episode, Logged, Real, Signals, State, Summary};
use serde::{Deserialize, Serialize};

/// The map `(value - centre) / scale`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scale {
    /// The physical value that becomes 0.
    pub centre: f64,
    /// The physical distance that becomes 1. It must be positive.
    pub scale: f64,
}

impl Scale {
    /// The map that changes nothing.
    pub const IDENTITY: Self = Self { centre: 0.0, scale: 1.0 };

    /// A signal that never varies has no scale, and any serves.
    fn new(centre: f64, spread: f64) -> Self {
        Self { centre, scale: if spread > 0.0 { spread } else { 1.0 } }
    }

    /// The scaled form of a physical value.
    #[inline(always)]
    pub fn apply<R: Real>(self, value: R) -> R {
        (value - self.centre) * (1.0 / self.scale)
    }

    /// The physical form of a scaled value.
    #[inline(always)]
    pub fn undo<R: Real>(self, scaled: R) -> R {
        scaled * self.scale + self.centre
    }
}

/// A [`Scale`] for every signal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scaling {
    /// One per state. For an angle or an invariant state it scales the change over one tick, and
    /// the centre is not used.
    pub states: Vec<Scale>,
    /// One per input, then one per disturbance.
    pub drives: Vec<Scale>,
}

impl Scaling {
    /// Leaves every signal in its physical unit.
    pub fn identity(signals: &Signals) -> Self {
        Self {
            states: vec![Scale::IDENTITY; signals.states.len()],
            drives: vec![Scale::IDENTITY; signals.drive_len()],
        }
    }

    /// Gives every signal of `episodes`, which `logged` summarises, mean 0 and deviation 1.
    pub fn standardise(signals: &Signals, episodes: &[Episode], logged: &Logged) -> Self {
        let standard = |summary: &Summary| Scale::new(summary.mean, summary.deviation);
        let state = |(index, state): (usize, &State)| {
            if !(state.angle || state.invariant) {
                return standard(&logged.states[index]);
            }
            let steps = Summary::of(episodes.iter().flat_map(|episode| {
                let values = episode.states().column(index);
                values.clone().skip(1).zip(values).map(|(next, now)| state.difference(next, now))
            }));
            Scale::new(0.0, steps.mean.hypot(steps.deviation))
        };
        Self {
            states: signals.states.iter().enumerate().map(state).collect(),
            drives: logged.drives.iter().map(standard).collect(),
        }
    }

    pub(crate) fn validate(&self, signals: &Signals) -> Result<(), klift_core::Error> {
        klift_core::Error::check_size("state scales", signals.states.len(), self.states.len())?;
        klift_core::Error::check_size("input scales", signals.drive_len(), self.drives.len())?;
        let names = signals.state_names().chain(signals.drive_names());
        for (name, scale) in names.zip(self.states.iter().chain(&self.drives)) {
            if !(scale.centre.is_finite() && scale.scale.is_normal() && scale.scale > 0.0) {
                let why = "is too large, too small or not positive; check its values and its unit";
                return Err(klift_core::Error::invalid(format!("the scale of `{name}`"), why));
            }
        }
        Ok(())
    }
}
