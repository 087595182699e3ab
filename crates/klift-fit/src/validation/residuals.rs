//! What one-step errors say about a model.

use klift_core::{Episode, Matrix, Summary, System};
use klift_model::Model;

/// The autocorrelation is measured up to this lag.
const LAGS: usize = 20;

/// Statistics of a model's one-step errors on a log.
#[derive(Clone, Debug, PartialEq)]
pub struct Residuals {
    /// Per state, their root mean square.
    pub rms: Vec<f64>,
    /// Row `l` holds each state's autocorrelation at a lag of `l + 1` rows. It is near 0 if the
    /// model has left nothing that the past could predict.
    pub autocorrelation: Matrix,
}

/// Measured minus predicted, with a row for each pair of `episode` that `model` can see.
pub fn one_step_errors(model: &Model, episode: &Episode) -> Matrix {
    let (states, delays) = (&model.signals().states, model.delays());
    let (mut predictor, mut window) =
        (model.predictor(), vec![0.0; model.signals().window_len(delays)]);
    let mut errors = Matrix::zeros(episode.pairs(delays), states.len());
    for row in delays..episode.pairs(0) {
        let errors = errors.row_mut(row - delays);
        episode.window(row, &mut window);
        predictor.predict(&window, episode.drives().row(row), errors);
        for ((error, state), &next) in
            errors.iter_mut().zip(states).zip(episode.states().row(row + 1))
        {
            *error = state.difference(next, *error);
        }
    }
    errors
}

impl Residuals {
    pub(crate) fn of(model: &Model, episodes: &[Episode]) -> Self {
        let errors: Vec<Matrix> = episodes.iter().map(|e| one_step_errors(model, e)).collect();
        let summary = |state| Summary::of(errors.iter().flat_map(move |e| e.column(state)));
        let summaries: Vec<Summary> = (0..model.signals().states.len()).map(summary).collect();
        let longest = errors.iter().map(Matrix::rows).max().unwrap_or(0);
        let correlation = |lag: usize, state: usize| {
            let Summary { mean, .. } = summaries[state];
            let (mut cross, mut earlier, mut later) = (0.0, 0.0, 0.0);
            for (a, b) in
                errors.iter().flat_map(|e| e.column(state).zip(e.column(state).skip(lag + 1)))
            {
                let (a, b) = (a - mean, b - mean);
                (cross, earlier, later) = (cross + a * b, earlier + a * a, later + b * b);
            }
            Some(cross / (earlier.sqrt() * later.sqrt())).filter(|c| c.is_finite()).unwrap_or(0.0)
        };
        let rms = |s: &Summary| Some(s.mean.hypot(s.deviation)).filter(|rms| !rms.is_nan());
        Self {
            rms: summaries.iter().map(|summary| rms(summary).unwrap_or(f64::INFINITY)).collect(),
            autocorrelation: Matrix::from_fn(LAGS.min(longest / 2), summaries.len(), correlation),
        }
    }
}
