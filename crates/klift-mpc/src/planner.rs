//! The least corrections that keep the forecast within its limits.

use klift_core::dense::{axpy, dot, max_abs};
use klift_core::{Interval, Logged, Matrix, Tick};
use klift_qp::{LeastDistance, Outcome, Violation};

use crate::channels::{Channel, Walker};
use crate::design::Design;
use crate::extent::Extent;
use crate::tube::Tube;

/// A plan keeps this far inside a state's limits, in its scale, so that rounding never carries it
/// over. A learned model's own error is added, up to the larger figure.
const LEAST_MARGIN: f64 = 1e-12;
const GREATEST_MARGIN: f64 = 1e-6;
/// So is this share of the state's own size, which counts when it has a large offset.
const ROUNDING: f64 = 64.0 * f64::EPSILON;

/// An input's early effect on a state counts as a flaw of the fit while it is below both the model's
/// error and this share of its effect over the horizon. Limits are not chased with such effects.
const DOUBTFUL_EFFECT: f64 = 0.05;

/// How a tick's plan turned out.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Report {
    /// For how many ticks the plan heeds the limits: 0 if it is only the saturated forecast.
    pub(crate) reach: usize,
    /// Whether the plan meets every row, a tube's terminal set included.
    pub(crate) is_exact: bool,
    /// Whether the state limits, as narrowed by a tube, had to be softened or cut short.
    pub(crate) concedes: bool,
    /// The worst excess over a state's own limits.
    pub(crate) violation: Option<Violation>,
    pub(crate) iterations: usize,
}

/// One channel's limits on this tick.
#[derive(Clone, Copy, Debug)]
struct Limit {
    range: Interval,
    margin: f64,
    /// The model's usual one-step error.
    noise: f64,
    /// The first tick on which the limit is heeded.
    first_tick: usize,
}

/// Which limits a tube narrows.
#[derive(Clone, Copy, PartialEq)]
enum Reserve {
    Everywhere,
    /// Outside the tube, recovery needs all of the input. On less, the plan of an unstable plant runs away.
    StatesOnly,
}

#[derive(Clone, Debug)]
pub(crate) struct Planner {
    extent: Extent,
    pub(crate) tube: Option<Tube>,
    solver: LeastDistance,
    walker: Walker,
    limits: Vec<Limit>,
    bounds: Vec<Interval>,
    /// Per input, every channel on each tick after a unit push on the first.
    impulses: Matrix,
    /// The correction on each planned tick, and then a tube's lasting one.
    corrections: Vec<f64>,
    scratch: Vec<f64>,
}

impl Planner {
    pub(crate) fn new(
        design: &Design,
        extent: Extent,
        tube: Option<Tube>,
        logged: Option<&Logged>,
    ) -> Self {
        let walker = Walker::new(&design.frame);
        let limit = |channel: &Channel| {
            let (margin, noise) = match *channel {
                Channel::State(state) => {
                    let residual = logged.map(|logged| logged.residuals[state]).unwrap_or_default();
                    let scale = design.frame.scales[state];
                    (
                        (LEAST_MARGIN + residual.max / scale).min(GREATEST_MARGIN),
                        residual.rms / scale,
                    )
                }
                _ => (0.0, 0.0),
            };
            Limit { range: Interval::ALL, margin, noise, first_tick: 0 }
        };
        let mut planner = Self {
            extent,
            tube,
            solver: LeastDistance::new(extent.rows(), extent.variables()),
            limits: walker.channels.iter().map(limit).collect(),
            bounds: vec![Interval::ALL; extent.rows()],
            impulses: Matrix::zeros(extent.inputs, extent.limited_ticks() * extent.channels),
            corrections: vec![0.0; extent.variables()],
            scratch: vec![0.0; extent.variables()],
            walker,
        };
        for row in 0..extent.planned * extent.channels {
            if matches!(planner.walker.channels[row % extent.channels], Channel::State(_)) {
                planner.solver.soften(row, 1.0);
            }
        }
        planner.pose(design);
        planner
    }

