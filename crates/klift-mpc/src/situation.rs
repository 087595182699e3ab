//! Everything about a tick that the unlimited plan is linear in.

use std::ops::Range;

use klift_core::Tick;

use crate::design::Design;

/// One vector, so that the plan's dependence on it can be stored as one matrix.
#[derive(Clone, Debug)]
pub(crate) struct Situation {
    pub(crate) values: Vec<f64>,
    state: Range<usize>,
    load: Range<usize>,
    targets: Range<usize>,
    steady_input: Range<usize>,
    /// Whether any target changes within the horizon.
    pub(crate) is_moving: bool,
}

impl Situation {
    pub(crate) fn new(design: &Design, horizon: usize) -> Self {
        let frame = &design.frame;
        let state = 0..frame.size();
        let load = state.end..state.end + design.loads();
        let targets = load.end..load.end + frame.tracked.len();
        let steady_input = targets.end..targets.end + frame.inputs();
        let values = vec![0.0; steady_input.end + horizon * targets.len()];
        Self { values, state, load, targets, steady_input, is_moving: false }
    }

    /// How many values there are before the target changes.
    #[inline]
    pub(crate) fn present_len(&self) -> usize {
        self.steady_input.end
    }

    /// `ξ`.
    #[inline]
    pub(crate) fn state(&self) -> &[f64] {
        &self.values[self.state.clone()]
    }

    /// `ℓ`, which is held over all time.
    #[inline]
    pub(crate) fn load(&self) -> &[f64] {
        &self.values[self.load.clone()]
    }

    pub(crate) fn load_mut(&mut self) -> &mut [f64] {
        &mut self.values[self.load.clone()]
    }

    /// The present targets of the tracked states.
    #[inline]
    pub(crate) fn targets(&self) -> &[f64] {
        &self.values[self.targets.clone()]
    }

    /// The input that holds the present targets.
    #[inline]
    pub(crate) fn steady_input(&self) -> &[f64] {
        &self.values[self.steady_input.clone()]
    }

    pub(crate) fn steady_input_mut(&mut self) -> &mut [f64] {
        &mut self.values[self.steady_input.clone()]
    }

    /// How far the targets will have moved, `ahead` ticks from now, for `ahead` of at least 1.
    #[inline]
    pub(crate) fn target_changes(&self, ahead: usize) -> &[f64] {
        let tracked = self.targets.len();
        &self.values[self.present_len() + (ahead - 1) * tracked..][..tracked]
    }

    /// Reads a tick, which leaves the residuals and the steady input to be set.
    pub(crate) fn read(&mut self, design: &mut Design, tick: &Tick) {
        let frame = &mut design.frame;
        frame.encode(tick, &mut self.values[self.state.clone()]);
        let load = self.load_mut();
        load[0] = 1.0;
        for (index, &disturbance) in tick.disturbance.iter().enumerate() {
            load[1 + index] = frame.encode_drive(frame.inputs() + index, disturbance);
        }
        let was_moving = std::mem::replace(&mut self.is_moving, tick.targets.is_moving());
        let (present, changes) = self.values.split_at_mut(self.steady_input.end);
        for (index, &state) in frame.tracked.iter().enumerate() {
            let (mut target, scale) = (tick.targets.at(0, state), frame.scales[state]);
            let error = frame.separation(state, target, tick.state[state]);
            present[self.targets.start + index] = present[state] + error / scale;
            if self.is_moving || was_moving {
                let mut moved = 0.0;
                for (tick_before, changes) in
                    changes.chunks_exact_mut(frame.tracked.len()).enumerate()
                {
                    let next = tick.targets.at(tick_before + 1, state);
                    moved += frame.separation(state, next, target) / scale;
                    (changes[index], target) = (moved, next);
                }
            }
        }
    }
}
