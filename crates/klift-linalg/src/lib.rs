//! Eigenvalues and singular values of a [`Matrix`], for set-up and analysis.
//!
//! This is the only crate that names `faer`, and no function here is generic, so `faer`'s
//! algorithms are compiled once. They run on one thread, and allocate: what a control tick may call,
//! the symmetric eigensolver included, is in [`klift_core::dense`].
//!
//! ```
//! use klift_core::Matrix;
//!
//! let quarter_turn = Matrix::from_rows(&[[0.0, -0.5], [0.5, 0.0]]);
//! let values = klift_linalg::eigenvalues(&quarter_turn)?;
//! assert!((values[0].im - 0.5).abs() < 1e-15);
//! assert_eq!(klift_linalg::Svd::new(&quarter_turn)?.rank(1e-12), 2);
//! # Ok::<(), klift_linalg::Error>(())
//! ```

mod eigen;
mod svd;

use faer::{MatMut, MatRef};
use klift_core::Matrix;

pub use eigen::{Eigenpair, eigenpairs, eigenvalues, spectral_radius};
pub use svd::Svd;

/// A complex number, with fields `re` and `im` and the usual arithmetic.
pub type Complex = faer::c64;

/// Why a decomposition failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// An entry is infinite or NaN.
    #[error("the matrix has an entry that is not finite")]
    NotFinite,
    /// The iteration reached its cap.
    #[error("the decomposition of the matrix did not converge")]
    NoConvergence,
}

fn borrow(matrix: &Matrix) -> Result<MatRef<'_, f64>, Error> {
    let borrowed = MatRef::from_row_major_slice(matrix.as_slice(), matrix.rows(), matrix.cols());
    if matrix.is_finite() { Ok(borrowed) } else { Err(Error::NotFinite) }
}

/// The transpose of `matrix`, which has the column-major layout that `faer` writes fastest.
fn borrow_transposed(matrix: &mut Matrix) -> MatMut<'_, f64> {
    let (rows, cols) = (matrix.rows(), matrix.cols());
    MatMut::from_column_major_slice_mut(matrix.as_mut_slice(), cols, rows)
}