    pub(crate) fn adopt(&mut self, design: &Design) {
        if let Some(tube) = &mut self.tube {
            tube.adopt(design);
        }
        self.pose(design);
    }

    pub(crate) fn reset(&mut self) {
        self.solver.reset();
    }

    /// Corrects the forecast `values`. If a solve fails, the limits are heeded for half as many
    /// ticks, and so on: far ahead, an unstable plant that is past recovery outgrows `f64`.
    pub(crate) fn plan(&mut self, design: &Design, tick: &Tick, values: &[f64]) -> Report {
        self.set_bounds(design, tick, Reserve::Everywhere);
        let mut report = Report { reach: self.extent.planned, ..Report::default() };
        let mut outcome = match self.tube {
            Some(_) => self.solver.solve_exactly(values, &self.bounds),
            None => self.solver.solve(values, &self.bounds),
        };
        report.iterations = self.solver.iterations();
        report.is_exact = outcome == Outcome::Solved;
        let mut shorter = report.reach / 2;
        if self.tube.is_some() && !outcome.has_solution() {
            self.set_bounds(design, tick, Reserve::StatesOnly);
            shorter = report.reach;
        }
        while !outcome.has_solution() && report.reach > 0 {
            (report.reach, shorter) = (shorter, shorter / 2);
            self.bounds[report.reach * self.extent.channels..].fill(Interval::ALL);
            outcome = self.solver.solve(values, &self.bounds);
            report.iterations += self.solver.iterations();
        }
        self.corrections.copy_from_slice(self.solver.solution());
        if !outcome.has_solution() {
            self.corrections.fill(0.0);
        }
        if outcome != Outcome::Solved || report.reach < self.extent.planned {
            report.violation = self.worst_violation(design, values);
            report.concedes =
                report.violation.is_some() || self.tube.is_some() && outcome == Outcome::Softened;
        }
        if self.extent.tail.is_some() {
            let weight = self.lasting_weight();
            self.corrections[self.extent.planned * self.extent.inputs..]
                .iter_mut()
                .for_each(|c| *c *= weight);
        }
        report
    }

    /// Writes the plan's first input.
    pub(crate) fn first_input(&self, design: &Design, values: &[f64], input: &mut [f64]) {
        let correction = &self.corrections[..self.extent.inputs];
        for (index, input) in input.iter_mut().enumerate() {
            *input = values[index] + dot(design.push_gain.row(index), correction);
        }
    }

    /// Adds the corrections to the forecast's pushes.
    pub(crate) fn correct(&self, pushes: &mut Matrix) {
        axpy(&mut pushes.as_mut_slice()[..self.corrections.len()], 1.0, &self.corrections);
    }

    /// The lasting correction per unit of its variable, which pays for it once per tick of the tail.
    fn lasting_weight(&self) -> f64 {
        (1.0 + self.extent.tail.unwrap_or(0) as f64).sqrt().recip()
    }

    fn pose(&mut self, design: &Design) {
        let Extent { planned, channels, inputs, .. } = self.extent;
        for input in 0..inputs {
            self.walker.clear();
            let push = &mut self.scratch[..inputs];
            push.fill(0.0);
            for (tick, values) in
                self.impulses.row_mut(input).chunks_exact_mut(channels).enumerate()
            {
                push[input] = f64::from(tick == 0);
                self.walker.step(design, push, &[], values);
            }
        }
        let weight = self.lasting_weight();
        let row = &mut self.scratch[..self.extent.variables()];
        for channel in 0..channels {
            row.fill(0.0);
            for tick in 0..self.extent.limited_ticks() {
                // Each correction is a tick older than in the row before, and the last lasts.
                let (own, lasting) = row.split_at_mut(planned * inputs);
                axpy(lasting, weight, &own[own.len() - lasting.len()..]);
                own.copy_within(..own.len() - inputs, inputs);
                own.iter_mut()
                    .zip(self.impulses.column(tick * channels + channel))
                    .for_each(|(entry, impulse)| *entry = impulse);
                self.solver.set_row(tick * channels + channel, row);
            }
        }
        match self.tube {
            Some(_) => self.pose_steady_rows(design),
            None => self.find_first_ticks(),
        }
    }

