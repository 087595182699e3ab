//! What the loop says about a tick.

use std::time::Instant;

/// The state of the loop after a tick. Lengths are in ranges of the states.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Report {
    /// The model's rank.
    pub rank: usize,
    /// The factor by which the **model's** closed loop contracts per tick, in the norm of its cost to
    /// go. From 1 up, nothing is certified.
    pub gamma: f64,
    /// The radius, in that norm, of the set that residuals within `radius` never push the model out
    /// of; infinite if there is none. It leaves out saturation, dither and nonlinear terms.
    pub tube: f64,
    /// The length of the latest one-step error; 0 if no step was measured.
    pub residual: f64,
    /// The bound on the next one.
    pub radius: f64,
    /// Whether the latest one was within its bound.
    pub covered: bool,
    /// How often the model has stopped fitting, over the whole run.
    pub alarms: usize,
    /// How many steps were not learned from, for fear of a wild measurement, over the whole run.
    pub set_aside: usize,
    /// Whether the latest step updated the dynamics. None does while the machine rests.
    pub learning: bool,
    /// Whether a burst of dither is under way.
    pub probing: bool,
    /// Whether the fully learned model is in charge. If not, the fallback is: the prior, with its
    /// actuators' strengths, its masses and its loads re-estimated.
    pub full_model: bool,
    /// Whether the model has no stabilising gain, so that the last one that was found stands.
    pub gain_held: bool,
    /// Whether the safety filter changed the input.
    pub filtered: bool,
    /// The time that each stage took, if [`Settings::timed`](crate::Settings::timed) asks for it.
    pub seconds: Option<Stages>,
}

/// Seconds in each stage of a tick.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stages {
    /// Lifting the measured step.
    pub lift: f64,
    /// Updating the model and the residual's bound.
    pub learn: f64,
    /// Updating and testing the gain.
    pub gain: f64,
    /// Finding the goal and the input.
    pub control: f64,
    /// The certificate and the safety filter, when that is on.
    pub filter: f64,
}

impl Report {
    /// Gives each figure under its name; a yes is 1.
    pub(crate) fn list(&self, report: &mut dyn FnMut(&str, f64)) {
        report("rank", self.rank as f64);
        report("gamma", self.gamma);
        report("tube", self.tube);
        report("residual", self.residual);
        report("radius", self.radius);
        report("covered", self.covered.into());
        report("alarms", self.alarms as f64);
        report("set_aside", self.set_aside as f64);
        report("learning", self.learning.into());
        report("probing", self.probing.into());
        report("full_model", self.full_model.into());
        report("gain_held", self.gain_held.into());
        report("filtered", self.filtered.into());
        if let Some(seconds) = self.seconds {
            report("lift_seconds", seconds.lift);
            report("learn_seconds", seconds.learn);
            report("gain_seconds", seconds.gain);
            report("control_seconds", seconds.control);
            report("filter_seconds", seconds.filter);
        }
    }
}

/// Reads the clock only if asked to.
pub(crate) struct Stopwatch(Option<Instant>);

impl Stopwatch {
    pub(crate) fn start(is_on: bool) -> Self {
        Self(is_on.then(Instant::now))
    }

    /// The seconds since the previous lap.
    pub(crate) fn lap(&mut self) -> f64 {
        self.0.as_mut().map_or(0.0, |since| {
            let previous = std::mem::replace(since, Instant::now());
            (*since - previous).as_secs_f64()
        })
    }
}
