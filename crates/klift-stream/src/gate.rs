//! Telling a signal that moves from one that only trembles.

use klift_core::{Archive, Error};

use crate::{check_share, is_usable};

/// Measures how far a vector is from where it has been resting.
///
/// At rest, a regressor varies only by its sensor's noise. That noise is in the target too, so
/// least squares learns a wrong model from it, however slowly. Learn only while the
/// [distance](Self::update) is well above the noise.
#[derive(Clone, Debug)]
pub struct RestGate {
    memory: f64,
    rest: Vec<f64>,
}

impl RestGate {
    /// For vectors of length `len`, at rest at zero. The resting place is their mean, in which the
    /// past fades by the factor `memory` per sample.
    pub fn new(len: usize, memory: f64) -> Result<Self, Error> {
        check_share("the memory of the resting place", memory)?;
        Ok(Self { memory, rest: vec![0.0; len] })
    }

    /// Takes a sample, and returns its distance from the resting place; 0 if it is not finite.
    pub fn update(&mut self, sample: &[f64]) -> f64 {
        if !is_usable(sample) {
            return 0.0;
        }
        let mut squares = 0.0;
        for (rest, value) in self.rest.iter_mut().zip(sample) {
            squares += (value - *rest).powi(2);
            *rest += (1.0 - self.memory) * (value - *rest);
        }
        squares.sqrt()
    }

    /// Shows the state to a checkpoint.
    pub fn archive(&mut self, archive: &mut Archive) {
        archive.numbers("resting place", &mut self.rest);
    }
}
