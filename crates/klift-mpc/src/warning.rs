//! What a user should know about a regulator that was built nonetheless.

use std::fmt;

/// Something about a task that makes its regulator do less than was asked.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Warning {
    /// The model's largest logged errors would leave no room within a limit, so the tube covers
    /// only a share of them.
    TubeShrunk {
        /// The limit, such as "the limits of input `force`".
        limit: String,
        /// The share of the logged errors that is covered.
        share: f64,
    },
    /// The goal is nearer to a limit than the tube is wide, so the machine may rest short of it.
    GoalWithinTube {
        /// The limit, in words.
        limit: String,
    },
    /// The closed loop is too slow for the tube's terminal set to be proved invariant.
    TerminalSetUnproved {
        /// How many ticks past the horizon the limits are checked for.
        ticks: usize,
    },
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TubeShrunk { limit, share } => write!(
                f,
                "the model's largest logged errors leave too little room within {limit}, so the \
                 tube covers {:.2}% of them; state the error bounds, or fit a better model",
                100.0 * share
            ),
            Self::GoalWithinTube { limit } => write!(
                f,
                "the target is too near {limit} for the tube, so the machine may rest short of it; \
                 lower the error bounds, or move the target"
            ),
            Self::TerminalSetUnproved { ticks } => write!(
                f,
                "the closed loop is so slow that the tube is checked for only {ticks} ticks past \
                 the horizon, and not for ever; raise the states' weights or the sample time"
            ),
        }
    }
}
