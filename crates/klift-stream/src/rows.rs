//! Sums of a few long rows, taken a block of columns at a time so that the sum stays in registers.

use klift_core::dense::axpy;

/// Four vectors of the widest kind.
const BLOCK: usize = 32;

/// `sum += scale·Σ weights[i]·rows[i]`, for rows as long as `sum`.
#[inline(always)]
pub(crate) fn add_rows(sum: &mut [f64], scale: f64, weights: &[f64], rows: &[f64]) {
    let len = sum.len();
    let (blocks, tail) = sum.as_chunks_mut::<BLOCK>();
    for (index, block) in blocks.iter_mut().enumerate() {
        let mut held = *block;
        for (row, weight) in weights.iter().enumerate() {
            axpy(&mut held, scale * weight, &rows[row * len + index * BLOCK..][..BLOCK]);
        }
        *block = held;
    }
    for (row, weight) in weights.iter().enumerate() {
        axpy(tail, scale * weight, &rows[(row + 1) * len - tail.len()..(row + 1) * len]);
    }
}
