//! Whether the chosen model needs its saturation.
//!
//! Candidates are scored saturated. But features that are right, such as the cube of a spring,
//! stay right past the logged range, and saturating them there would put a kink in the model.

use klift_core::{Episode, Matrix, Summary, System};
use klift_model::{Model, Parts};

use super::trial::{Outcome, Trial};
use crate::validation::Runs;
use crate::{Edge, Error, Structure};

/// The held-out rows are moved this many times as far from the mean, and run again.
const STRETCH: f64 = 1.5;
const STRETCHED_RUNS: usize = 64;
/// Saturation stays if it saves this share of those runs from diverging, or lowers the score by
/// this factor.
const SAVED_SHARE: f64 = 0.02;
const GAIN: f64 = 1.01;

/// Takes the saturation off `outcome`, unless that hurts on the held-out rows or beyond them.
pub(super) fn open_if_safe(outcome: &mut Outcome, trial: &Trial) -> Result<(), Error> {
    if outcome.structure.edge != Edge::Saturated {
        return Ok(());
    }
    let opened = |model: &Model| Model::new(Parts { saturation: None, ..model.parts().clone() });
    let models = outcome.models.iter().map(opened).collect::<Result<_, _>>()?;
    let open = trial.score(Structure { edge: Edge::Open, ..outcome.structure.clone() }, models);
    let stretched = trial.folds[0].held_out.iter().map(|episode| stretch(episode, trial));
    let stretched = stretched.collect::<Result<Vec<_>, _>>()?;
    let (saturated_model, open_model) = (&outcome.models[0], &open.models[0]);
    let runs = Runs::new(
        (&trial.log.signals, &trial.log.logged),
        &stretched,
        open_model.delays(),
        trial.horizon,
        STRETCHED_RUNS,
    );
    let saved = runs.diverging_share(open_model) - runs.diverging_share(saturated_model);
    if saved < SAVED_SHARE && open.score <= GAIN * outcome.score {
        *outcome = Outcome { refined: outcome.refined, ..open };
    }
    Ok(())
}

fn stretch(episode: &Episode, trial: &Trial) -> Result<Episode, klift_core::Error> {
    let away = |values: &Matrix, summaries: &[Summary], is_angle: &dyn Fn(usize) -> bool| {
        Matrix::from_fn(values.rows(), values.cols(), |row, col| {
            let (value, mean) = (values[(row, col)], summaries[col].mean);
            if is_angle(col) { value } else { mean + STRETCH * (value - mean) }
        })
    };
    let states = away(episode.states(), &trial.log.logged.states, &|state| {
        trial.log.signals.states[state].angle
    });
    Episode::new(states, away(episode.drives(), &trial.log.logged.drives, &|_| false))
}
