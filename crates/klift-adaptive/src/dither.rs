//! When the input is shaken, and by how much.

use klift_core::Archive;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::SplitMix64;

use crate::Dither;
use crate::surrogate::Mood;

/// An input at its limit is checked for progress after this many ticks, and then ever more rarely,
/// since the target may simply be out of reach.
const FIRST_CHECK: usize = 128;
/// Progress is a fall of the cost to go to this share since the previous check.
const PROGRESS: f64 = 0.9;

/// Runs a [`Dither`]. Its random numbers depend on the seed and the tick alone.
pub(crate) struct Shaker {
    dither: Dither,
    seed: u64,
    ticks: usize,
    /// What is left of the present burst.
    burst: usize,
    /// For how many ticks an input has been at a limit, and the cost to go at the latest check.
    saturated: usize,
    checked_cost: f64,
    is_stuck: bool,
}

impl Shaker {
    pub(crate) fn new(dither: Dither, seed: u64) -> Self {
        Self {
            dither,
            seed: SplitMix64::seed_from_u64(seed).random(),
            ticks: 0,
            burst: 0,
            saturated: 0,
            checked_cost: 0.0,
            is_stuck: false,
        }
    }

    pub(crate) fn start_burst(&mut self) {
        if let Dither::Bursts { ticks, .. } = self.dither {
            self.burst = ticks;
        }
    }

    pub(crate) fn end_burst(&mut self) {
        self.burst = 0;
    }

    pub(crate) fn is_in_burst(&self) -> bool {
        self.burst > 0
    }

    /// How the latest input came about.
    pub(crate) fn mood(&self) -> Mood {
        match (self.is_stuck, self.is_in_burst()) {
            (true, _) => Mood::Stuck,
            (_, true) => Mood::Probing,
            _ => Mood::Regulating,
        }
    }

    /// Notes whether the request is beyond an input's limits.
    pub(crate) fn watch(&mut self, is_saturated: bool, cost_to_go: impl Fn() -> f64) {
        self.saturated = if is_saturated { self.saturated.saturating_add(1) } else { 0 };
        self.is_stuck = false;
        if self.saturated >= FIRST_CHECK / 2 && self.saturated.is_power_of_two() {
            let previous = std::mem::replace(&mut self.checked_cost, cost_to_go());
            self.is_stuck =
                self.saturated >= FIRST_CHECK && self.checked_cost > PROGRESS * previous;
        }
    }

    /// Counts a step that was learned from.
    pub(crate) fn count_step(&mut self) {
        self.burst = self.burst.saturating_sub(1);
    }

    /// Adds this tick's dither to the scaled inputs.
    pub(crate) fn shake(&mut self, input: &mut [f64]) {
        self.ticks = self.ticks.wrapping_add(1);
        let amplitude = match self.dither {
            Dither::Bursts { .. } if self.burst == 0 => return,
            Dither::Bursts { amplitude, .. } => amplitude,
            Dither::Fading { amplitude, halving } => {
                amplitude / (1.0 + self.ticks as f64 / halving)
            }
        };
        let mut random = SplitMix64::seed_from_u64(self.seed.wrapping_add(self.ticks as u64));
        input.iter_mut().for_each(|input| *input += amplitude * random.random_range(-1.0..1.0));
    }

    pub(crate) fn archive(&mut self, archive: &mut Archive) {
        archive.count("ticks", &mut self.ticks, usize::MAX);
        archive.count("burst", &mut self.burst, usize::MAX);
        archive.count("saturated ticks", &mut self.saturated, usize::MAX);
        archive.number("saturated cost", &mut self.checked_cost);
        archive.flag("stuck", &mut self.is_stuck);
    }
}
