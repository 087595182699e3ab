//! Costs on states: the task's own, and the trait through which users write theirs.

mod parking;
mod terminal;
mod tracking;

use klift_core::lanes::vectorize;
use klift_core::{Lanes, Real};

use crate::frame::Frame;
pub use parking::Parking;
pub(crate) use terminal::LastWeight;
pub(crate) use tracking::Tracking;

/// A cost of your own, written once in plain arithmetic and run in vector lanes.
///
/// ```
/// use klift_core::Real;
/// use klift_mppi::{Cost, Step};
///
/// /// Keeps state 1 slow while state 0 is near its target.
/// struct GentleArrival;
///
/// impl Cost for GentleArrival {
///     #[inline(always)]
///     fn stage<R: Real>(&self, step: &Step<R>) -> R {
///         step.value(1).square() / (step.error(0).square() + 0.01)
///     }
/// }
/// ```
pub trait Cost: Send + Sync + 'static {
    /// The cost of one step. The controller applies the discount and the last step's weight. A
    /// sample whose cost is infinite or NaN is left out.
    ///
    /// Mark it `#[inline(always)]`, so that it is compiled for the widest vectors of the processor.
    fn stage<R: Real>(&self, step: &Step<R>) -> R;
}

/// One step of a rollout: an input, and the state that it led to. Signals go by their index.
///
/// Rollouts hold states relative to an `f64` origin. [`error`](Self::error) and
/// [`offset`](Self::offset) keep that precision however far from zero the machine is.
pub struct Step<'a, R> {
    pub(crate) frame: &'a Frame,
    /// Counted from 0.
    pub(crate) index: usize,
    pub(crate) state: &'a [R],
    pub(crate) drive: &'a [R],
}

impl<R: Real> Step<'_, R> {
    /// A state minus its target on this step, the short way round for an angle.
    #[inline(always)]
    pub fn error(&self, state: usize) -> R {
        self.offset(state, self.target(state))
    }

    /// A state minus a physical `point`, the short way round for an angle.
    #[inline(always)]
    pub fn offset(&self, state: usize, point: f64) -> R {
        let point = R::constant(self.frame.relative(state, point));
        self.frame.states[state].difference(self.state[state], point)
    }

    /// A state's physical value, to the precision of `f32`.
    #[inline(always)]
    pub fn value(&self, state: usize) -> R {
        self.state[state] + self.frame.origin[state]
    }

    /// An input's physical value. The disturbances follow the inputs.
    #[inline(always)]
    pub fn input(&self, input: usize) -> R {
        self.drive[input]
    }

    /// A state's target on this step.
    #[inline(always)]
    pub fn target(&self, state: usize) -> f64 {
        self.target_at(self.ahead(), state)
    }

    /// A state's target `ahead` ticks from now, or at the end of the horizon if that is sooner.
    #[inline(always)]
    pub fn target_at(&self, ahead: usize, state: usize) -> f64 {
        self.frame.targets[(ahead.min(self.frame.horizon()), state)]
    }

    /// How many ticks from now this step's state lies: from 1 to the horizon.
    #[inline(always)]
    pub fn ahead(&self) -> usize {
        self.index + 1
    }

    /// Whether this step ends the horizon.
    #[inline(always)]
    pub fn is_last(&self) -> bool {
        self.ahead() == self.frame.horizon()
    }
}

/// A [`Cost`] on a whole tile, in a form that can sit behind a pointer.
pub(crate) trait TileCost: Send + Sync {
    fn add(&self, step: &Step<Lanes>, weight: f64, sum: &mut Lanes);
}

impl<C: Cost> TileCost for C {
    fn add(&self, step: &Step<Lanes>, weight: f64, sum: &mut Lanes) {
        vectorize(
            #[inline(always)]
            |_| *sum += self.stage(step) * weight,
        );
    }
}
