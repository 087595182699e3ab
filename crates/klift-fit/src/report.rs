//! What a fit found out, besides the model.

use std::fmt;

use klift_model::Model;

use crate::Structure;

/// A warning lists this many names, and counts the rest.
const LISTED_NAMES: usize = 6;

/// A model, with the account of its fit.
#[derive(Clone, Debug)]
pub struct Fitted {
    /// The model.
    pub model: Model,
    /// How it came about.
    pub report: Report,
}

/// The account of a fit.
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    /// The shape that was fitted.
    pub structure: Structure,
    /// The pairs of a window and its next state that were used.
    pub pairs: usize,
    /// The regressors that were kept, the constant included.
    pub regressors: usize,
    /// An estimate of their condition number, centred and scaled, before the ridge.
    pub condition: f64,
    /// What the user should know.
    pub warnings: Vec<Warning>,
}

/// Something about a fit that the user should know.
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
