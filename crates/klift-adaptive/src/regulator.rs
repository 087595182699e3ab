//! The gains, which follow the model a few steps per tick.

use klift_core::{Archive, Matrix};
use klift_riccati::{Iteration, Problem, lqr};
use klift_stream::Turn;

use crate::safeguard::Guard;
use crate::surrogate::{Design, Situation};
use crate::{ContractionTarget, GainUpdate, Settings};

/// A step that moves the cost to go by less than this share leaves the rest to the next tick...
const CLOSE: f64 = 1e-3;
/// ...and after one below this, nothing is done until the model changes.
const CONVERGED: f64 = 1e-7;
/// Enough single steps of value iteration to stabilise what can be.
const APPROACH_TICKS: usize = 500;
/// A cost to go this many times the weights belongs to a model that cannot be stabilised.
const DIVERGED: f64 = 1e9;
/// The same for its coupling to the features, compared with the cost to go.
const COUPLING_DIVERGED: f64 = 100.0;
/// The features, which a rough model gets wrong first, move an input by at most this share of its
/// half-range.
const FEATURE_AUTHORITY: f64 = 0.3;

/// `u = −Ks − K_y y`, from the cost to go `sᵀPs + 2sᵀP_y y`.
///
/// The input cannot move `y`, so the Riccati equation splits: `P` and `K` are those of `(A, B)`
/// alone, and then `Z = PG + P_y F`, `K_y = (R + BᵀPB)⁻¹BᵀZ` and `P_y = (A − BK)ᵀZ`.
pub(crate) struct Regulator {
    update: GainUpdate,
    /// The model is divided by this, so that its closed loop contracts by it.
    decay: f64,
    guard: Option<Guard>,
    problem: Problem,
    iteration: Iteration,
    cost: Matrix,
    gain: Matrix,
    coupling: Matrix,
    feature_gain: Matrix,
    /// `(R + BᵀPB)⁻¹Bᵀ`.
    response: Matrix,
    closed_loop: Matrix,
    is_converged: bool,
    /// The latest update found no gain, so an earlier one stands.
    is_holding: bool,
    previous_gain: Matrix,
    previous: Matrix,
    forcing: Matrix,
    pushed: Matrix,
}

impl Regulator {
    /// Starts with no gain.
    pub(crate) fn new(design: &Design, settings: &Settings, dt: f64) -> Self {
        let (states, inputs, features) = (design.a.rows(), design.b.cols(), design.g.cols());
        let (decay, target) = match settings.contraction {
            ContractionTarget::None => (1.0, None),
            ContractionTarget::Rate(rate) => ((-rate * dt).exp(), Some((-rate * dt).exp())),
            ContractionTarget::Factor(gamma) => (1.0, Some(gamma)),
        };
        Self {
            update: settings.gain,
            decay,
            guard: target.map(|gamma| Guard::new(gamma, settings.safeguard, (states, inputs))),
            problem: Problem::new(
                design.a.clone(),
                design.b.clone(),
                design.q.clone(),
                design.r.clone(),
            ),
            iteration: Iteration::new(states, inputs),
            cost: design.q.clone(),
            gain: Matrix::zeros(inputs, states),
            coupling: Matrix::zeros(states, features),
            feature_gain: Matrix::zeros(inputs, features),
            response: Matrix::zeros(inputs, states),
            closed_loop: design.a.clone(),
            is_converged: false,
            is_holding: false,
            previous_gain: Matrix::zeros(inputs, states),
            previous: Matrix::zeros(states, states.max(features)),
            forcing: Matrix::zeros(states, features),
            pushed: Matrix::zeros(states, features),
        }
    }

    /// Jumps to the solution for `design`.
    pub(crate) fn solve(&mut self, design: &Design) -> Result<(), klift_riccati::Error> {
        self.pose(design);
        let solution = lqr(&self.problem)?;
        (self.cost, self.gain) = (solution.p, solution.k);
        design.close(&self.gain, &mut self.closed_loop);
        Ok(())
    }

    /// Takes many ticks' steps at once, for a design that may have no exact solution.
    pub(crate) fn approach(&mut self, design: &Design) {
        (0..APPROACH_TICKS).for_each(|_| self.update(design, false));
    }

    /// `P`.
    pub(crate) fn cost(&self) -> &Matrix {
        &self.cost
    }

    /// `K`.
    pub(crate) fn gain(&self) -> &Matrix {
        &self.gain
    }

    /// `A − BK`.
    pub(crate) fn closed_loop(&self) -> &Matrix {
        &self.closed_loop
    }

    pub(crate) fn is_holding(&self) -> bool {
        self.is_holding
    }

    /// Writes the input that a linear term `2pᵀs⁺` in the cost to go asks for.
    pub(crate) fn respond_to(&self, costate: &[f64], input: &mut [f64]) {
        input.fill(0.0);
        self.response.add_applied(-1.0 / self.decay, costate, input);
    }

    /// Follows a turn of the features from `first` on.
    pub(crate) fn follow(&mut self, turn: &Turn, first: usize) {
        turn.apply_to_columns(&mut self.coupling, first);
    }

