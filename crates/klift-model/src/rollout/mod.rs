//! Rollouts in vector lanes, which compute only what reaches the states that are read.

mod response;
mod stepper;

use klift_core::lanes::{flush, vectorize};
use klift_core::{Lanes, Real, Rollout};

use crate::Model;
use response::Response;
use stepper::Stepper;

/// Takes the measured state as the origin, so every lane starts at exactly 0.
pub(crate) struct ModelRollout {
    model: Model,
    /// A step's memory, with the measured window's lift at its head.
    start: Vec<f64>,
    /// Whether all of `z` must be kept up, whichever states are read.
    keeps_lift: bool,
    method: Method,
}

/// How the increments are found.
enum Method {
    Step(Stepper),
    Convolve(Response),
}

impl ModelRollout {
    pub(crate) fn new(model: &Model) -> Self {
        let read = vec![true; model.signals().states.len()];
        let method = Method::Step(Stepper::new(model, &read, usize::MAX, true));
        Self {
            model: model.clone(),
            start: vec![0.0; model.memory_len()],
            keeps_lift: false,
            method,
        }
    }

    /// A rollout whose scratch opens with all of `z`, and then the step's input features.
    pub(crate) fn keeping_lift(model: &Model) -> Self {
        Self { keeps_lift: true, ..Self::new(model) }
    }
}

impl Rollout for ModelRollout {
    fn focus(&mut self, read: &[bool], horizon: usize) {
        let stepper = Stepper::new(&self.model, read, horizon, self.keeps_lift);
        let budget = if self.keeps_lift { 0 } else { stepper.cost() };
        self.method = match Response::within(budget, &self.model, read, horizon) {
            Some(response) => Method::Convolve(response),
            None => Method::Step(stepper),
        };
    }

    fn scratch_len(&self) -> usize {
        match &self.method {
            Method::Step(_) => self.start.len(),
            Method::Convolve(response) => response.scratch_len(&self.model),
        }
    }

    fn prepare(&mut self, window: &[f64], origin: &mut [f64]) {
        origin.copy_from_slice(&window[..origin.len()]);
        self.model.start(window, &mut self.start);
        let z = &mut self.start[..self.model.sizes.lifted];
        z.iter_mut().for_each(|entry| *entry = flush(*entry));
        match &mut self.method {
            Method::Step(stepper) => stepper.prepare(&self.model, z),
            Method::Convolve(response) => response.prepare(z),
        }
    }

    fn start(&self, state: &mut [Lanes], scratch: &mut [Lanes]) {
        let carried = match self.method {
            Method::Step(_) => self.model.sizes.lifted,
            Method::Convolve(_) => self.model.sizes.variables,
        };
        vectorize(
            #[inline(always)]
            |_| {
                state.fill(Lanes::ZERO);
                for (lanes, &value) in scratch.iter_mut().zip(&self.start[..carried]) {
                    *lanes = Lanes::constant(value);
                }
            },
        );
    }

    fn advance(&self, step: usize, drive: &[Lanes], state: &mut [Lanes], scratch: &mut [Lanes]) {
        vectorize(
            #[inline(always)]
            |cpu| match &self.method {
                Method::Step(stepper) => {
                    stepper.advance(cpu, &self.model, step, drive, state, scratch);
                }
                Method::Convolve(response) => {
                    response.advance(&self.model, step, drive, state, scratch);
                }
            },
        );
    }
}

/// The rows of `W` that hold the increments of the `marked` states.
fn increments_of(model: &Model, marked: &[bool]) -> Vec<usize> {
    let motions = model.dictionary().basis().motions().iter().zip(marked);
    motions.filter(|&(_, &marked)| marked).flat_map(|(motion, _)| motion.increments()).collect()
}
