//! Every experiment: one module each, and one line in [`EXPERIMENTS`].

mod adaptive;
mod askc;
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
    askc::table_1::EXPERIMENT,
    askc::table_2::EXPERIMENT,
    askc::table_3::EXPERIMENT,
    askc::table_4::EXPERIMENT,
    askc::table_5::EXPERIMENT,
    askc::table_6::EXPERIMENT,
    askc::table_7::EXPERIMENT,
    askc::table_8::EXPERIMENT,
    askc::table_a1::EXPERIMENT,
    askc::figure_1::EXPERIMENT,
    askc::figure_2::EXPERIMENT,
    askc::spectrum::EXPERIMENT,
    askc::streaming_cost::EXPERIMENT,
    askc::convergence::EXPERIMENT,
    askc::margin::EXPERIMENT,
    askc::constraints::EXPERIMENT,
    askc::sensitivity::EXPERIMENT,
    askc::disturbance::EXPERIMENT,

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
    adaptive::EXPERIMENT,
    plants::EXPERIMENT,
    examples::EXPERIMENT,
];
