//! The trait that a control law implements.

use crate::{Archive, Interval, Status, Targets};

/// What a controller is told on one tick. Every number is finite and in physical units.
#[derive(Clone, Copy, Debug)]
pub struct Tick<'a> {
    /// The measured state. Angles are as measured, wrapped or not.
    pub state: &'a [f64],
    /// The state with its delays, in the layout of [`Signals`](crate::Signals).
    pub window: &'a [f64],
    /// The measured disturbances, to be held over any horizon.
    pub disturbance: &'a [f64],
    /// The input applied on the previous tick.
    pub previous_input: &'a [f64],
    /// Where each input must lie on this tick: its limits, narrowed by its rate limits.
    pub bounds: &'a [Interval],
    /// The targets, now and ahead.
    pub targets: &'a Targets,
}

/// One step of the machine in which every value was measured, none predicted or repeated.
#[derive(Clone, Copy, Debug)]
pub struct Transition<'a> {
    /// The window before the step.
    pub window: &'a [f64],
    /// The inputs that were really applied, then the disturbances.
    pub drive: &'a [f64],
    /// The state after the step.
    pub next: &'a [f64],
}

/// A control law. A [`Supervisor`](crate::Supervisor) runs it, and takes care of history, bad
/// measurements, exact limits and the fallback. No method may allocate or panic.
pub trait Controller: Send {
    /// Writes this tick's input, which the supervisor clamps to [`Tick::bounds`].
    ///
    /// Returns [`Status::Failed`] when there is no input to give, and [`Status::LimitExceeded`]
    /// when the input is the best there is but a state limit cannot be kept.
    fn control(&mut self, tick: &Tick, input: &mut [f64]) -> Status;

    /// A new episode starts: forget the plan, and keep what was learned.
    fn reset(&mut self) {}

    /// This many ticks passed without a call to [`control`](Self::control).
    fn skip(&mut self, _ticks: usize) {}

    /// Offers the step that has just ended, before this tick's [`control`](Self::control).
    fn learn(&mut self, _transition: &Transition) {}

    /// Reports named figures about the latest tick: always the same names, in the same order.
    fn diagnostics(&self, _report: &mut dyn FnMut(&str, f64)) {}

    /// Shows all that a later tick depends on to a checkpoint, which may overwrite it. Returns
    /// false if this controller cannot be saved. It never runs in a tick, and may allocate.
    fn archive(&mut self, _archive: &mut Archive) -> bool {
        false
    }
}
