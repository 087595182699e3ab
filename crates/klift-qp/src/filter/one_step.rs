//! The filter for one step of an affine model that may change on every tick.

use klift_core::dense::{axpy, dot};
use klift_core::{Error, Interval, Matrix};

use super::{Verdict, Violation};
use crate::{Outcome, Solver};

/// The largest weight of the ellipsoid against the request, when both have unit curvature.
const MAX_PULL: f64 = 1e10;
/// The least such weight that is tried. A smaller one would not move the input.
const MIN_PULL: f64 = 1e-16;
/// Halvings of the weight's exponent, which leave it within 1e-10 of its true value.
const BISECTIONS: usize = 40;

/// The set `xᵀ·shape·x ≤ radius²`. A contraction by `γ` asks for `radius = γ·‖x‖`, in that norm.
#[derive(Clone, Copy, Debug)]
pub struct Ellipsoid<'a> {
    /// Symmetric and positive semidefinite.
    pub shape: &'a Matrix,
    /// Not negative.
    pub radius: f64,
}

/// One step `x⁺ = drift + gain·u`, and what it must keep, from the most important down.
#[derive(Clone, Copy, Debug)]
pub struct Safety<'a> {
    /// The next state at `u = 0`.
    pub drift: &'a [f64],
    /// One row per state and one column per input.
    pub gain: &'a Matrix,
    /// Where each input must lie on this tick: its limits, narrowed by its rate limits.
    pub input_bounds: &'a [Interval],
    /// Where each next state must lie. Empty if no state has limits.
    pub state_limits: &'a [Interval],
    /// A contraction or tube condition on the next state.
    pub ellipsoid: Option<Ellipsoid<'a>>,
}

/// Finds the input nearest to a request that keeps one step [safe](Safety), for any number of
/// inputs, without allocating.
///
/// The input bounds always hold exactly. A request that is safe passes unchanged, bit for bit.
///
/// ```
/// use klift_core::{Interval, Matrix};
/// use klift_qp::{Filter, Safety};
///
/// let mut filter = Filter::new(&[1.0], &[1.0])?;
/// let safety = Safety {
///     drift: &[0.9],
///     gain: &Matrix::identity(1),
///     input_bounds: &[Interval::symmetric(1.0)],
///     state_limits: &[Interval::symmetric(1.0)],
///     ellipsoid: None,
/// };
/// let mut input = [0.5];
/// let verdict = filter.apply(&safety, &mut input);
/// assert!((input[0] - 0.1).abs() < 1e-12 && verdict.violation.is_none());
/// # Ok::<(), klift_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Filter {
    state_scales: Vec<f64>,
    input_scales: Vec<f64>,
    solver: Solver,
    /// The identity, then the gain.
    constraints: Matrix,
    bounds: Vec<Interval>,
    /// `shape·gain`.
    shaped_gain: Matrix,
    hessian: Matrix,
    linear: Vec<f64>,
    request: Vec<f64>,
    next: Vec<f64>,
}

impl Filter {
    /// Takes a typical size for each state and each input's half-range. Changes to inputs, and
    /// excesses of states, are compared after division by these.
    pub fn new(state_scales: &[f64], input_scales: &[f64]) -> Result<Self, Error> {
        if !state_scales.iter().chain(input_scales).all(|scale| scale.is_normal() && *scale > 0.0) {
            return Err(Error::invalid("the filter's scales", "must be positive and finite"));
        }
        let (states, inputs) = (state_scales.len(), input_scales.len());
        let mut solver = Solver::with_size(inputs + states, inputs);
        for (state, &scale) in state_scales.iter().enumerate() {
            solver.soften(inputs + state, scale);
        }
        Ok(Self {
            state_scales: state_scales.to_vec(),
            input_scales: input_scales.to_vec(),
            solver,
            constraints: Matrix::from_fn(inputs + states, inputs, |row, col| f64::from(row == col)),
            bounds: vec![Interval::ALL; inputs + states],
            shaped_gain: Matrix::zeros(states, inputs),
            hessian: Matrix::zeros(inputs, inputs),
            linear: vec![0.0; inputs],
            request: vec![0.0; inputs],
            next: vec![0.0; states],
        })
    }

    /// Replaces the request in `input` by the nearest safe input, or else the least unsafe.
    ///
    /// Panics if a shape disagrees with the scales that the filter was made with.
    pub fn apply(&mut self, safety: &Safety, input: &mut [f64]) -> Verdict {
        self.request.copy_from_slice(input);
        self.accept_request(safety, input);
        let mut verdict = Verdict::default();
        if !(self.keeps_limits(safety) && self.is_inside(safety)) {
            verdict = self.correct(safety, input).unwrap_or_else(|| {
                self.accept_request(safety, input);
                Verdict { failed: true, ..verdict }
            });
        }
        let changes = input.iter().zip(&self.request).zip(&self.input_scales);
        let change =
            changes.map(|((new, old), scale)| (new - old).abs() / scale).fold(0.0, f64::max);
        Verdict { change, ..verdict }
    }

    fn accept_request(&mut self, safety: &Safety, input: &mut [f64]) {
        input.copy_from_slice(&self.request);
        self.predict(safety, input);
    }

