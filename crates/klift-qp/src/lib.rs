//! Small dense quadratic programs in real time, and the safety filter that is built on them.
//!
//! - [`Solver`] minimises `½xᵀHx + fᵀx` subject to `lower ≤ Ax ≤ upper`, for positive definite `H`.
//! - [`LeastDistance`] is its core, for callers whose Hessian is already the identity.
//! - [`Filter`] finds the input nearest to a request that keeps one step of an affine model safe.
//! - [`SafetyFilter`] does that for any controller of any system, looking several ticks ahead.
//!
//! Constructors allocate, and nothing else does. Every solve ends within its iteration cap, with an
//! [`Outcome`] that says what the answer is worth, and a failed solve never harms the next.
//! Tolerances are relative, so scaling a row, a variable or the objective changes nothing.
//!
//! ```
//! use klift_core::{Interval, Matrix};
//! use klift_qp::{Outcome, Solver};
//!
//! // The point nearest to (2, 0) with x + y ≤ 1.
//! let mut solver = Solver::new(&Matrix::identity(2), &Matrix::from_rows(&[[1.0, 1.0]]))?;
//! let outcome = solver.solve(&[-2.0, 0.0], &[Interval::new(f64::NEG_INFINITY, 1.0)]);
//! assert_eq!(outcome, Outcome::Solved);
//! assert!((solver.solution()[0] - 1.5).abs() < 1e-12);
//! # Ok::<(), klift_core::Error>(())
//! ```

mod active_set;
mod filter;
mod outcome;
mod solver;

pub use active_set::LeastDistance;
pub use filter::{Contraction, Ellipsoid, Filter, Safety, SafetyFilter, Verdict, Violation};
pub use outcome::Outcome;
pub use solver::Solver;
