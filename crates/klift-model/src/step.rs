//! The model's step, written once for `f64` and for vector lanes.

use klift_core::Real;
use klift_core::lanes::add;

use crate::Model;

impl Model {
    /// The length of a step's memory: `z`, which it carries, and then room to work in.
    pub(crate) fn memory_len(&self) -> usize {
        self.sizes.lifted + self.sizes.factors + self.sizes.rows + self.scratch_len()
    }

    /// Puts the lift of `window` at the head of `memory`.
    pub(crate) fn start(&self, window: &[f64], memory: &mut [f64]) {
        let (z, scratch) = memory.split_at_mut(self.sizes.lifted);
        self.dictionary().basis().encode(window, z);
        self.complete(z, scratch);
    }

    /// Moves `z` on by one tick under the physical `drive`, and adds each state's change to `states`.
    ///
    /// Only changes are ever added, so `states` may be measured from any origin.
    #[inline(always)]
    pub(crate) fn step<R: Real>(&self, drive: &[R], states: &mut [R], memory: &mut [R]) {
        self.step_variables(self.sizes.rows, drive, states, memory);
        let (z, rest) = memory.split_at_mut(self.sizes.lifted);
        let (changes, scratch) = rest[self.sizes.factors..].split_at_mut(self.sizes.rows);
        self.move_features(changes, z, scratch);
    }

    /// Applies the first `rows` of `W`, and moves the variables and `states` but not the features.
    #[inline(always)]
    pub(crate) fn step_variables<R: Real>(
        &self,
        rows: usize,
        drive: &[R],
        states: &mut [R],
        memory: &mut [R],
    ) {
        let basis = self.dictionary().basis();
        let (z, rest) = memory.split_at_mut(self.sizes.lifted);
        let (factors, changes) = rest.split_at_mut(self.sizes.factors);
        self.parts().input_lift.evaluate(&basis.scaling().drives, drive, factors);
        self.move_variables(factors, z, &mut changes[..rows], states);
    }

    #[inline(always)]
    pub(crate) fn move_variables<R: Real>(
        &self,
        factors: &[R],
        z: &mut [R],
        changes: &mut [R],
        states: &mut [R],
    ) {
        let basis = self.dictionary().basis();
        self.map.apply(factors, z, changes);
        if let Some(saturation) = &self.parts().saturation {
            saturation.stop(z, changes);
        }
        basis.advance(changes, &factors[..basis.signals().drive_len()], z, states);
    }

    #[inline(always)]
    pub(crate) fn move_features<R: Real>(&self, changes: &[R], z: &mut [R], scratch: &mut [R]) {
        if self.form().is_lifted() {
            add(&mut z[self.sizes.variables..], &changes[self.sizes.increments..]);
        } else if self.sizes.lifted > self.sizes.variables {
            self.complete(z, scratch);
        }
    }

    /// The room that [`complete`](Self::complete) needs.
    pub(crate) fn scratch_len(&self) -> usize {
        let unsaturated = self.parts().saturation.as_ref().map_or(0, |_| self.sizes.variables);
        unsaturated + self.dictionary().scratch_len()
    }

    /// Writes the features of `z` from its variables, saturated if the model says so.
    /// [`work_len`](Self::work_len) is enough for `scratch`.
    #[inline(always)]
    pub fn complete<R: Real>(&self, z: &mut [R], scratch: &mut [R]) {
        let saturation = self.parts().saturation.as_ref();
        let (unsaturated, scratch) =
            scratch.split_at_mut(saturation.map_or(0, |_| self.sizes.variables));
        if let Some(saturation) = saturation {
            unsaturated.copy_from_slice(&z[..unsaturated.len()]);
            saturation.clamp(z);
        }
        self.dictionary().complete(z, scratch);
        z[..unsaturated.len()].copy_from_slice(unsaturated);
    }
}
