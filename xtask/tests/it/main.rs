//! The scaffolding, on small experiments of its own.

mod baselines;
mod cells;
mod conformance;
mod reproduce;
