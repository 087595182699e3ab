//! The gain criterion: whether the inputs' effect depends so much on the state that only a
//! bilinear model can follow it.

mod log;
mod simulator;

use klift_core::Matrix;
use klift_core::dense::spectral_norm;
use klift_model::GainVariation;

pub use log::gain_criterion;
pub use simulator::gain_variation;

/// The gain from the inputs, in half-ranges, to one output, at each of some states.
struct Gains(Vec<Matrix>);

impl Gains {
    fn rms(&self) -> f64 {
        (self.0.iter().map(|gain| gain.norm().powi(2)).sum::<f64>() / self.0.len() as f64).sqrt()
    }

    /// The root-mean-square distance from the mean gain.
    fn spread(&self) -> f64 {
        let Some(first) = self.0.first() else { return 0.0 };
        let mut mean = Matrix::zeros(first.rows(), first.cols());
        self.0.iter().for_each(|gain| mean.add_scaled(1.0 / self.0.len() as f64, gain));
        Self(self.0.iter().map(|gain| gain - &mean).collect()).rms()
    }

    /// The greatest spectral distance between two gains.
    fn diameter(&self) -> f64 {
        let mut diameter = 0.0;
        for (index, gain) in self.0.iter().enumerate() {
            for other in &self.0[..index] {
                let pairs = gain.as_slice().iter().zip(other.as_slice());
                // The Frobenius norm is never the smaller, so it rules out most pairs cheaply.
                if pairs.map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt() > diameter {
                    diameter = spectral_norm(&(gain - other)).max(diameter);
                }
            }
        }
        diameter
    }
}

/// The criterion from the gains over one step and over two. `noise` is the spread that noise alone
/// would give the first.
fn summarise(output: String, one_step: &Gains, two_steps: &Gains, noise: f64) -> GainVariation {
    let ratio = |part: f64, whole: f64| if whole > 0.0 { part / whole } else { 0.0 };
    let (size, diameter) = (one_step.rms(), one_step.diameter());
    GainVariation {
        output,
        raw_ratio: ratio(diameter, one_step.0.iter().map(spectral_norm).fold(0.0, f64::max)),
        unexplained: ratio(one_step.spread(), size),
        growth: ratio(two_steps.rms(), size),
        noise_floor: ratio(noise, size),
        linear_error_bound: diameter / 2.0,
    }
}
