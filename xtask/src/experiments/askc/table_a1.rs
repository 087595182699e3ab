//! Table A1, and the latencies that A.8 asks for: each stage of a tick.

use klift_adaptive::{OjaSettings, Rank, Settings};
use klift_plants::Noise;

use super::footprint::{self, Footprint, STAGES, percentile};
use super::method::{CART_POLE_RANK, Method, default_at, with_oja};
use super::table_3::{self, BY_RANK, BY_SIZE};
use crate::Result;
use crate::experiment::statistics::{exponent, median};
use crate::experiment::{Cell, Context, Experiment, Judge, Outcome, Published, Table};
use crate::streaming::Study;

pub(crate) const EXPERIMENT: Experiment =
    Experiment::new("askc-a1", "Table A1: the time of each stage of a tick", run);

const PERCENTILES: [f64; 3] = [0.5, 0.9, 0.99];
/// The published loop's stages, each with the exponents of d and r in the paper.
const COMPONENTS: [(&str, [f64; 2]); 5] = [
    ("lift", [1.0, 0.0]),
    ("Oja step", [1.0, 1.0]),
    ("tall-skinny QR", [1.0, 2.0]),
    ("Kleinman step and its test", [2.0, 0.0]),
    ("certificate and safety filter", [0.0, 3.0]),
];
const GROWTH: Judge = Judge::Same(
    "At these sizes a stage's lower-order terms still count. The gain is designed on the r reduced \
     coordinates, which costs d r² + r³ in place of d².",
);

type Stages = [Vec<f64>; COMPONENTS.len()];

fn run(context: &Context) -> Result<Outcome> {
    let study = Study::cart_pole(Noise::LOW)?;
    let columns = ["loop and stage", "median", "90th percentile", "99th percentile"];
    let mut latencies = Table::new("Cart-pole, d = 35 and r = 8", columns);
    let mut add = |label: String, times: &[f64]| {
        latencies.row(label, PERCENTILES.map(|share| percentile(times, share)));
    };
    for ((name, _), times) in COMPONENTS.iter().zip(published(context, &study, CART_POLE_RANK)?) {
        add(format!("published: {name}"), &times);
    }
    let settings = Settings { filter: true, ..default_at(Rank::Fixed(CART_POLE_RANK)) };
    let klift = timed(context, &study, settings)?;
    for (name, times) in STAGES.iter().zip(&klift.stages) {
        add(format!("klift's: {name}"), times);
    }
    latencies.note(
        "Every tick learns here. The QR is the time that it adds to a tick, and by default runs on \
         one tick in five. klift's filter is off by default. Each figure includes reading the clock.",
    );
    latencies.note(footprint::NOTE);
    Ok(Outcome::default().table(latencies).table(growth(context)?))
}

fn growth(context: &Context) -> Result<Table> {
    let medians = |(size, rank)| -> Result<[f64; COMPONENTS.len()]> {
        Ok(published(context, &table_3::study(size)?, rank)?.map(|times| median(&times)))
    };
    let by_size = BY_SIZE.iter().map(|&case| Ok((case.0 as f64, medians(case)?)));
    let by_rank = BY_RANK.iter().map(|&case| Ok((case.1 as f64, medians(case)?)));
    let sweeps: [Vec<_>; 2] = [by_size.collect::<Result<_>>()?, by_rank.collect::<Result<_>>()?];
    let columns = ["stage", "in d, from 250 to 1000", "in r, from 10 to 40"];
    let mut table = Table::new("The exponents of each published stage's time", columns);
    for (stage, (name, published)) in COMPONENTS.into_iter().enumerate() {
        let cells = sweeps.iter().zip(published).map(|(sweep, published)| {
            let points: Vec<_> = sweep.iter().map(|(at, times)| (*at, times[stage])).collect();
            Cell::value(exponent(&points)).timing().paper(order(published), GROWTH)
        });
        table.row(name, cells);
    }
    table.note(format!("{} An exponent matches if it rounds to the paper's.", table_3::NOTE));
    Ok(table)
}

fn order(exponent: f64) -> Published {
    const ROUNDING: f64 = 0.5;
    Published::meaning(&exponent.to_string(), exponent - ROUNDING..=exponent + ROUNDING)
}

fn timed(context: &Context, study: &Study, settings: Settings) -> Result<Footprint> {
    Footprint::busy(context, study, &Method::adaptive(Settings { timed: true, ..settings }))
}

/// The QR is inside the learning stage, so the loop is run without it, and with it on every tick.
fn published(context: &Context, study: &Study, rank: usize) -> Result<Stages> {
    let run = |qr_every| {
        let steps = OjaSettings { qr_every, qr_drift: f64::INFINITY, ..OjaSettings::default() };
        timed(context, study, with_oja(rank, steps, true))
    };
    let ([_, step, ..], [lift, both, gain, _, filter]) = (run(usize::MAX)?.stages, run(1)?.stages);
    let qr = both.iter().zip(&step).map(|(both, step)| both - step).collect();
    Ok([lift, step, qr, gain, filter])
}
