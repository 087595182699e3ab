//! k-means, for the centres of radial features.

use klift_core::Matrix;
use klift_core::dense::axpy;
use rand::{Rng, RngExt};

/// Centres need only cover the data, so the iteration need not converge.
const MAX_ITERATIONS: usize = 20;

pub(crate) fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// Up to `count` centres of the rows of `points`, by Lloyd's iteration from a k-means++ start.
/// There are fewer if there are fewer distinct points.
pub(crate) fn centres(points: &Matrix, count: usize, rng: &mut impl Rng) -> Matrix {
    let mut centres = spread_out(points, count, rng);
    for _ in 0..MAX_ITERATIONS {
        let mut sums = Matrix::zeros(centres.rows(), centres.cols());
        let mut members = vec![0_usize; centres.rows()];
        for point in points.iter_rows() {
            let distances = centres.iter_rows().map(|centre| squared_distance(point, centre));
            let nearest = distances.enumerate().min_by(|a, b| a.1.total_cmp(&b.1));
            let nearest = nearest.map_or(0, |(index, _)| index);
            axpy(sums.row_mut(nearest), 1.0, point);
            members[nearest] += 1;
        }
        let moved =
            Matrix::from_fn(centres.rows(), centres.cols(), |row, col| match members[row] {
                0 => centres[(row, col)],
                members => sums[(row, col)] / members as f64,
            });
        if moved == centres {
            break;
        }
        centres = moved;
    }
    centres
}

/// Draws each centre with probability proportional to its squared distance from the earlier ones.
fn spread_out(points: &Matrix, count: usize, rng: &mut impl Rng) -> Matrix {
    let mut centres = Matrix::zeros(0, points.cols());
    let mut gaps = vec![f64::INFINITY; points.rows()];
    let mut next = Some(rng.random_range(0..points.rows()));
    while let Some(chosen) = next.filter(|_| centres.rows() < count) {
        centres.push_row(points.row(chosen));
        for (gap, point) in gaps.iter_mut().zip(points.iter_rows()) {
            *gap = gap.min(squared_distance(point, points.row(chosen)));
        }
        let mut remaining = rng.random::<f64>() * gaps.iter().sum::<f64>();
        next = gaps.iter().position(|gap| {
            remaining -= gap;
            remaining < 0.0
        });
    }
    centres
}
