//! From logged episodes to a Koopman model.
//!
//! [`fit`] chooses whatever its [`Settings`] leave open. [`least_squares`] fits one given
//! [`Structure`] by ridge regression on a blocked QR factorisation: one pass over the rows, no
//! normal equations, and solver memory that does not grow with the log. No pair of rows crosses
//! an episode, and neither units nor offsets change the result.
//!
//! ```
//! use klift_core::{Episode, Matrix, Signals};
//! use klift_fit::{Settings, fit};
//!
//! // x⁺ = 0.5 x + u
//! let states = Matrix::from_vec(5, 1, vec![0.0, 1.0, -0.5, 1.75, 0.875]);
//! let episode = Episode::new(states, Matrix::from_vec(4, 1, vec![1.0, -1.0, 2.0, 0.0]))?;
//! let fitted = fit(&Signals::new(["x"], ["u"], 0.1), &[episode.clone()], &Settings::default())?;
//! assert!((fitted.model.predict(&episode, 1)?[(4, 0)] - 0.875).abs() < 1e-6);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod criterion;
mod diagnosis;
mod error;
mod evidence;
mod rank;
mod regression;
mod report;
mod sample;
mod search;
mod settings;
mod structure;
mod train;
mod tube;
mod validation;
mod warning;

pub use criterion::{gain_criterion, gain_variation};
pub use diagnosis::InputOrigin;
pub use error::Error;
pub use evidence::examine;
pub use rank::{RankRule, Reduced, Reduction, TruncatedSvd, reduce};
pub use regression::{MAX_REGRESSORS, least_squares};
pub use report::{Candidate, Choice, Fitted, Progress, Report, Stage};
pub use sample::sample;
pub use search::{fit, fit_with_progress};
pub use settings::{DEFAULT_MAX_DELAYS, Settings};
pub use structure::{Edge, Structure};
pub use train::{Refined, Refinement, Training, refine, train};
pub use tube::{TubeError, calibrate_tube, covering_bound, least_squares_bound, tube_errors};
pub use validation::{
    DEFAULT_HORIZON, Divergence, Errors, Mode, Residuals, Validation, one_step_errors, spectrum,
    validate,
};
pub use warning::Warning;
