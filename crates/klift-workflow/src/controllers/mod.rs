//! The controllers that a task can name, one file each.

pub(crate) mod adaptive;
pub(crate) mod cold;
mod mppi;
mod obstacles;
mod regulator;
pub(crate) mod safety_filter;

use klift_core::{Controller, System, Task};
use klift_model::Model;
use klift_plants::Plant;

use crate::Error;
use crate::task::Section;

/// Every controller.
pub(crate) static CONTROLLERS: &[Kind] =
    &[regulator::LQR, regulator::MPC, regulator::TUBE_MPC, mppi::KIND, adaptive::KIND];

/// Tuning keys that any task may hold, whichever controller reads them.
pub(crate) const TUNING_KEYS: [&str; 6] =
    ["horizon", "samples", "threads", "seed", "discount", "offset_free"];

/// Keys that keep the machine safe. A controller that does not read one refuses the task.
pub(crate) const CONSTRAINT_KEYS: [&str; 1] = ["obstacle"];

/// One controller, as task files see it.
pub(crate) struct Kind {
    /// The value of `controller`.
    pub(crate) name: &'static str,
    /// The keys that it reads at the top level, in a state's table and in an input's, besides
    /// those that make the [`Task`]. Under another controller they draw a warning.
    pub(crate) keys: &'static [&'static str],
    pub(crate) state_keys: &'static [&'static str],
    pub(crate) input_keys: &'static [&'static str],
    /// Whether it can honour a state's limits. If not, a task that has any is refused.
    pub(crate) keeps_state_limits: bool,
    pub(crate) build: fn(&mut Request) -> Result<Box<dyn Controller>, Error>,
}

/// What predicts the machine.
#[derive(Clone, Copy)]
pub enum Machine<'a> {
    /// A model.
    Learned(&'a Model),
    /// What a cold start knows: a dictionary, ranges and noise, and no dynamics.
    Blank(&'a Model),
    /// A simulated plant's own equations.
    Oracle(&'a dyn Plant),
}

impl<'a> Machine<'a> {
    pub(crate) fn system(self) -> &'a dyn System {
        match self {
            Self::Learned(model) | Self::Blank(model) => model,
            Self::Oracle(plant) => plant,
        }
    }
}

/// What a controller is built from.
pub(crate) struct Request<'a> {
    pub(crate) machine: Machine<'a>,
    /// The task, checked and with its defaults filled in.
    pub(crate) task: &'a Task,
    /// The top level of the task file, for the controller's own keys.
    pub(crate) file: &'a Section<'a>,
    pub(crate) warnings: &'a mut Vec<String>,
}
