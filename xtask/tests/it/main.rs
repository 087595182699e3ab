//! The scaffolding, on small experiments of its own.

mod cells;
mod conformance;
mod reproduce;
