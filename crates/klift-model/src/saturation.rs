//! What a relifted model does at the edge of its training data.

use klift_core::{Episode, Error, Real, Summary};
use klift_lift::{Basis, Source};
use serde::{Deserialize, Serialize};

use crate::{Model, Parts};

/// Features stay exact this far past the logged range, as a share of it. A finite log never quite
/// reaches the edges of the region that it samples.
const MARGIN: f64 = 0.05;
/// A state is at an end of its range within this share of the range, and near it within the next.
const AT_END: f64 = 0.005;
const NEAR_END: f64 = 0.05;
/// An end is a stop if this share of the rows is at it, and more than are only near it.
const DWELLING_SHARE: f64 = 0.01;

/// The limits of a relifted model, in scaled units. Inside them it is the model without them.
///
/// - **Features** read each variable clamped to its range. The variables themselves run on, so far
///   from the data the model is linear in the state, and cannot blow up as a polynomial does.
/// - **Stops** are ends that a state cannot be driven past, such as the rim of a tank. They act in
///   [`Simulator`](crate::Simulator) and [`Model::predict`]. Controllers plan without them, so that
///   a limit or a target beyond one still counts, and an input never seems to have no effect.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Saturation {
    ranges: Vec<Range>,
    stops: Vec<Stop>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Range {
    variable: usize,
    low: f64,
    high: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stop {
    variable: usize,
    increment: usize,
    at: f64,
    upper: bool,
}

impl Saturation {
    /// Saturates the features at the range of finite `episodes`. Angles have no range.
    pub fn of_features(basis: &Basis, episodes: &[Episode]) -> Self {
        let mut ranges: Vec<Range> = Vec::new();
        let variables = basis.variables();
        for (variable, source) in variables.iter().map(|variable| variable.source).enumerate() {
            if let Some(&newer) = ranges.iter().find(|r| variables[r.variable].source == source) {
                ranges.push(Range { variable, ..newer });
            } else if !matches!(source, Source::Sine(_) | Source::Cosine(_)) {
                let range = Summary::of(values(basis, source, episodes)).range;
                let margin = MARGIN * (range.high - range.low);
                ranges.push(Range { variable, low: range.low - margin, high: range.high + margin });
            }
        }
        Self { ranges, stops: Vec::new() }
    }

    /// Adds a stop at each end of a plain state's range where `episodes` dwell. There may be none.
    pub fn with_stops(mut self, basis: &Basis, episodes: &[Episode]) -> Self {
        for (increment, source) in basis.increments().into_iter().enumerate() {
            let variable = basis.variables().iter().position(|v| v.source == source);
            let (Source::State(_), Some(variable)) = (source, variable) else { continue };
            let values = values(basis, source, episodes);
            let (range, rows) = (Summary::of(values.clone()).range, values.clone().count());
            for (at, upper) in [(range.low, false), (range.high, true)] {
                let within = |share: f64| {
                    let reach = share * (range.high - range.low);
                    values.clone().filter(|value| (value - at).abs() < reach).count()
                };
                let dwelling = within(AT_END);
                if dwelling as f64 >= DWELLING_SHARE * rows as f64
                    && dwelling > (within(NEAR_END) - dwelling).max(2)
                {
                    self.stops.push(Stop { variable, increment, at, upper });
                }
            }
        }
        self
    }

    /// Whether any state has a stop.
    pub fn has_stops(&self) -> bool {
        !self.stops.is_empty()
    }

    pub(crate) fn validate(&self, basis: &Basis) -> Result<(), Error> {
        let (variables, increments) = (basis.variables(), basis.increments());
        let range = |r: &Range| r.variable < variables.len() && (r.high - r.low).is_finite();
        let stop = |stop: &Stop| {
            let variable = variables.get(stop.variable).filter(|variable| variable.lag == 0);
            let moved = variable.is_some_and(|v| increments.get(stop.increment) == Some(&v.source));
            moved && stop.at.is_finite()
        };
        if self.ranges.iter().all(|r| range(r) && r.low <= r.high) && self.stops.iter().all(stop) {
            return Ok(());
        }
        Err(Error::invalid("the saturation", "has a wrong index or number"))
    }

    /// Clamps the variables of `z` to their ranges.
    #[inline(always)]
    pub(crate) fn clamp<R: Real>(&self, z: &mut [R]) {
        for &Range { variable, low, high } in &self.ranges {
            z[variable] = z[variable].at_least(R::constant(low)).at_most(R::constant(high));
        }
    }

    /// The derivative of [`clamp`](Self::clamp) at `z`, in reverse.
    #[inline(always)]
    pub(crate) fn pull_back_clamp<R: Real>(&self, z: &[R], adjoint: &mut [R]) {
        let zero = R::constant(0.0);
        for &Range { variable, low, high } in &self.ranges {
            let above_low = z[variable].select_less(R::constant(low), zero, adjoint[variable]);
            adjoint[variable] = R::constant(high).select_less(z[variable], zero, above_low);
        }
    }

    /// Cuts short the `increments` that would carry `z` past a stop. A state that is already past
    /// one goes no further, and is not pulled back.
    #[inline(always)]
    pub(crate) fn stop<R: Real>(&self, z: &[R], increments: &mut [R]) {
        for stop in &self.stops {
            let outward = increments[stop.increment] * stop.sign();
            increments[stop.increment] = outward.at_most(stop.room(z)) * stop.sign();
        }
    }

    /// The derivative of [`stop`](Self::stop), in reverse, from the `increments` that it left.
    #[inline(always)]
    pub(crate) fn pull_back_stop<R: Real>(
        &self,
        z: &[R],
        increments: &[R],
        adjoint: &mut [R],
        increments_adjoint: &mut [R],
    ) {
        let zero = R::constant(0.0);
        for stop in &self.stops {
            let (room, by_increment) = (stop.room(z), &mut increments_adjoint[stop.increment]);
            let outward = increments[stop.increment] * stop.sign();
            let by_room = outward.select_less(room, zero, *by_increment);
            *by_increment -= by_room;
            adjoint[stop.variable] -= zero.select_less(room, by_room, zero);
        }
    }
}

impl Stop {
    #[inline(always)]
    fn sign(&self) -> f64 {
        if self.upper { 1.0 } else { -1.0 }
    }

    /// How far the state may still move outward.
    #[inline(always)]
    fn room<R: Real>(&self, z: &[R]) -> R {
        ((z[self.variable] - self.at) * -self.sign()).at_least(R::constant(0.0))
    }
}

impl Model {
    /// This relifted model with `saturation` in place of its own.
    pub fn with_saturation(&self, saturation: Saturation) -> Result<Self, crate::Error> {
        Self::new(Parts { saturation: Some(saturation), ..self.parts().clone() })
    }

    /// The model that controllers plan on.
    pub(crate) fn without_stops(&self) -> Self {
        let mut model = self.clone();
        if self.parts().saturation.as_ref().is_some_and(Saturation::has_stops) {
            let saturation = &mut std::sync::Arc::make_mut(&mut model.parts).saturation;
            saturation.iter_mut().for_each(|saturation| saturation.stops.clear());
        }
        model
    }
}

/// The scaled values that a state, its change or a drive takes in `episodes`.
fn values(
    basis: &Basis,
    source: Source,
    episodes: &[Episode],
) -> impl Iterator<Item = f64> + Clone {
    let is_state = matches!(source, Source::State(_));
    let rows = move |episode: &Episode| if is_state { episode.len() } else { episode.pairs(0) };
    let value = move |episode: &Episode, row: usize| match source {
        Source::Drive(drive) => episode.drives()[(row, drive)],
        Source::Change(state) => {
            let at = |row| episode.states()[(row, state)];
            basis.signals().states[state].difference(at(row + 1), at(row))
        }
        _ => episode.states()[(row, source.index())],
    };
    let scale = basis.scale(source);
    episodes.iter().flat_map(move |e| (0..rows(e)).map(move |row| scale.apply(value(e, row))))
}
