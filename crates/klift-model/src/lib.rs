//! The lifted model: one type for linear, bilinear and relifted Koopman models.
//!
//! A [`Model`] lifts a window of history to `z`, and steps by
//!
//! ```text
//! next = current + W·([1; φ(v)] ⊗ [1; z])
//! ```
//!
//! where `φ(v)` are features of the scaled inputs and disturbances. Delays are shifted outside `W`.
//! A model has no memory, and is a [`System`](klift_core::System), so every controller takes it.
//! Its JSON file reloads bit for bit.
//!
//! ```
//! use klift_core::{Episode, Matrix, Signals};
//! use klift_model::Model;
//!
//! // x⁺ = 0.5 x + u
//! let (a, b) = (Matrix::from_rows(&[[0.5]]), Matrix::from_rows(&[[1.0]]));
//! let model = Model::from_matrices(Signals::new(["x"], ["u"], 0.1), &a, &b, &[])?;
//! let states = Matrix::from_rows(&[[2.0], [f64::NAN], [f64::NAN]]);
//! let episode = Episode::new(states, Matrix::from_rows(&[[1.0], [0.0]]))?;
//! assert_eq!(model.predict(&episode, 1)?.as_slice(), [2.0, 2.0, 1.0]);
//!
//! let mut file = Vec::new();
//! model.write(&mut file)?;
//! assert_eq!(Model::read(file.as_slice())?, model);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod columns;
mod criterion;
mod error;
mod evidence;
mod file;
mod form;
mod matrices;
mod model;
mod physical;
mod predict;
mod pull_back;
mod rollout;
mod saturation;
mod step;
mod tube;

pub use columns::LogColumns;
pub use criterion::{GainCriterion, GainVariation, Verdict};
pub use error::Error;
pub use evidence::Evidence;
pub use file::FORMAT_VERSION;
pub use form::{Form, InputLift};
pub use matrices::LiftedMatrices;
pub use model::{Model, Parts};
pub use predict::Simulator;
pub use pull_back::Step;
pub use saturation::Saturation;
pub use tube::{Envelope, ErrorBound, Recursion, Tube, WithTube};
