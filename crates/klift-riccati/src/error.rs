//! Why there is no answer.

use crate::Mode;

/// Why there is no answer. Making one never allocates.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// A matrix does not fit the others.
    #[error("{matrix} must be {}×{}, but is {}×{}", expected.0, expected.1, found.0, found.1)]
    Shape {
        /// Its name.
        matrix: &'static str,
        /// The right rows and columns.
        expected: (usize, usize),
        /// The rows and columns that it has.
        found: (usize, usize),
    },
    /// The named matrix holds an infinity or a NaN.
    #[error("{0} has an entry that is not finite")]
    NotFinite(&'static str),
    /// The named weight is not symmetric, beyond rounding.
    #[error("{0} is not symmetric; give the mean of it and its transpose")]
    NotSymmetric(&'static str),
    /// The named weight makes some cost negative.
    #[error("{0} makes the cost negative in some direction; weights must be positive semidefinite")]
    Indefinite(&'static str),
    /// No input reaches a mode that does not decay by itself.
    #[error(
        "the system is not stabilisable: no input reaches {0}; add an input that does, or choose \
         another operating point"
    )]
    NotStabilisable(Mode),
    /// The cost does not see a mode on the unit circle, so the best gain leaves it there.
    #[error("no best gain is stabilising: the cost does not see {0}; give that state a weight")]
    NotDetectable(Mode),
    /// `R + BᵀPB` is singular.
    #[error(
        "the gain is not unique: some input has no cost and no effect; give every input a weight"
    )]
    SingularInput,
    /// The solver found no stabilising solution, and no simpler cause.
    #[error(
        "the Riccati equation has no stabilising solution to working precision: the system is \
         barely stabilisable, or its weights are indefinite"
    )]
    NoSolution,
    /// A closed loop has an eigenvalue on or outside the unit circle.
    #[error("the closed loop is not stable")]
    Unstable,
    /// `P` is not positive definite, so `√(xᵀPx)` is no norm.
    #[error("P is not positive definite, so it defines no norm; weight every state")]
    NotANorm,
    /// A factor of decay per step is out of range.
    #[error("the contraction per step must lie between 0 and 1, but is {0}")]
    NotContractive(f64),
    /// A bound on a disturbance or a mismatch is out of range.
    #[error("a bound on an error must be finite and 0 or more, not {0}")]
    NotABound(f64),
    /// An eigenvalue or singular value decomposition failed.
    #[error(transparent)]
    Decomposition(#[from] klift_linalg::Error),
}
