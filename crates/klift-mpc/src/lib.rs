//! LQR, MPC and tube MPC for any [`System`](klift_core::System): a learned model of any form, or
//! written equations.
//!
//! All three are one [`Regulator`]. It takes the Jacobian at the goal, solves its Riccati equation,
//! and commands
//!
//! ```text
//! u = −K·ξ + feed-forward + correction
//! ```
//!
//! where `ξ` is the window's deviation from the goal. The feed-forward term answers the targets
//! ahead, measured disturbances, an estimated load and the model's nonlinear remainder. The
//! correction is the least that keeps the limits, and the three [laws](Law) differ only in which
//! limits they look at. Measured in corrections, the infinite-horizon cost is a plain sum of squares,
//! so the QP is as well conditioned on an unstable plant as on a stable one.
//!
//! Set-up validates and allocates. A tick does neither, even when a new target moves the goal.
//!
//! ```
//! use klift_core::{Matrix, Signals, Supervisor, Task};
//! use klift_model::Model;
//! use klift_mpc::{Regulator, Settings};
//!
//! // x⁺ = x + u should go to 2, but must stay below 1.
//! let (signals, one) = (Signals::new(["x"], ["u"], 0.1), Matrix::identity(1));
//! let model = Model::from_matrices(signals.clone(), &one, &one, &[])?;
//! let mut task = Task::new(signals);
//! task.track("x", 2.0, 1.0)?.limit_input("u", -5.0, 5.0)?;
//! task.state("x")?.limits.high = 1.0;
//!
//! let mpc = Regulator::new(&model, &task, &Settings::mpc().horizon(10))?;
//! let mut supervisor = Supervisor::new(&model, &task, Box::new(mpc))?;
//! assert!((supervisor.step(&[0.0]).input[0] - 1.0).abs() < 1e-9);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod channels;
mod design;
mod extent;
mod forecast;
mod lifted;
mod offset;
mod panels;
mod planner;
mod regulator;
mod remainder;
mod settings;
mod situation;
mod steady_input;
mod tube;
mod warning;

pub use klift_qp::Violation;
pub use lifted::Lifted;
pub use regulator::Regulator;
pub use settings::{Law, Settings};
pub use warning::Warning;
