//! The vocabulary that every klift crate shares.
//!
//! - What a machine is: [`Signals`], [`Episode`], and its [`Dynamics`] or any other [`System`].
//! - What is asked of it: a [`Task`] and its [`Targets`].
//! - Who does it: a [`Controller`], always run by a [`Supervisor`].
//! - Where it rests, and how it moves near there: the [`local`] model.
//! - What the numbers are: [`Real`], its 64-sample form [`Lanes`], and [`Matrix`].
//!
//! This crate does no I/O. Constructors validate and allocate; nothing that runs in a control
//! tick allocates or panics.
//!
//! ```
//! use klift_core::{Controller, Dynamics, Real, Signals, Status, Supervisor, Task, Tick};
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
//!         next[0] = state[0] + drive[0] * 0.1;
//!     }
//! }
//!
//! struct Proportional;
//!
//! impl Controller for Proportional {
//!     fn control(&mut self, tick: &Tick, input: &mut [f64]) -> Status {
//!         input[0] = 5.0 * (tick.targets.at(0, 0) - tick.state[0]);
//!         Status::Ok
//!     }
//! }
//!
//! let mut task = Task::new(Tank.signals());
//! task.track("level", 2.0, 1.0)?.limit_input("flow", -1.0, 1.0)?;
//! let mut supervisor = Supervisor::new(&Tank, &task, Box::new(Proportional))?;
//! assert_eq!(supervisor.step(&[0.0]).input, [1.0]);
//! assert_eq!(supervisor.step(&[f64::NAN]).status, Status::BadRow);
//! # Ok::<(), klift_core::Error>(())
//! ```

mod checkpoint;
mod controller;
pub mod dense;
mod dynamics;
mod episode;
mod error;
mod interval;
pub mod lanes;
pub mod local;
mod logged;
mod real;
mod signals;
mod status;
mod supervisor;
mod system;
mod targets;
mod task;

pub use checkpoint::{Archive, Checkpoint};
pub use controller::{Controller, Tick, Transition};
pub use dense::Matrix;
pub use dynamics::Dynamics;
pub use episode::Episode;
pub use error::{Error, nearest_name};
pub use interval::Interval;
pub use lanes::{BilinearMap, LANES, Lanes};
pub use logged::{Logged, Residual, Summary};
pub use real::{ErasedFunction, Real};
pub use signals::{Signals, State};
pub use status::Status;
pub use supervisor::{Command, Measurement, Supervisor};
pub use system::{Predictor, Rollout, System};
pub use targets::Targets;
pub use task::{Fallback, Initial, InputTask, StateTask, Task};
