//! Tasks for working on klift, with one module per command.
//!
//! [`reproduce`] runs the [`experiments`], which are written in the vocabulary of [`experiment`].
//! [`conformance`] runs public test suites, [`mod@bench`] times klift, and [`manual`] runs the
//! commands in the docs.

pub mod baselines;
pub mod bench;
pub mod conformance;
pub mod experiment;
pub mod experiments;
pub mod manual;
pub mod reproduce;
pub mod streaming;

/// The result of a task. Any error will do, since it is only ever shown.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
