//! What controllers need from a machine's equations, whether written or learned.

use crate::{Lanes, Logged, Signals};

/// Anything that can predict a machine: a learned model, or any [`Dynamics`](crate::Dynamics).
///
/// Controllers take `&dyn System`, and so have no type parameters.
pub trait System: Send + Sync {
    /// The signals and the sample time.
    fn describe(&self) -> Signals;

    /// How many past ticks the [window](Signals) holds.
    fn delays(&self) -> usize {
        0
    }

    /// Whether the one-step map is linear plus a constant, so that one Jacobian is the whole of it.
    /// It only saves controllers work, so `false` is always safe.
    fn is_affine(&self) -> bool {
        false
    }

    /// The training data's ranges, if the system was learned.
    fn logged(&self) -> Option<&Logged> {
        None
    }

    /// The one-step map in `f64`, with its own working memory.
    fn predictor(&self) -> Box<dyn Predictor>;

    /// The many-step map in vector lanes.
    fn rollout(&self) -> Box<dyn Rollout>;
}

/// A system's one-step map in `f64` and physical units. It remembers nothing between calls.
pub trait Predictor: Send + Sync {
    /// Writes the state that follows `window` under `drive`, without allocating.
    fn predict(&mut self, window: &[f64], drive: &[f64], next: &mut [f64]);
}

/// A system's many-step map on a tile of [`LANES`](crate::LANES) samples, in `f32`.
///
/// `state` holds physical states *minus an `f64` origin*, so that a position of 5 km loses no
/// millimetres. A tick calls [`prepare`](Self::prepare) once. Then each tile, on any thread, calls
/// [`start`](Self::start) once and [`advance`](Self::advance) once per step. None of them allocates.
pub trait Rollout: Send + Sync {
    /// Promises that only the states marked `read` are looked at, and for `horizon` steps at most.
    /// The other states may then hold anything. It may allocate, and change the scratch's length.
    fn focus(&mut self, _read: &[bool], _horizon: usize) {}

    /// The length of the `scratch` that each tile must own from `start` to its last `advance`.
    fn scratch_len(&self) -> usize;

    /// Takes the measured window, and chooses this tick's `origin` for each state.
    fn prepare(&mut self, window: &[f64], origin: &mut [f64]);

    /// Puts every lane at the prepared window.
    fn start(&self, state: &mut [Lanes], scratch: &mut [Lanes]);

    /// Takes `step`, counted from 0, in every lane under its own drive, given in physical units.
    fn advance(&self, step: usize, drive: &[Lanes], state: &mut [Lanes], scratch: &mut [Lanes]);

    /// If the rollout carries an error tube: how far each state may be wrong, in its physical
    /// unit, per unit of the tube's radius.
    fn tube_reach(&self) -> Option<&[f64]> {
        None
    }

    /// The error tube's radius in each lane, after the latest step.
    fn tube_radius<'a>(&self, _scratch: &'a [Lanes]) -> &'a Lanes {
        &Lanes::ZERO
    }
}
