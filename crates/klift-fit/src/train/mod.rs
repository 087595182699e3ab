//! Training on multi-step error.
//!
//! [`windows`] cuts a log into runs, 64 to a tile of lanes. A [`tape`] rolls a model along a tile
//! and pulls the loss back through it. [`coordinates`] gives the weights a well-conditioned form,
//! and the [`objective`] joins the three for an optimiser: L-BFGS in [`mod@refine`], or Adam in
//! [`deep`].

mod adam;
mod coordinates;
mod deep;
mod lbfgs;
mod objective;
mod refine;
mod tape;
mod windows;

pub use deep::{Training, train};
pub(crate) use deep::{starting_structure, train_from};
pub use refine::{Refined, Refinement, refine};
