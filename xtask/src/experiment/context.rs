//! What an experiment is given: its size, the cores, and a clock.

use std::hint::black_box;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rayon::prelude::*;

use crate::Result;

const PROGRESS: &str = "{prefix:.bold} {bar:30} {pos}/{len} {wide_msg}";
/// A timed batch of calls lasts at least this long, so that reading the clock does not count.
const SHORTEST_BATCH: Duration = Duration::from_micros(200);

/// The setting that an experiment runs in.
///
/// Experiments run one at a time. So whatever is timed outside [`seeds`](Self::seeds) and
/// [`each`](Self::each) has the machine to itself.
#[derive(Clone, Copy, Debug)]
pub struct Context {
    name: &'static str,
    quick: bool,
}

impl Context {
    /// The context of the experiment with this name.
    pub fn new(name: &'static str, quick: bool) -> Self {
        Self { name, quick }
    }

    /// `full`, or `quick` under `--quick`.
    pub fn size<T>(&self, full: T, quick: T) -> T {
        if self.quick { quick } else { full }
    }

    /// Runs `trial` on the seeds `0..count`, as [`each`](Self::each) does.
    pub fn seeds<T: Send>(
        &self,
        label: &str,
        count: usize,
        trial: impl Fn(u64) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let seeds: Vec<u64> = (0..count as u64).collect();
        self.each(label, &seeds, |&seed| trial(seed))
    }

    /// Runs `trial` on every case in parallel, under a progress bar. The results, and the error
    /// if there are several, do not depend on the number of threads.
    pub fn each<C: Sync, T: Send>(
        &self,
        label: &str,
        cases: &[C],
        trial: impl Fn(&C) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let bar = ProgressBar::new(cases.len() as u64)
            .with_style(ProgressStyle::with_template(PROGRESS)?)
            .with_prefix(self.name)
            .with_message(label.to_owned())
            .with_finish(ProgressFinish::AndClear);
        bar.tick();
        let results: Vec<_> =
            cases.par_iter().with_max_len(1).map(&trial).inspect(|_| bar.inc(1)).collect();
        let explain = |(index, result): (usize, Result<T>)| {
            result.map_err(|error| format!("{label}, case {index}: {error}").into())
        };
        results.into_iter().enumerate().map(explain).collect()
    }

    /// Calls `work` over and over on this thread, and returns samples of the seconds per call.
    pub fn time<T>(&self, mut work: impl FnMut() -> T) -> Vec<f64> {
        const FEWEST_SAMPLES: usize = 3;
        let budget = Duration::from_millis(self.size(100, 10));
        let (began, mut calls, mut samples) = (Instant::now(), 1u32, Vec::new());
        black_box(work());
        while samples.len() < FEWEST_SAMPLES || began.elapsed() < budget {
            let batch = Instant::now();
            (0..calls).for_each(|_| drop(black_box(work())));
            match batch.elapsed() {
                elapsed if elapsed < SHORTEST_BATCH && calls < u32::MAX / 2 => calls *= 2,
                elapsed => samples.push(elapsed.as_secs_f64() / f64::from(calls)),
            }
        }
        samples
    }
}
