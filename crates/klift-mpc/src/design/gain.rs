//! The Riccati gain of a design: found from scratch at set-up, and tracked within a tick.

use klift_core::Matrix;
use klift_core::dense::{Cholesky, Lu};
use klift_riccati::{Error, Iteration, Problem};

use super::Design;
use super::leak::{Choice, choose};

/// A gain that does not stabilise the new model is improved by rounds of value iteration.
const VALUE_STEPS_PER_ROUND: usize = 16;
const MAX_ROUNDS: usize = 48;
/// Kleinman's method doubles its digits, so a change this small is its last.
const CONVERGED: f64 = 1e-7;

pub(super) struct Gain {
    /// The design's model, shrunk by `√β`, and its weights.
    problem: Problem,
    iteration: Iteration,
    previous_gain: Matrix,
    product: Matrix,
    curvature: Matrix,
    cholesky: Cholesky,
    /// `I − β(A − BK)`.
    settling: Matrix,
    settling_factors: Lu,
    /// The right-hand sides `[βB·L⁻ᵀ, (1 − β)I, βE]`, and then where `ξ` settles.
    settled: Matrix,
}

impl Gain {
    /// Sets up the weights. A change weight `D` adds `(u − previous)ᵀD(u − previous)`.
    pub(super) fn new(design: &Design) -> Self {
        let (frame, size, inputs) = (&design.frame, design.frame.size(), design.frame.inputs());
        let (mut q, mut s) = (Matrix::zeros(size, size), Matrix::zeros(size, inputs));
        let mut r = Matrix::diagonal(&design.input_weights);
        for (&state, &weight) in frame.tracked.iter().zip(&design.state_weights) {
            q[(state, state)] = weight;
        }
        for (input, previous) in (frame.window_len()..size).enumerate() {
            let weight = frame.task.inputs[input].change_weight * frame.drive_scales[input].powi(2);
            (q[(previous, previous)], s[(previous, input)]) = (weight, -weight);
            r[(input, input)] += weight;
        }
        let square = || Matrix::zeros(size, size);
        Self {
            problem: Problem::new(square(), Matrix::zeros(size, inputs), q, r).with_cross_term(s),
            iteration: Iteration::new(size, inputs),
            previous_gain: design.gain.clone(),
            product: Matrix::zeros(inputs, design.settled.cols()),
            curvature: Matrix::zeros(inputs, inputs),
            cholesky: Cholesky::new(inputs),
            settling: square(),
            settling_factors: Lu::new(size),
            settled: Matrix::zeros(size, design.settled.cols()),
        }
    }

    /// Completes a design whose model is set, and returns its closed loop's time constant in ticks.
    pub(super) fn solve(&mut self, design: &mut Design) -> Result<f64, Error> {
        self.set_model(design, 1.0);
        let Choice { solution, leak, time_constant } = choose(&self.problem, &design.frame)?;
        (design.cost, design.gain, design.discount) =
            (solution.p, solution.k, (1.0 - leak).powi(2));
        self.complete(design).ok_or(Error::SingularInput)?;
        Ok(time_constant)
    }

    /// Completes a design from the gain of an `earlier` one, without allocating.
    pub(super) fn track(&mut self, earlier: &Design, design: &mut Design) -> Option<()> {
        self.set_model(design, design.discount.sqrt());
        let Design { cost, gain, .. } = design;
        cost.copy_from(&earlier.cost);
        gain.copy_from(&earlier.gain);
        // A cost on everything reveals a mode that has only now become unstable.
        cost.add_diagonal(self.problem.q.max_abs());
        for _ in 0..MAX_ROUNDS {
            self.previous_gain.copy_from(&*gain);
            if self.iteration.kleinman_step(&self.problem, cost, gain).is_err() {
                for _ in 0..VALUE_STEPS_PER_ROUND {
                    self.iteration.value_step(&self.problem, cost, gain).ok()?;
                }
                continue;
            }
            self.previous_gain -= gain;
            if self.previous_gain.norm() <= CONVERGED * gain.norm() {
                self.iteration.kleinman_step(&self.problem, cost, gain).ok()?;
                return self.complete(design);
            }
        }
        None
    }

    fn set_model(&mut self, design: &Design, shrink: f64) {
        self.problem.a.copy_from(design.a.dense());
        self.problem.b.copy_from(design.b_t.t());
        self.problem.a *= shrink;
        self.problem.b *= shrink;
    }

    /// Derives the rest of a design from `P` and `K`.
    fn complete(&mut self, design: &mut Design) -> Option<()> {
        design.cost *= design.discount;
        self.product.set_product(&design.b_t, &design.cost);
        self.curvature.copy_from(&self.problem.r);
        self.curvature.add_symmetric_product(1.0, &self.product, design.b_t.t());
        self.cholesky.factor(&self.curvature).ok()?;
        design.push_gain.as_mut_slice().fill(0.0);
        design.push_gain.add_diagonal(1.0);
        self.cholesky.solve_upper_matrix(&mut design.push_gain);

        self.settling.copy_from(design.a.dense());
        self.settling.add_product(-1.0, design.b_t.t(), &design.gain);
        self.settling *= -design.discount;
        self.settling.add_diagonal(1.0);
        design.adjoint_settling.factor(self.settling.t()).ok()?;
        self.settling_factors.factor(&self.settling).ok()?;
        self.find_settled(design);
        design.settled.is_finite().then_some(())
    }

    fn find_settled(&mut self, design: &mut Design) {
        let (size, inputs) = (design.frame.size(), design.frame.inputs());
        self.product.set_product(design.b_t.t(), &design.push_gain);
        self.settled.as_mut_slice().fill(0.0);
        self.settled.set_block(0, 0, &self.product);
        self.settled.set_block(0, inputs + size, &design.e);
        self.settled *= design.discount;
        (0..size).for_each(|entry| self.settled[(entry, inputs + entry)] = 1.0 - design.discount);
        self.settling_factors.solve_matrix(&mut self.settled);
        self.product.set_zeros(inputs, self.settled.cols());
        self.product.set_block(0, 0, &design.push_gain);
        self.product.add_product(-1.0, &design.gain, &self.settled);
        design.settled.set_block(0, 0, &self.settled);
        design.settled.set_block(size, 0, &self.product);
    }
}
