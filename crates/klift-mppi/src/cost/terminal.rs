//! The weight of the horizon's last step.

use crate::Terminal;

/// The automatic weight while plans make progress.
const BASE: f64 = 10.0;
/// Its ceiling.
const CEILING: f64 = 1e4;
/// A plan stalls if its last step costs more than this share of what the present state costs.
const STALLED_SHARE: f64 = 0.01;
/// The factors by which the weight rises after a plan that stalls, and falls after any other.
const RISE: f64 = 1.2;
const FALL: f64 = 0.95;

/// How many times the last step's state cost counts.
///
/// On a quadratic cost, any fixed weight leaves a wheeled vehicle standing beside its goal: the
/// manoeuvre that removes a sideways error `l` costs in proportion to `l`, and saves only `l²`. So
/// the automatic weight rises until plans end nearer the target than they start.
pub(crate) struct LastWeight {
    value: f64,
    automatic: bool,
}

impl LastWeight {
    pub(crate) fn new(terminal: &Terminal) -> Self {
        let value = match *terminal {
            Terminal::Auto => BASE,
            Terminal::Weight(weight) => weight,
            Terminal::Quadratic(_) => 1.0,
        };
        Self { value, automatic: *terminal == Terminal::Auto }
    }

    pub(crate) fn value(&self) -> f64 {
        self.value
    }

    pub(crate) fn reset(&mut self) {
        if self.automatic {
            self.value = BASE;
        }
    }

    /// Takes note of a plan that led from a state costing `first` to one costing `last`.
    pub(crate) fn adapt(&mut self, first: f64, last: f64) {
        if self.automatic {
            let factor = if last > STALLED_SHARE * first { RISE } else { FALL };
            self.value = (self.value * factor).clamp(BASE, CEILING);
        }
    }
}
