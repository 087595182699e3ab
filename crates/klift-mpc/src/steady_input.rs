//! The input that holds this tick's targets under this tick's load.
//!
//! The steady-state search that places the anchor is too slow for every tick, and knows nothing of
//! an estimated load. But every steady state of the linear model is where the closed loop settles
//! under some constant push, so the nearest one is a QP with one variable per input.

use klift_core::dense::{Cholesky, axpy};
use klift_core::{Interval, Matrix};
use klift_qp::Solver;

use crate::design::Design;
use crate::situation::Situation;

/// The weight that keeps spare inputs near the anchor. No other curvature exceeds 1, since a
/// constant push `v` costs `‖v‖²` per tick.
const ANCHOR_WEIGHT: f64 = 1e-9;

#[derive(Clone, Debug)]
pub(crate) struct SteadyInput {
    solver: Solver,
    /// How the settled inputs depend on the push.
    by_push: Matrix,
    /// Minus the cost's gradient in the push, by each target.
    pull: Matrix,
    hessian: Matrix,
    cholesky: Cholesky,
    push_by_target: Matrix,
    /// How the steady input follows the targets, where no limit interferes.
    pub(crate) by_target: Matrix,
    /// The push that leads to the nearest steady state.
    pub(crate) push: Vec<f64>,
    misses: Vec<f64>,
    linear: Vec<f64>,
    bounds: Vec<Interval>,
}

impl SteadyInput {
    pub(crate) fn new(design: &Design) -> Self {
        let (inputs, tracked) = (design.frame.inputs(), design.frame.tracked.len());
        let mut steady = Self {
            solver: Solver::with_size(inputs, inputs),
            by_push: Matrix::zeros(inputs, inputs),
            pull: Matrix::zeros(inputs, tracked),
            hessian: Matrix::zeros(inputs, inputs),
            cholesky: Cholesky::new(inputs),
            push_by_target: Matrix::zeros(inputs, tracked),
            by_target: Matrix::zeros(inputs, tracked),
            push: vec![0.0; inputs],
            misses: vec![0.0; tracked],
            linear: vec![0.0; inputs],
            bounds: vec![Interval::ALL; inputs],
        };
        steady.adopt(design);
        steady
    }

    pub(crate) fn adopt(&mut self, design: &Design) {
        let (size, inputs) = (design.frame.size(), design.frame.inputs());
        self.by_push.copy_from(design.settled.view(size..size + inputs, 0..inputs));
        self.hessian.set_zeros(inputs, inputs);
        for (index, &state) in design.frame.tracked.iter().enumerate() {
            let response = &design.settled.row(state)[..inputs];
            for input in 0..inputs {
                self.pull[(input, index)] = design.state_weights[index] * response[input];
                axpy(self.hessian.row_mut(input), self.pull[(input, index)], response);
            }
        }
        self.hessian.add_diagonal(ANCHOR_WEIGHT);
        self.solver.set_matrices(&self.hessian, &self.by_push);
        self.push_by_target.copy_from(&self.pull);
        match self.cholesky.factor(&self.hessian) {
            Ok(()) => self.cholesky.solve_matrix(&mut self.push_by_target),
            Err(_) => self.push_by_target.as_mut_slice().fill(0.0),
        }
        self.by_target.set_product(&self.by_push, &self.push_by_target);
    }

    /// Sets the situation's steady input. If no input within the limits holds the system still,
    /// it is the anchor's.
    pub(crate) fn solve(&mut self, design: &Design, situation: &mut Situation) {
        let frame = &design.frame;
        self.push.fill(0.0);
        for ((miss, &state), target) in
            self.misses.iter_mut().zip(&frame.tracked).zip(situation.targets())
        {
            *miss = design.settle(state, &self.push, situation) - target;
        }
        self.pull.apply(&self.misses, &mut self.linear);
        for (input, bound) in self.bounds.iter_mut().enumerate() {
            let limits = frame.input_bounds(input, frame.task.inputs[input].limits);
            let unpushed = design.settle(frame.size() + input, &self.push, situation);
            *bound = Interval::new(limits.low - unpushed, limits.high - unpushed);
        }
        let is_held = self.solver.solve(&self.linear, &self.bounds).has_solution();
        if is_held {
            self.push.copy_from_slice(self.solver.solution());
        }
        for input in 0..frame.inputs() {
            let settled = design.settle(frame.size() + input, &self.push, situation);
            situation.steady_input_mut()[input] = if is_held { settled } else { 0.0 };
        }
    }
}
