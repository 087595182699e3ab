//! How large a residual should be while the model is right.

use klift_core::{Archive, Real};

/// The noise counts for this much more than its deviation, so that a right model has a mean
/// surprise well under the change detector's allowance.
const MARGIN: f64 = 1.5;
/// The error that no feature explains, at the start, as a share of the features' size.
const MISFIT: f64 = 0.01;
/// A variance's logarithm rises by this share of a surprise's, and otherwise sinks by a fixed step.
const RISE: f64 = 0.2;
const SINK: f64 = 0.02;
/// Larger surprises count as this, so that a real change sounds the alarm long before it could be
/// mistaken for noise.
const MAX_SURPRISE: f64 = 20.0;
/// No variance rises past this, which is an error of a whole range on every tick.
const MAX_VARIANCE: f64 = 1.0;

/// The variance of the residual's length on the present step: `sensors + misfit·curvature`.
///
/// The second term is for what the model's few features miss far from the anchor. Both rise while
/// residuals are larger than they predict, and sink back, though never below where they started.
/// That is what lets one set of constants serve every plant.
#[derive(Clone, Debug)]
pub(super) struct Noise {
    /// Each state's share of the sensors' term.
    shares: Vec<f64>,
    least: f64,
    sensors: f64,
    misfit: f64,
    /// Both terms at the mark.
    marked: [f64; 2],
    /// The squared size of the present step's nonlinear terms.
    pub(super) curvature: f64,
}

impl Noise {
    pub(super) fn new(deviations: &[f64]) -> Self {
        let total: f64 = deviations.iter().map(|deviation| deviation.square()).sum();
        let shares = deviations.iter().map(|deviation| deviation.square() / total).collect();
        let least = MARGIN.square() * total;
        let misfit = MISFIT.square();
        Self { shares, least, sensors: least, misfit, marked: [least, misfit], curvature: 0.0 }
    }

    /// The expected length of the residual at rest, with its margin.
    pub(super) fn level(&self) -> f64 {
        self.sensors.sqrt()
    }

    pub(super) fn variance(&self) -> f64 {
        self.sensors + self.misfit * self.curvature
    }

    /// The sensors' part in the variance.
    pub(super) fn sensor_share(&self) -> f64 {
        self.sensors / self.variance()
    }

    /// The variance of one state's residual at rest.
    pub(super) fn sensor_variance(&self, state: usize) -> f64 {
        self.sensors * self.shares[state]
    }

    /// The variance of one state's residual.
    pub(super) fn state_variance(&self, state: usize) -> f64 {
        self.sensor_variance(state) + self.misfit * self.curvature / self.shares.len() as f64
    }

    /// The mean over the states of the squared residual over its variance, to which the model's own
    /// `doubt` adds.
    pub(super) fn surprise(&self, residual: &[f64], doubt: f64) -> f64 {
        let count = residual.len() as f64;
        let ratio = |(state, error): (usize, &f64)| {
            error.square() / (self.state_variance(state) + doubt / count)
        };
        residual.iter().enumerate().map(ratio).sum::<f64>() / count
    }

    /// The inner product of residuals in which the mean square of noise is the sensors' term.
    pub(super) fn product(&self, residual: &[f64], other: &[f64]) -> f64 {
        let terms = residual.iter().zip(other).zip(&self.shares);
        terms.map(|((a, b), share)| a * b / share).sum::<f64>() / self.shares.len() as f64
    }

    pub(super) fn mark(&mut self) {
        self.marked = [self.sensors, self.misfit];
    }

    /// The sensors' term at the mark.
    pub(super) fn marked_variance(&self) -> f64 {
        self.marked[0]
    }

    /// Returns to the mark, and allows for noise of this mean square from now on.
    pub(super) fn revert(&mut self, mean_square: f64) {
        [self.sensors, self.misfit] = self.marked;
        self.sensors = self.sensors.max(MARGIN.square() * mean_square).min(MAX_VARIANCE);
    }

    /// Moves each term by its part in the variance. They bear this share of the `blame` for the
    /// surprise.
    pub(super) fn adapt(&mut self, surprise: f64, blame: f64) {
        let step = if surprise > 1.0 { blame * rise(surprise) } else { -SINK };
        let share = self.sensor_share();
        self.sensors = (self.sensors * (step * share).exp()).min(MAX_VARIANCE).max(self.least);
        self.misfit =
            (self.misfit * (step * (1.0 - share)).exp()).min(MAX_VARIANCE).max(MISFIT.square());
    }

    pub(super) fn archive(&mut self, archive: &mut Archive) {
        archive.number("sensor variance", &mut self.sensors);
        archive.number("misfit variance", &mut self.misfit);
        archive.numbers("marked variances", &mut self.marked);
    }
}

/// By how much the logarithm of a variance rises that is wholly to blame for a surprise above 1.
pub(super) fn rise(surprise: f64) -> f64 {
    RISE * surprise.min(MAX_SURPRISE).ln()
}
