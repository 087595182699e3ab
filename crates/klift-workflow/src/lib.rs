//! What klift's front ends share, so that each is thin and all give the same numbers.
//!
//! - A [`TaskFile`] and a model become a [`Setup`]: a controller under its supervisor.
//! - [`serve`] runs a supervisor over the CSV pipe protocol.
//! - [`save_checkpoint`], [`resume_checkpoint`] and [`Autosave`] keep what a controller has learned.
//! - [`fit_logs`], [`fit_episodes`], [`validate_logs`],
//!   [`predict`], [`inspect`], [`excite`] and [`close_loop`] are
//!   whole jobs. Each returns a summary that can be serialised, with its warnings as data.
//! - [`Output`] is the one way in which a file is written: whole, or not at all.
//!
//! This is the lowest crate that takes paths. It never prints.
//!
//! ```
//! use klift_core::{Matrix, Signals};
//! use klift_model::Model;
//! use klift_workflow::{PipeOptions, TaskFile, serve};
//!
//! let one = Matrix::identity(1);
//! let model = Model::from_matrices(Signals::new(["x"], ["u"], 0.1), &one, &one, &[])?;
//! let task: TaskFile = r#"
//!     controller = "mppi"
//!     state.x = { target = 100, weight = 1 }
//!     input.u = { limits = [-1, 1] }
//! "#
//! .parse()?;
//! let mut setup = task.set_up_with(&model)?;
//!
//! let (rows, mut answers) = ("x\n0.0\nnonsense\n".as_bytes(), Vec::new());
//! let summary = serve(&mut setup.supervisor, rows, &mut answers, PipeOptions::default(), &mut drop)?;
//! assert!(answers.starts_with(b"u,status\n") && answers.ends_with(b",bad-row\n"));
//! assert_eq!(summary.ticks, 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod autosave;
mod checkpoint;
mod controllers;
mod error;
mod input;
mod jobs;
mod output;
mod pipe;
mod task;
mod ticks;

pub use autosave::{Autosave, DEFAULT_SAVE_INTERVAL};
pub use checkpoint::{CHECKPOINT_VERSION, resume_checkpoint, save_checkpoint};
pub use controllers::Machine;
pub use error::Error;
pub use input::{LogSource, Progress, ProgressHook, load_model, no_progress};
pub use jobs::*;
pub use output::Output;
pub use pipe::{PipeOptions, serve};
pub use task::{Requested, Setup, TaskFile};
pub use ticks::{Latency, TickSummary};
