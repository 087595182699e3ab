//! Table 2: streaming on Van der Pol's oscillator, rank by rank.

use klift_adaptive::{Rank, Settings};
use klift_plants::{Noise, VanDerPol};

use super::footprint::{self, Footprint, or_blank};
use super::method::{Cut, Log, Method, adapting, default_at};
use super::reasons::{BYTES, FROZEN_GAIN, MINIMUM_TIME};
use super::trials::Protocol;
use crate::Result;
use crate::experiment::{Cell, Context, Experiment, Judge, Outcome, Table};
use crate::streaming::Study;

pub(crate) const EXPERIMENT: Experiment =
    Experiment::new("askc-2", "Table 2: streaming on Van der Pol's oscillator, by rank", run);

/// Per rank: microseconds, kilobytes, seconds to settle, and the speed-up.
const PAPER: [(usize, [f64; 4]); 3] =
    [(8, [180.0, 1.8, 4.1, 12.3]), (12, [250.0, 2.4, 3.4, 8.8]), (16, [350.0, 3.2, 3.2, 6.3])];
const BATCH: [f64; 4] = [2200.0, 15.7, 3.2, 1.0];
const LEAST_RANK: usize = 8;
const GREATEST_RANK: usize = 16;

pub(super) const SETTLING_COLUMNS: [&str; 4] =
    ["settled, |u| ≤ 1", "time, |u| ≤ 1", "settled, |u| ≤ 3", "time, |u| ≤ 3"];
pub(super) const SETTLING_NOTE: &str = "Episodes last 20 s and start on the limit cycle. Settled \
    means within 0.1 of the origin to the end, and the time is over the seeds that settled. The \
    paper's bound is |u| ≤ 1. Times like its own need a bound of about 3, so both are shown.";

/// The oscillator under the paper's bound on the input, and under ours.
pub(super) fn studies() -> Result<[Study; 2]> {
    let weak = VanDerPol { input_limit: 1.0, ..VanDerPol::default() };
    Ok([
        Study::van_der_pol(weak, Noise::LOW)?,
        Study::van_der_pol(VanDerPol::default(), Noise::LOW)?,
    ])
}

fn run(context: &Context) -> Result<Outcome> {
    let [weak, strong] = &studies()?;
    let mut methods = Vec::new();
    methods.extend(PAPER.map(|(rank, paper)| (Method::published(rank), Some(paper))));
    methods
        .push((Method::adaptive(Settings::published(adapting(LEAST_RANK, GREATEST_RANK))), None));
    methods.extend(PAPER.map(|(rank, paper)| (Method::klift(rank), Some(paper))));
    methods.push((Method::adaptive(default_at(Rank::between(LEAST_RANK, GREATEST_RANK))), None));
    methods.extend(
        [Log::Random, Log::ClosedLoop].map(|log| (Method::batch_lqr(log, Cut::Full), Some(BATCH))),
    );

    let columns = ["method"].into_iter().chain(SETTLING_COLUMNS).chain(["final rank"]);
    let mut control = Table::new("Van der Pol, with 28 functions: settling", columns);
    let columns = ["method", "time per tick", "memory", "speed-up over batch"];
    let mut cost = Table::new("Van der Pol: time and memory", columns);
    let batch = Footprint::of(context, strong, &Method::batch_lqr(Log::Random, Cut::Full))?;
    let batch = batch.ok_or("batch EDMD has no gain")?;
    for (method, paper) in methods {
        let [settled, mut time] = Protocol::new(context, weak).run(context, &method)?.settling();
        if let Some([tick, memory, settling, speed_up]) = paper {
            time = time.paper(settling, MINIMUM_TIME);
            let footprint = Footprint::of(context, strong, &method)?;
            let cells = [
                or_blank(footprint.as_ref(), |it| it.tick().paper(tick, Judge::Lower)),
                or_blank(footprint.as_ref(), |it| it.memory().paper(memory, BYTES)),
                or_blank(footprint.as_ref(), |it| match method.learns {
                    true => it.speed_up(&batch).paper(speed_up, FROZEN_GAIN),
                    false => Cell::blank(),
                }),
            ];
            cost.row(&method.name, cells);
        }
        let trials = Protocol::new(context, strong).run(context, &method)?;
        let rank = match paper {
            None => trials.mean(|trial| trial.last("rank"), ""),
            Some(_) => Cell::blank(),
        };
        control
            .row(method.name, [settled, time].into_iter().chain(trials.settling()).chain([rank]));
    }
    control.note(SETTLING_NOTE).note("Seeds, practice and starting models are as in askc-1.");
    cost.note(footprint::NOTE);
    Ok(Outcome::default().table(control).table(cost))
}
