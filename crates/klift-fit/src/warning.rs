//! What the user should know about a log or a model.

use std::fmt;

use crate::{Divergence, Structure};

/// A warning lists this many names, and counts the rest.
const LISTED_NAMES: usize = 6;

/// Something about a log or a model that the user should know.
#[derive(Clone, Debug, PartialEq)]
pub enum Warning {
    /// These episodes are too short for the delays, and were skipped.
    ShortEpisodes(Vec<String>),
    /// This input or disturbance never changes.
    Unexcited(String),
    /// These regressors never change, and were dropped.
    Constant(Vec<String>),
    /// These regressors are linear combinations of earlier ones, and were dropped.
    Redundant(Vec<String>),
    /// The regressors have this large condition number, and the ridge is too small to help.
    IllConditioned(f64),
    /// An input is mostly feedback.
    Feedback {
        /// The input.
        input: String,
        /// The share of its deviation that feedback does not explain.
        share: f64,
    },
    /// This input seems to be logged a row late.
    LateInput(String),
    /// This angle spans over a turn, but nothing in the log repeats with it.
    MaybeDegrees(String),
    /// States repeat their last value and then jump.
    HeldRows {
        /// The states.
        states: Vec<String>,
        /// The largest share of the rows on which one of them does.
        share: f64,
    },
    /// The error was still falling at this many delays, the most that were allowed.
    DelayCap(usize),
    /// Lowering the rank has cost much accuracy.
    LowRank {
        /// The rank.
        rank: usize,
        /// The model's [score](crate::Errors::score) at its full rank.
        before: f64,
        /// Its score now.
        after: f64,
    },
    /// Another candidate predicts the log as well, and responds to the inputs otherwise.
    Disagreement {
        /// That candidate.
        rival: Box<Structure>,
        /// The distance between the two responses, as a share of the larger.
        share: f64,
    },
    /// Run freely for long, the model diverges here, although the machine did not.
    Unstable(Divergence),
    /// A prediction diverged here, within the horizon.
    Diverged(Divergence),
    /// No state can be predicted even one step ahead.
    Noise,
    /// The model predicts these states no better than holding still does.
    Unpredicted(Vec<String>),
    /// The one-step errors of these states follow a pattern.
    CorrelatedResiduals(Vec<String>),
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ShortEpisodes(labels) => {
                write!(f, "skipped as too short for the delays: {}", list(labels, "; "))
            }
            Self::Unexcited(name) => write!(
                f,
                "`{name}` is unexcited: it never changes, so the model takes it to have no effect"
            ),
            Self::Constant(names) => write!(f, "dropped as constant: {}", list(names, ", ")),
            Self::Redundant(names) => write!(
                f,
                "the regressors lack full rank; dropped as redundant: {}",
                list(names, ", ")
            ),
            Self::IllConditioned(condition) => write!(
                f,
                "the regressors are nearly redundant (condition number {condition:.0e}), so the \
                 weights may be wild; use a smaller dictionary or a larger ridge"
            ),
            Self::Feedback { input, share } => write!(
                f,
                "`{input}` is mostly feedback: only {:.1}% of it is independent of the states, so \
                 its effect is uncertain however good the predictions look; add dither and log again",
                100.0 * share
            ),
            Self::LateInput(name) => write!(
                f,
                "`{name}` seems a row late: each step is explained far better by the next row's \
                 value; unless that is feedback reacting to the step, fit with --input-shift 1"
            ),
            Self::MaybeDegrees(name) => write!(
                f,
                "`{name}` may be in degrees: it spans over a turn, but nothing in the log repeats \
                 with it; if so, convert it to radians, and if it affects nothing, name it --invariant"
            ),
            Self::HeldRows { states, share } => write!(
                f,
                "held between measurements on up to {:.0}% of the rows: {}; errors over a few \
                 steps mostly measure that, so consider logging at the sensor's rate",
                100.0 * share,
                list(states, ", ")
            ),
            Self::LowRank { rank, before, after } => write!(
                f,
                "at rank {rank} the error is {:.1}% of that of holding still, and at full rank \
                 {:.1}%; ask for a higher rank",
                100.0 * after,
                100.0 * before
            ),
            Self::DelayCap(delays) => write!(
                f,
                "the delays are at their cap of {delays} and the error was still falling; raise \
                 --max-delays, or log at a lower rate"
            ),
            Self::Disagreement { rival, share } => write!(
                f,
                "near-equal candidates disagree on how to control the plant: the response to the \
                 inputs differs by {:.0}% in one that predicts as well ({rival}); excite the inputs \
                 more, and independently, before trusting a controller",
                100.0 * share
            ),
            Self::Unstable(place) => write!(
                f,
                "the model is unstable although the logged machine stayed bounded: run freely, it \
                 diverges {place}; trust it only within the horizon, or fit with a longer --horizon"
            ),
            Self::Diverged(place) => write!(
                f,
                "the prediction diverged {place}; unless the machine is unstable without its \
                 controller, fit a simpler model, or one on a log that covers this range"
            ),
            Self::Noise => f.write_str(
                "the states look like noise: not even one step ahead is predictable; check the \
                 columns and the order of the rows, or sample faster",
            ),
            Self::Unpredicted(names) => write!(
                f,
                "predicted no better than by holding still: {}; an input or a state may be missing",
                list(names, ", ")
            ),
            Self::CorrelatedResiduals(names) => write!(
                f,
                "the residuals are correlated from row to row, so the model misses dynamics in {}; \
                 it may need more delays, a richer dictionary or another signal",
                list(names, ", ")
            ),
        }
    }
}

fn list(names: &[String], separator: &str) -> String {
    let (listed, rest) = names.split_at(names.len().min(LISTED_NAMES));
    match rest.len() {
        0 => listed.join(separator),
        more => format!("{} and {more} more", listed.join(separator)),
    }
}
