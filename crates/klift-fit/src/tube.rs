//! Calibrating a model's error tube.

use std::f64::consts::FRAC_PI_2;

use klift_core::{Episode, System};
use klift_model::{Envelope, ErrorBound, Model, Recursion, Simulator, Tube};

use crate::regression::{Factor, StreamingQr};

/// The directions of `(c_z, c_u)` that are tried, from one axis to the other.
const DIRECTIONS: u32 = 181;
/// Fresh residuals can be a little larger than any that were seen.
const MARGIN: f64 = 1.25;
/// The share of runs like the calibration's that the conformal tube is to contain throughout.
const COVERAGE: f64 = 0.99;
/// Longer logs are thinned to about this many steps for the conformal factors.
const MAX_STEPS: usize = 100_000;

/// One step's residual, with the terms that the bound makes it proportional to.
struct Sample {
    terms: [f64; 2],
    residual: f64,
}

/// The bound with the least mean that covers every one-step residual of `model` on `episodes`,
/// widened by a quarter.
///
/// With a simulator, add each state again with the input at its middle and at a corner: random
/// inputs seldom reach either, and the bound is then not covered there.
pub fn covering_bound(model: &Model, episodes: &[Episode]) -> ErrorBound {
    let samples = samples(model, episodes);
    let along = |direction: u32| {
        let (input, state) =
            (FRAC_PI_2 * f64::from(direction) / f64::from(DIRECTIONS - 1)).sin_cos();
        let unit = |sample: &Sample| state * sample.terms[0] + input * sample.terms[1];
        let length =
            samples.iter().map(|sample| sample.residual / unit(sample)).fold(0.0, f64::max);
        let bound = ErrorBound { state: MARGIN * length * state, input: MARGIN * length * input };
        (length * samples.iter().map(unit).sum::<f64>(), bound)
    };
    let tighter = |a: (f64, ErrorBound), b: (f64, ErrorBound)| if b.0 < a.0 { b } else { a };
    (1..DIRECTIONS).map(along).fold(along(0), tighter).1
}

/// The published choice: the bound nearest the residuals in least squares. Many of them exceed it.
pub fn least_squares_bound(model: &Model, episodes: &[Episode]) -> ErrorBound {
    let mut qr = StreamingQr::new(2, 1);
    samples(model, episodes).iter().for_each(|sample| qr.push(&sample.terms, &[sample.residual]));
    let factor = Factor::new(qr.finish());
    let both = factor.select([1]).solve(|_| 0.0);
    match *both.as_slice() {
        [state, input] if input > 0.0 => ErrorBound { state: state.max(0.0), input },
        _ => ErrorBound { state: factor.select([]).solve(|_| 0.0)[(0, 0)], input: 0.0 },
    }
}

/// Completes `bound` to a tube, with conformal factors from runs of `horizon` steps of `episodes`,
/// or of the most steps that they allow. Returns `None` if there is no run, or the model diverges.
///
/// If the episodes were held out and later runs are drawn like them, each such run stays in the
/// conformal tube with probability at least 0.99, or `n / (n + 1)` given only `n < 99` runs.
pub fn calibrate_tube(
    model: &Model,
    bound: ErrorBound,
    episodes: &[Episode],
    horizon: usize,
) -> Option<Tube> {
    let horizon = episodes.iter().map(|episode| episode.pairs(model.delays())).max()?.min(horizon);
    let states = model.signals().states.len();
    let mut tube = Tube { bound, conformal_factor: 1.0, conformal_states: Vec::new(), horizon };
    let summed = Envelope::new(model, &tube, Recursion::Conformal).ok()?;
    // For the lifted error and then each state's: every run's worst ratio to the summed bounds.
    let mut scores = vec![Vec::new(); 1 + states];
    for (episode, start) in runs(model, episodes, horizon) {
        let steps = tube_errors(model, &summed, episode, start, horizon);
        for (which, scores) in scores.iter_mut().enumerate() {
            let score = |step: &TubeError| match which
                .checked_sub(1)
                .map_or(step.lifted, |state| step.states[state])
            {
                0.0 => 0.0,
                error => (error / step.radius).abs(),
            };
            scores.extend(steps.iter().map(score).max_by(f64::total_cmp));
        }
    }
    let factors: Vec<f64> = scores.into_iter().map(conformal_quantile).collect::<Option<_>>()?;
    (tube.conformal_factor, tube.conformal_states) = (factors[0], factors[1..].to_vec());
    (bound.state + bound.input).is_finite().then_some(tube)
}

