//! Figures of a model's predictions and of their errors.

use klift_core::{Episode, Matrix, Summary, System};
use klift_fit::one_step_errors;
use klift_model::Model;
use klift_report::{Axis, Colour, Figure, Panel, Series};

use super::steps;
use crate::{Error, ErrorCurve, PredictionErrors};

/// The states that get a panel.
pub(super) const MAX_STATES: usize = 24;
/// The predictions that are drawn one after another, and the rows that they may span.
const DRAWN_RUNS: usize = 8;
const DRAWN_ROWS: usize = 4000;
const DRAWN_RESIDUALS: usize = 1500;
/// The axis leaves this share of the measured range on each side, and cuts off the rest.
const MARGIN: f64 = 0.3;
/// Up to this many states, each has a row to itself.
const WIDE_STATES: usize = 4;
/// A point that breaks a line.
const GAP: (f64, f64) = (f64::NAN, f64::NAN);

/// A few predictions over the horizon, from the end of `episodes`, on top of the measurements.
pub(super) fn against_measured(
    model: &Model,
    episodes: &[Episode],
    horizon: usize,
    source: &str,
) -> Result<Figure, Error> {
    let (delays, signals) = (model.delays(), model.signals());
    let horizon = horizon.min(DRAWN_ROWS);
    let pieces = episodes.iter().rev().flat_map(|episode| {
        let ends = (delays + 2..=episode.len()).rev().step_by(horizon);
        ends.map(move |end| episode.slice(end.saturating_sub(horizon + delays + 1)..end))
    });
    let mut runs: Vec<[Matrix; 2]> = Vec::new();
    for piece in pieces.take(DRAWN_RUNS.min(DRAWN_ROWS / horizon)) {
        let both = [piece.states(), &model.predict(&piece, delays + 1)?];
        runs.push(both.map(|states| states.block(delays..piece.len(), 0..states.cols())));
    }
    runs.reverse();
    let panel = |(index, state): (usize, &klift_core::State)| {
        let (mut measured, mut predicted, mut start) = (Vec::new(), Vec::new(), 0);
        for [truth, prediction] in &runs {
            for (row, (truth, prediction)) in
                truth.column(index).zip(prediction.column(index)).enumerate()
            {
                let time = (start + row) as f64 * signals.dt;
                measured.push((time, truth));
                predicted.push((time, truth + state.difference(prediction, truth)));
            }
            start += truth.rows() - 1;
            measured.push(GAP);
            predicted.push(GAP);
        }
        let range =
            Summary::of(measured.iter().map(|point| point.1).filter(|y| y.is_finite())).range;
        let margin = MARGIN * (range.high - range.low);
        let values = Axis::new("", "");
        let values = if margin > 0.0 {
            values.limits(range.low - margin, range.high + margin)
        } else {
            values
        };
        Panel::new(Axis::new("time", "s"), values)
            .title(&state.name)
            .with(Series::line("measured", measured).colour(Colour::Grey))
            .with(Series::line("predicted", predicted).colour(Colour::Blue))
    };
    let caption = format!(
        "From the end of {source}, laid end to end. Each prediction starts from a measurement and \
         runs on the inputs alone, for up to {}.",
        steps(horizon)
    );
    let figure = Figure::new("Predicted against measured").caption(caption);
    let figure = if signals.states.len() <= WIDE_STATES { figure.columns(1) } else { figure };
    Ok(figure.with_all(signals.states.iter().enumerate().take(MAX_STATES).map(panel)))
}

pub(super) fn by_step(errors: &PredictionErrors) -> Figure {
    let line = |label: &str, curve: &ErrorCurve, colour| {
        let line = Series::line(label, (1..).map(f64::from).zip(curve.by_step.iter().copied()))
            .colour(colour);
        if errors.horizon == 1 { line.marked() } else { line }
    };
    let panels = errors.states.iter().take(MAX_STATES).map(|state| {
        Panel::new(Axis::new("steps ahead", ""), Axis::new("RMS error", "").log())
            .title(&state.name)
            .with(line("hold still", &state.hold_still, Colour::Grey).dashed())
            .with_all(state.linear.iter().map(|linear| line("linear", linear, Colour::Red)))
            .with(line("model", &state.model, Colour::Blue))
    });
    let caption = "The table's errors at every step, in each state's unit. A line ends where its model diverges.";
    Figure::new("Error against horizon").caption(caption).with_all(panels)
}

pub(super) fn residuals(model: &Model, episodes: &[Episode], source: &str) -> Figure {
    let errors: Vec<Matrix> =
        episodes.iter().map(|episode| one_step_errors(model, episode)).collect();
    let stride = errors.iter().map(Matrix::rows).sum::<usize>().div_ceil(DRAWN_RESIDUALS);
    let panels = model.signals().state_names().enumerate().take(MAX_STATES).map(|(index, name)| {
        let points =
            (0..).map(f64::from).zip(errors.iter().flat_map(|errors| errors.column(index)));
        Panel::new(Axis::new("pair of rows", ""), Axis::new("", ""))
            .title(name)
            .with(Series::points("", points.step_by(stride)).colour(Colour::Blue).faint())
    });
    let caption = format!(
        "Measured minus predicted, along {source}. Bursts and trends show where the model is wrong."
    );
    Figure::new("One-step errors").caption(caption).with_all(panels)
}

pub(super) fn autocorrelation(errors: &PredictionErrors) -> Figure {
    let panels = errors.states.iter().take(MAX_STATES).map(|state| {
        let points = (1..).map(f64::from).zip(state.residual_autocorrelation.iter().copied());
        Panel::new(Axis::new("lag", "rows"), Axis::new("", "").limits(-1.0, 1.0))
            .title(&state.name)
            .with(Series::line("", points).colour(Colour::Blue).marked())
    });
    let caption = "Near 0 if nothing predictable is left. Sensor noise alone gives down to −0.5 at \
                   lag 1, and a pattern matters only where the errors are large.";
    Figure::new("Autocorrelation of the one-step errors").caption(caption).with_all(panels)
}
