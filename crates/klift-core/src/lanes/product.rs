//! The vector kernel behind [`BilinearMap`](super::BilinearMap).
//!
//! The Kronecker product is never formed. For a panel of a few rows, each block's affine map is
//! summed in registers, multiplied by the block's factor and added to the result. So the data in
//! cache is `z` alone, and a block reads only the entries of `z` that it has weights for.

use pulp::{Arch, Simd, WithSimd};

use super::{LANES, Lanes};
use crate::Matrix;

/// Rows summed at once. Six rows of two vectors fill AVX2's registers, and six of four AVX-512's.
const PANEL_ROWS: usize = 6;

/// Weights in `f32`, in the order that the kernel reads them.
#[derive(Clone, Debug)]
pub(super) struct Packed {
    /// The first block, which has no factor, and then each block that reads `z`.
    blocks: Vec<Block>,
    /// Factors whose block is a constant alone. They join the first block's sum as plain columns.
    linear_factors: Vec<usize>,
    panels: Vec<Panel>,
}

#[derive(Clone, Debug)]
struct Block {
    factor: Option<usize>,
    entries: Vec<usize>,
}

#[derive(Clone, Debug)]
struct Panel {
    rows: std::ops::Range<usize>,
    /// Column after column, each as long as `rows`.
    weights: Vec<f32>,
}

impl Packed {
    /// `used` lists, for each block of `weights`, the entries of `z` that it reads.
    pub(super) fn new(weights: &Matrix, used: Vec<Vec<usize>>) -> Self {
        let width = weights.cols() / used.len();
        let linear_factors: Vec<usize> =
            (0..used.len() - 1).filter(|factor| used[factor + 1].is_empty()).collect();
        let (mut blocks, mut columns) = (Vec::new(), Vec::new());
        for (block, entries) in used.into_iter().enumerate() {
            if block > 0 && entries.is_empty() {
                continue;
            }
            columns.push(block * width);
            columns.extend(entries.iter().map(|entry| block * width + 1 + entry));
            if block == 0 {
                columns.extend(linear_factors.iter().map(|factor| (factor + 1) * width));
            }
            blocks.push(Block { factor: block.checked_sub(1), entries });
        }
        // Panels of near-equal height: a last panel of one row would leave the pipeline idle.
        let count = weights.rows().div_ceil(PANEL_ROWS);
        let panel = |index: usize| {
            let rows = index * weights.rows() / count..(index + 1) * weights.rows() / count;
            let column = |&col: &usize| rows.clone().map(move |row| weights[(row, col)] as f32);
            Panel { weights: columns.iter().flat_map(column).collect(), rows }
        };
        Self { blocks, linear_factors, panels: (0..count).map(panel).collect() }
    }

    pub(super) fn apply(&self, arch: Arch, factors: &[Lanes], vector: &[Lanes], out: &mut [Lanes]) {
        arch.dispatch(Product { packed: self, factors, vector, out });
    }
}

struct Product<'a> {
    packed: &'a Packed,
    factors: &'a [Lanes],
    vector: &'a [Lanes],
    out: &'a mut [Lanes],
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let few_registers = S::REGISTER_COUNT < 32 && S::F32_LANES > 1;
        for panel in &self.packed.panels {
            match panel.rows.len() {
                1 => self.panel::<S, 1, 4>(simd, panel),
                2 => self.panel::<S, 2, 4>(simd, panel),
                3 if few_registers => self.panel::<S, 3, 4>(simd, panel),
                4 if few_registers => self.panel::<S, 4, 2>(simd, panel),
                5 if few_registers => self.panel::<S, 5, 2>(simd, panel),
                _ if few_registers => self.panel::<S, 6, 2>(simd, panel),
                3 => self.panel::<S, 3, 4>(simd, panel),
                4 => self.panel::<S, 4, 4>(simd, panel),
                5 => self.panel::<S, 5, 4>(simd, panel),
                _ => self.panel::<S, 6, 4>(simd, panel),
            }
        }
    }
}

