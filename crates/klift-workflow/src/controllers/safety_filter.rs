//! `safety_filter`, which wraps any controller.

use klift_core::Controller;
use klift_qp::SafetyFilter;

use super::Request;
use crate::Error;
use crate::task::Section;

/// The ticks that `safety_filter = true` looks ahead.
pub(crate) fn default_horizon(delays: usize) -> usize {
    const TICKS_BESIDES_DELAYS: usize = 30;
    TICKS_BESIDES_DELAYS + delays
}

/// How many ticks the filter looks ahead, if the task asks for one.
pub(crate) fn horizon(file: &Section, delays: usize) -> Result<Option<usize>, Error> {
    let ticks = file.get("safety_filter", "true, false or a number of ticks", |value| match value
        .as_bool()
    {
        Some(wanted) => Some(wanted.then_some(default_horizon(delays))),
        None => value.as_integer()?.try_into().ok().map(Some),
    });
    Ok(ticks?.flatten())
}

pub(crate) fn wrap(
    request: &Request,
    horizon: usize,
    inner: Box<dyn Controller>,
) -> Result<Box<dyn Controller>, Error> {
    let filter = SafetyFilter::new(request.machine.system(), request.task, horizon, inner);
    Ok(Box::new(filter.map_err(|error| request.file.refused(error))?))
}
