//! Sums, products and norms of matrices.

use std::ops::{Add, AddAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use super::product::{Part, accumulate};
use super::{Matrix, View, axpy, dot, max_abs, norm};
use crate::lanes::vectorize;

impl Matrix {
    /// `self = a·b`, in the shape of the product. Operands are `&Matrix`, [`t`](Self::t) or
    /// [`view`](Self::view).
    pub fn set_product<'a>(&mut self, a: impl Into<View<'a>>, b: impl Into<View<'a>>) {
        let (a, b) = (a.into(), b.into());
        self.set_zeros(a.rows(), b.cols());
        self.add_product(1.0, a, b);
    }

    /// `self += scale·a·b`.
    pub fn add_product<'a>(&mut self, scale: f64, a: impl Into<View<'a>>, b: impl Into<View<'a>>) {
        let (a, b) = (a.into(), b.into());
        self.check_shape(a.rows(), b.cols());
        accumulate(self.as_mut_slice(), scale, a, b, Part::Whole);
    }

    /// `self += scale·a·b`, for a sum that is known to be symmetric, such as `Q + Aᵀ(PA)`. It takes
    /// half the work, and the result is exactly symmetric.
    pub fn add_symmetric_product<'a>(
        &mut self,
        scale: f64,
        a: impl Into<View<'a>>,
        b: impl Into<View<'a>>,
    ) {
        let (a, b) = (a.into(), b.into());
        self.check_shape(a.rows(), b.cols());
        accumulate(self.as_mut_slice(), scale, a, b, Part::Upper);
        self.merge_triangles(|upper, _| upper);
    }

    /// `self += scale·other`.
    pub fn add_scaled(&mut self, scale: f64, other: &Self) {
        self.check_shape(other.rows(), other.cols());
        axpy(self.as_mut_slice(), scale, other.as_slice());
    }

    /// `self += value·I`.
    pub fn add_diagonal(&mut self, value: f64) {
        (0..self.rows().min(self.cols())).for_each(|index| self[(index, index)] += value);
    }

    /// `self = (self + selfᵀ)/2`.
    pub fn symmetrise(&mut self) {
        self.merge_triangles(|upper, lower| 0.5 * upper + 0.5 * lower);
    }

    /// `y = self·x`.
    pub fn apply(&self, x: &[f64], y: &mut [f64]) {
        y.fill(0.0);
        self.add_applied(1.0, x, y);
    }

    /// `y += scale·self·x`.
    pub fn add_applied(&self, scale: f64, x: &[f64], y: &mut [f64]) {
        self.check_shape(y.len(), x.len());
        vectorize(
            #[inline(always)]
            |_| {
                for (row, y) in y.iter_mut().enumerate() {
                    *y += scale * dot(self.row(row), x);
                }
            },
        );
    }

    /// `y = selfᵀ·x`.
    pub fn apply_transposed(&self, x: &[f64], y: &mut [f64]) {
        y.fill(0.0);
        self.add_applied_transposed(1.0, x, y);
    }

    /// `y += scale·selfᵀ·x`.
    pub fn add_applied_transposed(&self, scale: f64, x: &[f64], y: &mut [f64]) {
        self.check_shape(x.len(), y.len());
        vectorize(
            #[inline(always)]
            |_| {
                for (row, x) in x.iter().enumerate() {
                    axpy(y, scale * x, self.row(row));
                }
            },
        );
    }

    /// `xᵀ·self·x`.
    pub fn quadratic_form(&self, x: &[f64]) -> f64 {
        self.check_shape(x.len(), x.len());
        self.iter_rows().zip(x).map(|(row, entry)| entry * dot(row, x)).sum()
    }

    /// The Frobenius norm.
    pub fn norm(&self) -> f64 {
        norm(self.as_slice())
    }

    /// The largest magnitude of an entry, or NaN if any entry is.
    pub fn max_abs(&self) -> f64 {
        vectorize(
            #[inline(always)]
            |_| max_abs(self.as_slice()),
        )
    }

    #[inline]
    #[track_caller]
    pub(super) fn check_shape(&self, rows: usize, cols: usize) {
        assert_eq!((self.rows(), self.cols()), (rows, cols), "the shapes do not agree");
    }

    /// Sets each pair of mirrored entries to `merge(upper, lower)`.
    fn merge_triangles(&mut self, merge: impl Fn(f64, f64) -> f64) {
        let size = self.rows();
        self.check_shape(size, size);
        for row in 1..size {
            let (above, below) = self.as_mut_slice().split_at_mut(row * size);
            for (upper, lower) in above.chunks_exact_mut(size).zip(below) {
                *lower = merge(upper[row], *lower);
                upper[row] = *lower;
            }
        }
    }
}

impl AddAssign<&Matrix> for Matrix {
    fn add_assign(&mut self, other: &Matrix) {
        self.add_scaled(1.0, other);
    }
}

impl SubAssign<&Matrix> for Matrix {
    fn sub_assign(&mut self, other: &Matrix) {
        self.add_scaled(-1.0, other);
    }
}

impl MulAssign<f64> for Matrix {
    fn mul_assign(&mut self, scale: f64) {
        self.as_mut_slice().iter_mut().for_each(|entry| *entry *= scale);
    }
}

/// Derives `matrix ∘ other`, for an owned and a borrowed matrix, from `matrix ∘= other`.
macro_rules! binary_from_assign {
    ($operator:ident, $method:ident, $assign:ident, $other:ty) => {
        impl $operator<$other> for Matrix {
            type Output = Matrix;

            fn $method(mut self, other: $other) -> Matrix {
                self.$assign(other);
                self
            }
        }

        impl $operator<$other> for &Matrix {
            type Output = Matrix;

            fn $method(self, other: $other) -> Matrix {
                self.clone().$method(other)
            }
        }
    };
}

binary_from_assign!(Add, add, add_assign, &Matrix);
binary_from_assign!(Sub, sub, sub_assign, &Matrix);
binary_from_assign!(Mul, mul, mul_assign, f64);

impl Neg for Matrix {
    type Output = Matrix;

    fn neg(self) -> Matrix {
        self * -1.0
    }
}

impl<'a, B: Into<View<'a>>> Mul<B> for View<'a> {
    type Output = Matrix;

    fn mul(self, other: B) -> Matrix {
        let mut product = Matrix::default();
        product.set_product(self, other);
        product
    }
}

impl<'a, B: Into<View<'a>>> Mul<B> for &'a Matrix {
    type Output = Matrix;

    fn mul(self, other: B) -> Matrix {
        View::from(self) * other
    }
}

impl Mul<&Matrix> for Matrix {
    type Output = Matrix;

    fn mul(self, other: &Matrix) -> Matrix {
        &self * other
    }
}
