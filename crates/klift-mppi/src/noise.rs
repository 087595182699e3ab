//! Coloured, multi-scale Gaussian noise in lanes.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

use klift_core::lanes::{Cpu, math, vectorize};
use klift_core::{LANES, Lanes};
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::Rng;

use crate::Noise;

/// The upper half of a tile mirrors the lower. That halves the drawing, and makes the noise
/// average to nothing wherever the cost is indifferent.
const PAIRS: usize = LANES / 2;

/// One tile's source of noise.
pub(crate) struct Sampler {
    stream: Stream,
    scales: [f32; PAIRS],
    correlation: f32,
}

impl Sampler {
    /// The sampler of the `tile`-th tile among this many `samples`. It must be seeded before use.
    pub(crate) fn new(noise: &Noise, tile: usize, samples: usize) -> Self {
        let pairs = samples / LANES * PAIRS + (samples % LANES).min(PAIRS);
        let scale = |pair| noise.smallest_scale.powf((tile * PAIRS + pair) as f64 / pairs as f64);
        Self {
            stream: Stream([[0; PAIRS]; 4]),
            scales: std::array::from_fn(|pair| scale(pair) as f32),
            correlation: noise.correlation as f32,
        }
    }

    pub(crate) fn seed(&mut self, seeds: &mut SplitMix64) {
        self.stream.0.as_flattened_mut().fill_with(|| seeds.next_u32());
    }

    /// Fills `rows`, which hold one row per input for each step, with noise of these `spreads`.
    pub(crate) fn draw(&mut self, spreads: &[f32], rows: &mut [Lanes]) {
        vectorize(
            #[inline(always)]
            |cpu| {
                // A copy can stay in registers.
                let mut stream = self.stream;
                stream.fill(cpu, rows);
                self.stream = stream;
                for (input, &spread) in spreads.iter().enumerate() {
                    self.colour(cpu, spread, rows[input..].iter_mut().step_by(spreads.len()));
                }
            },
        );
    }

    /// Turns one input's white noise into `ε(t) = ρ·ε(t−1) + √(1−ρ²)·ξ(t)`, scaled and mirrored.
    #[inline(always)]
    fn colour<'a>(&self, cpu: Cpu, spread: f32, rows: impl Iterator<Item = &'a mut Lanes>) {
        let (rho, scales) = (self.correlation, self.scales);
        let later_gain = spread * (1.0 - rho * rho).sqrt();
        let (mut noise, mut gain) = ([0.0; PAIRS], spread);
        for row in rows {
            for pair in 0..PAIRS {
                noise[pair] = cpu.mul_add(rho, noise[pair], gain * scales[pair] * row[pair]);
                (row[pair], row[PAIRS + pair]) = (noise[pair], -noise[pair]);
            }
            gain = later_gain;
        }
    }
}

/// Blackman and Vigna's xoshiro128+, one generator for each pair of lanes.
#[derive(Clone, Copy)]
struct Stream([[u32; PAIRS]; 4]);

impl Stream {
    #[inline(always)]
    fn next(&mut self, pair: usize) -> u32 {
        let [a, b, c, d] = &mut self.0;
        let (result, shifted) = (a[pair].wrapping_add(d[pair]), b[pair] << 9);
        c[pair] ^= a[pair];
        d[pair] ^= b[pair];
        b[pair] ^= c[pair];
        a[pair] ^= d[pair];
        c[pair] ^= shifted;
        d[pair] = d[pair].rotate_left(11);
        result
    }

    /// Fills the lower half of every row with standard normal numbers.
    #[inline(always)]
    fn fill(&mut self, cpu: Cpu, rows: &mut [Lanes]) {
        let (twos, odd) = rows.as_chunks_mut();
        for [first, second] in twos {
            self.box_muller(cpu, first, second);
        }
        if let [last] = odd {
            self.box_muller(cpu, last, &mut { Lanes::ZERO });
        }
    }

    /// Sixteen bits each for the radius and the angle reach 4.8 standard deviations.
    #[inline(always)]
    fn box_muller(&mut self, cpu: Cpu, first: &mut Lanes, second: &mut Lanes) {
        const STEP: f32 = 1.0 / 65_536.0;
        for pair in 0..PAIRS {
            let bits = self.next(pair);
            let uniform = cpu.mul_add(f32::from((bits >> 16) as u16), STEP, STEP / 2.0);
            let radius = (-2.0 * math::ln_positive(cpu, uniform)).sqrt();
            // The angle's top 14 bits place it in a quarter turn, and the other two pick the quarter.
            let angle = cpu.mul_add(f32::from(bits as u16), STEP * FRAC_PI_2, -FRAC_PI_4);
            let (sin, cos) = math::sin_cos_in_quadrant(cpu, angle, bits);
            (first[pair], second[pair]) = (radius * sin, radius * cos);
        }
    }
}

#[cfg(test)]
mod tests {
    use rand_xoshiro::rand_core::SeedableRng;

    use super::*;

    #[test]
    fn coloured_noise_is_stationary_normal_and_as_correlated_as_asked() {
        const STEPS: usize = 21;
        const TILES: usize = 100_000 / PAIRS;
        let noise = Noise { spread: None, correlation: 0.85, smallest_scale: 1.0 };
        let mut sampler = Sampler::new(&noise, 0, LANES);
        sampler.seed(&mut SplitMix64::seed_from_u64(0));
        let mut tiles = vec![[Lanes::ZERO; STEPS]; TILES];
        tiles.iter_mut().for_each(|rows| sampler.draw(&[1.0], rows));
        let mean = |value: &dyn Fn(&[Lanes; STEPS], usize) -> f32| {
            let values = tiles.iter().flat_map(|rows| (0..PAIRS).map(|pair| value(rows, pair)));
            values.map(f64::from).sum::<f64>() / (TILES * PAIRS) as f64
        };
        for step in [0, STEPS / 2, STEPS - 1] {
            assert!((mean(&|rows, pair| rows[step][pair].powi(2)).sqrt() - 1.0).abs() < 0.02);
            assert!((mean(&|rows, pair| rows[step][pair].powi(4)) - 3.0).abs() < 0.15);
        }
        assert!((mean(&|rows, pair| rows[7][pair] * rows[8][pair]) - 0.85).abs() < 0.02);
    }
}
