//! From the samples' costs to their weights.

use klift_core::lanes::{Cpu, math, vectorize};
use klift_core::{LANES, Lanes, Real};

use crate::Temperature;
use crate::problem::Outcome;

/// Samples whose violation is within this factor of the least count as equally safe.
const VIOLATION_SLACK: f32 = 1.02;
/// A weight under `exp(−20)` is lost in the rounding of the best sample's, and is made 0.
const NEGLIGIBLE_EXPONENT: f32 = 20.0;
/// Halvings of the range of `ln λ`. They find `λ` within 5% even if costs span all of `f32`.
const BISECTIONS: usize = 11;
/// The effective sample size is at most this share of the candidates, so that costs still matter
/// when there are few.
const LARGEST_EFFECTIVE_SHARE: f32 = 0.25;

/// The weights `exp(−(cost − least cost)/λ)`, normalised, of the safest samples. The rest get 0.
pub(crate) struct Weights {
    /// Each sample's cost above the best. It is infinite for samples that are left out.
    gaps: Vec<Lanes>,
    pub(crate) tiles: Vec<Lanes>,
    pub(crate) temperature: f32,
    pub(crate) effective_samples: f32,
    /// `−λ·ln mean exp(−cost/λ)`.
    pub(crate) free_energy: f64,
    samples: usize,
}

/// The place of a sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Place {
    pub(crate) tile: usize,
    pub(crate) lane: usize,
}

impl Weights {
    pub(crate) fn new(samples: usize) -> Self {
        let tiles = vec![Lanes::ZERO; samples.div_ceil(LANES)];
        Self {
            gaps: tiles.clone(),
            tiles,
            temperature: 0.0,
            effective_samples: 0.0,
            free_energy: f64::NAN,
            samples,
        }
    }

    /// Weighs the samples, and returns the best. There is none if no outcome is finite.
    pub(crate) fn update(&mut self, outcomes: &[Outcome], rule: Temperature) -> Option<Place> {
        (self.effective_samples, self.free_energy) = (0.0, f64::NAN);
        let best = rank(outcomes, &mut self.gaps)?;
        vectorize(
            #[inline(always)]
            |cpu| {
                self.temperature = match rule {
                    Temperature::Fixed(value) => (value as f32).max(f32::MIN_POSITIVE),
                    Temperature::EffectiveSamples(count) => self.temperature_for(cpu, count as f32),
                };
                let (total, effective_samples) = self.weigh(cpu, self.temperature);
                self.effective_samples = effective_samples;
                let excess = -self.temperature * (total / self.samples as f32).ln();
                self.free_energy =
                    f64::from(outcomes[best.tile].cost[best.lane]) + f64::from(excess);
                for tile in &mut self.tiles {
                    *tile = *tile * f64::from(total.recip());
                }
            },
        );
        Some(best)
    }

    /// Bisects `ln λ`, between bounds that the gaps themselves set, for an effective sample size.
    #[inline(always)]
    fn temperature_for(&mut self, cpu: Cpu, wanted: f32) -> f32 {
        let (mut low, mut high, mut count) = (Lanes([f32::MAX; LANES]), Lanes::ZERO, Lanes::ZERO);
        let (one, infinity) = (Lanes::constant(1.0), Lanes::constant(f64::INFINITY));
        for &gaps in &self.gaps {
            low = low.at_most(Lanes::ZERO.select_less(gaps, gaps, infinity));
            high = high.at_least(gaps.select_less(infinity, gaps, Lanes::ZERO));
            count += gaps.select_less(infinity, one, Lanes::ZERO);
        }
        let wanted = wanted.min(LARGEST_EFFECTIVE_SHARE * sum(&count));
        let mut high = high.0.into_iter().fold(f32::MIN_POSITIVE, f32::max);
        let mut low = (least(&low).min(high) / NEGLIGIBLE_EXPONENT).max(f32::MIN_POSITIVE);
        for _ in 0..BISECTIONS {
            let middle = low.sqrt() * high.sqrt();
            *if self.weigh(cpu, middle).1 > wanted { &mut high } else { &mut low } = middle;
        }
        high
    }

