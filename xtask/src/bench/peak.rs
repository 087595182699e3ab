//! The most arithmetic that one core can do.

use std::hint::black_box;

use klift_core::lanes::vectorize;

use super::timing::Timing;

const ROUNDS: usize = 20_000;

/// The `f32` operations per second of independent fused multiply-adds that never leave the registers.
pub(super) fn operations_per_second() -> f64 {
    // Twelve vectors hide the latency, whether they hold 4, 8 or 16 numbers.
    rate::<48>().max(rate::<96>()).max(rate::<192>())
}

fn rate<const N: usize>() -> f64 {
    let mut run = || {
        vectorize(
            #[inline(always)]
            |cpu| {
                let (mut sums, [scale, offset]) = black_box(([1.0; N], [0.5, 1.0]));
                for _ in 0..ROUNDS {
                    for sum in &mut sums {
                        *sum = cpu.mul_add(*sum, scale, offset);
                    }
                }
                black_box(sums);
            },
        );
    };
    (2 * N * ROUNDS) as f64 / Timing::of(&mut run).median
}
