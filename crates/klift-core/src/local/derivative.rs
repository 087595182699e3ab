//! Derivatives by central differences, extrapolated to a step of zero.

use crate::{Matrix, State};

/// The first step, as a share of the variable's scale. It is long, which keeps rounding small.
const FIRST_STEP: f64 = 0.125;

/// How often the step may be halved. Only a kink or a very wrong scale needs more than six.
const MAX_HALVINGS: usize = 24;

/// The most extrapolations of one difference. Each adds two to its order.
const MAX_EXTRAPOLATIONS: usize = 5;

/// The error that is accepted, relative to the derivative or else to the ratio of the scales.
const TOLERANCE: f64 = 1e-11;

/// The rounding error of a prediction, relative to its size.
pub(super) const ROUNDING: f64 = 8.0 * f64::EPSILON;

/// Differentiates functions whose values are states, by Richardson's extrapolation. A linear
/// function takes four evaluations, and a smooth one about ten.
pub(super) struct Differentiator {
    states: Vec<State>,
    scales: Vec<f64>,
    above: Vec<f64>,
    below: Vec<f64>,
    /// Per state, the latest difference and its extrapolations.
    tableau: Matrix,
    /// Per state, the estimated error of the best derivative so far, or 0 once that is accepted.
    errors: Vec<f64>,
}

impl Differentiator {
    pub(super) fn new(states: &[State], scales: &[f64]) -> Self {
        let zeros = vec![0.0; states.len()];
        Self {
            states: states.to_vec(),
            scales: scales.to_vec(),
            tableau: Matrix::zeros(states.len(), MAX_EXTRAPOLATIONS + 1),
            above: zeros.clone(),
            below: zeros.clone(),
            errors: zeros,
        }
    }

    /// Writes the derivative of `function(variable, values)` at `point`, or NaN where it has none.
    pub(super) fn differentiate(
        &mut self,
        mut function: impl FnMut(f64, &mut [f64]),
        point: f64,
        scale: f64,
        derivative: &mut [f64],
    ) {
        self.tableau.as_mut_slice().fill(f64::NAN);
        self.errors.fill(f64::INFINITY);
        derivative.fill(f64::NAN);
        let mut step = FIRST_STEP * scale;
        for _ in 0..MAX_HALVINGS {
            let (high, low) = (point + step, point - step);
            function(high, &mut self.above);
            function(low, &mut self.below);
            for (index, best) in derivative.iter_mut().enumerate() {
                if self.errors[index] > 0.0 {
                    self.extrapolate(index, high - low, scale, best);
                }
            }
            if self.errors.iter().all(|&error| error == 0.0) {
                return;
            }
            step /= 2.0;
        }
    }

    fn extrapolate(&mut self, index: usize, span: f64, scale: f64, best: &mut f64) {
        let (above, below) = (self.above[index], self.below[index]);
        let error = &mut self.errors[index];
        let mut estimate = self.states[index].difference(above, below) / span;
        let mut divisor = 3.0;
        for entry in self.tableau.row_mut(index) {
            let change = estimate - std::mem::replace(entry, estimate);
            estimate += change / divisor;
            if change.abs() < *error {
                (*best, *error) = (estimate, change.abs());
            }
            divisor = 4.0 * divisor + 3.0;
        }
        let rounding = ROUNDING * (above.abs() + below.abs()) / span;
        if *error <= TOLERANCE * best.abs().max(self.scales[index] / scale) + rounding {
            *error = if best.is_finite() { 0.0 } else { f64::INFINITY };
        }
    }
}
