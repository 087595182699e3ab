//! Equations that a user writes, and the adapter that makes a [`System`] of them.

use crate::lanes::{flush, flush_decayed, vectorize};
use crate::{Lanes, Predictor, Real, Rollout, Signals, State, System};

/// A machine's equations in discrete time, written once for simulation and vectorised rollouts.
///
/// Every `Dynamics` is a [`System`].
pub trait Dynamics: Clone + Send + Sync + 'static {
    /// The signals and the sample time. Mark positions as invariant and angles as angles: rollouts
    /// then run near zero, where `f32` is precise.
    fn signals(&self) -> Signals;

    /// Writes the state one sample time after `state`, with `drive` (inputs, then disturbances) held.
    ///
    /// Mark it `#[inline(always)]`, so that it is compiled for the widest vectors of the processor.
    fn step<R: Real>(&self, state: &[R], drive: &[R], next: &mut [R]);

    /// Whether [`step`](Self::step) is linear plus a constant. See [`System::is_affine`].
    const IS_AFFINE: bool = false;
}

impl<D: Dynamics> System for D {
    fn describe(&self) -> Signals {
        self.signals()
    }

    fn is_affine(&self) -> bool {
        D::IS_AFFINE
    }

    fn predictor(&self) -> Box<dyn Predictor> {
        Box::new(Adapter::new(self))
    }

    fn rollout(&self) -> Box<dyn Rollout> {
        Box::new(Adapter::new(self))
    }
}

struct Adapter<D> {
    dynamics: D,
    states: Vec<State>,
    /// The prepared state, relative to its origin.
    start: Vec<f64>,
}

impl<D: Dynamics> Adapter<D> {
    fn new(dynamics: &D) -> Self {
        let states = dynamics.signals().states;
        Self { dynamics: dynamics.clone(), start: vec![0.0; states.len()], states }
    }
}

impl<D: Dynamics> Predictor for Adapter<D> {
    fn predict(&mut self, window: &[f64], drive: &[f64], next: &mut [f64]) {
        self.dynamics.step(window, drive, next);
    }
}

impl<D: Dynamics> Rollout for Adapter<D> {
    fn scratch_len(&self) -> usize {
        self.states.len()
    }

    fn prepare(&mut self, window: &[f64], origin: &mut [f64]) {
        // The equations see the relative state, so only shifts that they cannot notice are allowed.
        for (index, state) in self.states.iter().enumerate() {
            let value = window[index];
            self.start[index] = if state.invariant { 0.0 } else { state.difference(value, 0.0) };
            origin[index] = value - self.start[index];
        }
    }

    fn start(&self, state: &mut [Lanes], _: &mut [Lanes]) {
        for (lanes, &value) in state.iter_mut().zip(&self.start) {
            *lanes = Lanes::constant(flush(value));
        }
    }

    fn advance(&self, step: usize, drive: &[Lanes], state: &mut [Lanes], next: &mut [Lanes]) {
        vectorize(
            #[inline(always)]
            |_| {
                self.dynamics.step(state, drive, next);
                state.iter_mut().zip(next).for_each(|(state, next)| *state = *next);
                flush_decayed(step, state);
            },
        );
    }
}
