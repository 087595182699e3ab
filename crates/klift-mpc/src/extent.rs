//! How far ahead a regulator looks.

use klift_core::{Error, Interval, Task};

use crate::channels::Channel;
use crate::{Law, Settings};

/// The default horizon, in time constants of the closed loop, and the range that it is kept in.
const DEFAULT_TIME_CONSTANTS: f64 = 2.0;
const SHORTEST_DEFAULT: usize = 10;
const LONGEST_DEFAULT: usize = 100;

/// The most inputs in one plan, and the most entries of its constraint matrix.
const MAX_VARIABLES: usize = 2_000;
pub(crate) const MAX_ENTRIES: usize = 25_000_000;

/// The sizes of the problem that each tick solves.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    /// Ticks over which targets and remainders are previewed.
    pub(crate) horizon: usize,
    /// Ticks that have limits and a correction of their own: the horizon, or for plain LQR one.
    pub(crate) planned: usize,
    /// For a tube, the ticks after those that have limits and share one lasting correction.
    pub(crate) tail: Option<usize>,
    pub(crate) channels: usize,
    pub(crate) inputs: usize,
}

impl Extent {
    /// An extent with no tail, for a closed loop with this time constant in ticks.
    pub(crate) fn new(
        task: &Task,
        settings: &Settings,
        delays: usize,
        time_constant: f64,
    ) -> Result<Self, Error> {
        let (channels, inputs) = (Channel::all(task), task.inputs.len());
        let longest =
            (MAX_VARIABLES / inputs).min((MAX_ENTRIES / (inputs * channels.len())).isqrt());
        let natural = (DEFAULT_TIME_CONSTANTS * time_constant).ceil() as usize;
        let natural = natural.clamp(SHORTEST_DEFAULT, LONGEST_DEFAULT).min(longest);
        let asked = settings.horizon.unwrap_or(natural);
        if !(1..=longest).contains(&asked) {
            let why = format!("must be from 1 to {longest} ticks for this task, not {asked}");
            return Err(Error::invalid("the horizon", why));
        }
        let needed = channels.iter().map(|&channel| least_horizon(channel, task, delays)).max();
        let horizon = asked.max(needed.unwrap_or(0)).min(longest);
        let only_saturates = settings.law == Law::Lqr && channels.len() == inputs;
        let planned = if only_saturates { 1 } else { horizon };
        Ok(Self { horizon, planned, tail: None, channels: channels.len(), inputs })
    }

    /// The ticks that have limits.
    #[inline]
    pub(crate) fn limited_ticks(&self) -> usize {
        self.planned + self.tail.unwrap_or(0)
    }

    /// One row per channel of each limited tick and then, for a tube, of the steady state.
    #[inline]
    pub(crate) fn rows(&self) -> usize {
        (self.limited_ticks() + usize::from(self.tail.is_some())) * self.channels
    }

    /// One correction per planned tick and then, for a tube, the lasting one.
    pub(crate) fn variables(&self) -> usize {
        (self.planned + usize::from(self.tail.is_some())) * self.inputs
    }
}

/// The horizon below which a limit would be seen too late to act on.
fn least_horizon(channel: Channel, task: &Task, delays: usize) -> usize {
    match channel {
        Channel::Input(_) => 1,
        Channel::State(_) => 1 + delays + usize::from(delays > 0),
        Channel::Change(input) => {
            let Interval { low, high } = task.inputs[input].rate;
            let slowest = high.min(-low) * task.signals.dt;
            let crossing = 2.0 * task.inputs[input].limits.half_range() / slowest;
            (crossing.ceil() as usize).min(LONGEST_DEFAULT)
        }
    }
}
