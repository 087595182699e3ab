//! Input-to-state stability under a disturbance and a wrong model.

use crate::Error;

/// Bounds on `x⁺ = (C + Δ)x + w`, where `‖C‖ ≤ γ`, `‖Δ‖ ≤ δ` and `‖w‖ ≤ ε` at every step, all in one
/// norm of the caller's choice.
///
/// If the model's `A` and `B` are wrong by at most `δ_A` and `δ_B`, then `δ = δ_A + δ_B‖K‖`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct IssBound {
    contraction: f64,
    mismatch: f64,
    disturbance: f64,
}

impl IssBound {
    /// Takes `γ`, `δ` and `ε`. Fails unless `γ + δ < 1`.
    pub fn new(contraction: f64, mismatch: f64, disturbance: f64) -> Result<Self, Error> {
        for bound in [contraction, mismatch, disturbance] {
            if !(bound.is_finite() && bound >= 0.0) {
                return Err(Error::NotABound(bound));
            }
        }
        if contraction + mismatch >= 1.0 {
            return Err(Error::NotContractive(contraction + mismatch));
        }
        Ok(Self { contraction, mismatch, disturbance })
    }

    /// `ε/(1 − γ − δ)`: the ball that the state tends to, and once inside never leaves.
    pub fn ultimate(&self) -> f64 {
        self.disturbance / self.margin()
    }

    /// `(γ + δ)ᵗ‖x₀‖ + ε/(1 − γ − δ)`: the bound on `‖xₜ‖` of the streaming paper's Theorem 4.
    pub fn after(&self, steps: usize, initial: f64) -> f64 {
        (self.contraction + self.mismatch).powf(steps as f64) * initial + self.ultimate()
    }

    /// `γᵗ‖x₀‖/(1 − δ) + (ε + δM)/(1 − γ − δ)`: the bound of its Theorem 6, for a run whose norm is
    /// known never to exceed `M`, the `ceiling`. It decays faster, to a larger ball.
    pub fn after_within(&self, steps: usize, initial: f64, ceiling: f64) -> f64 {
        let transient = self.contraction.powf(steps as f64) * initial / (1.0 - self.mismatch);
        transient + (self.disturbance + self.mismatch * ceiling) / self.margin()
    }

    fn margin(&self) -> f64 {
        1.0 - self.contraction - self.mismatch
    }
}
