//! Limited-memory BFGS with a backtracking line search.

use std::collections::VecDeque;

use klift_core::dense::{axpy, dot};

/// The steps that are remembered.
const MEMORY: usize = 30;
/// The first step aims to take this much off the value, which is a logarithm.
const FIRST_GAIN: f64 = 0.05;
/// A step must gain this share of what its slope promises.
const SUFFICIENT_GAIN: f64 = 1e-4;
const BACKTRACK: f64 = 0.25;
const TRIALS: usize = 8;

/// Minimises a function. It gives its value and writes its gradient, or `None` where it
/// is not finite.
pub(super) struct Lbfgs {
    point: Vec<f64>,
    value: f64,
    gradient: Vec<f64>,
    /// Past steps with the changes of gradient over them, newest first.
    history: VecDeque<(Vec<f64>, Vec<f64>)>,
    /// The inverse curvature that is assumed where the history shows none.
    scale: f64,
}

impl Lbfgs {
    /// Starts at the origin, if the function is finite there.
    pub(super) fn new(
        len: usize,
        mut function: impl FnMut(&[f64], &mut [f64]) -> Option<f64>,
    ) -> Option<Self> {
        let (point, mut gradient) = (vec![0.0; len], vec![0.0; len]);
        let value = function(&point, &mut gradient)?;
        let scale = FIRST_GAIN / dot(&gradient, &gradient);
        Some(Self { point, value, gradient, history: VecDeque::new(), scale })
    }

    /// Moves to a lower point and returns it, if it finds one.
    pub(super) fn step(
        &mut self,
        mut function: impl FnMut(&[f64], &mut [f64]) -> Option<f64>,
    ) -> Option<&[f64]> {
        let (mut step, mut gradient) = (self.direction(), self.gradient.clone());
        for _ in 0..TRIALS {
            let mut point = self.point.clone();
            axpy(&mut point, 1.0, &step);
            let enough = self.value + SUFFICIENT_GAIN * dot(&step, &self.gradient);
            if let Some(value) = function(&point, &mut gradient).filter(|&value| value < enough) {
                let mut change = gradient.clone();
                axpy(&mut change, -1.0, &self.gradient);
                self.remember(step, change);
                (self.point, self.value, self.gradient) = (point, value, gradient);
                return Some(&self.point);
            }
            step.iter_mut().for_each(|entry| *entry *= BACKTRACK);
        }
        None
    }

    /// The two-loop recursion: minus the inverse Hessian's estimate, times the gradient.
    fn direction(&self) -> Vec<f64> {
        let mut direction: Vec<f64> = self.gradient.iter().map(|slope| -slope).collect();
        let mut amounts = Vec::with_capacity(self.history.len());
        for (step, change) in &self.history {
            let amount = dot(step, &direction) / dot(step, change);
            axpy(&mut direction, -amount, change);
            amounts.push(amount);
        }
        direction.iter_mut().for_each(|entry| *entry *= self.scale);
        for ((step, change), amount) in self.history.iter().zip(amounts).rev() {
            let correction = dot(change, &direction) / dot(step, change);
            axpy(&mut direction, amount - correction, step);
        }
        direction
    }

    fn remember(&mut self, step: Vec<f64>, change: Vec<f64>) {
        let curvature = dot(&step, &change);
        if curvature > 0.0 {
            self.scale = curvature / dot(&change, &change);
            self.history.truncate(MEMORY - 1);
            self.history.push_front((step, change));
        } else {
            // The function curves down here, so a longer step is safe.
            self.scale /= BACKTRACK;
        }
    }
}
