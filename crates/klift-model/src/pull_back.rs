//! The model's step on `z` alone, and its derivative in reverse, which every optimiser shares.

use klift_core::Real;
use klift_core::lanes::add;
use klift_lift::LayerUse;

use crate::Model;

/// One step that [`Model::advance`] took.
#[derive(Clone, Copy, Debug)]
pub struct Step<'a, R> {
    /// The input features `φ`.
    pub factors: &'a [R],
    /// `z` before the step.
    pub before: &'a [R],
    /// What the rows of `W` added.
    pub changes: &'a [R],
    /// `z` after the step.
    pub after: &'a [R],
}

impl Model {
    /// The length of the `work` that [`advance`](Self::advance) and the pull-backs need.
    pub fn work_len(&self) -> usize {
        let sizes = self.sizes;
        sizes.increments + sizes.variables + sizes.lifted + self.dictionary().pull_back_len()
    }

    /// Moves `z` on by one tick under the input features `factors`, and writes what each row of
    /// `W` added to `changes`.
    #[inline(always)]
    pub fn advance<R: Real>(&self, factors: &[R], z: &mut [R], changes: &mut [R], work: &mut [R]) {
        let states = &mut work[..self.signals().states.len()];
        states.fill(R::constant(0.0));
        self.move_variables(factors, z, changes, states);
        self.move_features(changes, z, work);
    }

    /// The derivative of [`advance`](Self::advance), in reverse.
    ///
    /// `adjoint` and `changes_adjoint` come as the gradients of some loss with respect to
    /// `step.after` and `step.changes`. They leave as those with respect to `step.before` and to
    /// the product `W·([1; φ] ⊗ [1; z])`. Each network layer that was used is shown to `visit`.
    #[inline(always)]
    pub fn pull_back<R: Real>(
        &self,
        step: Step<R>,
        adjoint: &mut [R],
        changes_adjoint: &mut [R],
        work: &mut [R],
        visit: &mut dyn FnMut(LayerUse<R>),
    ) {
        if self.form().is_lifted() {
            let by_features = &adjoint[self.sizes.variables..];
            add(&mut changes_adjoint[self.sizes.increments..], by_features);
        } else {
            self.pull_back_features(step.after, adjoint, work, visit);
        }
        self.dictionary().basis().pull_back(step.changes, step.after, adjoint, changes_adjoint);
        if let Some(saturation) = &self.parts().saturation {
            saturation.pull_back_stop(step.before, step.changes, adjoint, changes_adjoint);
        }
        self.map.pull_back(step.factors, changes_adjoint, work);
        add(adjoint, &work[..self.sizes.lifted]);
    }

    /// The derivative of [`complete`](Self::complete) at `z`, in reverse: moves the features' part
    /// of `adjoint` to the variables.
    #[inline(always)]
    pub fn pull_back_features<R: Real>(
        &self,
        z: &[R],
        adjoint: &mut [R],
        work: &mut [R],
        visit: &mut dyn FnMut(LayerUse<R>),
    ) {
        let saturation = self.parts().saturation.as_ref();
        let (direct, work) = work.split_at_mut(saturation.map_or(0, |_| self.sizes.variables));
        let (clamped, work) = work.split_at_mut(self.sizes.lifted);
        if let Some(saturation) = saturation {
            direct.fill(R::constant(0.0));
            direct.swap_with_slice(&mut adjoint[..self.sizes.variables]);
            clamped.copy_from_slice(z);
            saturation.clamp(clamped);
        }
        let read = if saturation.is_some() { &*clamped } else { z };
        self.dictionary().pull_back(read, adjoint, work, visit);
        if let Some(saturation) = saturation {
            saturation.pull_back_clamp(z, adjoint);
            add(adjoint, direct);
        }
    }
}
