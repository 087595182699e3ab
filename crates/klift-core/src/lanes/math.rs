//! Elementary functions on one `f32`, free of branches and calls so that a loop over them vectorises.
//!
//! Each reduces its argument to a short interval and sums a Taylor series there. Errors are within
//! 4e-7: relative for `exp` and `ln`, absolute for the rest. NaN stays NaN.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, PI, SQRT_2, TAU};

use super::Cpu;

/// Adding 1.5·2²³ rounds a smaller number to an integer, and leaves that integer in the low bits.
const ROUNDER: f32 = 12_582_912.0;
const MANTISSA_BITS: u32 = 23;
const EXPONENT_BIAS: u32 = 127;

/// `x - count * period`. The period is split so that the first products are exact.
#[inline(always)]
fn reduce(cpu: Cpu, x: f32, count: f32, period: f64) -> f32 {
    const TEN_LEADING_BITS: u32 = 0xffff_c000;
    let leading = |value: f64| f32::from_bits((value as f32).to_bits() & TEN_LEADING_BITS);
    let first = leading(period);
    let second = leading(period - f64::from(first));
    let third = (period - f64::from(first) - f64::from(second)) as f32;
    cpu.mul_add(count, -third, cpu.mul_add(count, -second, cpu.mul_add(count, -first, x)))
}

/// The same angle within ±π.
#[inline(always)]
pub fn wrap_angle(x: f32) -> f32 {
    let turns = (x * (1.0 / TAU) + ROUNDER) - ROUNDER;
    x - turns * TAU
}

/// The sine and cosine, accurate up to about 10,000 radians.
#[inline(always)]
pub fn sin_cos(cpu: Cpu, x: f32) -> (f32, f32) {
    let rounded = cpu.mul_add(x, 1.0 / FRAC_PI_2, ROUNDER);
    let r = reduce(cpu, x, rounded - ROUNDER, std::f64::consts::FRAC_PI_2);
    sin_cos_in_quadrant(cpu, r, rounded.to_bits())
}

/// The sine and cosine of `r + quadrant·π/2`, for an `r` within ±π/4.
#[inline(always)]
pub fn sin_cos_in_quadrant(cpu: Cpu, r: f32, quadrant: u32) -> (f32, f32) {
    const SINE: [f32; 4] = [-1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362_880.0];
    const COSINE: [f32; 5] = [1.0, -1.0 / 2.0, 1.0 / 24.0, -1.0 / 720.0, 1.0 / 40_320.0];
    let sin = cpu.mul_add(cpu.polynomial(r * r, SINE), r * r * r, r);
    let cos = cpu.polynomial(r * r, COSINE);
    let (sin, cos) = if quadrant & 1 == 0 { (sin, cos) } else { (cos, sin) };
    let signed = |value: f32, quadrant: u32| f32::from_bits(value.to_bits() ^ (quadrant & 2) << 30);
    (signed(sin, quadrant), signed(cos, quadrant.wrapping_add(1)))
}

/// `e` to the power `x`. Results under about 1e-38 are 0, never subnormal.
#[inline(always)]
pub fn exp(cpu: Cpu, x: f32) -> f32 {
    const SERIES: [f32; 7] = [1.0, 1.0, 1.0 / 2.0, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0];
    const UNDERFLOW: f32 = -87.0;
    const OVERFLOW: f32 = 88.3;
    let rounded = cpu.mul_add(x, LOG2_E, ROUNDER);
    let r = reduce(cpu, x, rounded - ROUNDER, std::f64::consts::LN_2);
    let power = f32::from_bits(rounded.to_bits().wrapping_add(EXPONENT_BIAS) << MANTISSA_BITS);
    let result = cpu.polynomial(r, SERIES) * power;
    let result = if x < UNDERFLOW { 0.0 } else { result };
    if x > OVERFLOW { f32::INFINITY } else { result }
}

/// The natural logarithm of a positive, finite, normal number. Anything else gives nonsense.
#[inline(always)]
pub fn ln_positive(cpu: Cpu, x: f32) -> f32 {
    const SERIES: [f32; 4] = [2.0, 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0];
    // x = 2^exponent · m with m in [√½, √2), and ln m = 2 artanh((m - 1) / (m + 1)).
    let exponent = x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()).cast_signed() >> MANTISSA_BITS;
    let m = f32::from_bits(x.to_bits().wrapping_sub(exponent.cast_unsigned() << MANTISSA_BITS));
    let s = (m - 1.0) / (m + 1.0);
    cpu.mul_add(exponent as f32, LN_2, s * cpu.polynomial(s * s, SERIES))
}

/// The natural logarithm. Subnormal numbers count as 0.
#[inline(always)]
pub fn ln(cpu: Cpu, x: f32) -> f32 {
    let result = if x < f32::INFINITY { ln_positive(cpu, x) } else { x };
    let result = if x < f32::MIN_POSITIVE { f32::NEG_INFINITY } else { result };
    if x < 0.0 { f32::NAN } else { result }
}

/// The hyperbolic tangent.
#[inline(always)]
pub fn tanh(cpu: Cpu, x: f32) -> f32 {
    1.0 - 2.0 / (exp(cpu, x + x) + 1.0)
}

/// The angle of the finite point `(x, y)`, within ±π.
#[inline(always)]
pub fn atan2(cpu: Cpu, y: f32, x: f32) -> f32 {
    const SERIES: [f32; 7] =
        [1.0, -1.0 / 3.0, 1.0 / 5.0, -1.0 / 7.0, 1.0 / 9.0, -1.0 / 11.0, 1.0 / 13.0];
    const TAN_PI_8: f32 = SQRT_2 - 1.0;
    let steep = x.abs() < y.abs();
    let (short, long) = if steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    // Past π/8, turn the point back by π/4, where the series converges fast.
    let turned = short > TAN_PI_8 * long;
    let (rise, run) = if turned { (short - long, short + long) } else { (short, long) };
    let t = rise / (run + f32::MIN_POSITIVE);
    let angle = cpu.mul_add(t, cpu.polynomial(t * t, SERIES), if turned { FRAC_PI_4 } else { 0.0 });
    let angle = if steep { FRAC_PI_2 - angle } else { angle };
    (if x < 0.0 { PI - angle } else { angle }).copysign(y)
}
