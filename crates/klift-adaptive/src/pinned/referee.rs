//! Choosing between the learned model and the fallback.

use klift_core::{Archive, Matrix};

use super::noise::Noise;
use super::smooth;

/// A smoothed surprise well below this is noise, and says nothing for or against a model.
const NEGLIGIBLE: f64 = 0.5;
/// The log-ratio of surprises that the model in charge is forgiven on each step.
const HANDICAP: f64 = 0.3;
/// The sum of the rest at which the other model takes over.
const DECISIVE_LEAD: f64 = 6.0;

/// Puts in charge the model whose smoothed residual is clearly and lastingly the smaller.
///
/// Smoothing matters: a model that has fitted sensor noise predicts the next measurement better
/// than the true one does, and the machine's motion worse.
#[derive(Clone, Debug)]
pub(super) struct Referee {
    /// The learned model's residual, then the fallback's.
    smoothed: Matrix,
    /// The log-ratio of their surprises, summed since the model in charge was last ahead.
    lead: f64,
    is_on_fallback: bool,
    /// The same at the mark.
    was_on_fallback: bool,
}

impl Referee {
    pub(super) fn new(states: usize) -> Self {
        Self {
            smoothed: Matrix::zeros(2, states),
            lead: 0.0,
            is_on_fallback: true,
            was_on_fallback: true,
        }
    }

    pub(super) fn is_on_fallback(&self) -> bool {
        self.is_on_fallback
    }

    pub(super) fn mark(&mut self) {
        self.was_on_fallback = self.is_on_fallback;
    }

    /// Puts back in charge the model that was at the mark.
    pub(super) fn revert(&mut self) {
        self.smoothed.as_mut_slice().fill(0.0);
        (self.lead, self.is_on_fallback) = (0.0, self.was_on_fallback);
    }

    /// Takes both residuals of a step, and returns whether the other model has taken charge.
    ///
    /// The learned model's own `doubt` counts against it: while it has few samples for its many
    /// coefficients, it can follow the next step closely and still be far from the machine.
    pub(super) fn update(&mut self, residuals: &[Vec<f64>; 2], noise: &Noise, doubt: f64) -> bool {
        let [learned, fallback] = [0, 1].map(|model| {
            smooth(self.smoothed.row_mut(model), &residuals[model]);
            noise.surprise(self.smoothed.row(model), 0.0) + NEGLIGIBLE
        });
        let learned = learned + doubt / noise.variance();
        let advantage = if self.is_on_fallback { fallback / learned } else { learned / fallback };
        self.lead = (self.lead + advantage.ln() - HANDICAP).max(0.0);
        let takes_over = self.lead > DECISIVE_LEAD;
        if takes_over {
            (self.lead, self.is_on_fallback) = (0.0, !self.is_on_fallback);
        }
        takes_over
    }

    pub(super) fn archive(&mut self, archive: &mut Archive) {
        archive.numbers("smoothed residuals", self.smoothed.as_mut_slice());
        archive.number("lead", &mut self.lead);
        archive.flag("on fallback", &mut self.is_on_fallback);
        archive.flag("marked on fallback", &mut self.was_on_fallback);
    }
}