    fn pose_steady_rows(&mut self, design: &Design) {
        let (first_row, weight) =
            (self.extent.limited_ticks() * self.extent.channels, self.lasting_weight());
        let row = &mut self.scratch[..self.extent.variables()];
        for (index, channel) in self.walker.channels.iter().enumerate() {
            row.fill(0.0);
            if let Some(entry) = channel.settled_entry(&design.frame) {
                let lasting = &mut row[self.extent.planned * self.extent.inputs..];
                axpy(lasting, weight, &design.settled.row(entry)[..self.extent.inputs]);
            }
            self.solver.set_row(first_row + index, row);
        }
    }

    /// Finds, for each state, when the inputs start to have an effect that can be believed.
    fn find_first_ticks(&mut self) {
        let Extent { planned, channels, inputs, .. } = self.extent;
        // The pushes that it takes to move any input by its scale.
        let first_inputs = self.impulses.iter_rows().map(|row| max_abs(&row[..inputs]));
        for (channel, limit) in self.limits.iter_mut().enumerate() {
            let effect = |tick: usize| -> f64 {
                let responses = self.impulses.column(tick * channels + channel);
                responses.zip(first_inputs.clone()).map(|(state, input)| state.abs() / input).sum()
            };
            let doubt =
                limit.noise.min(DOUBTFUL_EFFECT * (0..planned).map(effect).fold(0.0, f64::max));
            limit.first_tick = (0..planned).position(|tick| effect(tick) >= doubt).unwrap_or(0);
        }
    }

    fn set_bounds(&mut self, design: &Design, tick: &Tick, reserve: Reserve) {
        let (frame, channels) = (&design.frame, self.extent.channels);
        for (index, (limit, channel)) in
            self.limits.iter_mut().zip(&self.walker.channels).enumerate()
        {
            limit.range = channel.limits(frame, tick.state);
            let rounding = match *channel {
                Channel::State(state) => {
                    ROUNDING * (frame.anchor[state] / frame.scales[state]).abs()
                }
                _ => 0.0,
            };
            let usual = limit.range.narrowed(limit.margin + rounding);
            let is_reserved =
                reserve == Reserve::Everywhere || matches!(channel, Channel::State(_));
            let tube = self.tube.as_ref().filter(|_| is_reserved);
            for (step, bound) in self.bounds[index..].iter_mut().step_by(channels).enumerate() {
                *bound = match tube {
                    Some(tube) => usual.narrowed(tube.margin(step, index)),
                    None if step < limit.first_tick => Interval::ALL,
                    None => usual,
                };
            }
            // The supervisor has already weighed the first tick's limits against its rate limits.
            match *channel {
                Channel::Input(input) => {
                    self.bounds[index] = frame.input_bounds(input, tick.bounds[input]);
                }
                Channel::Change(_) => self.bounds[index] = Interval::ALL,
                Channel::State(_) => {}
            }
        }
    }

    fn worst_violation(&self, design: &Design, values: &[f64]) -> Option<Violation> {
        let Extent { planned, channels, inputs, .. } = self.extent;
        let (mut worst, mut largest) = (None, 0.0);
        for (index, (channel, limit)) in self.walker.channels.iter().zip(&self.limits).enumerate() {
            let Channel::State(state) = *channel else { continue };
            let mut controllable = false;
            for tick in 0..planned {
                let impulse = |age: usize| self.impulses.column(age * channels + index);
                let corrections = self.corrections.chunks_exact(inputs).take(tick + 1).enumerate();
                let effects =
                    corrections.flat_map(|(at, c)| impulse(tick - at).zip(c).map(|(i, c)| i * c));
                let value = values[tick * channels + index] + effects.sum::<f64>();
                let excess = (value - limit.range.clamp(value)).abs();
                controllable |= impulse(tick).any(|response| response != 0.0);
                if excess > GREATEST_MARGIN && excess > largest {
                    let in_units = excess * design.frame.scales[state];
                    worst =
                        Some(Violation { state, step: tick + 1, excess: in_units, controllable });
                    largest = excess;
                }
            }
        }
        worst
    }
}
