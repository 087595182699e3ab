//! Every experiment: one module each, and one line in [`EXPERIMENTS`].

use crate::experiment::Experiment;

/// The experiments, in the order of the report.
#[rustfmt::skip]
pub const EXPERIMENTS: &[Experiment] = &[
    // The first paper: streaming Koopman control.

    // The second paper: bilinear Koopman MPPI.

    // klift's own targets.
];
