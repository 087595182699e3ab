//! Adam (Kingma and Ba, 2015), with a rate that falls along a half cosine.

use std::f64::consts::PI;

use klift_core::dense::norm;

/// How much of the running mean of the gradient, and of its square, each step keeps.
const MEAN_MEMORY: f64 = 0.9;
const SQUARE_MEMORY: f64 = 0.999;
/// The last step's rate, as a share of the first's.
const LAST_RATE: f64 = 1e-3;
/// A gradient is cut to this many times the running mean of the lengths before it.
const LONGEST_GRADIENT: f64 = 3.0;

pub(super) struct Adam {
    means: Vec<f64>,
    squares: Vec<f64>,
    typical_length: Option<f64>,
    taken: usize,
    steps: usize,
    rate: f64,
}

impl Adam {
    /// For points of this length, and a run of this many `steps`.
    pub(super) fn new(len: usize, rate: f64, steps: usize) -> Self {
        let (means, squares) = (vec![0.0; len], vec![0.0; len]);
        Self { means, squares, typical_length: None, taken: 0, steps, rate }
    }

    pub(super) fn step(&mut self, point: &mut [f64], gradient: &[f64]) {
        let clip = self.clip(norm(gradient));
        let fall = (1.0 + (PI * self.taken as f64 / self.steps as f64).cos()) / 2.0;
        self.taken += 1;
        let filled = |memory: f64| 1.0 - memory.powf(self.taken as f64);
        let unbiased = filled(SQUARE_MEMORY).sqrt() / filled(MEAN_MEMORY);
        let rate = self.rate * (LAST_RATE + (1.0 - LAST_RATE) * fall) * unbiased;
        let moments = self.means.iter_mut().zip(&mut self.squares);
        for ((value, slope), (mean, square)) in point.iter_mut().zip(gradient).zip(moments) {
            let slope = slope * clip;
            *mean += (1.0 - MEAN_MEMORY) * (slope - *mean);
            *square += (1.0 - SQUARE_MEMORY) * (slope * slope - *square);
            *value -= rate * *mean / (square.sqrt() + f64::MIN_POSITIVE);
        }
    }

    /// The factor that keeps one wild batch from undoing the rest.
    fn clip(&mut self, length: f64) -> f64 {
        if length == 0.0 {
            return 1.0;
        }
        let typical = self.typical_length.get_or_insert(length);
        let clipped = length.min(LONGEST_GRADIENT * *typical);
        *typical += (1.0 - MEAN_MEMORY) * (clipped - *typical);
        clipped / length
    }
}
