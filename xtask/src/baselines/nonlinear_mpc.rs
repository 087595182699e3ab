//! Nonlinear MPC on the true equations.

use std::cell::RefCell;

use klift_core::dense::{axpy, dot};
use klift_core::{Controller, Interval, Matrix, Predictor, Status, Tick};
use klift_plants::Plant;
use klift_riccati::{Problem as Riccati, Solution, lqr};
use optimization_engine::Problem;
use optimization_engine::constraints::Rectangle;
use optimization_engine::panoc::{PANOCCache, PANOCOptimizer};

use super::{goal, input_limits, input_weights, state_weights};
use crate::Result;
use crate::streaming::linearised;

/// The solver stops when a gradient step is this short, or after so many iterations. Tighter
/// settings take longer, and lower no closed-loop cost by more than a percent.
const TOLERANCE: f64 = 1e-5;
const MOST_ITERATIONS: usize = 20;
const REMEMBERED_STEPS: usize = 10;
/// The step of the forward differences. The plants' signals are all of order 1.
const DIFFERENCE_STEP: f64 = 1e-7;
/// The solver sees each input's range as this one. It probes the curvature by a step in proportion to
/// each variable, which near 0 would be lost in the rounding of the differences.
const RANGE: [f64; 2] = [1.0, 2.0];

/// Single shooting by PANOC, warm-started, with the Riccati cost of the linearisation at the end.
pub struct NonlinearMpc {
    shooting: RefCell<Shooting>,
    cache: PANOCCache,
    /// The inputs within [`RANGE`], tick after tick, and their bounds.
    plan: Vec<f64>,
    lowest: Vec<f64>,
    highest: Vec<f64>,
}

/// The cost of a plan, and its gradient.
struct Shooting {
    predictor: Box<dyn Predictor>,
    goal: Vec<f64>,
    steady_input: Vec<f64>,
    limits: Vec<Interval>,
    q: Matrix,
    r: Vec<f64>,
    terminal: Solution,
    /// The states along `simulated`, from the measured one on.
    states: Matrix,
    simulated: Vec<f64>,
    /// The same plan in physical units, a row for each tick.
    inputs: Matrix,
    cost: f64,
    costate: Vec<f64>,
    /// A state and an input, and the cost's slope along each.
    point: Vec<f64>,
    slopes: Vec<f64>,
    scratch: Vec<f64>,
}

impl NonlinearMpc {
    /// Plans the plant's standard task over `horizon` ticks.
    pub fn new(plant: &dyn Plant, horizon: usize) -> Result<Self> {
        let (task, [a, b]) = (plant.task(), linearised(plant)?);
        let (states, inputs) = (task.states.len(), task.inputs.len());
        let (q, r) = (Matrix::diagonal(&state_weights(&task)), input_weights(&task));
        let len = horizon * inputs;
        let shooting = Shooting {
            predictor: plant.predictor(),
            goal: goal(&task),
            steady_input: plant.steady_input(),
            terminal: lqr(&Riccati::new(a, b, q.clone(), Matrix::diagonal(&r)))?,
            limits: input_limits(&task),
            q,
            r,
            states: Matrix::zeros(horizon + 1, states),
            simulated: vec![f64::NAN; len],
            inputs: Matrix::zeros(horizon, inputs),
            cost: 0.0,
            costate: vec![0.0; states],
            point: vec![0.0; states + inputs],
            slopes: vec![0.0; states + inputs],
            scratch: vec![0.0; states],
        };
        let [lowest, highest] = RANGE.map(|end| vec![end; len]);
        let cache = PANOCCache::new(len, TOLERANCE, REMEMBERED_STEPS);
        let shooting = RefCell::new(shooting);
        let mut mpc = Self { shooting, cache, plan: lowest.clone(), lowest, highest };
        mpc.reset();
        Ok(mpc)
    }
}

impl Controller for NonlinearMpc {
    fn control(&mut self, tick: &Tick, input: &mut [f64]) -> Status {
        self.shooting.get_mut().start(tick.state);
        let limits = Rectangle::new(Some(&self.lowest), Some(&self.highest));
        let gradient = |plan: &[f64], gradient: &mut [f64]| {
            self.shooting.borrow_mut().gradient(plan, gradient);
            Ok(())
        };
        let cost = |plan: &[f64], cost: &mut f64| {
            *cost = self.shooting.borrow_mut().simulate(plan);
            Ok(())
        };
        let solver = PANOCOptimizer::new(Problem::new(&limits, gradient, cost), &mut self.cache);
        if solver.with_max_iter(MOST_ITERATIONS).solve(&mut self.plan).is_err() {
            self.reset();
            return Status::Failed;
        }
        let shooting = self.shooting.get_mut();
        shooting.simulate(&self.plan);
        input.copy_from_slice(shooting.inputs.row(0));
        self.plan.copy_within(input.len().., 0);
        let last = self.plan.len() - input.len();
        shooting.continue_by_lqr(&mut self.plan[last..]);
        Status::Ok
    }