impl Product<'_> {
    /// Computes the `R` rows of a panel, a strip of `C` vectors of lanes at a time.
    #[inline(always)]
    fn panel<S: Simd, const R: usize, const C: usize>(&mut self, simd: S, panel: &Panel) {
        let out = &mut self.out[panel.rows.start..][..R];
        let mut weights = panel.weights.as_chunks::<R>().0;
        for block in &self.packed.blocks {
            let linear = if block.factor.is_none() { &self.packed.linear_factors[..] } else { &[] };
            let (constant, rest) = (&weights[0], &weights[1..]);
            let (entry_weights, rest) = rest.split_at(block.entries.len());
            let (linear_weights, rest) = rest.split_at(linear.len());
            weights = rest;
            for index in 0..LANES / (C * S::F32_LANES) {
                let mut sums = [[simd.splat_f32s(0.0); C]; R];
                for row in 0..R {
                    sums[row] = [simd.splat_f32s(constant[row]); C];
                }
                for (column, &entry) in entry_weights.iter().zip(&block.entries) {
                    add_column(simd, &mut sums, column, strip::<S, C>(&self.vector[entry], index));
                }
                for (column, &factor) in linear_weights.iter().zip(linear) {
                    add_column(
                        simd,
                        &mut sums,
                        column,
                        strip::<S, C>(&self.factors[factor], index),
                    );
                }
                let factor = block.factor.map(|factor| strip::<S, C>(&self.factors[factor], index));
                for row in 0..R {
                    let out = &mut S::as_mut_simd_f32s(&mut out[row].0).0[index * C..][..C];
                    for c in 0..C {
                        out[c] = match factor {
                            Some(factor) => simd.mul_add_e_f32s(factor[c], sums[row][c], out[c]),
                            None => sums[row][c],
                        };
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn strip<S: Simd, const C: usize>(lanes: &Lanes, index: usize) -> [S::f32s; C] {
    S::as_simd_f32s(&lanes.0).0.as_chunks().0[index]
}

#[inline(always)]
fn add_column<S: Simd, const R: usize, const C: usize>(
    simd: S,
    sums: &mut [[S::f32s; C]; R],
    weights: &[f32; R],
    values: [S::f32s; C],
) {
    for (sums, &weight) in sums.iter_mut().zip(weights) {
        let weight = simd.splat_f32s(weight);
        for (sum, &value) in sums.iter_mut().zip(&values) {
            *sum = simd.mul_add_e_f32s(weight, value, *sum);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_panel_height_and_instruction_set_matches_the_kronecker_product() {
        let wave = |seed: usize| Lanes::from_fn(|lane| ((seed * LANES + lane) as f32).sin());
        let (factors, vector) = ([wave(1), wave(2)], [wave(3), wave(4), wave(5)]);
        let used = vec![vec![0, 2], vec![], vec![0, 1, 2]];
        for (arch, rows) in (1..=13).flat_map(|rows| [(Arch::Scalar, rows), (Arch::new(), rows)]) {
            let weights = Matrix::from_fn(rows, 12, |row, col| {
                let kept = col % 4 == 0 || used[col / 4].contains(&(col % 4 - 1));
                if kept { ((row * 12 + col) as f64).cos() } else { 0.0 }
            });
            let mut out = vec![wave(0); rows];
            Packed::new(&weights, used.clone()).apply(arch, &factors, &vector, &mut out);
            for (row, lane) in (0..rows).flat_map(|row| (0..LANES).map(move |lane| (row, lane))) {
                let padded = |x: &[Lanes], at: usize| if at == 0 { 1.0 } else { x[at - 1][lane] };
                let term = |col| f64::from(padded(&factors, col / 4) * padded(&vector, col % 4));
                let expected: f64 = (0..12).map(|col| weights[(row, col)] * term(col)).sum();
                assert!((f64::from(out[row][lane]) - expected).abs() < 2e-6, "{rows} rows");
            }
        }
    }
}
