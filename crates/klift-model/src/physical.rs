//! A lifted model's matrices with the scaling of its signals undone.

use klift_core::Matrix;
use klift_lift::{Scale, Source};

use crate::{LiftedMatrices, Model};

impl Model {
    /// The [matrices](Self::lifted_matrices) for the `z` of [`physical_lift`](Self::physical_lift)
    /// and the input lift of the drive in its own units. A relifted model has none.
    pub fn physical_matrices(&self) -> Option<LiftedMatrices> {
        let LiftedMatrices { a, b, couplings, constant } = self.lifted_matrices()?;
        let (scales, size, factors) = (self.lifted_scales(), a.rows(), b.cols());
        // Block `i` is what multiplies entry `i` of `[1; φ]`, as a map of `[1; z]`.
        let scaled_block = |block: usize| {
            Matrix::from_fn(size, 1 + size, |row, col| match (block.checked_sub(1), col) {
                (None, 0) => constant[row],
                (None, _) => a[(row, col - 1)],
                (Some(factor), 0) => b[(row, factor)],
                (Some(factor), _) => couplings.get(factor).map_or(0.0, |b| b[(row, col - 1)]),
            })
        };
        let mut blocks = vec![Matrix::zeros(size, 1 + size); 1 + factors];
        for (block, shares) in self.scaled_factors().iter_rows().enumerate() {
            let map = unscale(scaled_block(block), &scales);
            for (sum, &share) in blocks.iter_mut().zip(shares).filter(|(_, share)| **share != 0.0) {
                klift_core::dense::axpy(sum.as_mut_slice(), share, map.as_slice());
            }
        }
        let square = |block: &Matrix| block.block(0..size, 1..1 + size);
        Some(LiftedMatrices {
            a: square(&blocks[0]),
            b: Matrix::from_fn(size, factors, |row, factor| blocks[1 + factor][(row, 0)]),
            couplings: blocks[1..=couplings.len()].iter().map(square).collect(),
            constant: (0..size).map(|row| blocks[0][(row, 0)] + scales[row].centre).collect(),
        })
    }

    /// The [lifted vector](Self::lift) with its variables and invariant states in their own units.
    /// Its features are still those of the scaled variables.
    pub fn physical_lift(&self, window: &[f64]) -> Vec<f64> {
        self.lift(window).into_iter().zip(self.lifted_scales()).map(|(z, s)| s.undo(z)).collect()
    }

    /// The name of each entry of the [lifted vector](Self::lift).
    pub fn lifted_names(&self) -> Vec<String> {
        let invariant = self.invariant_states().map(|state| &self.signals().states[state].name);
        self.dictionary().names().into_iter().chain(invariant.cloned()).collect()
    }

    fn lifted_scales(&self) -> Vec<Scale> {
        let basis = self.dictionary().basis();
        let mut scales: Vec<_> = basis.variables().iter().map(|v| basis.scale(v.source)).collect();
        scales.resize(self.sizes.lifted, Scale::IDENTITY);
        scales.extend(self.invariant_states().map(|state| basis.scale(Source::Change(state))));
        scales
    }

    /// The map from `[1; φ]` of the physical drive to `[1; φ]` of the scaled one.
    fn scaled_factors(&self) -> Matrix {
        let scales = &self.dictionary().basis().scaling().drives;
        let mut map = Matrix::zeros(1 + self.sizes.factors, 1 + self.sizes.factors);
        let line = |drive: usize| (scales[drive].apply(0.0), scales[drive].scale.recip());
        map[(0, 0)] = 1.0;
        for drive in 0..scales.len() {
            (map[(1 + drive, 0)], map[(1 + drive, 1 + drive)]) = line(drive);
        }
        for ((i, j), at) in self.parts().input_lift.pairs(scales.len()).zip(1 + scales.len()..) {
            let ((offset_i, slope_i), (offset_j, slope_j)) = (line(i), line(j));
            (map[(at, 0)], map[(at, at)]) = (offset_i * offset_j, slope_i * slope_j);
            map[(at, 1 + i)] += slope_i * offset_j;
            map[(at, 1 + j)] += offset_i * slope_j;
        }
        map
    }
}

/// Turns a map from the scaled `[1; z]` to a scaled change of `z` into one between physical ones.
fn unscale(mut map: Matrix, scales: &[Scale]) -> Matrix {
    for (row, output) in scales.iter().enumerate() {
        let row = map.row_mut(row);
        for (col, input) in scales.iter().enumerate() {
            row[0] += row[1 + col] * input.apply(0.0);
            row[1 + col] /= input.scale;
        }
        row.iter_mut().for_each(|entry| *entry *= output.scale);
    }
    map
}
