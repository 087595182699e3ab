//! Safety filters: the input nearest to a request that keeps the machine within its limits.

mod lookahead;
mod one_step;
mod preview;
mod wrapper;

pub use one_step::{Ellipsoid, Filter, Safety};
pub use wrapper::{Contraction, SafetyFilter};

/// What a filter did with a request.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Verdict {
    /// The largest change to an input, as a share of its half-range: 0 if the request passed.
    pub change: f64,
    /// The worst state limit that no input can keep.
    pub violation: Option<Violation>,
    /// No input that keeps the limits reaches the ellipsoid, so the nearest one was taken.
    pub outside_ellipsoid: bool,
    /// The data were not finite or the solve failed, so the request was only clamped.
    pub failed: bool,
}

/// A state limit that a prediction exceeds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Violation {
    /// The state's index.
    pub state: usize,
    /// How many ticks ahead, from 1.
    pub step: usize,
    /// By how much, in the state's unit.
    pub excess: f64,
    /// Whether any input up to that step moves the state at all.
    pub controllable: bool,
}
