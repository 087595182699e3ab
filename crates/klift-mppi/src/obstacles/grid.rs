//! A map as a grid of signed distances.

use klift_core::lanes::Cpu;
use klift_core::{Error, LANES, Lanes, Matrix};

use crate::plan::clamp;
use crate::settings::{require_finite, require_positive};

/// Signed distances to the nearest obstacle on a square grid, negative inside one.
///
/// Between its points the distance is interpolated bilinearly. Beyond its edge it is that of the
/// nearest point of the edge.
#[derive(Clone, Debug, PartialEq)]
pub struct DistanceGrid {
    corner: [f64; 2],
    spacing: f64,
    /// Points along x and along y.
    counts: [usize; 2],
    /// Row after row, with x along a row.
    values: Vec<f32>,
}

impl DistanceGrid {
    /// The most points in a grid. Up to it, `f32` counts them exactly.
    pub const MAX_POINTS: usize = 1 << 24;

    /// A grid whose entry `(row, col)` is the distance at `corner + spacing·(col, row)`.
    pub fn new(corner: [f64; 2], spacing: f64, distances: &Matrix) -> Result<Self, Error> {
        corner.iter().try_for_each(|&value| require_finite("the grid's corner", value))?;
        require_positive("the grid's spacing", spacing)?;
        let (rows, cols) = (distances.rows(), distances.cols());
        if rows < 2 || cols < 2 || rows * cols > Self::MAX_POINTS {
            let most = Self::MAX_POINTS;
            let why = format!("must have from 2×2 to {most} points, not {rows}×{cols}");
            return Err(Error::invalid("the distance grid", why));
        }
        let values: Vec<f32> = distances.as_slice().iter().map(|&value| value as f32).collect();
        if let Some(at) = values.iter().position(|value| !value.is_finite()) {
            let place = format!("row {}, column {} of the grid", at / cols + 1, at % cols + 1);
            return Err(Error::invalid(place, "must be a finite distance"));
        }
        Ok(Self { corner, spacing, counts: [cols, rows], values })
    }

    pub(super) fn spacing(&self) -> f64 {
        self.spacing
    }

    pub(super) fn distance(&self, point: [f64; 2]) -> f64 {
        let (cell, shares) = self.locate(self.place(point));
        f64::from(interpolate(self.corners(cell), shares))
    }

    /// The distances at a tile of positions, given relative to `origin`.
    #[inline(always)]
    pub(super) fn distances(&self, cpu: Cpu, origin: [f64; 2], [x, y]: [&Lanes; 2]) -> Lanes {
        let ([col, row], density) = (self.place(origin), self.spacing.recip() as f32);
        // Three passes, so that the arithmetic on either side of the loads is vectorised.
        let (mut cells, mut right, mut up) = ([0; LANES], Lanes::ZERO, Lanes::ZERO);
        for lane in 0..LANES {
            let place = [cpu.mul_add(x[lane], density, col), cpu.mul_add(y[lane], density, row)];
            (cells[lane], [right[lane], up[lane]]) = self.locate(place);
        }
        let mut corners = [[0.0; 4]; LANES];
        for lane in 0..LANES {
            corners[lane] = self.corners(cells[lane]);
        }
        Lanes::from_fn(
            #[inline(always)]
            |lane| interpolate(corners[lane], [right[lane], up[lane]]),
        )
    }

    /// A point in columns and rows.
    #[inline(always)]
    fn place(&self, [x, y]: [f64; 2]) -> [f32; 2] {
        [((x - self.corner[0]) / self.spacing) as f32, ((y - self.corner[1]) / self.spacing) as f32]
    }

    /// The index of the first corner of the cell around `place`, and how far across it that lies.
    #[inline(always)]
    fn locate(&self, place: [f32; 2]) -> (u32, [f32; 2]) {
        let (col, right) = split(place[0], self.counts[0]);
        let (row, up) = split(place[1], self.counts[1]);
        (row * self.counts[0] as u32 + col, [right, up])
    }

    #[inline(always)]
    fn corners(&self, cell: u32) -> [f32; 4] {
        let width = self.counts[0];
        let values = &self.values[cell as usize..][..width + 2];
        [values[0], values[1], values[width], values[width + 1]]
    }
}

/// The cell that holds `place` on an axis of `count` points, and the share of it that lies below.
#[inline(always)]
fn split(place: f32, count: usize) -> (u32, f32) {
    /// Added to a smaller whole number, 2²³ leaves it in the low bits. A cast would not vectorise.
    const SHIFT: f32 = 8_388_608.0;
    let place = clamp(place, 0.0, (count - 1) as f32);
    let cell = clamp(place.floor(), 0.0, (count - 2) as f32);
    ((cell + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()), place - cell)
}

#[inline(always)]
fn interpolate([a, b, c, d]: [f32; 4], [right, up]: [f32; 2]) -> f32 {
    let (below, above) = (a + right * (b - a), c + right * (d - c));
    below + up * (above - below)
}
