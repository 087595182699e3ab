//! Proposition 3: the time and memory of learning from a long log, streaming and in one batch.

use std::time::Instant;

use klift_adaptive::OjaSettings;
use klift_core::Episode;

use super::footprint::KILOBYTE;
use super::learners::{Learner, Lifter, RIDGE};
use super::table_3;
use crate::Result;
use crate::experiment::{Cell, Context, Experiment, Judge, Outcome, Table};

pub(crate) const EXPERIMENT: Experiment =
    Experiment::new("askc-streaming", "Proposition 3: streaming against batch learning", run);

const RANK: usize = 10;
const STEPS: usize = 20;
const TEST_EPISODES: usize = 50;
/// The savings that the paper gives, of time and of memory alike.
const PAPER: std::ops::RangeInclusive<f64> = 10.0..=100.0;

/// What learning from one log took, and the error of the result.
struct Outlay {
    seconds: f64,
    bytes: f64,
    error: f64,
}

fn run(context: &Context) -> Result<Outcome> {
    let (size, samples) = context.size((1000, 10_000), (200, 2000));
    let study = table_3::study(size)?;
    let record = |episodes, seed| {
        study.plant.excitation().episodes(episodes).steps(STEPS).record(&*study.plant, seed)
    };
    let (log, mut lifter) = (record(samples / STEPS, 0)?, Lifter::new(&study)?);
    let (tests, shape) = (lifter.store(&record(TEST_EPISODES, 1)?), lifter.shape);
    let mut measure = |learn: &dyn Fn(&mut Lifter) -> Result<Learner>| -> Result<Outlay> {
        let (began, mut learner) = (Instant::now(), None);
        let bytes = allocation_counter::measure(|| learner = Some(learn(&mut lifter))).bytes_max;
        let seconds = began.elapsed().as_secs_f64();
        let error =
            learner.ok_or("nothing was learned")??.squared_error(&tests, shape.states).sqrt();
        Ok(Outlay { seconds, bytes: bytes as f64, error })
    };
    let batch = measure(&|lifter| Ok(Learner::Batch(lifter.store(&log).solve(RIDGE)?)))?;
    let oja = measure(&|it| stream(it, &log, Learner::oja(shape, RANK, OjaSettings::default())?))?;
    let pinned = measure(&|lifter| stream(lifter, &log, Learner::pinned(shape, RANK)?))?;

    let columns = ["learner", "time", "speed-up", "peak memory", "saving", "one-step error"];
    let mut table = Table::new(format!("d = {size}, r = {RANK} and {samples} samples"), columns);
    table.row("batch EDMD", cells(&batch, None));
    table.row("published", cells(&oja, Some(&batch))).row("klift's", cells(&pinned, Some(&batch)));
    table.note(
        "Van der Pol's oscillator with random Fourier features, on one thread. Times include the \
         lift. Batch EDMD stores the lifted samples, as the paper counts it, and solves the normal \
         equations with no SVD. The error is on another log, in ranges of the states.",
    );
    Ok(Outcome::default().table(table))
}

fn stream(lifter: &mut Lifter, log: &[Episode], mut learner: Learner) -> Result<Learner> {
    lifter.stream(log, |sample| learner.update(sample));
    Ok(learner)
}

fn cells(outlay: &Outlay, batch: Option<&Outlay>) -> [Cell; 5] {
    let ratio = |ratio: f64| Cell::value(ratio).unit("×").paper(PAPER, Judge::Higher);
    [
        Cell::value(outlay.seconds).unit("s").timing(),
        batch.map_or_else(Cell::blank, |batch| ratio(batch.seconds / outlay.seconds).timing()),
        Cell::value(outlay.bytes / KILOBYTE).unit("kB"),
        batch.map_or_else(Cell::blank, |batch| ratio(batch.bytes / outlay.bytes)),
        Cell::value(outlay.error).erratic(),
    ]
}
