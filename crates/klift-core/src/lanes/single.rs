//! The product of a [`BilinearMap`](super::BilinearMap) for one sample, in `f64`. Vectors run along
//! the rows of the weights.

use pulp::{Simd, WithSimd};

use crate::Matrix;

/// Rows that are summed together, to share each load of the vector and to hide latency.
const ROWS: usize = 4;

pub(super) struct Single<'a> {
    pub(super) weights: &'a Matrix,
    /// Per block, how many leading entries of the `vector` it reads.
    pub(super) reach: &'a [usize],
    pub(super) factors: &'a [f64],
    pub(super) vector: &'a [f64],
}

/// Writes as many rows of a product as there is room for.
pub(super) struct Write<'a>(pub(super) Single<'a>, pub(super) &'a mut [f64]);

impl WithSimd for Write<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(product, out) = self;
        let (groups, rest) = out.as_chunks_mut::<ROWS>();
        for (index, group) in groups.iter_mut().enumerate() {
            *group = product.rows(simd, index * ROWS);
        }
        for (index, out) in rest.iter_mut().enumerate() {
            [*out] = product.rows(simd, groups.len() * ROWS + index);
        }
    }
}

impl Single<'_> {
    /// `N` entries of the result, from the `first`. Each has the same bits for any `N`.
    #[inline(always)]
    fn rows<S: Simd, const N: usize>(&self, simd: S, first: usize) -> [f64; N] {
        let (cols, width) = (self.weights.cols(), self.weights.cols() / self.reach.len());
        let (mut sums, mut totals) = ([simd.splat_f64s(0.0); N], [0.0; N]);
        for (block, &reach) in self.reach.iter().enumerate() {
            let factor = if block == 0 { 1.0 } else { self.factors[block - 1] };
            let mut rows = [(&[][..], &[][..]); N];
            for (at, (row, total)) in rows.iter_mut().zip(&mut totals).enumerate() {
                let start = (first + at) * cols + block * width;
                let weights = &self.weights.as_slice()[start..][..=reach];
                *total += factor * weights[0];
                *row = S::as_simd_f64s(&weights[1..]);
            }
            let (factor, (whole, tail)) =
                (simd.splat_f64s(factor), S::as_simd_f64s(&self.vector[..reach]));
            for (at, &values) in whole.iter().enumerate() {
                let values = simd.mul_f64s(values, factor);
                for (sum, row) in sums.iter_mut().zip(&rows) {
                    *sum = simd.mul_add_e_f64s(row.0[at], values, *sum);
                }
            }
            if !tail.is_empty() {
                let values = simd.mul_f64s(simd.partial_load_f64s(tail), factor);
                for (sum, row) in sums.iter_mut().zip(&rows) {
                    *sum = simd.mul_add_e_f64s(simd.partial_load_f64s(row.1), values, *sum);
                }
            }
        }
        for (total, &sum) in totals.iter_mut().zip(&sums) {
            *total += simd.reduce_sum_f64s(sum);
        }
        totals
    }
}
