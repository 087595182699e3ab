//! A QR factorisation that takes its rows one at a time, and keeps only `R`.
//!
//! Rows gather in a block, which Householder reflections then fold into the triangle. Each
//! reflection is `I − β·[d·e; v][d·e; v]ᵀ`, with `e` a unit vector on the triangle and `v` a column
//! of the block. The block is stored in strips of eight columns. A strip is first reduced by
//! itself, and its eight reflections are then applied to each later strip at once. Vectors run
//! along the rows, so no sum ever crosses a vector's lanes.

use klift_core::Matrix;
use pulp::{Arch, Simd, WithSimd};

/// Rows in a block. Three strips then stay in the first-level cache.
const BLOCK_ROWS: usize = 128;
/// Columns in a strip: a cache line, and a whole number of vectors on every processor.
const WIDTH: usize = 8;
/// Separate partial sums, which hide the latency of an addition.
const PARTIAL_SUMS: usize = 4;
/// With this many vector registers, two vectors of sums for each of a strip's reflections fit in them.
const MANY_REGISTERS: usize = 32;

/// One row of a strip.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct Line([f64; WIDTH]);

/// Eight columns of the block. The spare line keeps a row's entries in different cache sets.
type Strip = [Line; BLOCK_ROWS + 1];
/// Eight rows of eight columns of the triangle.
type Tile = [Line; WIDTH];
/// One vector's width of columns: a strip, and which part of its lines.
type Place = (usize, usize);

/// Reduces the rows `[x, y]` of a regression to `[R, QᵀY]`.
pub(crate) struct StreamingQr {
    regressors: usize,
    targets: usize,
    /// `[R, QᵀY]`: for every eight rows, a tile under each strip.
    triangle: Vec<Tile>,
    block: Vec<Strip>,
    filled: usize,
    /// The row that is being pushed, padded to whole strips.
    row: Vec<f64>,
}

impl StreamingQr {
    pub(crate) fn new(regressors: usize, targets: usize) -> Self {
        let strips = (regressors + targets).div_ceil(WIDTH).max(1);
        Self {
            regressors,
            targets,
            triangle: vec![Tile::default(); regressors.div_ceil(WIDTH) * strips],
            block: vec![[Line::default(); BLOCK_ROWS + 1]; strips],
            filled: 0,
            row: vec![0.0; strips * WIDTH],
        }
    }

    pub(crate) fn push(&mut self, regressors: &[f64], targets: &[f64]) {
        self.push_with(|left, right| {
            left.copy_from_slice(regressors);
            right.copy_from_slice(targets);
        });
    }

    /// Pushes the regressors and the targets that `write` fills in.
    #[inline(always)]
    pub(crate) fn push_with(&mut self, write: impl FnOnce(&mut [f64], &mut [f64])) {
        let (regressors, rest) = self.row.split_at_mut(self.regressors);
        write(regressors, &mut rest[..self.targets]);
        let filled = self.filled;
        for (strip, &values) in self.block.iter_mut().zip(self.row.as_chunks().0) {
            strip[filled] = Line(values);
        }
        self.filled += 1;
        if self.filled == BLOCK_ROWS {
            self.fold();
        }
    }

    /// `[R, QᵀY]`, with a row for each regressor.
    pub(crate) fn finish(mut self) -> Matrix {
        while !self.filled.is_multiple_of(PARTIAL_SUMS) {
            self.block.iter_mut().for_each(|strip| strip[self.filled] = Line::default());
            self.filled += 1;
        }
        self.fold();
        Matrix::from_fn(self.regressors, self.regressors + self.targets, |row, col| {
            self.triangle[row / WIDTH * self.block.len() + col / WIDTH][row % WIDTH].0[col % WIDTH]
        })
    }

    fn fold(&mut self) {
        Arch::new().dispatch(Fold(self));
        self.filled = 0;
    }
}

struct Fold<'a>(&'a mut StreamingQr);

