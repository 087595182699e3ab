//! A controller that keeps learning a low-rank Koopman model while it runs.
//!
//! [`Adaptive`] is one loop with exchangeable parts, which [`Settings`] chooses. It starts from a
//! fitted model, from equations, or [cold](ColdStart). A tick never allocates, and takes time and
//! memory linear in the dictionary's size. Its supervisor can
//! [save](klift_core::Supervisor::checkpoint) it and resume it bit for bit.
//!
//! **There is no proof that the closed loop is stable while it adapts.** The contraction and the
//! tube in each [`Report`] are about the model, not about the machine.
//!
//! ```
//! use klift_adaptive::{Adaptive, ColdStart, Settings};
//! use klift_core::{Interval, Signals, Supervisor, Task};
//!
//! let signals = Signals::new(["x"], ["u"], 0.1);
//! let ranges = vec![Interval::symmetric(1.0); 2];
//! let model = ColdStart { signals, lift: "poly:2".parse()?, ranges, noise: vec![0.0] }.model()?;
//! let mut task = Task::new(model.signals().clone());
//! task.track("x", 0.5, 1.0)?.limit_input("u", -1.0, 1.0)?;
//! let controller = Adaptive::new(&model, &task, Settings::default())?;
//! let mut supervisor = Supervisor::new(&model, &task, Box::new(controller))?;
//!
//! // An unstable machine, of which the controller knows nothing, and whose actuator reverses.
//! let mut x = 0.0;
//! for gain in [0.2, -0.2] {
//!     for _ in 0..500 {
//!         x = 1.05 * x + gain * supervisor.step(&[x]).input[0];
//!     }
//!     assert!((x - 0.5).abs() < 1e-3);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checks;
mod cold;
mod controller;
mod dither;
mod error;
mod factored;
mod filter;
mod fingerprint;
mod frame;
mod pinned;
mod regulator;
mod report;
mod safeguard;
mod settings;
mod surrogate;
mod tube;

pub use cold::ColdStart;
pub use controller::Adaptive;
pub use error::Error;
pub use klift_stream::{OjaSettings, Rank};
pub use report::{Report, Stages};
pub use settings::{
    ContractionTarget, Dither, GainUpdate, Learner, MAX_PREVIEW, MAX_RANK, Safeguard, Settings,
    Tube,
};
