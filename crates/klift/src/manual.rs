//! The pages of the manual that hold Rust, so that it runs with the doctests.

#[doc = include_str!("../../../README.md")]
mod readme {}

#[doc = include_str!("../../../docs/controllers/mppi.md")]
mod mppi {}

#[doc = include_str!("../../../docs/extending.md")]
mod extending {}

#[doc = include_str!("../../../docs/mathematics/certificates.md")]
mod certificates {}

#[doc = include_str!("../../../docs/plants.md")]
mod plants {}
