//! Learning a linear map one sample at a time, on plain vectors, in `O(d r)` memory.
//!
//! | Job | Type |
//! |---|---|
//! | Least squares on a few regressors | [`LeastSquares`] |
//! | The strongest `r` directions of `d` features | [`Subspace`] |
//! | Both together: the default learner | [`PinnedLearner`] |
//! | Gradient steps on three factors: the published learner | [`Oja`] |
//! | Choosing the rank | [`RankRule`] |
//! | Scaling | [`Normalizer`] |
//! | Sizing the residual | [`ConformalRadius`], [`Average`] |
//! | Deciding when to learn and when to forget | [`RestGate`], [`ChangeDetector`] |
//!
//! Constructors validate and allocate, and nothing else does. A sample that is not finite changes
//! nothing. Slices of the wrong length panic, as they do in a matrix product.
//!
//! ```
//! use klift_stream::LeastSquares;
//!
//! // x⁺ = 0.5x + u, with next to no trust in the initial guess of zero.
//! let mut learner = LeastSquares::new(1, vec![1e-12; 2])?;
//! let mut x = 0.0;
//! for u in [1.0, -1.0, 2.0, 0.0] {
//!     let next = 0.5 * x + u;
//!     learner.update(&[x, u], &[next], 1.0);
//!     x = next;
//! }
//! assert!((learner.coefficients()[(0, 0)] - 0.5).abs() < 1e-9);
//! # Ok::<(), klift_core::Error>(())
//! ```

mod change;
mod gate;
mod least_squares;
mod normalizer;
mod oja;
mod pinned;
mod rank;
mod residual;
mod rows;
mod subspace;
mod succession;
mod turn;

pub use change::ChangeDetector;
pub use gate::RestGate;
pub use least_squares::LeastSquares;
pub use normalizer::Normalizer;
pub use oja::{Oja, OjaSettings};
pub use pinned::{PinnedLearner, PinnedSettings, Point};
pub use rank::{Rank, RankChange, RankRule};
pub use residual::{Average, ConformalRadius};
pub use subspace::Subspace;
pub use turn::Turn;

use klift_core::Error;
use klift_core::dense::dot;
use klift_core::lanes::vectorize;

/// Whether the squares of `values` have a finite sum, so that products of them are safe.
fn is_usable(values: &[f64]) -> bool {
    vectorize(
        #[inline(always)]
        |_| dot(values, values).is_finite(),
    )
}

fn check_positive(what: &str, value: f64) -> Result<(), Error> {
    if value > 0.0 && value.is_finite() {
        return Ok(());
    }
    Err(Error::invalid(what, format!("must be a positive number, not {value}")))
}

fn check_share(what: &str, value: f64) -> Result<(), Error> {
    if value > 0.0 && value <= 1.0 {
        return Ok(());
    }
    Err(Error::invalid(what, format!("must be above 0 and at most 1, not {value}")))
}
