//! The first paper, streaming Koopman control: a module for each table, figure or claim.
//!
//! A [`Method`](method::Method) is a row of a table. [`Trials`](trials::Trials) are its closed-loop
//! runs over seeds, and its [`Footprint`](footprint::Footprint) is its time and memory.

mod footprint;
mod learners;
mod method;
mod reasons;
mod trials;

pub(super) mod constraints;
pub(super) mod convergence;
pub(super) mod disturbance;
pub(super) mod figure_1;
pub(super) mod figure_2;
pub(super) mod margin;
pub(super) mod sensitivity;
pub(super) mod spectrum;
pub(super) mod streaming_cost;
pub(super) mod table_1;
pub(super) mod table_2;
pub(super) mod table_3;
pub(super) mod table_4;
pub(super) mod table_5;
pub(super) mod table_6;
pub(super) mod table_7;
pub(super) mod table_8;
pub(super) mod table_a1;
