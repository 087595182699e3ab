//! Open-loop prediction errors, for the experiments that compare models.

use klift_core::Episode;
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
    distance(&plant.output(state), &other)
}

/// The Euclidean distance.
pub(super) fn distance(point: &[f64], other: &[f64]) -> f64 {
    point.iter().zip(other).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}

/// The mean error in the plant's output `steps` ahead of the start of each episode that lasts so long.
pub(super) fn error_ahead(
    plant: &dyn Plant,
    model: &Model,
    episodes: &[Episode],
    steps: usize,
) -> Result<f64> {
    let distance = |state: &[f64], other: &[f64]| output_distance(plant, state, other);
    Ok(errors_ahead(model, episodes, &[steps], distance)?[0])
}

/// For each of `steps`, the mean `distance` between the true and the predicted state so far ahead,
/// over the episodes that last for all of them.
pub(super) fn errors_ahead(
    model: &Model,
    episodes: &[Episode],
    steps: &[usize],
    distance: impl Fn(&[f64], &[f64]) -> f64,
) -> Result<Vec<f64>> {
    let mut errors = vec![Vec::new(); steps.len()];
    for episode in episodes.iter().filter(|episode| steps.iter().all(|&step| step < episode.len()))
    {
        let predicted = model.predict(episode, 1)?;
        for (errors, &step) in errors.iter_mut().zip(steps) {
            errors.push(distance(episode.states().row(step), predicted.row(step)));
        }
    }
    Ok(errors.iter().map(|errors| mean(errors)).collect())
}
