//! Whole jobs, one file each.

mod choice;
mod errors;
mod fit;
mod inspect;
mod least_squares;
mod predict;
mod simulate;
mod simulation_page;
mod validate;
mod validation_page;

pub use choice::{CandidateSummary, ChoiceSummary, InputSummary};
pub use errors::{ErrorCurve, PredictionErrors, StateErrors};
pub use fit::{Fit, FitSummary, fit_episodes, fit_logs};
pub use inspect::{ModelSummary, SignalSummary, Spread, inspect};
pub use least_squares::least_squares_logs;
pub use predict::{Prediction, layout_of, predict};
pub use simulate::{
    ErrorSummary, LoopSummary, Schedule, Simulation, SimulationSummary, close_loop, excite,
};
pub use validate::{Eigenvalue, Validated, ValidationSummary, validate_episodes, validate_logs};
