//! The sample time and the gaps of a time column.

use crate::samples::Samples;
use crate::text::SECONDS_PER_DAY;
use crate::warnings::Kind;
use crate::{Error, Place, Warnings};

/// A time step over this many medians is a gap.
const GAP: f64 = 1.5;

/// How far two sample times may differ, relatively, and still be the same.
const SAME_RATE: f64 = 0.1;

/// The share of steps that may be as far below the median as a gap is above it.
const SHORT_STEP_SHARE: f64 = 0.1;

/// The significant digits that tell any two `f64` apart.
const MAX_DIGITS: usize = 17;

/// A logger that writes to a spreadsheet is set to any interval up to the first of these seconds,
/// to whole seconds up to the second, or to one of the longer ones, within this share.
const ANY_INTERVAL: f64 = 1.5;
const WHOLE_INTERVAL: f64 = 30.0;
const LONG_INTERVALS: [f64; 11] =
    [45.0, 60.0, 90.0, 120.0, 180.0, 300.0, 600.0, 900.0, 1200.0, 1800.0, 3600.0];
const INTERVAL_TOLERANCE: f64 = 0.005;

/// The steps of a time column that are not gaps.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sampling {
    count: usize,
    /// The sum of the steps, and how far it may be from `count` true sample times.
    total: f64,
    slack: f64,
}

/// The rows of a table that do not follow the one before by a sample time.
#[derive(Debug, Default)]
pub(crate) struct Breaks {
    /// The time goes back.
    pub(crate) restarts: Vec<usize>,
    /// The time leaps, stands still or is missing.
    pub(crate) gaps: Vec<usize>,
}

impl Sampling {
    /// Measures a table's time column. Each gap draws a warning that ends with `consequence`.
    pub(crate) fn measure(
        samples: &Samples,
        consequence: &str,
        warnings: &mut Warnings,
    ) -> Result<(Self, Breaks), Error> {
        let (mut sampling, mut breaks) = (Self::default(), Breaks::default());
        let Some(column) = samples.layout.time.as_ref().filter(|_| !samples.steps.is_empty())
        else {
            return Ok((sampling, breaks));
        };
        let runs = samples.runs();
        let steps = || {
            runs.iter().flat_map(|run| run.start + 1..run.end).map(|row| (row, samples.steps[row]))
        };
        let whole = || Place::new(samples.source).column(column);
        let median =
            median(steps().map(|(_, step)| step)).map_err(|problem| whole().error(problem))?;
        let (mut short, mut scatter, mut excess) = (0, 0.0_f64, 0.0);
        for (row, step) in steps() {
            if step > 0.0 && step <= GAP * median {
                sampling.count += 1;
                short += usize::from(GAP * step < median);
                scatter = scatter.max((step - median).abs());
                excess += step - median;
                continue;
            }
            if step < 0.0 { &mut breaks.restarts } else { &mut breaks.gaps }.push(row);
            if !step.is_nan() {
                let message = || describe_break(step, median, consequence);
                warnings.add(Kind::Gap, || (samples.place(row).column(column), message()));
            }
        }
        if short as f64 > SHORT_STEP_SHARE * sampling.count as f64 {
            let message = format!(
                "{short} steps are much shorter than the usual {median:.3e} s; the model takes all steps as equal, so resample the log if the rate varies"
            );
            warnings.add(Kind::Sampling, || (whole(), message));
        }
        if sampling.count > 0 {
            // Jitter cancels along an unbroken stretch, except at its two ends.
            let stretches = runs.len() + breaks.restarts.len() + breaks.gaps.len();
            sampling.total = median * sampling.count as f64 + excess;
            sampling.slack = scatter * stretches as f64;
        }
        if samples.may_count_days && sampling.counts_days(samples.layout.dt) {
            sampling.total *= SECONDS_PER_DAY;
            sampling.slack *= SECONDS_PER_DAY;
            let message = "this is read as a spreadsheet's count of days; add `[d]` to the \
                           column's name to say so, or `[s]` if it is in seconds";
            warnings.add(Kind::Sampling, || (whole(), message.into()));
        }
        Ok((sampling, breaks))
    }

    /// Whether the steps are a logger's interval when read as days, and are not the `given` sample
    /// time as they stand. As seconds they would then be a rate that hardly anyone logs at.
    fn counts_days(self, given: Option<f64>) -> bool {
        let seconds = SECONDS_PER_DAY * self.total / self.count as f64;
        let is_near = |interval: f64| (seconds - interval).abs() < INTERVAL_TOLERANCE * interval;
        let is_interval = seconds < ANY_INTERVAL
            || is_near(seconds.round().min(WHOLE_INTERVAL))
            || LONG_INTERVALS.into_iter().any(is_near);
        is_interval && given.is_none_or(|dt| self.contradicts(dt).is_some())
    }

    /// Adds another table's steps.
    pub(crate) fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.total += other.total;
        self.slack += other.slack;
    }

    /// The mean step, with no more digits than the stamps support: 0.05, not 0.0500000007.
    pub(crate) fn dt(self) -> Option<f64> {
        /// However rough the stamps, rounding moves the mean by no more than this share.
        const MAX_ROUNDING: f64 = 1e-3;
        let count = (self.count > 0).then_some(self.count as f64)?;
        let mean = self.total / count;
        let slack = (self.slack / count).min(MAX_ROUNDING * mean) + 2.0 * f64::EPSILON * mean;
        let mut rounded =
            (0..MAX_DIGITS).filter_map(|digits| format!("{mean:.digits$e}").parse().ok());
        rounded.find(|dt: &f64| (dt - mean).abs() <= slack).or(Some(mean))
    }

    /// The mean step, if it is clearly not `dt`.
    pub(crate) fn contradicts(self, dt: f64) -> Option<f64> {
        self.dt().filter(|own| (own - dt).abs() > SAME_RATE * dt)
    }
}

/// The median step, or NaN if there is none; or why it is no sample time.
fn median(steps: impl Iterator<Item = f64>) -> Result<f64, &'static str> {
    let mut steps: Vec<_> = steps.filter(|step| !step.is_nan()).collect();
    let forward = steps.iter().filter(|&&step| step > 0.0).count();
    let backward = steps.iter().filter(|&&step| step < 0.0).count();
    if backward > forward {
        return Err("the time runs backwards; sort the rows from the oldest to the newest");
    }
    if 2 * forward < steps.len() - backward {
        return Err("most rows repeat the time of the one before; log finer time stamps, or give \
                    the sample time (--dt) in place of this column");
    }
    steps.retain(|&step| step > 0.0);
    let Some(last) = steps.len().checked_sub(1) else { return Ok(f64::NAN) };
    Ok(*steps.select_nth_unstable_by(last / 2, f64::total_cmp).1)
}

fn describe_break(step: f64, median: f64, consequence: &str) -> String {
    if step < 0.0 {
        "the time goes back, so a new episode starts here".to_owned()
    } else if step == 0.0 {
        format!("the time stands still, {consequence}")
    } else {
        format!("there is a gap of {:.1} sample times, {consequence}", step / median)
    }
}
