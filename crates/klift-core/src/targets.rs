//! Set points and previewed references.

use crate::{Archive, Task};

/// The target of every state, now and on each tick ahead.
#[derive(Clone, Debug)]
pub struct Targets {
    /// Per state, its target on each tick of an episode. The last entry holds for ever.
    paths: Vec<Vec<f64>>,
    /// Per state, whether a set point has replaced what the task gave.
    replaced: Vec<bool>,
    tick: usize,
}

impl Targets {
    /// The task's targets at the start of an episode.
    pub fn new(task: &Task) -> Self {
        let paths = task.states.iter().map(|state| match state.reference.as_slice() {
            [] => vec![state.target],
            path => path.to_vec(),
        });
        Self { paths: paths.collect(), replaced: vec![false; task.states.len()], tick: 0 }
    }

    /// The target of a state, `ahead` ticks from now.
    #[inline]
    pub fn at(&self, ahead: usize, state: usize) -> f64 {
        let path = &self.paths[state];
        path[self.tick.saturating_add(ahead).min(path.len() - 1)]
    }

    /// Writes the target of every state, `ahead` ticks from now.
    pub fn write(&self, ahead: usize, targets: &mut [f64]) {
        for (state, target) in targets.iter_mut().enumerate() {
            *target = self.at(ahead, state);
        }
    }

    /// Whether any target may still change on a later tick of this episode.
    pub fn is_moving(&self) -> bool {
        self.paths.iter().any(|path| self.tick < path.len() - 1)
    }

    /// Replaces a state's target, and its reference if it had one, by a set point.
    pub(crate) fn set(&mut self, state: usize, target: f64) {
        self.paths[state].truncate(1);
        self.paths[state][0] = target;
        self.replaced[state] = true;
    }

    /// Targets that were never replaced are not saved: they are those of `task`.
    pub(crate) fn archive(&mut self, task: &Task, archive: &mut Archive) {
        let mut restored = Self { tick: self.tick, ..Self::new(task) };
        archive.count("target tick", &mut restored.tick, usize::MAX);
        for (state, mut replaced) in self.replaced.iter().copied().enumerate() {
            let mut target = self.paths[state][0];
            archive.flag("target replaced", &mut replaced);
            archive.number("target", &mut target);
            if replaced {
                restored.set(state, target);
            }
        }
        *self = restored;
    }

    pub(crate) fn advance(&mut self, ticks: usize) {
        self.tick = self.tick.saturating_add(ticks);
    }

    pub(crate) fn rewind(&mut self) {
        self.tick = 0;
    }
}
