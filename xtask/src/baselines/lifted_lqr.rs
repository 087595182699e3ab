//! LQR on the matrices of batch EDMD.

use klift_core::dense::axpy;
use klift_core::{Controller, Matrix, Status, Task, Tick};
use klift_model::Model;
use klift_riccati::{Iteration, Problem, spectral_radius};

use super::{goal, input_weights};
use crate::Result;

/// The ticks that the gain looks ahead. A fit often has modes that grow and that no input reaches, so
/// that the Riccati equation has no solution, while a long finite horizon still gives a good gain.
const HORIZON: usize = 200;

/// `u = u* − K·(z − z*)`, where `z*` is the lifted goal. A tick is one lift and one product, which is
/// the least that a Koopman controller can do.
pub struct LiftedLqr {
    model: Model,
    gain: Matrix,
    /// The spectral radius of the model's closed loop, below which no norm contracts.
    gamma: f64,
    lifted_goal: Vec<f64>,
    steady_input: Vec<f64>,
    z: Vec<f64>,
    scratch: Vec<f64>,
}

impl LiftedLqr {
    /// The regulator of a linear model with plain states.
    pub fn new(model: Model, task: &Task, steady_input: Vec<f64>) -> Result<Self> {
        let matrices = model.lifted_matrices().ok_or("the model has no lifted matrices")?;
        let (size, scaling) = (model.lifted_size(), model.dictionary().basis().scaling());
        let states = task.states.iter().zip(&scaling.states);
        let mut q: Vec<f64> = states.map(|(state, it)| state.weight * it.scale.powi(2)).collect();
        q.resize(size, 0.0);
        let b = Matrix::from_fn(size, task.inputs.len(), |row, input| {
            matrices.b[(row, input)] / scaling.drives[input].scale
        });
        let r = Matrix::diagonal(&input_weights(task));
        let problem = Problem::new(matrices.a, b, Matrix::diagonal(&q), r);
        let (mut cost, mut gain) = (problem.q.clone(), Matrix::zeros(task.inputs.len(), size));
        let mut iteration = Iteration::new(size, task.inputs.len());
        // Should the cost overflow, the gain of the longest horizon that does not is the one to use.
        (0..HORIZON).try_for_each(|_| iteration.value_step(&problem, &mut cost, &mut gain)).ok();
        Ok(Self {
            gamma: spectral_radius(&(&problem.a - &(&problem.b * &gain)))?,
            gain,
            lifted_goal: model.lift(&goal(task)),
            steady_input,
            z: vec![0.0; size],
            scratch: vec![0.0; model.dictionary().scratch_len()],
            model,
        })
    }
}

impl Controller for LiftedLqr {
    fn control(&mut self, tick: &Tick, input: &mut [f64]) -> Status {
        self.model.lift_into(tick.window, &mut self.z, &mut self.scratch);
        axpy(&mut self.z, -1.0, &self.lifted_goal);
        input.copy_from_slice(&self.steady_input);
        self.gain.add_applied(-1.0, &self.z, input);
        Status::Ok
    }

    fn diagnostics(&self, report: &mut dyn FnMut(&str, f64)) {
        report("gamma", self.gamma);
    }
}
