//! A model's one-step errors on its own log.

use klift_core::{Episode, Logged, Residual, System};
use klift_model::{Model, Parts};
use rayon::prelude::*;

use super::shares::{Span, shares};
use crate::Error;

/// One state's errors over some pairs.
#[derive(Clone, Copy, Default)]
struct Tally {
    squares: f64,
    largest: f64,
}

/// The model with the ranges of `episodes`, which `logged` holds, and its one-step errors on them.
pub(crate) fn with_residuals(
    model: &Model,
    mut logged: Logged,
    episodes: &[Episode],
) -> Result<Model, Error> {
    let pairs: usize = episodes.iter().map(|episode| episode.pairs(model.delays())).sum();
    let tallies: Vec<Vec<Tally>> =
        shares(episodes, model.delays()).par_iter().map(|share| tally(model, share)).collect();
    let residual = |state: usize| {
        let tallies = tallies.iter().map(|share| share[state]);
        let squares: f64 = tallies.clone().map(|tally| tally.squares).sum();
        let max = tallies.map(|tally| tally.largest).fold(0.0, f64::max);
        Residual { rms: (squares / pairs as f64).sqrt(), max }
    };
    logged.residuals = (0..model.signals().states.len()).map(residual).collect();
    Ok(Model::new(Parts { logged: Some(logged), ..model.parts().clone() })?)
}

fn tally(model: &Model, spans: &[Span]) -> Vec<Tally> {
    let (states, mut predictor) = (&model.signals().states, model.predictor());
    let mut window = vec![0.0; model.dictionary().basis().window_len()];
    let mut predicted = vec![0.0; states.len()];
    let mut tallies = vec![Tally::default(); states.len()];
    for (episode, rows) in spans {
        for row in rows.clone() {
            episode.window(row, &mut window);
            predictor.predict(&window, episode.drives().row(row), &mut predicted);
            let measured = episode.states().row(row + 1);
            for (index, tally) in tallies.iter_mut().enumerate() {
                let error = states[index].difference(measured[index], predicted[index]);
                tally.squares += error * error;
                tally.largest = tally.largest.max(error.abs());
            }
        }
    }
    tallies
}
