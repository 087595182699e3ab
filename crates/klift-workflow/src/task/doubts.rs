//! Targets that are allowed, but will not be reached.

use klift_core::local::SteadySolver;
use klift_core::{Error, System, Task};

/// Warns of a target beyond its limits or the model's data, and of one that no steady input holds.
pub(super) fn doubt_targets(system: &dyn System, task: &Task) -> Result<Vec<String>, Error> {
    let mut warnings = Vec::new();
    let states = task.signals.states.iter().zip(&task.states).enumerate();
    for (index, (state, wish)) in states.filter(|(_, (_, wish))| wish.weight > 0.0) {
        let subject = format!("the target {} of `{}`", wish.target, state.name);
        if state.excess(wish.target, wish.limits) > 0.0 {
            warnings.push(format!("{subject} lies outside its limits {}", wish.limits));
        }
        let logged = system.logged().map(|logged| logged.states[index]);
        if logged.is_some_and(|logged| logged.excludes(state, wish.target)) {
            warnings.push(format!("{subject} lies outside the range that the model was fitted on"));
        }
    }
    // A path is not meant to be held.
    if task.states.iter().all(|state| state.reference.is_empty()) {
        warnings.extend(doubt_steadiness(system, task)?);
    }
    Ok(warnings)
}

fn doubt_steadiness(system: &dyn System, task: &Task) -> Result<Option<String>, Error> {
    let mut solver = SteadySolver::new(system, task)?;
    let steady = solver.solve_first(system, task);
    let states = task.signals.state_names().zip(steady.state()).zip(&task.states);
    let weighted = states.filter(|(_, wish)| wish.weight > 0.0);
    let nearest: Vec<_> =
        weighted.map(|((name, &value), _)| format!("{name} = {}", value as f32)).collect();
    Ok((!steady.holds_target()).then(|| {
        format!(
            "no steady input within the limits holds the target; inputs are weighted about those \
             that hold the nearest steady state, {}",
            nearest.join(", ")
        )
    }))
}
