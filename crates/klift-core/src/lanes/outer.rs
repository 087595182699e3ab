//! Sums of outer products over lanes: the gradient of a [`BilinearMap`](super::BilinearMap)'s weights.

use pulp::{Simd, WithSimd};

use super::dispatch::arch;
use super::{LANES, Lanes};
use crate::Real;

/// Sums held in registers at once. With their operands they fill AVX2's.
const BLOCK_ROWS: usize = 3;
const BLOCK_COLUMNS: usize = 4;
/// The most `f32` that any instruction set has in a vector.
const WIDEST_VECTOR: usize = 16;

/// The gradient with respect to some columns of `W` in `out = W·([1; f] ⊗ [1; z])`, summed over
/// lanes and over any number of uses of `W`.
#[derive(Clone, Debug)]
pub struct WeightGradient {
    rows: usize,
    columns: Vec<(usize, usize)>,
    /// A vector of partial sums for each weight, so that lanes are added together only at the end.
    sums: Vec<f32>,
}

impl WeightGradient {
    /// A gradient of 0. Each of `columns` is an entry of `[1; f]` and an entry of `[1; z]`.
    pub fn new(rows: usize, columns: Vec<(usize, usize)>) -> Self {
        let numbers = rows * columns.len().next_multiple_of(BLOCK_COLUMNS) * WIDEST_VECTOR;
        Self { rows, columns, sums: vec![0.0; numbers] }
    }

    /// Adds one use of `W`, where `adjoint` is the gradient with respect to `out`.
    pub fn add(&mut self, factors: &[Lanes], vector: &[Lanes], adjoint: &[Lanes]) {
        arch().dispatch(Add { gradient: self, factors, vector, adjoint });
    }

    /// Writes the gradient row after row at the head of `out`, returns the rest of `out`, and
    /// starts again from 0.
    pub fn take<'a>(&mut self, out: &'a mut [f64]) -> &'a mut [f64] {
        let (out, rest) = out.split_at_mut(self.rows * self.columns.len());
        arch().dispatch(Take { gradient: self, out });
        rest
    }
}

struct Add<'a> {
    gradient: &'a mut WeightGradient,
    factors: &'a [Lanes],
    vector: &'a [Lanes],
    adjoint: &'a [Lanes],
}

impl WithSimd for Add<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let WeightGradient { rows, columns, sums } = self.gradient;
        let mut regressors = [Lanes::ZERO; BLOCK_COLUMNS];
        let panels = partial_sums::<S>(sums).chunks_exact_mut(*rows);
        for (columns, sums) in columns.chunks(BLOCK_COLUMNS).zip(panels) {
            for (regressor, &column) in regressors.iter_mut().zip(columns) {
                match column {
                    (0, 0) => *regressor = Lanes::constant(1.0),
                    (0, entry) => *regressor = self.vector[entry - 1],
                    (factor, 0) => *regressor = self.factors[factor - 1],
                    (factor, entry) => {
                        *regressor = self.factors[factor - 1] * self.vector[entry - 1];
                    }
                }
            }
            for (sums, adjoint) in sums.chunks_mut(BLOCK_ROWS).zip(self.adjoint.chunks(BLOCK_ROWS))
            {
                match sums.len() {
                    1 => add_block::<S, 1>(simd, sums, adjoint, &regressors),
                    2 => add_block::<S, 2>(simd, sums, adjoint, &regressors),
                    _ => add_block::<S, BLOCK_ROWS>(simd, sums, adjoint, &regressors),
                }
            }
        }
    }
}

#[inline(always)]
fn add_block<S: Simd, const R: usize>(
    simd: S,
    stored: &mut [[S::f32s; BLOCK_COLUMNS]],
    adjoint: &[Lanes],
    regressors: &[Lanes; BLOCK_COLUMNS],
) {
    let (stored, adjoint) = (&mut stored[..R], &adjoint[..R]);
    let mut sums: [[S::f32s; BLOCK_COLUMNS]; R] = std::array::from_fn(|row| stored[row]);
    for at in 0..LANES / S::F32_LANES {
        for (col, regressor) in regressors.iter().enumerate() {
            let right = S::as_simd_f32s(&regressor.0).0[at];
            for (sums, left) in sums.iter_mut().zip(adjoint) {
                sums[col] = simd.mul_add_e_f32s(S::as_simd_f32s(&left.0).0[at], right, sums[col]);
            }
        }
    }
    stored.copy_from_slice(&sums);
}

struct Take<'a> {
    gradient: &'a mut WeightGradient,
    out: &'a mut [f64],
}

impl WithSimd for Take<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let WeightGradient { rows, columns, sums } = self.gradient;
        let sums = partial_sums::<S>(sums);
        for (row, out) in self.out.chunks_exact_mut(columns.len()).enumerate() {
            for (panel, out) in out.chunks_mut(BLOCK_COLUMNS).enumerate() {
                let sums = &mut sums[panel * *rows + row];
                for (out, &sum) in out.iter_mut().zip(&*sums) {
                    *out = simd.reduce_sum_f32s(sum).into();
                }
                *sums = [simd.splat_f32s(0.0); BLOCK_COLUMNS];
            }
        }
    }
}

/// The storage as panels of columns, each with one item for every row.
#[inline(always)]
fn partial_sums<S: Simd>(sums: &mut [f32]) -> &mut [[S::f32s; BLOCK_COLUMNS]] {
    S::as_mut_simd_f32s(sums).0.as_chunks_mut().0
}
