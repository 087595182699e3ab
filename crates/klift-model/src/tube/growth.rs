//! Bounds on how much one step can stretch an error.

use klift_core::dense::spectral_norm;
use klift_core::{Matrix, Real};

use super::Recursion;
use crate::{Error, Model};

/// The factor `g` of a [`Recursion`], with its matrix norms computed once.
#[derive(Clone, Debug)]
pub(super) struct Growth {
    /// `c_z`, or 0 where errors are simply summed.
    slack: f64,
    /// `‖A‖`.
    drift: f64,
    /// Each `‖Bᵢ‖`, with what multiplies `|φᵢ|` in the expansion of `‖A + Σ φᵢBᵢ‖²`.
    couplings: Vec<(f64, f64)>,
}

impl Growth {
    pub(super) fn new(model: &Model, recursion: Recursion, slack: f64) -> Result<Self, Error> {
        if recursion == Recursion::Conformal {
            return Ok(Self { slack: 0.0, drift: 1.0, couplings: Vec::new() });
        }
        let why = "needs a linear or bilinear model; use the conformal tube with a relifted one";
        let refusal = || klift_core::Error::invalid(format!("the {recursion} tube"), why);
        let matrices = model.lifted_matrices().ok_or_else(refusal)?;
        let a = model.in_tube_coordinates(&matrices.a);
        let drift = spectral_norm(&a);
        let coupling = |b: &Matrix| {
            let b = model.in_tube_coordinates(b);
            let (size, half) = (spectral_norm(&b), &a.transpose() * &b);
            // The paper's sum is this square root with the cross term at its greatest.
            let cross = match recursion {
                Recursion::Paper => 2.0 * drift * size,
                _ => spectral_norm(&(&half + &half.transpose())),
            };
            (size, cross)
        };
        Ok(Self { slack, drift, couplings: matrices.couplings.iter().map(coupling).collect() })
    }

    /// `g·radius`, under the input features `factors`.
    #[inline(always)]
    pub(super) fn apply<R: Real>(&self, radius: R, factors: &[R]) -> R {
        if self.couplings.is_empty() {
            return radius * (self.drift + self.slack);
        }
        let (mut sum, mut square) = (R::constant(0.0), R::constant(self.drift * self.drift));
        for (factor, &(size, cross)) in factors.iter().zip(&self.couplings) {
            sum += factor.abs() * size;
            square += factor.abs() * cross;
        }
        radius * ((square + sum.square()).sqrt() + self.slack)
    }
}
