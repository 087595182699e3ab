//! The discrete Riccati equation and stability certificates, on plain matrices.
//!
//! For `x⁺ = Ax + Bu` and the stage cost `xᵀQx + 2xᵀSu + uᵀRu`, the cost to go is `xᵀPx` and the best
//! input is **`u = −Kx`**, where
//!
//! `P = Q + AᵀPA − (AᵀPB + S)·K` and `K = (R + BᵀPB)⁻¹(BᵀPA + Sᵀ)`.
//!
//! | Need | Call | Allocates |
//! |---|---|---|
//! | A controller's gain | [`lqr`], [`lqr_with_decay`] | yes |
//! | The equation, with any symmetric weights | [`solve`] | yes |
//! | Why there is no solution | [`unstabilisable_mode`], [`undetectable_mode`] | yes |
//! | A gain that follows a changing model | [`Iteration`], [`Lyapunov`] | only when built |
//! | The contraction of a closed loop | [`Contraction`] | only when built |
//! | What a disturbance or a wrong model can do | [`IssBound`], [`Ellipsoid`], [`bauer_fike_margin`] | yes |
//!
//! Every function ends in bounded time, and no solver's tolerance depends on units.
//!
//! ```
//! use klift_riccati::{Matrix, Problem, lqr};
//!
//! let one = || Matrix::identity(1);
//! let solution = lqr(&Problem::new(one(), one(), one(), one()))?;
//! let golden_ratio = (1.0 + 5.0_f64.sqrt()) / 2.0;
//! assert!((solution.p[(0, 0)] - golden_ratio).abs() < 1e-14);
//! assert!((solution.k[(0, 0)] - 1.0 / golden_ratio).abs() < 1e-14);
//! # Ok::<(), klift_riccati::Error>(())
//! ```

mod balance;
mod certificates;
mod doubling;
mod error;
mod iteration;
mod lyapunov;
mod modes;
mod problem;
mod solve;

pub use certificates::{Contraction, Ellipsoid, IssBound, bauer_fike_margin};
pub use error::Error;
pub use iteration::Iteration;
pub use klift_core::Matrix;
pub use klift_linalg::spectral_radius;
pub use lyapunov::Lyapunov;
pub use modes::{Mode, undetectable_mode, unstabilisable_mode};
pub use problem::Problem;
pub use solve::{Solution, lqr, lqr_with_decay, solve};
