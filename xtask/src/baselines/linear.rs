//! A plant's true linearisation, as equations that MPC can plan with.

use klift_core::{Dynamics, Matrix, Real, Signals};
use klift_plants::Plant;

use super::goal;
use crate::Result;
use crate::streaming::linearised;

/// `x⁺ − x* = A·(x − x*) + B·(u − u*)` at the plant's standard goal.
#[derive(Clone)]
pub struct Linear {
    signals: Signals,
    /// `[A B]`.
    slopes: Matrix,
    /// `[x*; u*]`.
    point: Vec<f64>,
}

impl Linear {
    /// The linearisation of `plant`, under these names and roles of its signals.
    pub fn new(plant: &dyn Plant, signals: Signals) -> Result<Self> {
        let [a, b] = linearised(plant)?;
        let mut slopes = Matrix::zeros(a.rows(), a.cols() + b.cols());
        slopes.set_block(0, 0, &a);
        slopes.set_block(0, a.cols(), &b);
        Ok(Self { signals, slopes, point: [goal(&plant.task()), plant.steady_input()].concat() })
    }
}

impl Dynamics for Linear {
    const IS_AFFINE: bool = true;

    fn signals(&self) -> Signals {
        self.signals.clone()
    }

    fn step<R: Real>(&self, state: &[R], drive: &[R], next: &mut [R]) {
        for ((next, slopes), &goal) in next.iter_mut().zip(self.slopes.iter_rows()).zip(&self.point)
        {
            let terms = state.iter().chain(drive).zip(&self.point).zip(slopes);
            *next = terms.fold(R::constant(goal), |sum, ((&value, &centre), &slope)| {
                sum + (value - centre) * slope
            });
        }
    }
}
