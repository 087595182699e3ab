//! The bound on the residual, and the certificate that follows from it.

use std::cell::RefCell;

use klift_core::{Archive, Error, Real};
use klift_riccati::Contraction;
use klift_stream::{Average, ConformalRadius};

use crate::regulator::Regulator;
use crate::{ContractionTarget, Settings, Tube};

/// The conformal radius starts at this many times the noise.
const INITIAL_RADIUS: f64 = 4.0;

enum Bound {
    Conformal(ConformalRadius),
    RootMeanSquare(Average),
}

/// What can be said of the model's closed loop.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Certificate {
    /// The achieved contraction; infinite if there is no norm to measure it in.
    pub(crate) gamma: f64,
    /// The tube's radius; infinite if there is no contraction.
    pub(crate) tube: f64,
}

pub(crate) struct Certifier {
    bound: Bound,
    target: ContractionTarget,
    /// Only working memory, so that a report can be made from a shared reference.
    contraction: RefCell<Contraction>,
}

impl Certifier {
    /// `noise` is the expected length of the residual.
    pub(crate) fn new(settings: &Settings, noise: f64, states: usize) -> Result<Self, Error> {
        let bound = match settings.tube {
            Tube::Conformal(miss_rate) => {
                Bound::Conformal(ConformalRadius::new(INITIAL_RADIUS * noise, miss_rate)?)
            }
            Tube::RootMeanSquare(memory) => Bound::RootMeanSquare(Average::new(memory)?),
        };
        Ok(Self {
            bound,
            target: settings.contraction,
            contraction: RefCell::new(Contraction::new(states)),
        })
    }

    /// Takes the length of a residual, and returns whether the radius covered it.
    pub(crate) fn observe(&mut self, residual: f64) -> bool {
        let covered = residual <= self.radius();
        match &mut self.bound {
            Bound::Conformal(radius) => _ = radius.update(residual),
            Bound::RootMeanSquare(average) => average.update(residual.square()),
        }
        covered
    }

    pub(crate) fn radius(&self) -> f64 {
        match &self.bound {
            Bound::Conformal(radius) => radius.radius(),
            Bound::RootMeanSquare(average) => average.mean().sqrt(),
        }
    }

    /// The tube is `√λmax(P)·radius/(1 − γ)` in the norm of `P`. The published one is
    /// `radius/(1 − γ)` with the `γ` that was asked for, achieved or not.
    pub(crate) fn certify(&self, regulator: &Regulator) -> Certificate {
        let mut contraction = self.contraction.borrow_mut();
        let gamma =
            contraction.factor(regulator.closed_loop(), regulator.cost()).unwrap_or(f64::INFINITY);
        let tube = match (&self.bound, self.target) {
            (Bound::RootMeanSquare(_), ContractionTarget::Factor(asked)) => {
                self.radius() / (1.0 - asked)
            }
            _ if gamma < 1.0 => {
                contraction.stretch(regulator.cost()).unwrap_or(f64::INFINITY) * self.radius()
                    / (1.0 - gamma)
            }
            _ => f64::INFINITY,
        };
        Certificate { gamma, tube }
    }

    pub(crate) fn archive(&mut self, archive: &mut Archive) {
        match &mut self.bound {
            Bound::Conformal(radius) => radius.archive(archive),
            Bound::RootMeanSquare(average) => average.archive(archive),
        }
    }
}
