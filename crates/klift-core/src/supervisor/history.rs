//! The window of past states and drives, kept whole through bad and missed ticks.

use crate::{Archive, Predictor, Signals, System, Transition};

/// How many missed ticks are predicted, beyond the delays. The bound keeps a tick's time bounded,
/// and by then the window holds nothing but predictions anyway.
const MAX_PREDICTED_TICKS: usize = 32;

pub(super) struct History {
    signals: Signals,
    delays: usize,
    predictor: Box<dyn Predictor>,
    window: Vec<f64>,
    predicted: Vec<f64>,
    /// Ticks since the episode's first good row, that row included.
    ticks: usize,
    /// How many of the newest states in the window were measured, with no gap between them.
    measured: usize,
}

impl History {
    pub(super) fn new(system: &dyn System) -> Self {
        let (signals, delays) = (system.describe(), system.delays());
        Self {
            predictor: system.predictor(),
            window: vec![0.0; signals.window_len(delays)],
            predicted: vec![0.0; signals.states.len()],
            ticks: 0,
            measured: 0,
            signals,
            delays,
        }
    }

    pub(super) fn window(&self) -> &[f64] {
        &self.window
    }

    pub(super) fn is_empty(&self) -> bool {
        self.ticks == 0
    }

    /// Whether the window still holds repeats of the first state.
    pub(super) fn is_warming(&self) -> bool {
        self.ticks <= self.delays
    }

    pub(super) fn archive(&mut self, archive: &mut Archive) {
        archive.numbers("window", &mut self.window);
        archive.count("window ticks", &mut self.ticks, usize::MAX);
        archive.count("window measured", &mut self.measured, usize::MAX);
    }

    pub(super) fn clear(&mut self) {
        (self.ticks, self.measured) = (0, 0);
    }

    /// The step from the window to `next`, if all of it was measured.
    pub(super) fn transition<'a>(
        &'a self,
        drive: &'a [f64],
        next: &'a [f64],
    ) -> Option<Transition<'a>> {
        (self.measured > self.delays).then_some(Transition { window: &self.window, drive, next })
    }

    /// Records that `drive` led to the measured `state`.
    pub(super) fn record(&mut self, drive: &[f64], state: &[f64]) {
        if self.is_empty() {
            self.signals.fill_window(&mut self.window, state, drive);
        } else {
            self.signals.shift_window(&mut self.window, drive, state);
        }
        self.ticks = self.ticks.saturating_add(1);
        self.measured = self.measured.saturating_add(1);
    }

    /// Bridges `ticks` unmeasured ticks under `drive` by prediction. If that takes too long or
    /// diverges, the history starts afresh at the next measurement.
    pub(super) fn bridge(&mut self, drive: &[f64], ticks: usize) {
        self.measured = 0;
        if self.delays == 0 || self.is_empty() {
            return;
        }
        if ticks > self.delays + MAX_PREDICTED_TICKS {
            return self.clear();
        }
        for _ in 0..ticks {
            self.predictor.predict(&self.window, drive, &mut self.predicted);
            if !self.predicted.iter().all(|value| value.is_finite()) {
                return self.clear();
            }
            self.signals.shift_window(&mut self.window, drive, &self.predicted);
            self.ticks = self.ticks.saturating_add(1);
        }
    }
}