impl WithSimd for Fold<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let StreamingQr { regressors, triangle, block, filled, .. } = self.0;
        for (index, tiles) in triangle.chunks_exact_mut(block.len()).enumerate() {
            let (done, strips) = block.split_at_mut(index + 1);
            let (own, tiles) = tiles.split_at_mut(index + 1);
            let left = *regressors - index * WIDTH;
            let panel = Panel::reduce(simd, &mut own[index], &mut done[index][..*filled], left);
            if S::REGISTER_COUNT >= MANY_REGISTERS {
                panel.apply::<S, WIDTH>(simd, tiles, strips);
            } else {
                panel.apply::<S, { WIDTH / 2 }>(simd, tiles, strips);
            }
        }
    }
}

/// The reflections of one strip. One that is not needed has `β = 0`.
struct Panel<'a> {
    /// Each `v`, as a column.
    vectors: &'a [Line],
    /// Each `d`, and each `β`.
    heads: [f64; WIDTH],
    betas: [f64; WIDTH],
    /// Row `j` opens with `vⱼ·vᵢ` for each `i < j`.
    overlaps: Tile,
    /// Whether the block is done with once these are applied.
    is_last: bool,
}

impl<'a> Panel<'a> {
    /// Folds a strip's `lines` into its `tile` on the diagonal. It holds the first of the
    /// `regressors` that are left, and any further columns of it are targets.
    #[inline(always)]
    fn reduce<S: Simd>(simd: S, tile: &mut Tile, lines: &'a mut [Line], regressors: usize) -> Self {
        let (mut heads, mut betas, mut overlaps) = ([0.0; WIDTH], [0.0; WIDTH], Tile::default());
        for j in 0..WIDTH.min(regressors) {
            overlaps[j] = column_products(simd, lines, j);
            let (row, products) = (&mut tile[j].0, overlaps[j].0);
            if products[j] < f64::MIN_POSITIVE {
                continue;
            }
            let diagonal = -(row[j] * row[j] + products[j]).sqrt().copysign(row[j]);
            heads[j] = row[j] - diagonal;
            betas[j] = -1.0 / (diagonal * heads[j]);
            row[j] = diagonal;
            let mut amounts = Line::default();
            for col in j + 1..WIDTH {
                amounts.0[col] = -betas[j] * (heads[j] * row[col] + products[col]);
                row[col] += heads[j] * amounts.0[col];
            }
            for line in lines.iter_mut() {
                let v = simd.splat_f64s(line.0[j]);
                for (value, &amount) in
                    line.vectors_mut::<S>().iter_mut().zip(amounts.vectors::<S>())
                {
                    *value = simd.mul_add_e_f64s(v, amount, *value);
                }
            }
        }
        Self { vectors: lines, heads, betas, overlaps, is_last: regressors <= WIDTH }
    }

    /// Reflects later `strips` and the `tiles` above them. A pass over the rows takes `R`
    /// reflections and, where there are that many, two vectors of columns.
    #[inline(always)]
    fn apply<S: Simd, const R: usize>(&self, simd: S, tiles: &mut [Tile], strips: &mut [Strip]) {
        let parts = WIDTH / S::F64_LANES;
        let (count, place) = (strips.len() * parts, |index: usize| (index / parts, index % parts));
        for pair in 0..count / 2 {
            self.reflect::<S, R, 2>(simd, tiles, strips, [place(2 * pair), place(2 * pair + 1)]);
        }
        if count % 2 == 1 {
            self.reflect::<S, R, 1>(simd, tiles, strips, [place(count - 1)]);
        }
    }

    #[inline(always)]
    fn reflect<S: Simd, const R: usize, const N: usize>(
        &self,
        simd: S,
        tiles: &mut [Tile],
        strips: &mut [Strip],
        places: [Place; N],
    ) {
        let mut amounts = [[simd.splat_f64s(0.0); N]; WIDTH];
        for (pass, amounts) in amounts.as_chunks_mut::<R>().0.iter_mut().enumerate() {
            *amounts = self.products(simd, pass, strips, places);
        }
        self.settle(simd, &mut amounts, tiles, places);
        if !self.is_last {
            for (pass, &amounts) in amounts.as_chunks::<R>().0.iter().enumerate() {
                self.add(simd, pass, amounts, strips, places);
            }
        }
    }

