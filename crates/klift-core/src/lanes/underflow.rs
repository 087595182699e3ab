//! Keeping decayed states clear of subnormal numbers, on which some processors are very slow.

use super::Lanes;
use crate::Real;

/// The square of anything greater is still a normal `f32`.
const NEGLIGIBLE: f64 = 1e-18;
/// To get from negligible to subnormal within this many steps, a state must lose nine tenths of
/// itself on each, and it then soon underflows to 0.
const FLUSH_PERIOD: usize = 20;

/// `value`, or 0 if it is under 1e-18 in size.
#[inline(always)]
pub fn flush<R: Real>(value: R) -> R {
    // Selecting the value itself compiles to masked stores, which AMD's AVX2 is slow at.
    value * value.abs().select_less(R::constant(NEGLIGIBLE), R::constant(0.0), R::constant(1.0))
}

/// [`flush`]es `values` after every twentieth `step` of a rollout.
#[inline(always)]
pub fn flush_decayed(step: usize, values: &mut [Lanes]) {
    if (step + 1).is_multiple_of(FLUSH_PERIOD) {
        for value in values {
            *value = flush(*value);
        }
    }
}
