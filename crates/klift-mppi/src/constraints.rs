//! State limits and obstacles, and the margin that plans keep from them.

use klift_core::lanes::{Cpu, math};
use klift_core::{Error, Interval, Lanes, Logged, Matrix, Real, Task};

use crate::frame::Frame;
use crate::tube::Width;
use crate::{Obstacles, Step};

/// The margin on the first step, in root-mean-square errors of one-step prediction.
const FIRST_MARGIN: f64 = 3.0;
/// The margin grows with the square root of the step up to this step, so that a plan leaves the
/// next one room to correct an error.
const GROWING_STEPS: usize = 9;
/// The most that a margin takes of the half-range between two limits.
const LARGEST_MARGIN: f64 = 0.5;
/// About how many ticks a prediction error is remembered for.
const REMEMBERED_TICKS: f64 = 50.0;
/// Even an exact model is taken to err by this share of each move, which covers rounding.
const LEAST_ERROR: f64 = 1e-3;

/// What a rollout must keep to. Its *violation* is how far it enters the margins, summed over steps.
pub(crate) struct Constraints {
    limits: Vec<Limit>,
    field: Option<Field>,
    /// Per state, the root-mean-square error of one-step prediction: at first, and lately.
    logged_errors: Vec<f64>,
    errors: Vec<f64>,
}

struct Limit {
    state: usize,
    interval: Interval,
    /// The excess that counts as a violation of 1.
    unit: f64,
}

struct Field {
    obstacles: Obstacles,
    plane: [usize; 2],
    unit: f64,
}

/// Where each sample of a tile was on the previous step, and how much room it had there.
pub(crate) struct Trail {
    position: [Lanes; 2],
    room: Lanes,
}

impl Trail {
    pub(crate) const EMPTY: Self = Self { position: [Lanes::ZERO; 2], room: Lanes::ZERO };
}

impl Constraints {
    pub(crate) fn new(
        task: &Task,
        logged: Option<&Logged>,
        obstacles: Option<Obstacles>,
    ) -> Result<Self, Error> {
        let limited = task.states.iter().enumerate().filter(|(_, s)| s.limits != Interval::ALL);
        let limits = limited.map(|(state, asked)| {
            let interval = asked.limits;
            let deviation = logged.map_or(0.0, |logged| logged.states[state].deviation);
            let to_limit =
                (asked.target - interval.low).abs().min((interval.high - asked.target).abs());
            let scales = [interval.half_range(), deviation, to_limit];
            let unit = scales.into_iter().find(|scale| scale.is_normal()).unwrap_or(1.0);
            Limit { state, interval, unit }
        });
        let field = obstacles.map(|obstacles| Field::new(task, obstacles)).transpose()?;
        let error = |state: usize| logged.map_or(0.0, |logged| logged.residuals[state].rms);
        let errors: Vec<f64> = (0..task.states.len()).map(error).collect();
        Ok(Self {
            limits: limits.collect(),
            field: field.filter(|field| !field.obstacles.shapes.is_empty()),
            logged_errors: errors.clone(),
            errors,
        })
    }

    pub(crate) fn read(&self, state: usize) -> bool {
        self.limits.iter().any(|limit| limit.state == state)
            || self.field.as_ref().is_some_and(|field| field.plane.contains(&state))
    }

    pub(crate) fn reset(&mut self) {
        self.errors.copy_from_slice(&self.logged_errors);
    }

    /// Learns from a step that led from `before` to `measured`, where `predicted` was expected.
    pub(crate) fn observe(
        &mut self,
        frame: &Frame,
        before: &[f64],
        predicted: &[f64],
        measured: &[f64],
    ) {
        for (index, (state, rms)) in frame.states.iter().zip(&mut self.errors).enumerate() {
            let error = state.difference(measured[index], predicted[index]).abs()
                + LEAST_ERROR * state.difference(predicted[index], before[index]).abs();
            let mean_square = rms.powi(2) + (error.powi(2) - rms.powi(2)) / REMEMBERED_TICKS;
            if mean_square.is_finite() {
                *rms = mean_square.sqrt();
            }
        }
    }

    /// Whether a physical `state` is within every limit and clear of every obstacle.
    pub(crate) fn admit(&self, frame: &Frame, state: &[f64]) -> bool {
        let within = |limit: &Limit| {
            frame.states[limit.state].excess(state[limit.state], limit.interval) == 0.0
        };
        let clear = |field: &Field| field.obstacles.distance(field.plane.map(|i| state[i])) >= 0.0;
        self.limits.iter().all(within) && self.field.as_ref().is_none_or(clear)
    }

