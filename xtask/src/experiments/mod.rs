//! Every experiment: one module each, and one line in [`EXPERIMENTS`].

mod mppi_capacity;
mod mppi_criterion;
mod mppi_systems;
mod mppi_tube;
mod plants;
mod prediction;

use crate::experiment::Experiment;

/// The experiments, in the order of the report.
#[rustfmt::skip]
pub const EXPERIMENTS: &[Experiment] = &[
    // The first paper: streaming Koopman control.

    // The second paper: bilinear Koopman MPPI.
    mppi_systems::EXPERIMENT,
    mppi_criterion::EXPERIMENT,
    mppi_capacity::EXPERIMENT,
    mppi_tube::EXPERIMENT,

    // klift's own targets.
    plants::EXPERIMENT,
];
