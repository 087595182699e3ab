//! Finding missed ticks from time stamps.

use crate::Archive;

/// A time step longer than this many sample times has missed a tick.
const GAP: f64 = 1.5;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Clock {
    /// When the previous row came, or should have.
    previous: Option<f64>,
}

impl Clock {
    pub(super) fn archive(&mut self, archive: &mut Archive) {
        let mut previous = self.previous.unwrap_or(f64::NAN);
        archive.number("clock", &mut previous);
        self.previous = Some(previous).filter(|time| !time.is_nan());
    }

    /// Takes a row's time stamp, if it has one, and returns how many ticks were missed before it.
    /// A clock that stands still or jumps back misses nothing.
    pub(super) fn missed(&mut self, time: Option<f64>, dt: f64) -> usize {
        let time = time.filter(|time| time.is_finite());
        let steps = time.zip(self.previous).map_or(1.0, |(now, previous)| (now - previous) / dt);
        self.previous = time.or(self.previous.map(|previous| previous + dt));
        if steps > GAP { steps.round() as usize - 1 } else { 0 }
    }
}
