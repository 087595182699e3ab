//! What the loop needs from a model that is being learned.

use klift_core::{Archive, Matrix, Tick, Transition};

use crate::regulator::Regulator;

/// The linear-quadratic problem on which the gain is designed, in deviations from the goal:
///
/// `s⁺ = A s + B u + G y` and `y⁺ = F y`, at the cost `sᵀQs + uᵀRu`.
#[derive(Clone, Debug)]
pub(crate) struct Design {
    pub(crate) a: Matrix,
    pub(crate) b: Matrix,
    pub(crate) g: Matrix,
    pub(crate) f: Matrix,
    pub(crate) q: Matrix,
    pub(crate) r: Matrix,
}

/// Every state of a design has at least this share of the largest weight, which keeps the cost to
/// go positive definite, and so a norm.
pub(crate) const WEIGHT_FLOOR: f64 = 1e-8;

impl Design {
    pub(crate) fn zeros(states: usize, inputs: usize, features: usize) -> Self {
        Self {
            a: Matrix::zeros(states, states),
            b: Matrix::zeros(states, inputs),
            g: Matrix::zeros(states, features),
            f: Matrix::zeros(features, features),
            q: Matrix::zeros(states, states),
            r: Matrix::zeros(inputs, inputs),
        }
    }

    /// The weights belong to the task, and are not saved.
    pub(crate) fn archive(&mut self, archive: &mut Archive) {
        for matrix in [&mut self.a, &mut self.b, &mut self.g, &mut self.f] {
            archive.numbers("design", matrix.as_mut_slice());
        }
    }

    /// Writes `A − BK`.
    pub(crate) fn close(&self, gain: &Matrix, closed_loop: &mut Matrix) {
        closed_loop.as_mut_slice().copy_from_slice(self.a.as_slice());
        closed_loop.add_product(-1.0, &self.b, gain);
    }
}

/// Where the machine is on one tick, in the terms of the [`Design`].
#[derive(Clone, Debug)]
pub(crate) struct Situation {
    /// `s`.
    pub(crate) state: Vec<f64>,
    /// `y`.
    pub(crate) features: Vec<f64>,
    /// The physical input at which `u` is 0.
    pub(crate) origin: Vec<f64>,
    /// What a previewed reference adds to `u`.
    pub(crate) preview: Vec<f64>,
}

impl Situation {
    pub(crate) fn new(design: &Design) -> Self {
        let zeros = |len| vec![0.0; len];
        let (states, inputs) = (design.b.rows(), design.b.cols());
        Self {
            state: zeros(states),
            features: zeros(design.g.cols()),
            origin: zeros(inputs),
            preview: zeros(inputs),
        }
    }
}

/// How the input of a step came about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mood {
    Regulating,
    /// With a burst of dither.
    Probing,
    /// It has long been at a limit, to no avail. A constant input can hide any error of the model.
    Stuck,
}

/// What one measured step taught.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Lesson {
    /// The length of the scaled one-step error of the model in charge, before it learned.
    pub(crate) residual: f64,
    /// That model has stopped fitting.
    pub(crate) alarm: bool,
    /// The latest alarm has proved to be noise, and what it erased is back.
    pub(crate) overturned: bool,
    /// The step was set aside, as a wild measurement may be part of it.
    pub(crate) set_aside: bool,
    /// The dynamics were updated. A machine at rest teaches only its load.
    pub(crate) learned: bool,
}

/// A model that learns from each step, and poses the [`Design`].
pub(crate) trait Surrogate: Send {
    /// The design as it stands. It allocates.
    fn design(&mut self) -> Design;

    /// Lifts both ends of a step.
    fn lift(&mut self, transition: &Transition);

    /// Learns from the step that was lifted.
    fn learn(&mut self, mood: Mood, regulator: &mut Regulator) -> Lesson;

    /// Moves to this tick's targets. Then rewrites `design` and returns true, if it has changed.
    fn pose(&mut self, tick: &Tick, design: &mut Design) -> bool;

    /// Finds the goal, and where the machine is in relation to it.
    fn locate(&mut self, tick: &Tick, regulator: &Regulator, situation: &mut Situation);

    /// The rank of the model.
    fn rank(&self) -> usize;

    /// Whether a simpler model stands in for the learned one.
    fn is_on_fallback(&self) -> bool {
        false
    }

    /// Shows the state to a checkpoint.
    fn archive(&mut self, archive: &mut Archive);
}
