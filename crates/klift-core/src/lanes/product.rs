//! The vector kernel behind [`BilinearMap`](super::BilinearMap).
//!
//! The Kronecker product is never formed. For a panel of a few rows, an affine map of one operand
//! (the *inner*) is summed in registers, multiplied by an entry of the other (the *outer*) and added
//! to the result. So the data in cache is the two operands alone, and columns of zeros are skipped.

use pulp::{Arch, Simd, WithSimd};

use super::dispatch::arch;
use super::{LANES, Lanes};
use crate::Matrix;

/// Rows summed at once. Six rows of two vectors fill AVX2's registers, and six of four AVX-512's.
const PANEL_ROWS: usize = 6;

/// Some rows of a [`BilinearMap`](super::BilinearMap), for lanes alone: its weights in `f32`, in the
/// order that the kernel reads them.
#[derive(Clone, Debug)]
pub struct LaneMap {
    layout: Layout,
    panels: Vec<Panel>,
}

#[derive(Clone, Debug)]
struct Layout {
    /// Whether the factors are the inner operand.
    swapped: bool,
    /// The first block, which nothing multiplies, and then each that reads the inner operand.
    blocks: Vec<Block>,
    /// Outer entries whose block is a constant alone. They join the first block as plain columns.
    linear: Vec<usize>,
    /// The columns of `W` in that order.
    columns: Vec<usize>,
}

#[derive(Clone, Debug)]
struct Block {
    outer: Option<usize>,
    entries: Vec<usize>,
}

#[derive(Clone, Debug)]
struct Panel {
    rows: Vec<usize>,
    /// Column after column, each as long as `rows`.
    weights: Vec<f32>,
}

impl LaneMap {
    /// Packs these `rows` of `weights`, whose columns follow `[1; f] ⊗ [1; z]` for this many `factors`.
    pub fn new(weights: &Matrix, factors: usize, rows: &[usize]) -> Self {
        let mut used = vec![false; weights.cols()];
        for &row in rows {
            used.iter_mut().zip(weights.row(row)).for_each(|(used, &w)| *used |= w != 0.0);
        }
        // Each block ends in a pass over the result, so the fewer the better.
        let [plain, swapped] = [false, true].map(|swapped| Layout::new(&used, factors, swapped));
        let layout = if swapped.blocks.len() < plain.blocks.len() { swapped } else { plain };
        // Panels of near-equal height: a last panel of one row would leave the pipeline idle.
        let count = rows.len().div_ceil(PANEL_ROWS);
        let panel = |index: usize| {
            let rows = &rows[index * rows.len() / count..(index + 1) * rows.len() / count];
            let mut packed = vec![0.0; rows.len() * layout.columns.len()];
            for (at, &row) in rows.iter().enumerate() {
                let row = weights.row(row);
                for (column, &col) in packed.chunks_exact_mut(rows.len()).zip(&layout.columns) {
                    column[at] = row[col] as f32;
                }
            }
            Panel { weights: packed, rows: rows.to_vec() }
        };
        Self { panels: (0..count).map(panel).collect(), layout }
    }

    /// How many weights each sample passes through.
    pub fn cost(&self) -> usize {
        self.panels.iter().map(|panel| panel.weights.len()).sum()
    }

    /// Writes its own rows of `out`, and leaves the rest. If the map has no factors, entries that
    /// are missing from the end of `vector` count as 0.
    #[inline]
    pub fn apply(&self, factors: &[Lanes], vector: &[Lanes], out: &mut [Lanes]) {
        self.apply_on(arch(), factors, vector, out);
    }

    #[inline(always)]
    fn apply_on(&self, arch: Arch, factors: &[Lanes], vector: &[Lanes], out: &mut [Lanes]) {
        let (outer, inner) =
            if self.layout.swapped { (vector, factors) } else { (factors, vector) };
        arch.dispatch(Product { map: self, outer, inner, out });
    }
}

