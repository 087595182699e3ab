//! What a fit found out, besides the model.

use klift_model::Model;

use crate::{InputOrigin, Reduced, Structure, Validation, Warning};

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
    /// Why [`fit`](crate::fit) chose this shape. Plain least squares chooses nothing.
    pub choice: Option<Choice>,
    /// The rank, if it was lowered. The errors in `choice` are then the reduced model's own, on its
    /// training rows.
    pub reduced: Option<Reduced>,
}

/// The evidence for a model's shape.
#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    /// The errors of that shape on rows that it was not fitted to. If there are no
    /// [`candidates`](Self::candidates), the log was too short or the shape too large to hold rows
    /// out, and they are the model's errors on its own training rows.
    pub validation: Validation,
    /// Every shape that was scored, the chosen one first and the rest in order of preference.
    pub candidates: Vec<Candidate>,
    /// Where each input that varies came from.
    pub inputs: Vec<InputOrigin>,
    /// Whether the log seems to come from a closed loop. Long open-loop predictions then favour
    /// wrong models, so candidates were judged over a few steps only.
    pub closed_loop: bool,
}

/// A shape that the search scored.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    /// The shape, with the ridge that suited it best.
    pub structure: Structure,
    /// The regressors that it kept.
    pub regressors: usize,
    /// Whether its weights were refined on multi-step error.
    pub refined: bool,
    /// Its [score](crate::Errors::score) on the held-out rows.
    pub score: f64,
}

/// How far a fit has come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    /// What it is doing.
    pub stage: Stage,
    /// The share of that which is done, from 0 to 1. A search often ends well before 1.
    pub done: f64,
}

/// The parts of a fit, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// Scoring candidates on a sample of the log.
    Searching,
    /// Refining the best of them on multi-step error.
    Refining,
    /// Training the chosen one's network, if it has a deep dictionary.
    Training,
    /// Fitting the chosen one to every row.
    Fitting,
}
