//! What is made of an error tube, if the system's rollouts carry one.

use klift_core::{Error, Lanes, Matrix, Rollout};

use crate::Settings;
use crate::problem::Problem;

pub(crate) struct Tube {
    pub(crate) weight: f64,
    margin: bool,
    /// Per state, its physical error per unit of radius.
    reach: Vec<f64>,
}

/// The tube's width on one step, as limits and obstacles see it.
#[derive(Clone, Copy)]
pub(crate) struct Width<'a> {
    pub(crate) radius: &'a Lanes,
    pub(crate) reach: &'a [f64],
}

impl Tube {
    pub(crate) fn new(rollout: &dyn Rollout, settings: &Settings) -> Result<Option<Self>, Error> {
        let (weight, margin) = (settings.tube_weight, settings.tube_margin);
        match rollout.tube_reach() {
            Some(reach) => Ok(Some(Self { weight, margin, reach: reach.to_vec() })),
            None if weight == 0.0 => Ok(None),
            None => Err(Error::invalid("the tube's weight", "needs a model that carries a tube")),
        }
    }

    /// The width at this `radius`, if plans are to keep it from their limits.
    #[inline(always)]
    pub(crate) fn margin<'a>(&'a self, radius: &'a Lanes) -> Option<Width<'a>> {
        self.margin.then_some(Width { radius, reach: &self.reach })
    }

    /// The most that the task's state cost of `path` can rise while each step stays within its radius.
    pub(crate) fn gap(&self, problem: &Problem, path: &Matrix, radii: &[f64]) -> f64 {
        let rise = |(index, radius): (usize, &f64)| {
            let slack = |state: usize| self.reach[state] * radius;
            problem.tracking.greatest_rise(&problem.frame, index, path.row(index + 1), slack)
        };
        radii.iter().enumerate().map(rise).sum()
    }
}
