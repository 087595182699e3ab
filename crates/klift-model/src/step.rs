//! The model's step, written once for `f64` and for vector lanes.

use klift_core::Real;

use crate::Model;

impl Model {
    /// The length of a step's memory: `z`, which it carries, and then room to work in.
    pub(crate) fn memory_len(&self) -> usize {
        self.sizes.lifted + self.sizes.factors + self.sizes.rows + self.dictionary().scratch_len()
    }

    /// Puts the lift of `window` at the head of `memory`.
    pub(crate) fn start(&self, window: &[f64], memory: &mut [f64]) {
        let (z, scratch) = memory.split_at_mut(self.sizes.lifted);
        self.dictionary().lift_into(window, z, scratch);
    }

    /// Moves `z` on by one tick under the physical `drive`, and adds each state's change to `states`.
    ///
    /// Only changes are ever added, so `states` may be measured from any origin.
    #[inline(always)]
    pub(crate) fn step<R: Real>(&self, drive: &[R], states: &mut [R], memory: &mut [R]) {
        let sizes = self.sizes;
        self.step_variables(sizes.rows, drive, states, memory);
        let (z, rest) = memory.split_at_mut(sizes.lifted);
        if self.form().is_lifted() {
            let changes = &rest[sizes.factors + sizes.increments..];
            for (feature, &change) in z[sizes.variables..].iter_mut().zip(changes) {
                *feature += change;
            }
        } else {
            self.dictionary().complete(z, rest);
        }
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
        self.map.apply(factors, z, &mut changes[..rows]);
        basis.advance(changes, &factors[..drive.len()], z, states);
    }
}