    /// Whether every state of a physical `path` is admitted.
    pub(crate) fn admit_path(&self, frame: &Frame, path: &Matrix) -> bool {
        path.iter_rows().all(|state| self.admit(frame, state))
    }

    /// Begins a tile's trail at its starting `state`.
    #[inline(always)]
    pub(crate) fn start(&self, cpu: Cpu, frame: &Frame, state: &[Lanes], trail: &mut Trail) {
        if let Some(field) = &self.field {
            *trail = field.trail(cpu, frame, state);
        }
    }

    /// Adds one step's violation to `sum`. The margin is the wider of the tube and a few recent errors.
    #[inline(always)]
    pub(crate) fn add(
        &self,
        cpu: Cpu,
        step: &Step<Lanes>,
        tube: Option<Width>,
        trail: &mut Trail,
        sum: &mut Lanes,
    ) {
        if self.limits.is_empty() && self.field.is_none() {
            return;
        }
        let growth = FIRST_MARGIN * (step.ahead().min(GROWING_STEPS) as f64).sqrt();
        for limit in &self.limits {
            let reach = tube.map(|tube| (tube.radius, tube.reach[limit.state]));
            limit.add(step, margin(growth * self.errors[limit.state], reach), sum);
        }
        if let Some(field @ Field { plane: [x, y], .. }) = &self.field {
            let reach = tube.map(|tube| (tube.radius, tube.reach[*x].hypot(tube.reach[*y])));
            field.add(
                cpu,
                step,
                margin(growth * self.errors[*x].max(self.errors[*y]), reach),
                trail,
                sum,
            );
        }
    }
}

#[inline(always)]
fn margin(least: f64, tube: Option<(&Lanes, f64)>) -> Lanes {
    match tube {
        Some((radius, reach)) => (*radius * reach).at_least(Lanes::constant(least)),
        None => Lanes::constant(least),
    }
}

impl Limit {
    #[inline(always)]
    fn add(&self, step: &Step<Lanes>, margin: Lanes, sum: &mut Lanes) {
        let (state, interval) = (&step.state[self.state], self.interval);
        let margin = margin.at_most(Lanes::constant(LARGEST_MARGIN * interval.half_range()));
        let excess = if step.frame.states[self.state].angle && interval.is_bounded() {
            if interval.half_range() >= std::f64::consts::PI {
                return;
            }
            let middle = step.frame.relative(self.state, interval.middle()) as f32;
            Lanes::from_fn(|lane| math::wrap_angle(state[lane] - middle).abs())
                - interval.half_range()
        } else {
            let origin = step.frame.origin[self.state];
            let (low, high) = (interval.low - origin, interval.high - origin);
            (*state - high).at_least(-*state + low)
        };
        *sum += (excess + margin).at_least(Lanes::ZERO) * self.unit.recip();
    }
}

impl Field {
    fn new(task: &Task, obstacles: Obstacles) -> Result<Self, Error> {
        obstacles.validate()?;
        let [x, y] = obstacles.plane.each_ref().map(|name| task.signals.state_index(name));
        Ok(Self { plane: [x?, y?], unit: obstacles.size(), obstacles })
    }

    #[inline(always)]
    fn trail(&self, cpu: Cpu, frame: &Frame, state: &[Lanes]) -> Trail {
        let [x, y] = self.plane;
        let origin = [frame.origin[x], frame.origin[y]];
        let room = self.obstacles.distances(cpu, origin, [&state[x], &state[y]]);
        Trail { position: [state[x], state[y]], room }
    }

    /// A distance changes no faster than the position, so along a move of length `s` from room `a`
    /// to room `b` there is at least `(a + b − s)/2`. That keeps a step from jumping a thin wall.
    #[inline(always)]
    fn add(&self, cpu: Cpu, step: &Step<Lanes>, margin: Lanes, trail: &mut Trail, sum: &mut Lanes) {
        let next = self.trail(cpu, step.frame, step.state);
        let (dx, dy) = (next.position[0] - trail.position[0], next.position[1] - trail.position[1]);
        let room = (trail.room + next.room - (dx.square() + dy.square()).sqrt()) * 0.5;
        *sum += (-room + margin).at_least(Lanes::ZERO) * self.unit.recip();
        *trail = next;
    }
}
