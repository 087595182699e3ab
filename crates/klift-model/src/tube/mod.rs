//! The error tube: a radius `e(t)` about a predicted path, which the true path is expected to stay in.
//!
//! It rests on the proportional bound `‖r‖ ≤ c_z·‖[1; z]‖ + c_u·‖φ‖` on the one-step residual `r`.
//! *If* that bound holds along the true path, the two recursions provably contain it. The
//! constants are fitted to data, so every tube here is an empirical envelope, not a certificate.

mod growth;
mod rollout;

use std::str::FromStr;

use klift_core::dense::norm;
use klift_core::{Matrix, Real};
use serde::{Deserialize, Serialize};

use crate::{Error, Model, Simulator};
use growth::Growth;
pub use rollout::WithTube;

/// In the tube's norm, an invariant state counts in units of this many typical steps. Counted in
/// single steps, its coupling to `z` would dominate every matrix norm.
const INVARIANT_STEPS: f64 = 25.0;

/// The constants of the proportional bound `‖r‖ ≤ c_z·‖[1; z]‖ + c_u·‖φ‖`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ErrorBound {
    /// `c_z`.
    pub state: f64,
    /// `c_u`.
    pub input: f64,
}

/// A model's calibrated tube.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tube {
    /// The one-step bound.
    pub bound: ErrorBound,
    /// `q`: the conformal radius is this multiple of the summed one-step bounds.
    pub conformal_factor: f64,
    /// Per state, its own `q`, from summed bounds to its physical unit.
    pub conformal_states: Vec<f64>,
    /// The steps of the runs that the conformal factors were calibrated on.
    pub horizon: usize,
}

/// How the radius grows: `e⁺ = g·e + c_z·‖[1; ẑ]‖ + c_u·‖φ‖`, from `e = 0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recursion {
    /// `g = c_z + ‖A‖ + Σ|φᵢ|·‖Bᵢ‖`, as published.
    Paper,
    /// `g = c_z + √(‖A‖² + Σ|φᵢ|·‖AᵀBᵢ + BᵢᵀA‖ + (Σ|φᵢ|·‖Bᵢ‖)²)`. It is never larger, and a
    /// rotation costs it only second order.
    Tight,
    /// `g = 1`, and the radius is then scaled by the conformal factor. It is far narrower, suits
    /// every form, and holds only for runs like those that it was calibrated on.
    Conformal,
}

impl FromStr for Recursion {
    type Err = klift_core::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        crate::form::choose("tube", text, &[Self::Conformal, Self::Tight, Self::Paper])
    }
}

impl std::fmt::Display for Recursion {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Paper => "paper",
            Self::Tight => "tight",
            Self::Conformal => "conformal",
        })
    }
}

/// A tube made ready to step beside its model.
#[derive(Clone, Debug)]
pub struct Envelope {
    model: Model,
    bound: ErrorBound,
    growth: Growth,
}

impl Envelope {
    /// Prepares the `recursion` of `tube` for `model`. Only the conformal one suits a relifted model.
    pub fn new(model: &Model, tube: &Tube, recursion: Recursion) -> Result<Self, Error> {
        let factor = if recursion == Recursion::Conformal { tube.conformal_factor } else { 1.0 };
        let bound =
            ErrorBound { state: factor * tube.bound.state, input: factor * tube.bound.input };
        Ok(Self {
            growth: Growth::new(model, recursion, bound.state)?,
            model: model.clone(),
            bound,
        })
    }

    /// The radius after each step from `window`, under one row of `drives` each.
    pub fn radii<'a>(
        &self,
        window: &[f64],
        drives: impl IntoIterator<Item = &'a [f64]>,
    ) -> Vec<f64> {
        let (mut simulator, mut radius) = (Simulator::new(&self.model), 0.0);
        simulator.start(window);
        let step = |drive: &[f64]| {
            let size = padded_norm(simulator.lifted());
            simulator.step(drive);
            radius = self.grow(radius, size, &self.model.input_features(drive));
            radius
        };
        drives.into_iter().map(step).collect()
    }

    /// One step of the recursion, from a `z` with `‖[1; z]‖ = size`.
    #[inline(always)]
    fn grow<R: Real>(&self, radius: R, size: R, factors: &[R]) -> R {
        let source =
            size * self.bound.state + sum_of_squares(0.0, factors).sqrt() * self.bound.input;
        self.growth.apply(radius, factors) + source
    }
}

impl Model {
    /// `‖[1; z]‖` and `‖φ‖`, which the [`ErrorBound`] is proportional to.
    pub fn bound_terms(&self, window: &[f64], drive: &[f64]) -> [f64; 2] {
        [padded_norm(&self.dictionary().lift(window)), norm(&self.input_features(drive))]
    }

    /// The distance, in the tube's norm, from where `simulator` is to the true `window`.
    pub fn lifted_error(&self, simulator: &Simulator, window: &[f64]) -> f64 {
        let truth = self.dictionary().lift(window);
        let lifted = truth.iter().zip(simulator.lifted()).map(|(truth, z)| truth - z);
        let invariant = self.invariant_states().map(|index| {
            let state = &self.signals().states[index];
            state.difference(window[index], simulator.state()[index]) / self.physical_reach(index)
        });
        norm(&lifted.chain(invariant).collect::<Vec<_>>())
    }

    /// The most that a state can be wrong, in its physical unit, per unit of lifted error.
    fn physical_reach(&self, index: usize) -> f64 {
        let (state, scaling) = (&self.signals().states[index], self.dictionary().basis().scaling());
        match (state.invariant, state.angle) {
            (true, _) => scaling.states[index].scale * INVARIANT_STEPS,
            // A point within e < 1 of the unit circle's is off by at most asin e ≤ e·π/2.
            (false, true) => std::f64::consts::FRAC_PI_2,
            (false, false) => scaling.states[index].scale,
        }
    }

    /// A matrix of [`lifted_matrices`](Self::lifted_matrices), in the coordinates of the tube's norm.
    fn in_tube_coordinates(&self, matrix: &Matrix) -> Matrix {
        let unit = |entry: usize| if entry < self.sizes.lifted { 1.0 } else { INVARIANT_STEPS };
        Matrix::from_fn(matrix.rows(), matrix.cols(), |row, col| {
            matrix[(row, col)] * unit(col) / unit(row)
        })
    }

    fn input_features(&self, drive: &[f64]) -> Vec<f64> {
        let (mut factors, scaling) =
            (vec![0.0; self.sizes.factors], self.dictionary().basis().scaling());
        self.parts().input_lift.evaluate(&scaling.drives, drive, &mut factors);
        factors
    }
}

impl Tube {
    pub(crate) fn validate(&self, states: usize) -> Result<(), klift_core::Error> {
        klift_core::Error::check_size("states in the tube", states, self.conformal_states.len())?;
        let constants = [self.bound.state, self.bound.input, self.conformal_factor];
        if constants.iter().chain(&self.conformal_states).all(|&c| c.is_finite() && c >= 0.0) {
            return Ok(());
        }
        Err(klift_core::Error::invalid("the tube's constants", "must be finite and 0 or more"))
    }
}

/// `‖[1; z]‖`.
#[inline(always)]
fn padded_norm<R: Real>(z: &[R]) -> R {
    sum_of_squares(1.0, z).sqrt()
}

#[inline(always)]
fn sum_of_squares<R: Real>(start: f64, values: &[R]) -> R {
    let mut sum = R::constant(start);
    for value in values {
        sum += value.square();
    }
    sum
}