    /// Takes this tick's steps towards the gains of `design`.
    pub(crate) fn update(&mut self, design: &Design, has_changed: bool) {
        if self.is_converged && !has_changed {
            return;
        }
        self.pose(design);
        self.previous_gain.copy_from(&self.gain);
        let moved = self.iterate().filter(|_| self.cost.max_abs() < DIVERGED * design.q.max_abs());
        self.is_holding = moved.is_none();
        if self.is_holding {
            self.cost.copy_from(&design.q);
            self.gain.copy_from(&self.previous_gain);
            self.drop_features();
        } else if let Some(guard) = &mut self.guard {
            guard.apply(design, &self.cost, &self.previous_gain, &mut self.gain);
        }
        design.close(&self.gain, &mut self.closed_loop);
        self.is_converged =
            moved.is_some_and(|moved| moved.max(self.update_features(design)) < CONVERGED);
    }

    /// Writes `u`.
    pub(crate) fn act(&self, situation: &Situation, input: &mut [f64]) {
        self.feature_gain.apply(&situation.features, input);
        for (input, preview) in input.iter_mut().zip(&situation.preview) {
            let lifted = if input.is_finite() {
                input.clamp(-FEATURE_AUTHORITY, FEATURE_AUTHORITY)
            } else {
                0.0
            };
            *input = preview - lifted;
        }
        self.gain.add_applied(-1.0, &situation.state, input);
    }

    pub(crate) fn archive(&mut self, archive: &mut Archive) {
        archive.numbers("cost to go", self.cost.as_mut_slice());
        archive.numbers("gain", self.gain.as_mut_slice());
        archive.numbers("feature coupling", self.coupling.as_mut_slice());
        archive.numbers("feature gain", self.feature_gain.as_mut_slice());
        archive.numbers("response", self.response.as_mut_slice());
        archive.numbers("closed loop", self.closed_loop.as_mut_slice());
        archive.flag("gain held", &mut self.is_holding);
        archive.flag("gain converged", &mut self.is_converged);
        // The state may be resumed under other weights, whose gain is still to be found.
        let mut weights = [self.problem.q.norm(), self.problem.r.norm(), self.decay];
        let own = weights;
        archive.numbers("weights", &mut weights);
        self.is_converged &= weights == own;
    }

    fn pose(&mut self, design: &Design) {
        let Problem { a, b, q, .. } = &mut self.problem;
        for (own, posed, scale) in
            [(a, &design.a, self.decay), (b, &design.b, self.decay), (q, &design.q, 1.0)]
        {
            own.as_mut_slice().copy_from_slice(posed.as_slice());
            *own *= scale.recip();
        }
    }

    /// Returns the share by which the last step moved `P`.
    fn iterate(&mut self) -> Option<f64> {
        let Self { iteration, problem, cost, gain, previous, .. } = self;
        let steps = match self.update {
            GainUpdate::Riccati(steps) => steps,
            GainUpdate::Kleinman => 1,
        };
        let mut moved = f64::INFINITY;
        for _ in 0..steps {
            previous.copy_from(&*cost);
            if self.update != GainUpdate::Kleinman
                || iteration.kleinman_step(problem, cost, gain).is_err()
            {
                iteration.value_step(problem, cost, gain).ok()?;
            }
            // The diagonal measures each state against its own cost, however small that is.
            let change = |index| (previous[(index, index)] / cost[(index, index)] - 1.0_f64).abs();
            moved = (0..cost.rows()).map(change).fold(0.0, f64::max);
            if moved < CLOSE {
                break;
            }
        }
        Some(moved)
    }

    /// Returns the share by which the last step moved `P_y`.
    fn update_features(&mut self, design: &Design) -> f64 {
        self.response.copy_from(self.problem.b.t());
        self.iteration.curvature().solve_matrix(&mut self.response);
        if design.g.cols() == 0 {
            return 0.0;
        }
        self.forcing.set_product(&self.cost, &design.g);
        self.forcing *= self.decay.recip();
        let steps = if let GainUpdate::Riccati(steps) = self.update { steps } else { 1 };
        let mut moved = 0.0;
        for _ in 0..steps {
            self.pushed.as_mut_slice().copy_from_slice(self.forcing.as_slice());
            self.pushed.add_product(1.0, &self.coupling, &design.f);
            self.previous.copy_from(&self.coupling);
            self.coupling.set_product(self.iteration.closed_loop().t(), &self.pushed);
            self.previous -= &self.coupling;
            moved = self.previous.norm() / self.cost.norm();
            if moved < CLOSE {
                break;
            }
        }
        self.feature_gain.set_product(&self.response, &self.pushed);
        if self.coupling.max_abs() < COUPLING_DIVERGED * self.cost.max_abs() {
            return moved;
        }
        self.drop_features();
        1.0
    }

    fn drop_features(&mut self) {
        self.coupling.as_mut_slice().fill(0.0);
        self.feature_gain.as_mut_slice().fill(0.0);
    }
}
