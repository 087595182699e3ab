//! Whether two models agree on what the inputs do.

use klift_core::Logged;
use klift_core::dense::norm;
use klift_model::Model;

use crate::validation::{Runner, Runs};

/// The step in an input, in its deviations. It is small, so that responses stay within the data.
const NUDGE: f64 = 0.1;
/// The runs whose responses are compared.
const RUNS: usize = 16;

/// The distance between two models' responses to a step in each input, along some of `runs`, as a
/// share of the larger response. `scales` makes the states comparable.
pub(crate) fn disagreement(
    models: [&Model; 2],
    runs: &Runs,
    logged: &Logged,
    scales: &[f64],
) -> f64 {
    let [a, b] = models.map(|model| responses(model, runs, logged, scales));
    let distance = norm(&Vec::from_iter(a.iter().zip(&b).map(|(a, b)| a - b)));
    Some(distance / norm(&a).max(norm(&b))).filter(|share| share.is_finite()).unwrap_or(0.0)
}

fn responses(model: &Model, runs: &Runs, logged: &Logged, scales: &[f64]) -> Vec<f64> {
    let (mut plain, mut nudged) = (Runner::new(model), Runner::new(model));
    let (mut responses, mut drive) = (Vec::new(), vec![0.0; model.signals().drive_len()]);
    for (episode, start, steps) in runs.iter().step_by(runs.len().div_ceil(RUNS).max(1)) {
        for input in 0..model.signals().inputs.len() {
            plain.start(episode, start);
            nudged.start(episode, start);
            for row in start..start + steps {
                drive.copy_from_slice(episode.drives().row(row));
                let before = plain.simulator.step(&drive);
                drive[input] += NUDGE * logged.drives[input].deviation;
                let changes = nudged.simulator.step(&drive).iter().zip(before).zip(scales);
                let moving = changes.filter(|&(_, &scale)| scale > 0.0);
                responses.extend(moving.map(|((after, before), scale)| (after - before) / scale));
            }
        }
    }
    responses
}
