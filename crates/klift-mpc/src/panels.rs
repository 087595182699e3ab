//! A matrix that is laid out for one thing: its product with a vector, on every tick.

use klift_core::Matrix;
use klift_core::lanes::vectorize;

/// The rows of a panel: enough independent sums to keep the adders busy, and few enough for registers.
const HEIGHT: usize = 24;

/// One column of a panel. No vector load of it straddles two cache lines.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct Column([f64; HEIGHT]);

/// Panels of rows, each stored column after column, so that a product reads memory once, in order,
/// and never sums across a vector.
#[derive(Clone, Debug)]
pub(crate) struct Panels {
    columns: Vec<Column>,
}

impl Panels {
    /// Takes the matrix's columns, one per row of `transposed`.
    pub(crate) fn from_columns(transposed: &Matrix) -> Self {
        let panel = |top: usize| {
            transposed.iter_rows().map(move |column| {
                Column(std::array::from_fn(|row| column.get(top + row).copied().unwrap_or(0.0)))
            })
        };
        Self { columns: (0..transposed.cols()).step_by(HEIGHT).flat_map(panel).collect() }
    }

    /// `y += self·x`.
    pub(crate) fn add_applied(&self, x: &[f64], y: &mut [f64]) {
        vectorize(
            #[inline(always)]
            |_| {
                for (panel, y) in self.columns.chunks_exact(x.len()).zip(y.chunks_mut(HEIGHT)) {
                    let mut sums = [0.0; HEIGHT];
                    for (Column(column), x) in panel.iter().zip(x) {
                        for row in 0..HEIGHT {
                            sums[row] += column[row] * x;
                        }
                    }
                    y.iter_mut().zip(sums).for_each(|(y, sum)| *y += sum);
                }
            },
        );
    }
}
