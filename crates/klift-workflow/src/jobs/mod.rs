//! Whole jobs, one file each.

mod fit;
mod inspect;
mod predict;
mod simulate;
mod simulation_page;

pub use fit::{Fit, FitSummary, fit_episodes, fit_logs};
pub use inspect::{ModelSummary, SignalSummary, Spread, inspect};
pub use predict::{Prediction, layout_of, predict};
pub use simulate::{
    ErrorSummary, LoopSummary, Schedule, Simulation, SimulationSummary, close_loop, excite,
};
