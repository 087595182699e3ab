//! Timing a job run by run.

use std::time::{Duration, Instant};

use crate::experiment::statistics::quantile;

const WARM_UP: Duration = Duration::from_millis(100);
const MEASURING: Duration = Duration::from_millis(900);
const FEWEST_RUNS: usize = 3;
const HIGH_QUANTILE: f64 = 0.99;

/// Seconds per run.
pub(super) struct Timing {
    pub(super) median: f64,
    /// The 99th percentile.
    pub(super) high: f64,
    pub(super) worst: f64,
}

impl Timing {
    pub(super) fn of(job: &mut dyn FnMut()) -> Self {
        sample(job, WARM_UP, 1);
        let seconds = sample(job, MEASURING, FEWEST_RUNS);
        let [median, high, worst] =
            [0.5, HIGH_QUANTILE, 1.0].map(|share| quantile(&seconds, share));
        Self { median, high, worst }
    }
}

fn sample(job: &mut dyn FnMut(), span: Duration, fewest: usize) -> Vec<f64> {
    let (end, mut seconds) = (Instant::now() + span, Vec::new());
    loop {
        let start = Instant::now();
        job();
        seconds.push(start.elapsed().as_secs_f64());
        if start > end && seconds.len() >= fewest {
            return seconds;
        }
    }
}

/// Three figures, in the unit that suits them.
pub(super) fn show(seconds: f64) -> String {
    let (value, unit) = match seconds {
        1.0.. => (seconds, "s"),
        1e-3.. => (seconds * 1e3, "ms"),
        _ => (seconds * 1e6, "µs"),
    };
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$} {unit}")
}
