//! Which errors the tube covers.

use klift_core::dense::axpy;
use klift_core::{Error, Interval, Logged};

use super::{STEADY_CLEARANCE, Tube};
use crate::Warning;
use crate::channels::Channel;
use crate::design::Design;

/// A tube that is derived from a log may take up this share of the room within any limits.
const DEFAULT_SHARE_OF_ROOM: f64 = 0.5;
/// For an input, that is the room beside its steady value, but no less than this share of the whole.
const LEAST_SHARE_OF_ROOM: f64 = 0.1;

impl Tube {
    /// Stated bounds must fit within the limits. Those from a log are shrunk until they do.
    pub(super) fn choose_errors(
        &mut self,
        design: &Design,
        bounds: &[Option<f64>],
        logged: Option<&Logged>,
        warnings: &mut Vec<Warning>,
    ) -> Result<(), Error> {
        let frame = &design.frame;
        let (stated, from_log) = split_bounds(design, bounds, logged)?;
        self.errors.clone_from(&from_log);
        self.adopt(design);
        let log_margins = self.steady_margins().to_vec();
        self.errors.clone_from(&stated);
        self.adopt(design);
        let (mut share, mut tightest) = (1.0, None);
        for (index, &channel) in self.walker.channels.iter().enumerate() {
            let (room, taken) =
                (room(channel, design), self.steady_margins()[index] - STEADY_CLEARANCE);
            if taken > room {
                let why = format!(
                    "leave no room within {}: at most {:.2}% of them fit; lower them, or widen those limits",
                    channel.describe(&frame.task),
                    100.0 * room / taken
                );
                return Err(Error::invalid("the tube's error bounds", why));
            }
            let spare =
                room.min(room_at_goal(channel, design).max(LEAST_SHARE_OF_ROOM * room)) - taken;
            let fits =
                DEFAULT_SHARE_OF_ROOM * spare.max(0.0) / (log_margins[index] - STEADY_CLEARANCE);
            if fits < share {
                (share, tightest) = (fits, Some(channel.describe(&frame.task)));
            }
        }
        warnings.extend(tightest.map(|limit| Warning::TubeShrunk { limit, share }));
        axpy(&mut self.errors, share, &from_log);
        self.adopt(design);
        Ok(())
    }
}

/// How far both limits of a channel can move inward before nothing steady is left between them.
fn room(channel: Channel, design: &Design) -> f64 {
    let limits = channel.limits(&design.frame, &design.frame.anchor);
    let Interval { low, high } = limits;
    if matches!(channel, Channel::Change(_)) { high.min(-low) } else { limits.half_range() }
}

/// How far an input can move from the anchor either way. States may rest on their limits.
fn room_at_goal(channel: Channel, design: &Design) -> f64 {
    let Interval { low, high } = channel.limits(&design.frame, &design.frame.anchor);
    if matches!(channel, Channel::State(_)) { f64::INFINITY } else { high.min(-low) }
}

/// The scaled bounds that were stated, and those that the log supplies for the other states.
fn split_bounds(
    design: &Design,
    bounds: &[Option<f64>],
    logged: Option<&Logged>,
) -> Result<(Vec<f64>, Vec<f64>), Error> {
    let frame = &design.frame;
    if !bounds.is_empty() {
        Error::check_size("error bounds", frame.states(), bounds.len())?;
    }
    let split = |(state, name): (usize, &str)| {
        let refuse = |why| Err(Error::invalid(format!("the error bound of state `{name}`"), why));
        match (bounds.get(state).copied().flatten(), logged) {
            (Some(bound), _) if bound >= 0.0 && bound.is_finite() => {
                Ok((bound / frame.scales[state], 0.0))
            }
            (Some(bound), _) => refuse(format!("must be finite and 0 or more, not {bound}")),
            (None, Some(logged)) => Ok((0.0, logged.residuals[state].max / frame.scales[state])),
            (None, None) => {
                refuse("must be stated, since the model has no log to take it from".to_owned())
            }
        }
    };
    frame.task.signals.state_names().enumerate().map(split).collect()
}
