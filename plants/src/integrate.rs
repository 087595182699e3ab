//! From continuous to discrete time.

use klift_core::Real;

/// Integrates `ẋ = rate(x)` over `dt` seconds, in `substeps` classical Runge-Kutta steps.
///
/// `state` and `next` hold `N` values each.
#[inline(always)]
pub fn runge_kutta<R: Real, const N: usize>(
    rate: impl Fn(&[R; N]) -> [R; N],
    dt: f64,
    substeps: usize,
    state: &[R],
    next: &mut [R],
) {
    /// Each stage's weight in the sum, and how far along its slope the following stage looks.
    const STAGES: [(f64, f64); 4] =
        [(1.0 / 6.0, 0.5), (1.0 / 3.0, 0.5), (1.0 / 3.0, 1.0), (1.0 / 6.0, 0.0)];
    let step = dt / substeps as f64;
    next.copy_from_slice(state);
    for _ in 0..substeps {
        let start: [R; N] = std::array::from_fn(|index| next[index]);
        let mut probe = start;
        // As a loop, the stages share one copy of the equations.
        for (weight, reach) in STAGES {
            let slope = rate(&probe);
            for index in 0..N {
                next[index] += slope[index] * (weight * step);
                probe[index] = start[index] + slope[index] * (reach * step);
            }
        }
    }
}

/// `sin(x) / x`, and 1 at 0.
#[inline(always)]
pub(crate) fn sinc<R: Real>(x: R) -> R {
    /// Below this angle the ratio is 1 to the last bit.
    const FLAT: f64 = 1e-8;
    let x = x.abs().at_least(R::constant(FLAT));
    x.sin() / x
}
