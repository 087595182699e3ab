//! Statuses and latencies of a control loop, in constant memory.

use std::collections::BTreeMap;
use std::time::Duration;

use hdrhistogram::Histogram;
use klift_core::Status;
use serde::Serialize;

/// Latencies are told apart to three digits, up to an hour.
const SIGNIFICANT_DIGITS: u8 = 3;
const LONGEST_NANOS: u64 = 3_600_000_000_000;

const STATUS_COUNT: usize = Status::BadRow as usize + 1;

/// How a control loop went.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TickSummary {
    /// How many rows were answered.
    pub ticks: u64,
    /// How many ticks had each status that occurred.
    pub statuses: BTreeMap<&'static str, u64>,
    /// How long the answers took.
    pub latency: Latency,
}

/// The wall-clock time from a row to its answer, in seconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Latency {
    /// The median.
    pub median: f64,
    /// The 99th percentile.
    pub p99: f64,
    /// The longest.
    pub max: f64,
    /// How many ticks took longer than the sample time.
    pub overruns: u64,
}

/// Records ticks without allocating.
pub(crate) struct TickCounter {
    dt: f64,
    statuses: [(&'static str, u64); STATUS_COUNT],
    nanos: Histogram<u64>,
    overruns: u64,
}

impl TickCounter {
    pub(crate) fn new(dt: f64) -> Self {
        let nanos = Histogram::new_with_max(LONGEST_NANOS, SIGNIFICANT_DIGITS);
        let nanos = nanos.expect("the bounds are constants that the histogram allows");
        Self { dt, statuses: Default::default(), nanos, overruns: 0 }
    }

    pub(crate) fn record(&mut self, status: Status, latency: Duration) {
        let (name, count) = &mut self.statuses[status as usize];
        (*name, *count) = (status.as_str(), *count + 1);
        self.nanos.saturating_record(latency.as_nanos() as u64);
        self.overruns += u64::from(latency.as_secs_f64() > self.dt);
    }

    pub(crate) fn summary(&self) -> TickSummary {
        let seconds =
            |quantile| Duration::from_nanos(self.nanos.value_at_quantile(quantile)).as_secs_f64();
        TickSummary {
            ticks: self.nanos.len(),
            statuses: self.statuses.into_iter().filter(|&(_, count)| count > 0).collect(),
            latency: Latency {
                median: seconds(0.5),
                p99: seconds(0.99),
                max: seconds(1.0),
                overruns: self.overruns,
            },
        }
    }
}
