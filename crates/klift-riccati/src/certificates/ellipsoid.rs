//! An ellipsoid that a disturbed closed loop never leaves.

use klift_core::dense::{Cholesky, norm};

use crate::{Contraction, Error, IssBound, Matrix};

/// The set `‖x‖_P ≤ √λmax(P)·ε/(1 − γ)`, which `x⁺ = Cx + w` never leaves while `‖w‖₂ ≤ ε`.
///
/// Here `γ` is the [contraction](Contraction::factor) of `C`. The factor `√λmax(P)` carries the bound
/// on `w` into the norm of `P`; the streaming paper's Proposition 7 omits it, and is false without it.
#[derive(Clone, Debug)]
pub struct Ellipsoid {
    p: Matrix,
    cholesky: Cholesky,
    radius: f64,
}

impl Ellipsoid {
    /// Takes `C`, `P` and `ε`. Fails unless `P` is positive definite and `C` contracts in its norm.
    pub fn invariant(closed_loop: &Matrix, p: &Matrix, disturbance: f64) -> Result<Self, Error> {
        let mut contraction = Contraction::new(p.rows());
        let bound = IssBound::new(contraction.factor(closed_loop, p)?, 0.0, disturbance)?;
        let radius = contraction.stretch(p)? * bound.ultimate();
        Ok(Self { p: p.clone(), cholesky: contraction.into_cholesky(), radius })
    }

    /// The largest `‖x‖_P` inside.
    pub fn radius(&self) -> f64 {
        self.radius
    }

    /// Whether `x` is inside.
    pub fn contains(&self, x: &[f64]) -> bool {
        self.p.quadratic_form(x) <= self.radius * self.radius
    }

    /// The largest `cᵀx` inside, `radius·√(cᵀP⁻¹c)`: by how much to tighten a limit on `cᵀx`.
    pub fn extent(&self, c: &[f64]) -> f64 {
        let mut whitened = c.to_vec();
        self.cholesky.solve_lower(&mut whitened);
        self.radius * norm(&whitened)
    }
}
