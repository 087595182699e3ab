//! The input that a run's cost is centred on.

use klift_core::local::SteadySolver;
use klift_core::{Error, Interval, Supervisor, Task};

use super::wiring::Wiring;
use crate::Plant;

/// The plant's true steady input at the supervisor's set points. While a reference moves there is
/// none, and that of the standard target stands in.
pub(super) fn steady_input(
    plant: &dyn Plant,
    supervisor: &Supervisor,
    wiring: &Wiring,
) -> Result<Vec<f64>, Error> {
    let (asked, standard, standard_input) = (supervisor.task(), plant.task(), plant.steady_input());
    let mut task = Task::new(plant.describe());
    for (index, &column) in wiring.states.iter().enumerate() {
        task.states[column].weight = asked.states[index].weight;
        task.states[column].target = supervisor.targets().at(0, index);
    }
    let mut pairs = task.states.iter().zip(&standard.states);
    let is_standard =
        pairs.all(|(own, standard)| own.weight == 0.0 || own.target == standard.target);
    if is_standard || supervisor.targets().is_moving() {
        return Ok(standard_input);
    }
    for (input, &value) in task.inputs.iter_mut().zip(&standard_input) {
        input.limits = Interval::new(value, value);
    }
    for (input, &column) in asked.inputs.iter().zip(&wiring.inputs) {
        task.inputs[column] = input.clone();
    }
    let targets: Vec<f64> = task.states.iter().map(|state| state.target).collect();
    let calm = vec![0.0; task.signals.disturbances.len()];
    Ok(SteadySolver::new(plant, &task)?.solve(&targets, &calm).input().to_vec())
}
