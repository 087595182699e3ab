//! Koopman modelling and real-time control: from a machine's log to a validated model and a running
//! LQR, MPC, tube MPC, MPPI or adaptive controller.
//!
//! ```no_run
//! use klift::prelude::*;
//!
//! let layout = Layout { time: Some("t".into()), ..Layout::new(["level"], ["valve"]) };
//! let model = fit_logs(["tank.csv"], &layout, &fit::Settings::default(), &no_progress)?.model;
//! let task: TaskFile = "
//!     controller = 'mpc'
//!     state.level = { target = 1.5, limits = [0, 2] }
//!     input.valve = { limits = [0, 100] }"
//!     .parse()?;
//! let mut controller = task.set_up_with(&model)?.supervisor;
//! let Command { input, status } = controller.step(&[1.2]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! This crate only re-exports. The shared vocabulary of `klift-core` is at its root, and each other
//! crate is a module behind a feature of the same name (`lift` comes with `model`). The default
//! feature, `workflow`, brings them all. Its examples close a loop from a log, and define a plant,
//! a dictionary and a cost of one's own.

pub use klift_core::*;

#[cfg(feature = "adaptive")]
pub use klift_adaptive as adaptive;
#[cfg(feature = "data")]
pub use klift_data as data;
#[cfg(feature = "fit")]
pub use klift_fit as fit;
#[cfg(feature = "model")]
pub use klift_lift as lift;
#[cfg(feature = "model")]
pub use klift_model as model;
#[cfg(feature = "mpc")]
pub use klift_mpc as mpc;
#[cfg(feature = "mppi")]
pub use klift_mppi as mppi;
#[cfg(feature = "plants")]
pub use klift_plants as plants;
#[cfg(feature = "qp")]
pub use klift_qp as qp;
#[cfg(feature = "riccati")]
pub use klift_riccati as riccati;
#[cfg(feature = "stream")]
pub use klift_stream as stream;
#[cfg(feature = "workflow")]
pub use klift_workflow as workflow;

/// What most programs need. Each part's `Settings` is reached through its module.
pub mod prelude {
    #[cfg(feature = "adaptive")]
    pub use crate::adaptive::{self, Adaptive};
    #[cfg(feature = "data")]
    pub use crate::data::Layout;
    #[cfg(feature = "fit")]
    pub use crate::fit::{self, fit};
    #[cfg(feature = "model")]
    pub use crate::model::{Form, Model};
    #[cfg(feature = "mpc")]
    pub use crate::mpc::{self, Regulator};
    #[cfg(feature = "mppi")]
    pub use crate::mppi::{self, Mppi};
    #[cfg(feature = "plants")]
    pub use crate::plants::{self, ClosedLoop, Plant};
    #[cfg(feature = "workflow")]
    pub use crate::workflow::{TaskFile, fit_logs, load_model, no_progress};
    pub use crate::{
        Command, Controller, Dynamics, Episode, Interval, Matrix, Real, Signals, Status,
        Supervisor, System, Task,
    };
}

#[cfg(all(doctest, feature = "workflow"))]
mod manual;