    fn reset(&mut self) {
        let Shooting { steady_input, limits, .. } = self.shooting.get_mut();
        let steady =
            steady_input.iter().zip(&*limits).map(|(&input, &limits)| encode(input, limits));
        self.plan.iter_mut().zip(steady.cycle()).for_each(|(entry, steady)| *entry = steady);
    }
}

fn encode(input: f64, limits: Interval) -> f64 {
    RANGE[0] + (limits.clamp(input) - limits.low) / (limits.high - limits.low)
}

fn decode(entry: f64, limits: Interval) -> f64 {
    limits.low + (entry - RANGE[0]) * (limits.high - limits.low)
}

impl Shooting {
    fn start(&mut self, state: &[f64]) {
        self.states.row_mut(0).copy_from_slice(state);
        self.simulated.fill(f64::NAN);
    }

    /// The solver asks for the cost and the gradient at the same plan, so the latest is kept.
    fn simulate(&mut self, plan: &[f64]) -> f64 {
        if self.simulated == plan {
            return self.cost;
        }
        self.simulated.copy_from_slice(plan);
        self.cost = 0.0;
        let planned = plan.iter().zip(self.limits.iter().cycle());
        for (input, (&entry, &limits)) in self.inputs.as_mut_slice().iter_mut().zip(planned) {
            *input = decode(entry, limits);
        }
        for step in 0..self.inputs.rows() {
            let input = self.inputs.row(step);
            let (now, next) = self.states.two_rows_mut(step, step + 1);
            self.predictor.predict(now, input, next);
            let efforts = input.iter().zip(&self.steady_input).zip(&self.r);
            self.cost += efforts.map(|((u, steady), r)| r * (u - steady).powi(2)).sum::<f64>();
            self.deviate(step + 1);
            self.cost += self.weight(step + 1).quadratic_form(&self.scratch);
        }
        self.cost
    }

    /// By the adjoint recursion, with each step's Jacobian from forward differences.
    fn gradient(&mut self, plan: &[f64], gradient: &mut [f64]) {
        self.simulate(plan);
        let (states, inputs) = (self.goal.len(), self.r.len());
        self.slopes.fill(0.0);
        for (step, gradient) in gradient.chunks_mut(inputs).enumerate().rev() {
            self.deviate(step + 1);
            let mut costate = std::mem::take(&mut self.costate);
            costate.copy_from_slice(&self.slopes[..states]);
            self.weight(step + 1).add_applied(2.0, &self.scratch, &mut costate);
            self.costate = costate;
            self.pull_back(step);
            for (index, slope) in gradient.iter_mut().enumerate() {
                let effort = self.inputs[(step, index)] - self.steady_input[index];
                *slope = self.slopes[states + index] + 2.0 * self.r[index] * effort;
                *slope *= self.limits[index].high - self.limits[index].low;
            }
        }
    }

    /// Writes the slopes of `costate·next` by this step's state and input.
    fn pull_back(&mut self, step: usize) {
        let states = self.goal.len();
        self.point[..states].copy_from_slice(self.states.row(step));
        self.point[states..].copy_from_slice(self.inputs.row(step));
        for entry in 0..self.point.len() {
            let value = self.point[entry];
            self.point[entry] += DIFFERENCE_STEP;
            let (state, input) = self.point.split_at(states);
            self.predictor.predict(state, input, &mut self.scratch);
            self.point[entry] = value;
            axpy(&mut self.scratch, -1.0, self.states.row(step + 1));
            self.slopes[entry] = dot(&self.costate, &self.scratch) / DIFFERENCE_STEP;
        }
    }

    /// Writes what LQR would do after the simulated plan, as the next plan's last entries.
    fn continue_by_lqr(&mut self, entries: &mut [f64]) {
        self.deviate(self.inputs.rows());
        entries.copy_from_slice(&self.steady_input);
        self.terminal.k.add_applied(-1.0, &self.scratch, entries);
        entries.iter_mut().zip(&self.limits).for_each(|(it, &limits)| *it = encode(*it, limits));
    }

    /// Puts a row's deviation from the goal into `scratch`.
    fn deviate(&mut self, row: usize) {
        self.scratch.copy_from_slice(self.states.row(row));
        axpy(&mut self.scratch, -1.0, &self.goal);
    }

    fn weight(&self, row: usize) -> &Matrix {
        if row + 1 == self.states.rows() { &self.terminal.p } else { &self.q }
    }
}
