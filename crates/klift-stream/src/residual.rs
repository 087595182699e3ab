//! How large the residual has been lately.

use klift_core::{Archive, Error};

use crate::{check_positive, check_share};

/// `η`: a miss widens the radius by about `e^η`.
const CONFORMAL_STEP: f64 = 0.5;

/// An exponentially weighted mean, `ε = λε + (1 − λ)·value`, from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Average {
    memory: f64,
    mean: f64,
}

impl Average {
    /// With the memory `λ`.
    pub fn new(memory: f64) -> Result<Self, Error> {
        check_share("the memory of an average", memory)?;
        Ok(Self { memory, mean: 0.0 })
    }

    /// Takes a value.
    pub fn update(&mut self, value: f64) {
        if value.is_finite() {
            self.mean += (1.0 - self.memory) * (value - self.mean);
        }
    }

    /// `ε`.
    pub fn mean(&self) -> f64 {
        self.mean
    }

    /// Shows the state to a checkpoint.
    pub fn archive(&mut self, archive: &mut Archive) {
        archive.number("average", &mut self.mean);
    }
}

/// A radius that a stream of residuals exceeds on a share `α` of steps, in the long run.
///
/// `radius *= exp(η(miss − α))`, so after `T` steps, whatever the data,
/// `miss rate − α = ln(radius/initial radius)/(ηT)`. That is coverage on average, not a bound on
/// any one step. The identity ends where the radius would leave the range of `f64`, as it does
/// when the residual is exactly zero for ever.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ConformalRadius {
    radius: f64,
    /// The factors after a hit and after a miss.
    narrow: f64,
    widen: f64,
}

impl ConformalRadius {
    /// Starts at `radius`, and aims at missing the share `miss_rate`.
    pub fn new(radius: f64, miss_rate: f64) -> Result<Self, Error> {
        check_positive("the initial radius", radius)?;
        check_share("the miss rate", miss_rate)?;
        let factor = |miss: f64| (CONFORMAL_STEP * (miss - miss_rate)).exp();
        Ok(Self { radius, narrow: factor(0.0), widen: factor(1.0) })
    }

    /// Takes a residual's length, and returns whether the radius covered it. It never covers NaN.
    pub fn update(&mut self, residual: f64) -> bool {
        let covered = residual <= self.radius;
        let radius = self.radius * if covered { self.narrow } else { self.widen };
        if radius.is_normal() {
            self.radius = radius;
        }
        covered
    }

    /// The radius for the next step.
    pub fn radius(&self) -> f64 {
        self.radius
    }

    /// Shows the state to a checkpoint.
    pub fn archive(&mut self, archive: &mut Archive) {
        archive.number("conformal radius", &mut self.radius);
    }
}