    /// Sets the weights before normalising, and returns their sum and effective sample size.
    #[inline(always)]
    fn weigh(&mut self, cpu: Cpu, temperature: f32) -> (f32, f32) {
        let (mut total, mut squares, coldness) = (Lanes::ZERO, Lanes::ZERO, temperature.recip());
        for (weights, gaps) in self.tiles.iter_mut().zip(&self.gaps) {
            for lane in 0..LANES {
                let exponent = gaps[lane] * coldness;
                let weight = math::exp(cpu, -exponent.min(NEGLIGIBLE_EXPONENT));
                weights[lane] = if exponent < NEGLIGIBLE_EXPONENT { weight } else { 0.0 };
                total[lane] += weights[lane];
                squares[lane] += weights[lane] * weights[lane];
            }
        }
        (sum(&total), sum(&total).powi(2) / sum(&squares))
    }
}

/// Finds the first of the cheapest among the safest samples, and every sample's gap to it.
///
/// Safety ranks before cost, so that no weight can buy a violation that some sample avoids.
pub(crate) fn rank(outcomes: &[Outcome], gaps: &mut [Lanes]) -> Option<Place> {
    vectorize(
        #[inline(always)]
        |_| {
            let infinity = Lanes::constant(f64::INFINITY);
            let mut violations = infinity;
            for (gaps, outcome) in gaps.iter_mut().zip(outcomes) {
                *gaps = outcome.cost.abs().select_less(infinity, outcome.violation, infinity);
                violations = violations.at_most(*gaps);
            }
            let allowed = Lanes([(least(&violations) * VIOLATION_SLACK).next_up(); LANES]);
            let mut costs = infinity;
            for (gaps, outcome) in gaps.iter_mut().zip(outcomes) {
                *gaps = gaps.select_less(allowed, outcome.cost, infinity);
                costs = costs.at_most(*gaps);
            }
            let least_cost = f64::from(least(&costs));
            for gaps in gaps.iter_mut() {
                *gaps = *gaps - least_cost;
            }
        },
    );
    gaps.iter().enumerate().find_map(|(tile, gaps)| {
        Some(Place { tile, lane: gaps.0.iter().position(|&gap| gap == 0.0)? })
    })
}

#[inline(always)]
fn least(lanes: &Lanes) -> f32 {
    lanes.0.into_iter().fold(f32::INFINITY, f32::min)
}

/// The sum over the lanes, by halves, so that it is vectorised and yet the same on any processor.
// Inlined in a loop over rows, it is vectorised across the rows, with slow gathers.
#[inline(never)]
pub(crate) fn sum(lanes: &Lanes) -> f32 {
    let (mut parts, mut width) = (*lanes, LANES / 2);
    while width > 0 {
        for lane in 0..width {
            parts[lane] += parts[width + lane];
        }
        width /= 2;
    }
    parts[0]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn weigh(costs: &[f32], rule: Temperature) -> Option<Weights> {
        let cost = Lanes::from_fn(|lane| costs.get(lane).copied().unwrap_or(f32::INFINITY));
        let mut weights = Weights::new(costs.len());
        weights.update(&[Outcome { cost, violation: Lanes::ZERO }], rule).map(|_| weights)
    }

    #[test]
    fn a_cost_that_is_not_a_number_gets_no_weight() {
        let weights = weigh(&[0.0, f32::NAN, 1.0], Temperature::Fixed(1.0)).unwrap();
        let pairs = weights.tiles[0].0.into_iter().zip([0.731_058_6, 0.0, 0.268_941_4, 0.0]);
        assert!(pairs.into_iter().all(|(weight, expected)| (weight - expected).abs() < 1e-6));
        assert!((weights.free_energy + ((1.0 + (-1.0_f64).exp()) / 3.0).ln()).abs() < 1e-6);
        assert!(weigh(&[f32::NAN; 3], Temperature::Fixed(1.0)).is_none());
    }

    #[test]
    fn the_adaptive_temperature_meets_its_sample_size_at_any_scale() {
        for scale in [1e-12, 1.0, 1e12] {
            let costs: Vec<f32> = (0..64).map(|index| scale * (index * index) as f32).collect();
            let weights = weigh(&costs, Temperature::EffectiveSamples(10.0)).unwrap();
            let squares: f32 = weights.tiles[0].0.iter().map(|weight| weight * weight).sum();
            assert!((squares.recip() - 10.0).abs() < 0.5, "{scale}: {}", squares.recip());
        }
    }
}
