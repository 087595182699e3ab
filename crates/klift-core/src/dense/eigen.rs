//! Eigenvalues of symmetric matrices: Householder reduction, then implicit QL sweeps.

use super::vector::rotate;
use super::{Breakdown, Matrix, View, axpy, dot, norm};
use crate::lanes::vectorize;

/// Sweeps converge cubically, and two or three per eigenvalue are usual.
const MAX_SWEEPS: usize = 60;

/// A coupling below this share of the largest entry is lost in rounding.
const NEGLIGIBLE: f64 = f64::EPSILON / 2.0;

/// `A = Vᵀ·diag(values)·V` for a symmetric `A`, in storage that is reused.
///
/// Eigenvalues come largest first, each accurate to rounding in the largest entry of `A`.
#[derive(Clone, Debug)]
pub struct SymmetricEigen {
    reduced: Matrix,
    /// Has no columns when only the values are wanted, which makes its updates free.
    vectors: Matrix,
    /// The diagonal of the tridiagonal form, and in the end the eigenvalues.
    values: Vec<f64>,
    /// Entry `i` couples rows `i` and `i + 1` of the tridiagonal form.
    couplings: Vec<f64>,
    work: Vec<f64>,
}

impl SymmetricEigen {
    /// Storage for matrices of up to `size` rows.
    pub fn new(size: usize) -> Self {
        Self {
            reduced: Matrix::zeros(size, size),
            vectors: Matrix::identity(size),
            values: vec![0.0; size],
            couplings: vec![0.0; size],
            work: vec![0.0; size],
        }
    }

