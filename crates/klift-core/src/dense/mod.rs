//! Dense `f64` matrices, and kernels on them that are fast from 4×4 to a few hundred rows.
//!
//! Operators (`&a * &b`) allocate their result. Methods that write into existing storage
//! ([`Matrix::set_product`], [`Cholesky::factor`], ...) take the shape that the result needs, and
//! allocate only if that storage has never been so large.
//!
//! ```
//! use klift_core::dense::{Cholesky, Matrix};
//!
//! let a = Matrix::from_rows(&[[2.0, 0.0], [1.0, 1.0]]);
//! let (mut gram, mut cholesky) = (Matrix::zeros(2, 2), Cholesky::new(2));
//! gram.set_product(a.t(), &a);
//! cholesky.factor(&gram)?;
//! let mut x = [6.0, 2.0];
//! cholesky.solve(&mut x);
//! assert!((x[0] - 1.0).abs() < 1e-15 && (x[1] - 1.0).abs() < 1e-15);
//! # Ok::<(), klift_core::dense::Breakdown>(())
//! ```

mod arithmetic;
mod cholesky;
mod eigen;
mod lu;
mod matrix;
mod product;
mod triangular;
mod vector;
mod view;

pub use cholesky::Cholesky;
pub use eigen::{SymmetricEigen, spectral_norm};
pub use lu::Lu;
pub use matrix::Matrix;
pub use vector::{axpy, dot, max_abs, norm};
pub use view::View;

/// A factorisation could not go on: the matrix is singular, not positive definite or not finite.
/// The factors mean nothing until the next success.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the factorisation broke down at row {row}")]
pub struct Breakdown {
    /// The row that was being worked on.
    pub row: usize,
}
