//! Telling a wild measurement from a changed machine.

use klift_core::Archive;

/// One measurement is in two steps at least, and two surprises of this size raise no alarm.
const SUSPECT_SURPRISE: f64 = 6.0;
/// A surprise comes out of the blue when it is this many times the recent ones.
const SUDDEN: f64 = 16.0;
/// The factor by which recent surprises fade per step.
const MEMORY: f64 = 0.8;
/// After a first residual below this share of the ranges, the model is linear enough to bound its echoes.
const MILD: f64 = 0.3;

/// A sudden surprise may be a wild measurement, a blow, or a change of the machine. Only a change
/// outlasts the steps that hold that measurement, so those are set aside, and the next one decides.
/// A residual that outgrows any echo of the first decides at once.
#[derive(Clone, Debug)]
pub(super) struct Quarantine {
    /// How many later steps hold a measurement in their window.
    echoes: usize,
    /// The steps that are still to be set aside, and then the one that decides.
    left: usize,
    /// The largest residual that an echo can have.
    loudest_echo: f64,
    recent: f64,
}

impl Quarantine {
    pub(super) fn new(delays: usize) -> Self {
        Self { echoes: delays + 1, left: 0, loudest_echo: 0.0, recent: 0.0 }
    }

    /// Sets aside a step that cannot be true, and its echoes.
    pub(super) fn reject(&mut self) {
        (self.left, self.loudest_echo) = (self.echoes + 1, f64::INFINITY);
    }

    /// Whether a step may be learned from. `echo_gain` bounds how much a measurement's error can
    /// grow in the model's predictions.
    pub(super) fn admits(
        &mut self,
        surprise: f64,
        residual: f64,
        echo_gain: impl Fn() -> f64,
    ) -> bool {
        if self.left > 1 && residual <= self.loudest_echo {
            self.left -= 1;
            return false;
        }
        if self.left == 0 && surprise > SUSPECT_SURPRISE.max(SUDDEN * (self.recent - 1.0)) {
            self.reject();
            if residual < MILD {
                self.loudest_echo = echo_gain() * residual;
            }
            return false;
        }
        (self.left, self.recent) = (0, surprise.max(MEMORY * self.recent));
        true
    }

    pub(super) fn archive(&mut self, archive: &mut Archive) {
        archive.count("quarantine", &mut self.left, self.echoes + 1);
        archive.number("loudest echo", &mut self.loudest_echo);
        archive.number("recent surprise", &mut self.recent);
    }
}
