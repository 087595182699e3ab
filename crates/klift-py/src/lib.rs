//! The native part of the Python package `klift`.
//!
//! It converts arguments, checks their shapes, and calls `klift-workflow` or a solver. Doc
//! comments on classes and functions become Python's docstrings, and `python/klift/_native.pyi`
//! gives their types.

#![cfg(feature = "extension")]

mod arguments;
mod arrays;
mod controller;
mod error;
mod fit;
mod job;
mod learner;
mod logs;
mod model;
mod plant;
mod qp;
mod report;
mod riccati;
mod simulation;
mod task;

/// The compiled part of klift.
#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        controller::{Command, Controller, SafetyFilter},
        error::KliftWarning,
        fit::fit,
        learner::StreamingLearner,
        model::{Matrices, Model, load},
        plant::{Plant, plants},
        qp::{QpSolution, QpSolver},
        report::Report,
        riccati::{RiccatiSolution, lqr, riccati},
        simulation::{Simulation, simulate},
    };

    #[pymodule_export]
    #[expect(non_upper_case_globals, reason = "the name is Python's")]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
