//! The vector kernel behind every matrix product.
//!
//! A strip of `b`, one or two vectors wide, is copied to the stack, which makes its transposition
//! and its ragged edge vanish. Tiles of a few rows of `a` times that strip are summed in registers.

use pulp::bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Simd, WithSimd};

use super::View;
use crate::lanes::arch;

/// The rows of `b` in a strip: enough to hide the update of the result, and cheap to clear.
const STRIP_DEPTH: usize = 64;

/// The rows of `b` in the strip of a tiny product.
const SHALLOW_DEPTH: usize = 8;

/// Which entries of the result are wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Whole,
    /// Those on and above the diagonal. Some below it change too.
    Upper,
}

/// `out += scale·a·b`, where `out` holds the result's rows with no padding.
pub(super) fn accumulate(out: &mut [f64], scale: f64, a: View, b: View, part: Part) {
    assert_eq!(a.cols(), b.rows(), "the inner sizes of a product do not agree");
    arch().dispatch(Product { out, scale, a, b, part });
}

struct Product<'a> {
    out: &'a mut [f64],
    scale: f64,
    a: View<'a>,
    b: View<'a>,
    part: Part,
}

/// A packed rectangle of `b`, `C` vectors wide, and where it came from.
struct Strip<'a, S: Simd, const C: usize> {
    rows: &'a [[S::f64s; C]],
    top: usize,
    left: usize,
    width: usize,
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        // Clearing a whole strip would take longer than a tiny product does.
        let (mut shallow, mut deep);
        let buffer: &mut [S::f64s] = if self.b.rows() <= SHALLOW_DEPTH {
            shallow = [simd.splat_f64s(0.0); 2 * SHALLOW_DEPTH];
            &mut shallow
        } else {
            deep = [simd.splat_f64s(0.0); 2 * STRIP_DEPTH];
            &mut deep
        };
        for top in (0..self.b.rows()).step_by(STRIP_DEPTH) {
            for left in (0..self.b.cols()).step_by(2 * S::F64_LANES) {
                if self.b.cols() - left > S::F64_LANES {
                    self.multiply(simd, &self.pack::<S, 2>(buffer, top, left));
                } else {
                    self.multiply(simd, &self.pack::<S, 1>(buffer, top, left));
                }
            }
        }
    }
}

impl Product<'_> {
    /// Lanes past the edge of `b` keep stale numbers, whose products are never stored.
    #[inline(always)]
    fn pack<'s, S: Simd, const C: usize>(
        &self,
        buffer: &'s mut [S::f64s],
        top: usize,
        left: usize,
    ) -> Strip<'s, S, C> {
        let (b, full) = (self.b, C * S::F64_LANES);
        let (depth, width) = (STRIP_DEPTH.min(b.rows() - top), full.min(b.cols() - left));
        let rows = &mut buffer.as_chunks_mut::<C>().0[..depth];
        for (index, row) in rows.iter_mut().enumerate() {
            let row: &mut [f64] = cast_slice_mut(row);
            if width == full && !b.is_transposed() {
                row.copy_from_slice(b.run(top + index, left, full));
            } else {
                for (lane, entry) in row[..width].iter_mut().enumerate() {
                    *entry = b.at(top + index, left + lane);
                }
            }
        }
        Strip { rows, top, left, width }
    }

    /// Six rows of two vectors fill AVX2's registers.
    #[inline(always)]
    fn multiply<S: Simd, const C: usize>(&mut self, simd: S, strip: &Strip<S, C>) {
        let end = match self.part {
            Part::Whole => self.a.rows(),
            Part::Upper => self.a.rows().min(strip.left + strip.width),
        };
        let mut row = 0;
        while row < end {
            row += match end - row {
                1 => self.tile::<S, 1, C>(simd, strip, row),
                2 | 3 => self.tile::<S, 2, C>(simd, strip, row),
                4 | 5 | 8 => self.tile::<S, 4, C>(simd, strip, row),
                _ => self.tile::<S, 6, C>(simd, strip, row),
            };
        }
    }

    /// Adds `R` rows of `a` times the strip to the result, and returns `R`.
    #[inline(always)]
    fn tile<S: Simd, const R: usize, const C: usize>(
        &mut self,
        simd: S,
        strip: &Strip<S, C>,
        first: usize,
    ) -> usize {
        let sums = sum_tile::<S, R, C>(simd, self.a, strip, first);
        let (scale, stride) = (simd.splat_f64s(self.scale), self.b.cols());
        for (row, sums) in sums.iter().enumerate() {
            let out = &mut self.out[(first + row) * stride + strip.left..];
            if strip.width == C * S::F64_LANES {
                let out = S::as_mut_simd_f64s(&mut out[..C * S::F64_LANES]).0;
                for (out, &sum) in out.iter_mut().zip(sums) {
                    *out = simd.mul_add_e_f64s(scale, sum, *out);
                }
            } else {
                let sums = *sums;
                for (out, sum) in out[..strip.width].iter_mut().zip(cast_slice::<_, f64>(&sums)) {
                    *out += self.scale * sum;
                }
            }
        }
        R
    }
}

#[inline(always)]
fn sum_tile<S: Simd, const R: usize, const C: usize>(
    simd: S,
    a: View,
    strip: &Strip<S, C>,
    first: usize,
) -> [[S::f64s; C]; R] {
    let mut sums = [[simd.splat_f64s(0.0); C]; R];
    if a.is_transposed() {
        for (index, values) in strip.rows.iter().enumerate() {
            for (sums, &weight) in sums.iter_mut().zip(a.run(first, strip.top + index, R)) {
                add_scaled(simd, sums, weight, values);
            }
        }
    } else {
        let mut rows: [&[f64]; R] = [&[]; R];
        for (index, row) in rows.iter_mut().enumerate() {
            *row = &a.run(first + index, strip.top, strip.rows.len())[..strip.rows.len()];
        }
        for (index, values) in strip.rows.iter().enumerate() {
            for (sums, row) in sums.iter_mut().zip(rows) {
                add_scaled(simd, sums, row[index], values);
            }
        }
    }
    sums
}

#[inline(always)]
fn add_scaled<S: Simd, const C: usize>(
    simd: S,
    sums: &mut [S::f64s; C],
    weight: f64,
    values: &[S::f64s; C],
) {
    let weight = simd.splat_f64s(weight);
    for (sum, &value) in sums.iter_mut().zip(values) {
        *sum = simd.mul_add_e_f64s(weight, value, *sum);
    }
}
