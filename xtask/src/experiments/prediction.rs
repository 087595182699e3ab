//! Open-loop prediction errors, for the experiments that compare models.

use klift_core::Episode;
use klift_core::dense::norm;
use klift_fit::{Structure, least_squares};
use klift_model::{Form, InputLift, Model};
use klift_plants::Plant;

use crate::Result;
use crate::experiment::statistics::mean;

/// The least-squares model of `plant` with this form, dictionary and input features.
pub(super) fn fit(
    plant: &dyn Plant,
    log: &[Episode],
    form: Form,
    lift: &str,
    input_lift: InputLift,
) -> Result<Model> {
    let structure = Structure { lift: lift.parse()?, input_lift, ..Structure::new(form) };
    Ok(least_squares(&plant.describe(), log, &structure)?.model)
}

/// The distance between the plant's outputs in two states.
pub(super) fn output_distance(plant: &dyn Plant, state: &[f64], other: &[f64]) -> f64 {
    // An output may be an angle, so the other state is first moved to within half a turn.
    let kinds = plant.describe().states;
    let near = |index: usize| state[index] + kinds[index].difference(other[index], state[index]);
    let other = plant.output(&(0..state.len()).map(near).collect::<Vec<_>>());
    norm(&plant.output(state).iter().zip(other).map(|(a, b)| a - b).collect::<Vec<_>>())
}

/// The mean error in the plant's output `steps` ahead of the start of each episode that lasts so long.
pub(super) fn error_ahead(
    plant: &dyn Plant,
    model: &Model,
    episodes: &[Episode],
    steps: usize,
) -> Result<f64> {
    let error = |episode: &Episode| {
        let predicted = model.predict(episode, 1)?;
        Ok(output_distance(plant, episode.states().row(steps), predicted.row(steps)))
    };
    let long_enough = episodes.iter().filter(|episode| episode.len() > steps);
    Ok(mean(&long_enough.map(error).collect::<Result<Vec<_>>>()?))
}
