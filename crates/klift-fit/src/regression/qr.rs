//! A QR factorisation that takes its rows one at a time, and keeps only `R`.
//!
//! Rows gather in a block, which Householder reflections then fold into the triangle. Each
//! reflection is `I − τ·[e; v][e; v]ᵀ`, with `e` a unit vector on the triangle and `v` on the block.

use klift_core::Matrix;
use klift_core::dense::{axpy, dot};
use pulp::{Arch, Simd, WithSimd};

/// Rows in a block. A panel of reflections then stays in the first-level cache.
const BLOCK_ROWS: usize = 256;
/// Reflections applied together, and columns that they are applied to together.
const PANEL: usize = 4;
const GROUP: usize = 2;

/// One column of the block. The padding keeps a row's entries in different cache sets.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Column {
    values: [f64; BLOCK_ROWS],
    padding: [u8; 64],
}

impl Column {
    const ZERO: Self = Self { values: [0.0; BLOCK_ROWS], padding: [0; 64] };
}

/// Reduces the rows `[x, y]` of a regression to `[R, QᵀY]`.
pub(crate) struct StreamingQr {
    regressors: usize,
    targets: usize,
    /// `[R, QᵀY]`, with the regressors padded to whole panels and the targets to whole groups.
    triangle: Matrix,
    block: Vec<Column>,
    filled: usize,
}

impl StreamingQr {
    pub(crate) fn new(regressors: usize, targets: usize) -> Self {
        let rows = regressors.next_multiple_of(PANEL);
        let cols = rows + targets.next_multiple_of(GROUP);
        let (triangle, block) = (Matrix::zeros(rows, cols), vec![Column::ZERO; cols]);
        Self { regressors, targets, triangle, block, filled: 0 }
    }

    pub(crate) fn push(&mut self, regressors: &[f64], targets: &[f64]) {
        let (left, right) = self.block.split_at_mut(self.triangle.rows());
        for (columns, values) in [(left, regressors), (right, targets)] {
            for (column, &value) in columns.iter_mut().zip(values) {
                column.values[self.filled] = value;
            }
        }
        self.filled += 1;
        if self.filled == BLOCK_ROWS {
            self.fold();
        }
    }

    /// `[R, QᵀY]`, with a row for each regressor.
    pub(crate) fn finish(mut self) -> Matrix {
        self.block.iter_mut().for_each(|column| column.values[self.filled..].fill(0.0));
        self.fold();
        let padding = self.triangle.rows() - self.regressors;
        Matrix::from_fn(self.regressors, self.regressors + self.targets, |row, col| {
            self.triangle[(row, if col < self.regressors { col } else { col + padding })]
        })
    }

    fn fold(&mut self) {
        Arch::new().dispatch(Fold { triangle: &mut self.triangle, block: &mut self.block });
        self.filled = 0;
    }
}

struct Fold<'a> {
    triangle: &'a mut Matrix,
    block: &'a mut [Column],
}

impl WithSimd for Fold<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { triangle, block } = self;
        for first in (0..triangle.rows()).step_by(PANEL) {
            let Some((panel, rest)) = block[first..].split_first_chunk_mut::<PANEL>() else {
                break;
            };
            let taus = reflect_panel(triangle, first, panel);
            let mut overlaps = [[0.0; PANEL]; PANEL];
            for j in 1..PANEL {
                for i in 0..j {
                    overlaps[j][i] = dot(&panel[j].values, &panel[i].values);
                }
            }
            for (index, group) in rest.as_chunks_mut::<GROUP>().0.iter_mut().enumerate() {
                // Turn each vⱼ·c into the multiple of [eⱼ; vⱼ] that reflection j takes from column
                // c, allowing for what the reflections before it have taken.
                let mut amounts = inner_products(simd, panel, group);
                for (amounts, col) in amounts.iter_mut().zip(first + PANEL + index * GROUP..) {
                    for j in 0..PANEL {
                        let taken: f64 = (0..j).map(|i| overlaps[j][i] * amounts[i]).sum();
                        let entry = &mut triangle[(first + j, col)];
                        amounts[j] = taus[j] * (*entry + amounts[j] - taken);
                        *entry -= amounts[j];
                    }
                }
                subtract(simd, panel, &amounts, group);
            }
        }
    }
}

/// Folds a panel's own columns into the triangle. Leaves each `v` in its column, and returns each `τ`.
#[inline(always)]
fn reflect_panel(triangle: &mut Matrix, first: usize, panel: &mut [Column; PANEL]) -> [f64; PANEL] {
    let mut taus = [0.0; PANEL];
    for j in 0..PANEL {
        let (done, later) = panel.split_at_mut(j + 1);
        let (v, row) = (&mut done[j].values, &mut triangle.row_mut(first + j)[first + j..]);
        let squares = dot(v, v);
        if squares < f64::MIN_POSITIVE {
            continue;
        }
        let diagonal = -(row[0] * row[0] + squares).sqrt().copysign(row[0]);
        let scale = 1.0 / (row[0] - diagonal);
        v.iter_mut().for_each(|value| *value *= scale);
        taus[j] = (diagonal - row[0]) / diagonal;
        row[0] = diagonal;
        for (column, entry) in later.iter_mut().zip(&mut row[1..]) {
            let amount = taus[j] * (*entry + dot(v, &column.values));
            *entry -= amount;
            axpy(&mut column.values, -amount, v);
        }
    }
    taus
}

#[inline(always)]
fn vectors<S: Simd>(column: &Column) -> &[S::f64s] {
    S::as_simd_f64s(&column.values).0
}

#[inline(always)]
fn inner_products<S: Simd>(
    simd: S,
    panel: &[Column; PANEL],
    group: &[Column; GROUP],
) -> [[f64; PANEL]; GROUP] {
    let mut sums = [[simd.splat_f64s(0.0); PANEL]; GROUP];
    for at in 0..BLOCK_ROWS / S::F64_LANES {
        for (sums, column) in sums.iter_mut().zip(group) {
            for (sum, v) in sums.iter_mut().zip(panel) {
                *sum = simd.mul_add_e_f64s(vectors::<S>(v)[at], vectors::<S>(column)[at], *sum);
            }
        }
    }
    let mut products = [[0.0; PANEL]; GROUP];
    for (product, &sum) in products.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
        *product = simd.reduce_sum_f64s(sum);
    }
    products
}

#[inline(always)]
fn subtract<S: Simd>(
    simd: S,
    panel: &[Column; PANEL],
    amounts: &[[f64; PANEL]; GROUP],
    group: &mut [Column; GROUP],
) {
    for at in 0..BLOCK_ROWS / S::F64_LANES {
        for (column, amounts) in group.iter_mut().zip(amounts) {
            let value = &mut S::as_mut_simd_f64s(&mut column.values).0[at];
            for (v, &amount) in panel.iter().zip(amounts) {
                *value = simd.mul_add_e_f64s(simd.splat_f64s(-amount), vectors::<S>(v)[at], *value);
            }
        }
    }
}
