//! Seeded random streams.

use klift_core::Interval;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub(crate) type Random = Xoshiro256PlusPlus;

/// The independent streams of one seed, without end.
pub(crate) fn streams(seed: u64) -> impl FnMut() -> Random {
    let mut parent = Random::seed_from_u64(seed);
    move || Random::seed_from_u64(parent.random())
}

pub(crate) fn uniform(random: &mut Random, range: Interval) -> f64 {
    range.clamp(range.middle() + range.half_range() * (2.0 * random.random::<f64>() - 1.0))
}