    /// Clamps `input`, and finds the state that it leads to.
    fn predict(&mut self, safety: &Safety, input: &mut [f64]) {
        input.iter_mut().zip(safety.input_bounds).for_each(|(u, bound)| *u = bound.clamp(*u));
        self.next.copy_from_slice(safety.drift);
        safety.gain.add_applied(1.0, input, &mut self.next);
    }

    fn keeps_limits(&self, safety: &Safety) -> bool {
        self.next.iter().all(|x| x.is_finite())
            && safety.state_limits.iter().zip(&self.next).all(|(limits, &x)| limits.contains(x))
    }

    fn is_inside(&self, safety: &Safety) -> bool {
        safety
            .ellipsoid
            .is_none_or(|set| set.shape.quadratic_form(&self.next) <= set.radius.powi(2))
    }

    fn correct(&mut self, safety: &Safety, input: &mut [f64]) -> Option<Verdict> {
        self.pose(safety);
        let outcome = self.solve(safety, 0.0, input)?;
        let violation =
            if outcome == Outcome::Softened { self.worst_violation(safety) } else { None };
        if violation.is_some() {
            // What the limits had to concede is not conceded again for the ellipsoid's sake.
            let rows = self.bounds[input.len()..].iter_mut().zip(safety.gain.iter_rows());
            for (bound, gain) in rows {
                let reached = dot(gain, input);
                *bound = Interval::new(bound.low.min(reached), bound.high.max(reached));
            }
        }
        let outside_ellipsoid = !self.is_inside(safety) && !self.pull_inside(safety, input)?;
        Some(Verdict { violation, outside_ellipsoid, ..Verdict::default() })
    }

    fn pose(&mut self, safety: &Safety) {
        let (input_rows, state_rows) = self.bounds.split_at_mut(self.request.len());
        input_rows.copy_from_slice(safety.input_bounds);
        state_rows.fill(Interval::ALL);
        for ((row, limits), drift) in
            state_rows.iter_mut().zip(safety.state_limits).zip(safety.drift)
        {
            *row = Interval::new(limits.low - drift, limits.high - drift);
        }
        self.constraints.set_block(self.request.len(), 0, safety.gain);
        match safety.ellipsoid {
            Some(set) => self.shaped_gain.set_product(set.shape, safety.gain),
            None => self.shaped_gain.as_mut_slice().fill(0.0),
        }
    }

    /// Minimises `‖u − request‖² + pull·x⁺ᵀ·shape·x⁺` within the limits.
    fn solve(&mut self, safety: &Safety, pull: f64, input: &mut [f64]) -> Option<Outcome> {
        self.hessian.set_product(safety.gain.t(), &self.shaped_gain);
        self.hessian *= pull;
        for (index, scale) in self.input_scales.iter().enumerate() {
            self.hessian[(index, index)] += scale.powi(-2);
            self.linear[index] = -self.request[index] * scale.powi(-2);
        }
        for (row, drift) in self.shaped_gain.iter_rows().zip(safety.drift) {
            axpy(&mut self.linear, pull * drift, row);
        }
        self.solver.set_matrices(&self.hessian, &self.constraints);
        let outcome = self.solver.solve(&self.linear, &self.bounds);
        input.copy_from_slice(self.solver.solution());
        self.predict(safety, input);
        outcome.has_solution().then_some(outcome)
    }

    /// Bisects on the ellipsoid's multiplier. Returns whether the ellipsoid can be reached.
    fn pull_inside(&mut self, safety: &Safety, input: &mut [f64]) -> Option<bool> {
        let column_curvature = |(index, scale): (usize, &f64)| {
            let products = safety.gain.column(index).zip(self.shaped_gain.column(index));
            products.map(|(gain, shaped)| gain * shaped).sum::<f64>() * scale * scale
        };
        let curvature: f64 = self.input_scales.iter().enumerate().map(column_curvature).sum();
        if !curvature.is_normal() {
            return Some(false);
        }
        let (mut weak, mut strong) = (MIN_PULL, MAX_PULL);
        self.solve(safety, strong / curvature, input)?;
        if !self.is_inside(safety) {
            return Some(false);
        }
        for _ in 0..BISECTIONS {
            let pull = (weak * strong).sqrt();
            self.solve(safety, pull / curvature, input)?;
            *(if self.is_inside(safety) { &mut strong } else { &mut weak }) = pull;
        }
        self.solve(safety, strong / curvature, input).map(|_| true)
    }

    fn worst_violation(&self, safety: &Safety) -> Option<Violation> {
        let violations =
            safety.state_limits.iter().zip(&self.next).enumerate().map(|(state, (limits, &x))| {
                let controllable = safety.gain.row(state).iter().any(|&gain| gain != 0.0);
                Violation { state, step: 1, excess: (x - limits.clamp(x)).abs(), controllable }
            });
        let share = |violation: &Violation| violation.excess / self.state_scales[violation.state];
        violations.filter(|v| v.excess > 0.0).max_by(|a, b| share(a).total_cmp(&share(b)))
    }
}
