//! The first paper's plants and dictionaries, set up for the adaptive loop and its yardsticks.

mod dictionaries;
mod references;
mod study;

pub use references::{exact_lift_lqr, linearised, linearised_lqr};
pub use study::Study;