/// The true error of a prediction at one step, beside the tube's radius there.
#[derive(Clone, Debug, PartialEq)]
pub struct TubeError {
    /// The tube's radius.
    pub radius: f64,
    /// The error in the tube's norm.
    pub lifted: f64,
    /// Each state's error, in its physical unit.
    pub states: Vec<f64>,
}

/// Predicts `steps` steps of `episode` from its row `start`, and sets each error beside the radius.
pub fn tube_errors(
    model: &Model,
    envelope: &Envelope,
    episode: &Episode,
    start: usize,
    steps: usize,
) -> Vec<TubeError> {
    let (mut simulator, rows) = (Simulator::new(model), start..start + steps);
    let mut window = vec![0.0; model.dictionary().basis().window_len()];
    episode.window(start, &mut window);
    simulator.start(&window);
    let radii = envelope.radii(&window, rows.clone().map(|row| episode.drives().row(row)));
    let step = |(row, radius)| {
        episode.window(row + 1, &mut window);
        let predicted = simulator.step(episode.drives().row(row)).iter().zip(&window);
        let states = model.signals().states.iter().zip(predicted);
        let states = states
            .map(|(state, (&predicted, &measured))| state.difference(measured, predicted))
            .collect();
        TubeError { radius, lifted: model.lifted_error(&simulator, &window), states }
    };
    rows.zip(radii).map(step).collect()
}

/// The starts of runs of `steps` steps that do not overlap.
fn runs<'a>(
    model: &Model,
    episodes: &'a [Episode],
    steps: usize,
) -> impl Iterator<Item = (&'a Episode, usize)> {
    let delays = model.delays();
    let count = move |episode: &Episode| episode.pairs(delays).checked_div(steps).unwrap_or(0);
    let stride = (episodes.iter().map(count).sum::<usize>() * steps).div_ceil(MAX_STEPS);
    let starts = move |episode: &'a Episode| {
        (0..count(episode)).map(move |run| (episode, delays + run * steps))
    };
    episodes.iter().flat_map(starts).step_by(stride.max(1))
}

fn samples(model: &Model, episodes: &[Episode]) -> Vec<Sample> {
    let mut simulator = Simulator::new(model);
    let mut window = vec![0.0; model.dictionary().basis().window_len()];
    let sample = |(episode, row): (&Episode, usize)| {
        episode.window(row, &mut window);
        let terms = model.bound_terms(&window, episode.drives().row(row));
        simulator.start(&window);
        simulator.step(episode.drives().row(row));
        episode.window(row + 1, &mut window);
        Sample { terms, residual: model.lifted_error(&simulator, &window) }
    };
    let rows = |episode: &Episode| model.delays()..model.delays() + episode.pairs(model.delays());
    episodes
        .iter()
        .flat_map(|episode| rows(episode).map(move |row| (episode, row)))
        .map(sample)
        .collect()
}

/// The `⌈0.99 (n + 1)⌉`-th smallest of `n` scores, or the largest if there are too few.
fn conformal_quantile(mut scores: Vec<f64>) -> Option<f64> {
    scores.sort_by(f64::total_cmp);
    let rank = (COVERAGE * (scores.len() + 1) as f64).ceil() as usize;
    scores.get(rank - 1).or(scores.last()).copied().filter(|score| score.is_finite())
}
