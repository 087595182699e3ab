//! Model predictive path integral (MPPI) control of any [`System`](klift_core::System): a learned
//! model of any form, or your own [`Dynamics`](klift_core::Dynamics).
//!
//! On each tick [`Mppi`] perturbs its plan many times, rolls every sample out, averages the samples
//! by their cost, checks that average with one more rollout, and applies its first input.
//!
//! - Every sample obeys the input and rate limits.
//! - State limits and [`Obstacles`] rank before all costs, so that no weight can outweigh them.
//! - Samples run 64 to a tile in `f32`, as offsets from a plan and an origin that are kept in `f64`.
//! - Each tile has its own random stream, and tiles are reduced in order, so that any number of
//!   threads gives the same bits. On one thread a tick allocates nothing.
//!
//! ```
//! use klift_core::{Dynamics, Real, Signals, Supervisor, Task};
//! use klift_mppi::{Mppi, Settings};
//!
//! #[derive(Clone)]
//! struct Cart;
//!
//! impl Dynamics for Cart {
//!     fn signals(&self) -> Signals {
//!         Signals::new(["position", "speed"], ["force"], 0.05)
//!     }
//!
//!     #[inline(always)]
//!     fn step<R: Real>(&self, state: &[R], drive: &[R], next: &mut [R]) {
//!         next[1] = state[1] + drive[0] * 0.05;
//!         next[0] = state[0] + next[1] * 0.05;
//!     }
//! }
//!
//! let mut task = Task::new(Cart.signals());
//! task.track("position", 1.0, 10.0)?.limit_input("force", -2.0, 2.0)?;
//! let mppi = Mppi::new(&Cart, &task, Settings::default())?;
//! let mut supervisor = Supervisor::new(&Cart, &task, Box::new(mppi))?;
//!
//! let mut state = [0.0; 2];
//! for _ in 0..100 {
//!     let now = state;
//!     Cart.step(&now, supervisor.step(&now).input, &mut state);
//! }
//! assert!((state[0] - 1.0).abs() < 0.01);
//! # Ok::<(), klift_core::Error>(())
//! ```

mod check;
mod constraints;
mod controller;
mod cost;
mod frame;
mod horizon;
mod noise;
mod obstacles;
mod plan;
mod problem;
mod samples;
mod settings;
mod tube;
mod weights;

pub use controller::Mppi;
pub use cost::{Cost, Parking, Step};
pub use obstacles::{DistanceGrid, Obstacle, Obstacles};
pub use settings::{Noise, Settings, Temperature, Terminal, Update};
