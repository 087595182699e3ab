//! Tests of the regulators.

mod delays;
mod fixtures;
mod learned;
mod limits;
mod optimality;
mod refusals;
mod tracking;
mod tube;
