//! The contraction test, and the repair of a gain that fails it.

use klift_core::Matrix;
use klift_core::dense::Lu;
use klift_riccati::Contraction;

use crate::Safeguard;
use crate::surrogate::Design;

/// The shares of the step to a new gain that backtracking tries.
const STEPS: [f64; 4] = [0.5, 0.25, 0.125, 0.0];
/// Bisections of the way to the gain that contracts most.
const BISECTIONS: usize = 8;

/// Holds `Cᵀ P C ⪯ γ² P` for `C = A − BK`, where it can.
pub(crate) struct Guard {
    gamma: f64,
    safeguard: Safeguard,
    contraction: Contraction,
    /// The other end of the line of gains that is searched.
    other: Matrix,
    trial: Matrix,
    closed_loop: Matrix,
    weighted: Matrix,
    factor: Lu,
}

impl Guard {
    pub(crate) fn new(gamma: f64, safeguard: Safeguard, (states, inputs): (usize, usize)) -> Self {
        Self {
            gamma,
            safeguard,
            contraction: Contraction::new(states),
            other: Matrix::zeros(inputs, states),
            trial: Matrix::zeros(inputs, states.max(inputs)),
            closed_loop: Matrix::zeros(states, states),
            weighted: Matrix::zeros(inputs, states),
            factor: Lu::new(inputs),
        }
    }

    /// Tests `gain`, and repairs it if it fails.
    pub(crate) fn apply(
        &mut self,
        design: &Design,
        cost: &Matrix,
        previous: &Matrix,
        gain: &mut Matrix,
    ) {
        self.other.copy_from(previous);
        let achieved = self.measure(design, cost, gain, 1.0);
        if achieved <= self.gamma {
            return;
        }
        let share = match self.safeguard {
            Safeguard::Backtrack => self.backtrack(design, cost, gain, achieved),
            Safeguard::Project => self.project(design, cost, gain),
        };
        if share < 1.0 {
            self.blend(gain, share);
            gain.copy_from(&self.trial);
        }
    }

    fn backtrack(&mut self, design: &Design, cost: &Matrix, gain: &Matrix, achieved: f64) -> f64 {
        let mut best = (achieved, 1.0);
        for share in STEPS {
            let achieved = self.measure(design, cost, gain, share);
            if achieved <= self.gamma {
                return share;
            } else if achieved < best.0 {
                best = (achieved, share);
            }
        }
        best.1
    }

    /// `K = (BᵀPB)⁻¹BᵀPA` makes `CᵀPC` least in every direction at once, and the contraction is
    /// convex in `K`, so if any gain passes then one on the line to it does.
    fn project(&mut self, design: &Design, cost: &Matrix, gain: &Matrix) -> f64 {
        self.weighted.set_product(design.b.t(), cost);
        self.trial.set_product(&self.weighted, &design.b);
        if self.factor.factor(&self.trial).is_err() {
            return 1.0;
        }
        self.other.set_product(&self.weighted, &design.a);
        self.factor.solve_matrix(&mut self.other);
        if self.measure(design, cost, gain, 0.0) > self.gamma {
            return 1.0;
        }
        let (mut passes, mut fails) = (0.0_f64, 1.0);
        for _ in 0..BISECTIONS {
            let middle = passes.midpoint(fails);
            *(if self.measure(design, cost, gain, middle) <= self.gamma {
                &mut passes
            } else {
                &mut fails
            }) = middle;
        }
        passes
    }

    /// The contraction with this share of `gain`, and the rest of the other one.
    fn measure(&mut self, design: &Design, cost: &Matrix, gain: &Matrix, share: f64) -> f64 {
        self.blend(gain, share);
        design.close(&self.trial, &mut self.closed_loop);
        self.contraction.factor(&self.closed_loop, cost).unwrap_or(f64::INFINITY)
    }

    fn blend(&mut self, gain: &Matrix, share: f64) {
        self.trial.copy_from(gain);
        self.trial *= share;
        self.trial.add_scaled(1.0 - share, &self.other);
    }
}
