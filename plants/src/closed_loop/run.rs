//! The record of a closed-loop episode.

use std::time::Duration;

use klift_core::{Controller, Episode, Matrix, Signals, Status};

use crate::Plant;

/// A run must be on target over the last of this many parts of it.
const PARTS: usize = 10;

/// One closed-loop episode. Columns are in the plant's order.
#[derive(Clone, Debug)]
pub struct Run {
    /// The plant's signals.
    pub signals: Signals,
    /// The true state on every tick, and after the last.
    pub states: Matrix,
    /// The same rows as the sensors gave them.
    pub measured: Matrix,
    /// The commanded inputs, then the measured disturbances, on every tick. Loads are not included.
    pub drives: Matrix,
    /// The targets, row for row with the states. NaN for a state that the task does not weight.
    pub targets: Matrix,
    /// The status of every tick.
    pub statuses: Vec<Status>,
    /// The task's stage cost on every tick, from the true state.
    pub costs: Vec<f64>,
    /// The wall-clock time that the supervisor took on every tick.
    pub latencies: Vec<Duration>,
    /// The ticks whose step ended in a failure.
    pub failures: Vec<usize>,
    /// Each of the controller's diagnostics, with its value after every tick.
    pub diagnostics: Vec<(String, Vec<f64>)>,
}

impl Run {
    pub(super) fn new(signals: Signals) -> Self {
        let states = Matrix::zeros(0, signals.states.len());
        Self {
            measured: states.clone(),
            targets: states.clone(),
            states,
            drives: Matrix::zeros(0, signals.drive_len()),
            signals,
            statuses: Vec::new(),
            costs: Vec::new(),
            latencies: Vec::new(),
            failures: Vec::new(),
            diagnostics: Vec::new(),
        }
    }

    pub(super) fn note_diagnostics(&mut self, controller: &dyn Controller) {
        let mut index = 0;
        controller.diagnostics(&mut |name, value| {
            if index == self.diagnostics.len() {
                self.diagnostics.push((name.to_owned(), Vec::new()));
            }
            self.diagnostics[index].1.push(value);
            index += 1;
        });
    }

    /// The number of ticks.
    pub fn steps(&self) -> usize {
        self.statuses.len()
    }

    /// The sum of the stage costs. A run that ended early has paid for fewer ticks, so check
    /// [`failed`](Self::failed) before comparing.
    pub fn cost(&self) -> f64 {
        self.costs.iter().sum()
    }

    /// Whether the plant failed at any time.
    pub fn failed(&self) -> bool {
        !self.failures.is_empty()
    }

    /// Whether `plant` never failed, and every weighted state stayed within its
    /// [tolerance](Plant::tolerances) of its target over the last tenth of the run.
    pub fn succeeded(&self, plant: &dyn Plant) -> bool {
        let tolerances = plant.tolerances();
        let is_on_target = |row: usize| {
            self.signals.states.iter().enumerate().all(|(index, kind)| {
                let (state, target) = (self.states[(row, index)], self.targets[(row, index)]);
                target.is_nan() || kind.difference(state, target).abs() <= tolerances[index]
            })
        };
        !self.failed() && (self.steps() - self.steps() / PARTS..=self.steps()).all(is_on_target)
    }

    /// The true state after the last tick.
    pub fn final_state(&self) -> &[f64] {
        self.states.row(self.steps())
    }

    /// The time in seconds from which every true state `is_settled`, unless the last is not.
    pub fn settling_time(&self, is_settled: impl Fn(&[f64]) -> bool) -> Option<f64> {
        let unsettled = (0..=self.steps()).rfind(|&row| !is_settled(self.states.row(row)));
        let first = unsettled.map_or(0, |row| row + 1);
        (first <= self.steps()).then_some(first as f64 * self.signals.dt)
    }

    /// The values of the diagnostic with this name.
    pub fn diagnostic(&self, name: &str) -> Option<&[f64]> {
        let found = self.diagnostics.iter().find(|(known, _)| known == name);
        found.map(|(_, values)| values.as_slice())
    }

    /// The run as a logger would have recorded it. A restart after a failure begins a new episode.
    pub fn episodes(&self) -> Vec<Episode> {
        let whole = Episode::new(self.measured.clone(), self.drives.clone())
            .expect("a run has one more row of states than of drives");
        let restarts = self.failures.iter().map(|tick| tick + 1).filter(|&row| row < self.steps());
        let edges: Vec<usize> = [0].into_iter().chain(restarts).chain([whole.len()]).collect();
        edges.windows(2).map(|edge| whole.slice(edge[0]..edge[1])).collect()
    }
}
