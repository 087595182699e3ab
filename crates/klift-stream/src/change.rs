//! Noticing that a model has stopped fitting.

use klift_core::Archive;

/// A surprise below this drains the sum.
const ALLOWANCE: f64 = 2.0;
/// The sum at which the alarm sounds.
const THRESHOLD: f64 = 10.0;

/// A cumulative-sum test on *surprises*: squared residuals over the variance that was expected.
///
/// `sum = max(0, sum + surprise − 2)`, with an alarm and a fresh start above 10.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ChangeDetector {
    sum: f64,
}

impl ChangeDetector {
    /// Takes a surprise, and returns whether it sets off the alarm.
    pub fn update(&mut self, surprise: f64) -> bool {
        if surprise.is_nan() {
            return false;
        }
        self.sum = (self.sum + surprise - ALLOWANCE).max(0.0);
        let alarm = self.sum > THRESHOLD;
        if alarm {
            self.sum = 0.0;
        }
        alarm
    }

    /// Shows the state to a checkpoint.
    pub fn archive(&mut self, archive: &mut Archive) {
        archive.number("change sum", &mut self.sum);
    }
}