impl Layout {
    fn new(used: &[bool], factors: usize, swapped: bool) -> Self {
        let width = used.len() / (1 + factors);
        // How many entries each operand has, and how far apart their columns lie.
        let operands = [(factors, width), (width - 1, 1)];
        let [(outers, outer_stride), (inners, inner_stride)] =
            if swapped { [operands[1], operands[0]] } else { operands };
        let start = |outer: Option<usize>| outer.map_or(0, |outer| (1 + outer) * outer_stride);
        let column = |outer, entry: usize| start(outer) + (1 + entry) * inner_stride;
        let block = |outer| {
            let entries = (0..inners).filter(|&entry| used[column(outer, entry)]).collect();
            Block { outer, entries }
        };
        let (mut blocks, mut linear) = (vec![block(None)], Vec::new());
        for outer in 0..outers {
            let block = block(Some(outer));
            if !block.entries.is_empty() {
                blocks.push(block);
            } else if used[start(Some(outer))] {
                linear.push(outer);
            }
        }
        let mut columns = Vec::new();
        for Block { outer, entries } in &blocks {
            columns.push(start(*outer));
            columns.extend(entries.iter().map(|&entry| column(*outer, entry)));
            if outer.is_none() {
                columns.extend(linear.iter().map(|&outer| start(Some(outer))));
            }
        }
        Self { swapped, blocks, linear, columns }
    }
}

struct Product<'a> {
    map: &'a LaneMap,
    outer: &'a [Lanes],
    inner: &'a [Lanes],
    out: &'a mut [Lanes],
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let few_registers = S::REGISTER_COUNT < 32 && S::F32_LANES > 1;
        for panel in &self.map.panels {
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
        let (layout, rows) = (&self.map.layout, panel.rows.as_chunks::<R>().0[0]);
        let mut weights = panel.weights.as_chunks::<R>().0;
        for block in &layout.blocks {
            let linear = if block.outer.is_none() { &layout.linear[..] } else { &[] };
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
                    let Some(values) = self.inner.get(entry) else { break };
                    add_column(simd, &mut sums, column, strip::<S, C>(values, index));
                }
                for (column, &entry) in linear_weights.iter().zip(linear) {
                    add_column(simd, &mut sums, column, strip::<S, C>(&self.outer[entry], index));
                }
                let scale = block.outer.map(|entry| strip::<S, C>(&self.outer[entry], index));
                for row in 0..R {
                    let out = S::as_mut_simd_f32s(&mut self.out[rows[row]].0).0;
                    let out = &mut out[index * C..][..C];
                    for c in 0..C {
                        out[c] = match scale {
                            Some(scale) => simd.mul_add_e_f32s(scale[c], sums[row][c], out[c]),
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
    fn every_panel_height_layout_and_instruction_set_matches_the_kronecker_product() {
        let wave = |seed: usize| Lanes::from_fn(|lane| ((seed * LANES + lane) as f32).sin());
        let padded = |x: &[Lanes], at: usize, lane| if at == 0 { 1.0 } else { x[at - 1][lane] };
        let cases = (1..=13).flat_map(|rows| [(Arch::Scalar, rows), (Arch::new(), rows)]);
        for ((arch, rows), (p, n)) in cases.flat_map(|case| [(case, (3, 5)), (case, (5, 2))]) {
            let factors: Vec<Lanes> = (0..p).map(wave).collect();
            let vector: Vec<Lanes> = (p..p + n).map(wave).collect();
            let weights = Matrix::from_fn(1 + rows, (1 + p) * (1 + n), |row, col| {
                let masked = matches!((col / (1 + n), col % (1 + n)), (0, 2) | (2, 1..));
                if masked { 0.0 } else { ((row * 12 + col) as f64).cos() }
            });
            let map = LaneMap::new(&weights, p, &Vec::from_iter(1..=rows));
            assert_eq!(map.layout.swapped, p > n);
            let mut out = vec![wave(0); 1 + rows];
            map.apply_on(arch, &factors, &vector, &mut out);
            assert_eq!(out[0], wave(0));
            for (row, lane) in (1..=rows).flat_map(|row| (0..LANES).map(move |lane| (row, lane))) {
                let term = |col: usize| {
                    padded(&factors, col / (1 + n), lane) * padded(&vector, col % (1 + n), lane)
                };
                let terms =
                    (0..weights.cols()).map(|col| weights[(row, col)] * f64::from(term(col)));
                assert!(
                    (f64::from(out[row][lane]) - terms.sum::<f64>()).abs() < 4e-6,
                    "{rows} rows"
                );
            }
        }
    }
}
