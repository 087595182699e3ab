//! The one local model that every controller shares: the steady state nearest a target
//! ([`SteadySolver`]), and the Jacobian there with its nonlinear remainder ([`LocalModel`]).
//!
//! Both work on any [`System`](crate::System), and allocate only when they are built.
//!
//! ```
//! use klift_core::local::{LocalModel, SteadySolver};
//! use klift_core::{Dynamics, Real, Signals, Task};
//!
//! #[derive(Clone)]
//! struct Tank;
//!
//! impl Dynamics for Tank {
//!     fn signals(&self) -> Signals {
//!         Signals::new(["level"], ["flow"], 0.1)
//!     }
//!
//!     fn step<R: Real>(&self, state: &[R], drive: &[R], next: &mut [R]) {
//!         next[0] = state[0] + (drive[0] - state[0].sqrt()) * 0.1;
//!     }
//! }
//!
//! let mut task = Task::new(Tank.signals());
//! task.track("level", 4.0, 1.0)?.limit_input("flow", 0.0, 3.0)?;
//! let (mut solver, mut local) = (SteadySolver::new(&Tank, &task)?, LocalModel::new(&Tank, &task)?);
//!
//! let steady = solver.solve(&[4.0], &[]);
//! assert!(steady.holds_target() && (steady.input()[0] - 2.0).abs() < 1e-10);
//! assert!(local.linearise(steady.window(), steady.drive()));
//! assert!((local.a()[(0, 0)] - 0.975).abs() < 1e-10);
//!
//! let overflowing = solver.solve(&[16.0], &[]);
//! assert!(!overflowing.holds_target() && (overflowing.state()[0] - 9.0).abs() < 1e-9);
//! # Ok::<(), klift_core::Error>(())
//! ```

mod derivative;
mod drift;
mod model;
mod newton;
mod priorities;
mod reach;
mod scales;
mod steady;

pub use model::LocalModel;
pub use scales::Scales;
pub use steady::{Steady, SteadySolver};
