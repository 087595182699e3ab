//! A log taken in closed loop.

use klift_core::{Controller, Episode, Status, Supervisor, Tick};
use klift_plants::{ClosedLoop, Noise, Plant};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::SplitMix64;

use crate::Result;
use crate::streaming::linearised_lqr;

const EPISODES: u64 = 50;
const STEPS: usize = 100;
/// The dither's largest size, as a share of an input's half-range.
const AMPLITUDE: f64 = 0.1;
/// Keeps the starts of a log apart from those on which a controller is judged.
const FIRST_SEED: u64 = 1 << 32;

struct Dithered {
    inner: Supervisor,
    random: SplitMix64,
}

impl Controller for Dithered {
    fn control(&mut self, tick: &Tick, input: &mut [f64]) -> Status {
        input.copy_from_slice(self.inner.step(tick.state).input);
        for (input, bounds) in input.iter_mut().zip(tick.bounds) {
            *input += AMPLITUDE * bounds.half_range() * self.random.random_range(-1.0..1.0);
        }
        Status::Ok
    }
}

/// 5,000 steps under LQR on the true linearisation, with dither on the inputs.
pub fn dithered_log(plant: &dyn Plant, noise: Noise, seed: u64) -> Result<Vec<Episode>> {
    let dithered =
        Dithered { inner: linearised_lqr(plant)?, random: SplitMix64::seed_from_u64(seed) };
    let mut supervisor = Supervisor::new(plant, &plant.task(), Box::new(dithered))?;
    let mut log = Vec::new();
    for episode in 0..EPISODES {
        let closed_loop = ClosedLoop::new(plant).seed(FIRST_SEED + seed * EPISODES + episode);
        log.extend(closed_loop.steps(STEPS).noise(noise).run(&mut supervisor)?.episodes());
    }
    Ok(log)
}
