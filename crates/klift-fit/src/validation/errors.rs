//! Multi-step errors, and the one figure that ranks them.

use std::fmt;

use klift_core::Matrix;

/// Below this share of the hold-still error a state counts as well predicted, and a further gain
/// in it cannot make up for a loss in another.
const GOOD_SHARE: f64 = 0.01;

/// The errors of multi-step predictions, as root mean squares in each state's physical unit.
/// From a [divergence](Self::divergence) on they are infinite, and never NaN.
#[derive(Clone, Debug, PartialEq)]
pub struct Errors {
    /// Row `h` is for `h + 1` steps ahead, and has a column for each state.
    pub by_step: Matrix,
    /// Per state, over all the steps.
    pub overall: Vec<f64>,
    /// The run that diverged soonest, if any did.
    pub divergence: Option<Divergence>,
}

/// Where a prediction stopped being finite, or went wrong by a hundred times a state's range.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Divergence {
    /// The episode's label, which may be empty.
    pub episode: String,
    /// The run's last known row in it, counted from 1.
    pub row: usize,
    /// How many steps later it diverged.
    pub step: usize,
}

impl Errors {
    /// The error as a share of that of `hold_still`: 0 is exact, 1 is useless, and a model that
    /// diverges is infinite and so ranks last.
    ///
    /// It is the geometric mean over the states that move, so no unit matters and no noisy state
    /// hides the others: `exp(mean ln(eᵢ/hᵢ + 0.01)) − 0.01`.
    pub fn score(&self, hold_still: &Self) -> f64 {
        if self.divergence.is_some() {
            return f64::INFINITY;
        }
        let moving = self.overall.iter().zip(&hold_still.overall).filter(|&(_, &held)| held > 0.0);
        let logs: Vec<f64> =
            moving.map(|(error, held)| (error / held / GOOD_SHARE).ln_1p()).collect();
        GOOD_SHARE * (logs.iter().sum::<f64>() / logs.len().max(1) as f64).exp_m1()
    }
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = if self.episode.is_empty() { "an episode" } else { &self.episode };
        write!(f, "at step {} of the run from row {} of {place}", self.step, self.row)
    }
}
