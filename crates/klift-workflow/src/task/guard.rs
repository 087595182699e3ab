//! The safety filter on its own, around inputs that come from elsewhere.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use klift_core::{Controller, Status, Supervisor, Tick};

use super::resolve::{Usual, resolve};
use super::{Section, Setup, TaskFile};
use crate::Error;
use crate::controllers::{Machine, Request, safety_filter};

const KEYS: [&str; 3] = ["safety_filter", "state", "input"];
const STATE_KEYS: [&str; 1] = ["limits"];
const INPUT_KEYS: [&str; 4] = ["limits", "max_rate", "initial", "fallback"];

/// The input that a person or a foreign policy asks a safety filter for.
#[derive(Clone, Debug)]
pub struct Requested(Arc<Mutex<Vec<f64>>>);

impl Requested {
    /// Asks for this input from the next tick on. One that is short or not finite fails the tick.
    pub fn set(&self, input: &[f64]) {
        for (index, value) in self.values().iter_mut().enumerate() {
            *value = input.get(index).copied().unwrap_or(f64::NAN);
        }
    }

    fn values(&self) -> MutexGuard<'_, Vec<f64>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Controller for Requested {
    fn control(&mut self, _: &Tick, input: &mut [f64]) -> Status {
        input.copy_from_slice(&self.values());
        Status::Ok
    }
}

impl TaskFile {
    /// Sets up the safety filter alone, from a task that holds limits and no controller.
    pub fn set_up_filter(&self, machine: Machine) -> Result<(Setup, Requested), Error> {
        let (root, system, mut warnings) = (Section::root(self), machine.system(), Vec::new());
        let signals = system.describe();
        root.allow("key", &KEYS)?;
        allow_tables(&root, "state", signals.state_names().collect(), &STATE_KEYS)?;
        allow_tables(
            &root,
            "input",
            signals.inputs.iter().map(|name| &**name).collect(),
            &INPUT_KEYS,
        )?;
        let task = resolve(&root, &signals, &Usual::of(machine), &mut warnings)?;
        let horizon = safety_filter::horizon(&root, system.delays())?
            .unwrap_or(safety_filter::default_horizon(system.delays()));
        let requested = Requested(Arc::new(Mutex::new(vec![f64::NAN; task.inputs.len()])));
        let request = Request { machine, task: &task, file: &root, warnings: &mut warnings };
        let filter = safety_filter::wrap(&request, horizon, Box::new(requested.clone()))?;
        let supervisor =
            Supervisor::new(system, &task, filter).map_err(|error| root.refused(error))?;
        Ok((Setup { controller: "safety-filter", supervisor, warnings }, requested))
    }
}

fn allow_tables(root: &Section, role: &str, names: Vec<&str>, keys: &[&str]) -> Result<(), Error> {
    let tables = root.section(role)?;
    tables.allow(role, &names)?;
    tables.keys().try_for_each(|name| tables.section(name)?.allow("key", keys))
}
