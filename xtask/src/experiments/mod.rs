//! Every experiment: one module each, and one line in [`EXPERIMENTS`].

mod examples;
mod learning;
mod mppi_capacity;
mod mppi_criterion;
mod mppi_obstacles;
mod mppi_systems;
mod mppi_timing;
mod mppi_tube;
mod offset_free;
mod plants;
mod prediction;
mod regulators;
mod tube_mpc;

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
    mppi_timing::EXPERIMENT,
    mppi_obstacles::EXPERIMENT,

    // klift's own targets.
    regulators::EXPERIMENT,
    tube_mpc::EXPERIMENT,
    offset_free::EXPERIMENT,
    plants::EXPERIMENT,
    examples::EXPERIMENT,
];
