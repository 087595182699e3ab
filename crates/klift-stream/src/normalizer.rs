//! Running means and variances.

use klift_core::{Archive, Error};

use crate::{check_share, is_usable};

/// A variance never counts for less than this share of the initial one.
const VARIANCE_FLOOR: f64 = 1e-6;
/// A sample moves the statistics as if it lay at most this many deviations from the mean, of the
/// current or the initial ones, whichever are larger.
const MAX_DEVIATIONS: f64 = 10.0;

/// Standardises each entry of a vector by its running mean and variance:
///
/// ```text
/// μ = (1 − β)μ + βφ        s² = (1 − β)s² + β(φ − μ)²        out = (φ − μ)/√(s² + ε)
/// ```
///
/// The statistics start at 0 and 1, so entries should be roughly scaled already.
#[derive(Clone, Debug)]
pub struct Normalizer {
    rate: f64,
    mean: Vec<f64>,
    variance: Vec<f64>,
}

impl Normalizer {
    /// For vectors of length `len`, with the rate `β`.
    pub fn new(len: usize, rate: f64) -> Result<Self, Error> {
        check_share("the normalisation rate", rate)?;
        Ok(Self { rate, mean: vec![0.0; len], variance: vec![1.0; len] })
    }

    /// Takes a sample.
    pub fn update(&mut self, sample: &[f64]) {
        if !is_usable(sample) {
            return;
        }
        for ((mean, variance), value) in self.mean.iter_mut().zip(&mut self.variance).zip(sample) {
            let reach = MAX_DEVIATIONS * variance.max(1.0).sqrt();
            let value = value.min(*mean + reach).max(*mean - reach);
            *mean += self.rate * (value - *mean);
            *variance += self.rate * ((value - *mean).powi(2) - *variance);
        }
    }

    /// What the entry at `index` is divided by.
    #[inline]
    pub fn deviation(&self, index: usize) -> f64 {
        (self.variance[index] + VARIANCE_FLOOR).sqrt()
    }

    /// Standardises `values` in place.
    pub fn apply(&self, values: &mut [f64]) {
        for (index, (value, mean)) in values.iter_mut().zip(&self.mean).enumerate() {
            *value = (*value - mean) / self.deviation(index);
        }
    }

    /// Shows the state to a checkpoint.
    pub fn archive(&mut self, archive: &mut Archive) {
        archive.numbers("running mean", &mut self.mean);
        archive.numbers("running variance", &mut self.variance);
    }
}
