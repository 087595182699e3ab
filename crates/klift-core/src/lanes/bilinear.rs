//! The one matrix product that models, networks and random features share.

use std::sync::OnceLock;

use super::single::{Single, Write};
use super::{LaneMap, arch};
use crate::{Lanes, Matrix, Real};

/// The map `out = W·([1; f] ⊗ [1; z])` of `p` factors `f` and a vector `z` of length `n`.
///
/// `W` has `p + 1` blocks of `n + 1` columns, and each block opens with its constant. With no
/// factors it is the affine map `W·[1; z]`. In lanes, columns of zeros cost nothing.
#[derive(Clone, Debug)]
pub struct BilinearMap {
    weights: Matrix,
    /// Per block, how many leading entries of `z` it reads.
    reach: Vec<usize>,
    packed: LaneMap,
    /// Each block transposed, built when the first derivative is asked for.
    transposed: OnceLock<Box<Self>>,
}

impl BilinearMap {
    /// Prepares `weights` for this many `factors`.
    ///
    /// # Panics
    /// If the columns do not divide into `factors + 1` blocks.
    pub fn new(weights: Matrix, factors: usize) -> Self {
        let width = weights.cols() / (factors + 1);
        assert!(width > 0 && width * (factors + 1) == weights.cols(), "columns must form blocks");
        let reach = |block: usize| {
            let used = |&col: &usize| weights.column(block * width + col).any(|w| w != 0.0);
            (1..width).rfind(used).unwrap_or(0)
        };
        let reach = (0..=factors).map(reach).collect();
        let packed = LaneMap::new(&weights, factors, &Vec::from_iter(0..weights.rows()));
        Self { packed, weights, reach, transposed: OnceLock::new() }
    }

    /// `W`.
    pub fn weights(&self) -> &Matrix {
        &self.weights
    }

    /// Writes `W·([1; factors] ⊗ [1; vector])` to `out`, without allocating.
    ///
    /// In `f64`, a shorter `out` gets the first rows alone.
    #[inline]
    pub fn apply<R: Real>(&self, factors: &[R], vector: &[R], out: &mut [R]) {
        R::apply(self, factors, vector, out);
    }

    /// The length of the vector `z`.
    pub fn vector_len(&self) -> usize {
        self.weights.cols() / self.reach.len() - 1
    }

    /// Takes a gradient with respect to the map's result, and writes that with respect to `z`.
    /// The first call allocates.
    #[inline]
    pub fn pull_back<R: Real>(&self, factors: &[R], adjoint: &[R], out: &mut [R]) {
        let transposed = self.transposed.get_or_init(|| Box::new(self.transpose()));
        transposed.apply(factors, adjoint, &mut out[..self.vector_len()]);
    }

    fn transpose(&self) -> Self {
        let (blocks, len, height) = (self.reach.len(), self.vector_len(), 1 + self.weights.rows());
        let mut weights = Matrix::zeros(len, blocks * height);
        for (row, values) in self.weights.iter_rows().enumerate() {
            for (block, values) in values.chunks_exact(1 + len).enumerate() {
                for (entry, &value) in values[1..].iter().enumerate() {
                    weights[(entry, block * height + 1 + row)] = value;
                }
            }
        }
        Self::new(weights, blocks - 1)
    }

    pub(crate) fn apply_scalar(&self, factors: &[f64], vector: &[f64], out: &mut [f64]) {
        let Self { weights, reach, .. } = self;
        arch().dispatch(Write(Single { weights, reach, factors, vector }, out));
    }

    #[inline]
    pub(crate) fn apply_lanes(&self, factors: &[Lanes], vector: &[Lanes], out: &mut [Lanes]) {
        self.packed.apply(factors, vector, out);
    }
}

impl PartialEq for BilinearMap {
    fn eq(&self, other: &Self) -> bool {
        self.weights == other.weights && self.reach == other.reach
    }
}
