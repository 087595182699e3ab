//! The tasks and priors that are refused, and why.

use klift_core::local::{LocalModel, SteadySolver};
use klift_core::{Interval, System, Task};
use klift_model::Model;

use crate::Error;
use crate::frame::Frame;

pub(crate) fn check_task(model: &Model, task: &Task) -> Result<(), Error> {
    task.validate(model.signals())?;
    let mut states = task.signals.state_names().zip(&task.states);
    if let Some((name, _)) = states.find(|(_, state)| state.limits != Interval::ALL) {
        return Err(Error::StateLimit(name.to_owned()));
    }
    if task.states.iter().all(|state| state.weight == 0.0) {
        return Err(klift_core::Error::invalid("the task", "needs a state with a weight").into());
    }
    Ok(())
}

/// Refuses a fitted prior that only its flaws make stabilisable.
pub(crate) fn check_reach(prior: &dyn System, task: &Task) -> Result<(), Error> {
    let (mut solver, mut local) = (SteadySolver::new(prior, task)?, LocalModel::new(prior, task)?);
    let steady = solver.solve_first(prior, task);
    if local.linearise(steady.window(), steady.drive())
        && let Some(state) = local.stranded_state(prior, task, solver.motions())
    {
        return Err(stranded(&task.signals.states[state].name));
    }
    Ok(())
}

/// Words a Riccati error in the task's own names.
pub(crate) fn explain(error: klift_riccati::Error, frame: &Frame) -> Error {
    let klift_riccati::Error::NotStabilisable(mode) = error else {
        return Error::Unstabilisable(error.to_string());
    };
    let signals = frame.signals();
    let name =
        signals.state_names().chain(signals.drive_names()).nth(frame.slots[mode.state].signal);
    stranded(name.unwrap_or_default())
}

fn stranded(name: &str) -> Error {
    Error::Unstabilisable(format!(
        "`{name}` does not settle by itself, and no input moves it there"
    ))
}