    /// Finds the eigenvalues and eigenvectors of `(matrix + matrixᵀ)/2`. Fails if it is not finite.
    pub fn factor<'a>(&mut self, matrix: impl Into<View<'a>>) -> Result<(), Breakdown> {
        let matrix = matrix.into();
        self.decompose(matrix, matrix.rows())
    }

    /// Like [`factor`](Self::factor), but faster, since it leaves the eigenvectors empty.
    pub fn factor_values<'a>(&mut self, matrix: impl Into<View<'a>>) -> Result<(), Breakdown> {
        self.decompose(matrix.into(), 0)
    }

    /// The eigenvalues, largest first.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// `V`: the orthonormal eigenvectors, one per **row**, in the order of the values.
    pub fn vectors(&self) -> &Matrix {
        &self.vectors
    }

    fn decompose(&mut self, matrix: View, vector_len: usize) -> Result<(), Breakdown> {
        let size = matrix.rows();
        self.reduced.copy_from(matrix);
        self.reduced.symmetrise();
        self.vectors.set_zeros(size, vector_len);
        self.vectors.add_diagonal(1.0);
        for vector in [&mut self.values, &mut self.couplings, &mut self.work] {
            vector.clear();
            vector.resize(size, 0.0);
        }
        // With the largest entry at 1, no square overflows and tolerances are relative.
        let scale = self.reduced.max_abs();
        if !scale.is_normal() {
            return if scale.is_finite() { Ok(()) } else { Err(Breakdown { row: 0 }) };
        }
        self.reduced *= scale.recip();
        vectorize(
            #[inline(always)]
            |_| {
                for row in 0..size {
                    self.reduce_row(row);
                }
                self.diagonalise()
            },
        )?;
        self.values.iter_mut().for_each(|value| *value *= scale);
        self.sort();
        Ok(())
    }

    /// Reflects the rows and columns after `row` by `I − vvᵀ`, so that one coupling is left in it.
    #[inline(always)]
    fn reduce_row(&mut self, row: usize) {
        let (size, next) = (self.values.len(), row + 1);
        self.values[row] = self.reduced[(row, row)];
        let (above, below) = self.reduced.as_mut_slice().split_at_mut(next * size);
        let v = &mut above[row * size + next..];
        let length = norm(v);
        if v.len() < 2 || length < NEGLIGIBLE {
            self.couplings[row] = v.first().copied().unwrap_or(0.0);
            return;
        }
        self.couplings[row] = -length.copysign(v[0]);
        v[0] -= self.couplings[row];
        let normaliser = (length * v[0].abs()).sqrt().recip();
        v.iter_mut().for_each(|entry| *entry *= normaliser);

        // (I − vvᵀ)A(I − vvᵀ) = A − vwᵀ − wvᵀ, with w = Av − (vᵀAv/2)·v.
        let w = &mut self.work[next..];
        for (w, row) in w.iter_mut().zip(below.chunks_exact(size)) {
            *w = dot(&row[next..], v);
        }
        axpy(w, -0.5 * dot(v, w), v);
        for (index, row) in below.chunks_exact_mut(size).enumerate() {
            axpy(&mut row[next..], -v[index], w);
            axpy(&mut row[next..], -w[index], v);
        }

        let combined = &mut self.work[..self.vectors.cols()];
        combined.fill(0.0);
        for (index, &weight) in v.iter().enumerate() {
            axpy(combined, weight, self.vectors.row(next + index));
        }
        for (index, &weight) in v.iter().enumerate() {
            axpy(self.vectors.row_mut(next + index), -weight, combined);
        }
    }

    #[inline(always)]
    fn diagonalise(&mut self) -> Result<(), Breakdown> {
        for first in 0..self.values.len() {
            for sweep in 0.. {
                // The last coupling is zero, so the unreduced block always ends.
                let coupled = self.couplings[first..].iter().take_while(|e| e.abs() > NEGLIGIBLE);
                match coupled.count() {
                    0 => break,
                    _ if sweep == MAX_SWEEPS => return Err(Breakdown { row: first }),
                    count => self.sweep(first, first + count),
                }
            }
        }
        Ok(())
    }

    /// Chases a bulge from `last` up to `first`, with Wilkinson's shift.
    #[inline(always)]
    fn sweep(&mut self, first: usize, last: usize) {
        let (d, e) = (&mut self.values, &mut self.couplings);
        let gap = (d[first + 1] - d[first]) / (2.0 * e[first]);
        let shift = d[first] - e[first] / (gap + (gap * gap + 1.0).sqrt().copysign(gap));
        let (mut pivot, mut sin, mut cos, mut moved) = (d[last] - shift, 1.0, 1.0, 0.0);
        for row in (first..last).rev() {
            let (bulge, coupling) = (sin * e[row], cos * e[row]);
            let radius = (bulge * bulge + pivot * pivot).sqrt();
            e[row + 1] = radius;
            (sin, cos) = if radius > 0.0 { (bulge / radius, pivot / radius) } else { (0.0, 1.0) };
            let diagonal = d[row + 1] - moved;
            let mixed = (d[row] - diagonal) * sin + 2.0 * cos * coupling;
            moved = sin * mixed;
            d[row + 1] = diagonal + moved;
            pivot = cos * mixed - coupling;
            let (upper, lower) = self.vectors.two_rows_mut(row, row + 1);
            rotate(upper, lower, cos, sin);
        }
        d[first] -= moved;
        (e[first], e[last]) = (pivot, 0.0);
    }

    fn sort(&mut self) {
        for place in 0..self.values.len() {
            let by_value = |a: &usize, b: &usize| self.values[*b].total_cmp(&self.values[*a]);
            let largest = (place..self.values.len()).min_by(by_value).unwrap_or(place);
            self.values.swap(place, largest);
            self.vectors.swap_rows(place, largest);
        }
    }
}

/// The largest singular value, or NaN if the matrix is not finite. It allocates.
pub fn spectral_norm(matrix: &Matrix) -> f64 {
    let narrow = if matrix.rows() < matrix.cols() { matrix.t() } else { matrix.into() };
    let (mut gram, mut eigen) = (Matrix::default(), SymmetricEigen::new(narrow.cols()));
    gram.set_product(narrow.t(), narrow);
    match eigen.factor_values(&gram) {
        Ok(()) => eigen.values().first().map_or(0.0, |largest| largest.sqrt()),
        Err(_) => f64::NAN,
    }
}