    /// `vⱼ·c` for each reflection of a `pass` and each column `c` at these `places`.
    #[inline(always)]
    fn products<S: Simd, const R: usize, const N: usize>(
        &self,
        simd: S,
        pass: usize,
        strips: &[Strip],
        places: [Place; N],
    ) -> [[S::f64s; N]; R] {
        let mut sums = [[simd.splat_f64s(0.0); N]; R];
        for (row, line) in (0..BLOCK_ROWS).zip(self.vectors) {
            for (sums, &v) in sums.iter_mut().zip(&line.0.as_chunks::<R>().0[pass]) {
                for (sum, (strip, part)) in sums.iter_mut().zip(places) {
                    let values = strips[strip][row].vectors::<S>()[part];
                    *sum = simd.mul_add_e_f64s(simd.splat_f64s(v), values, *sum);
                }
            }
        }
        sums
    }

    /// Turns each `vⱼ·c` into the multiple of `[d·eⱼ; vⱼ]` that reflection `j` adds to column `c`,
    /// allowing for what those before it have added, and adds the triangle's share.
    #[inline(always)]
    fn settle<S: Simd, const N: usize>(
        &self,
        simd: S,
        amounts: &mut [[S::f64s; N]; WIDTH],
        tiles: &mut [Tile],
        places: [Place; N],
    ) {
        for j in 0..WIDTH {
            let head = simd.splat_f64s(self.heads[j]);
            for (at, (tile, part)) in places.into_iter().enumerate() {
                let entry = &mut tiles[tile][j].vectors_mut::<S>()[part];
                let mut product = simd.mul_add_e_f64s(head, *entry, amounts[j][at]);
                for (earlier, &overlap) in amounts[..j].iter().zip(&self.overlaps[j].0) {
                    product = simd.mul_add_e_f64s(simd.splat_f64s(overlap), earlier[at], product);
                }
                amounts[j][at] = simd.mul_f64s(simd.splat_f64s(-self.betas[j]), product);
                *entry = simd.mul_add_e_f64s(head, amounts[j][at], *entry);
            }
        }
    }

    /// Adds these `amounts` of each `v` of a `pass` to the columns.
    #[inline(always)]
    fn add<S: Simd, const R: usize, const N: usize>(
        &self,
        simd: S,
        pass: usize,
        amounts: [[S::f64s; N]; R],
        strips: &mut [Strip],
        places: [Place; N],
    ) {
        for (row, line) in (0..BLOCK_ROWS).zip(self.vectors) {
            let mut values = [simd.splat_f64s(0.0); N];
            for (value, (strip, part)) in values.iter_mut().zip(places) {
                *value = strips[strip][row].vectors::<S>()[part];
            }
            for (amounts, &v) in amounts.iter().zip(&line.0.as_chunks::<R>().0[pass]) {
                for (value, &amount) in values.iter_mut().zip(amounts) {
                    *value = simd.mul_add_e_f64s(simd.splat_f64s(v), amount, *value);
                }
            }
            for (value, (strip, part)) in values.into_iter().zip(places) {
                strips[strip][row].vectors_mut::<S>()[part] = value;
            }
        }
    }
}

/// The inner product of column `j` of `lines` with each of their columns.
#[inline(always)]
fn column_products<S: Simd>(simd: S, lines: &[Line], j: usize) -> Line {
    let mut products = Line::default();
    for (part, product) in products.vectors_mut::<S>().iter_mut().enumerate() {
        let mut sums = [simd.splat_f64s(0.0); PARTIAL_SUMS];
        for lines in lines.as_chunks::<PARTIAL_SUMS>().0 {
            for (sum, line) in sums.iter_mut().zip(lines) {
                let v = simd.splat_f64s(line.0[j]);
                *sum = simd.mul_add_e_f64s(v, line.vectors::<S>()[part], *sum);
            }
        }
        for sum in sums {
            *product = simd.add_f64s(*product, sum);
        }
    }
    products
}

impl Line {
    #[inline(always)]
    fn vectors<S: Simd>(&self) -> &[S::f64s] {
        S::as_simd_f64s(&self.0).0
    }

    #[inline(always)]
    fn vectors_mut<S: Simd>(&mut self) -> &mut [S::f64s] {
        S::as_mut_simd_f64s(&mut self.0).0
    }
}
