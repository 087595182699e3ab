//! Figure 1: the loop's own figures, tick by tick.

use klift_adaptive::{Rank, Settings};
use klift_plants::Noise;
use klift_report::{Axis, Figure, Panel, Series};

use super::method::{CART_POLE_RANK, Method, adapting, default_at};
use super::reasons::NO_UNIT;
use super::trials::{Protocol, Trial, Trials, history};
use crate::Result;
use crate::experiment::statistics::{median, quantile};
use crate::experiment::{Cell, Context, Experiment, Judge, Outcome, Table};
use crate::streaming::Study;

pub(crate) const EXPERIMENT: Experiment =
    Experiment::new("askc-figure-1", "Figure 1: error, contraction, tube and rank over time", run);

/// The paper's first rank, and the greatest that we allow.
const FIRST_RANK: usize = 3;
const GREATEST_RANK: usize = 16;
/// The tick by which the paper's loop has converged.
const CONVERGED: usize = 200;
/// The figure shows one tick in so many, and the band lies between the quartiles.
const STRIDE: usize = 3;
const QUARTILE: f64 = 0.25;
const RANK: Judge = Judge::Same(
    "The rank follows the energy in the data. The paper's 8 comes from a spectrum that reflects \
     redundant functions: see askc-spectrum.",
);

fn run(context: &Context) -> Result<Outcome> {
    let study = Study::cart_pole(Noise::LOW)?;
    let (protocol, states) = (Protocol::new(context, &study), study.task.states.len());
    let methods = [
        Method::adaptive(Settings::published(adapting(FIRST_RANK, GREATEST_RANK))),
        Method::adaptive(default_at(Rank::between(states, GREATEST_RANK))),
    ];
    let time = || Axis::new("time", "ticks");
    let mut panels = [
        ("residual", Axis::new("one-step error", "ranges").log()),
        ("gamma", Axis::new("contraction γ", "per tick").limits(0.96, 1.12)),
        ("tube", Axis::new("tube radius", "each loop's own norm").log()),
        ("rank", Axis::new("rank r", "").limits(0.0, GREATEST_RANK as f64)),
    ]
    .map(|(name, axis)| (name, Panel::new(time(), axis)));
    let columns =
        ["method", "seeds with no fall", "rank at tick 200", "tube at tick 200", "final tube"];
    let mut table = Table::new("Cart-pole, with a rank that adapts", columns);
    for method in methods {
        let trials = protocol.run(context, &method)?;
        let converged = |name| move |trial: &Trial| history(&trial.runs, name)[CONVERGED];
        let tube = |tubes: Vec<f64>| Cell::median(&tubes).erratic().paper(0.08, NO_UNIT);
        let cells = [
            trials.safe(),
            trials.mean(converged("rank"), "").paper(CART_POLE_RANK as f64, RANK),
            tube(trials.each(converged("tube"))),
            tube(trials.each(|trial| trial.last("tube"))),
        ];
        table.row(&method.name, cells);
        panels = panels.map(|(name, it)| (name, it.with_all(curve(&method.name, &trials, name))));
    }
    table.note("Seeds, episodes and starting models are as in askc-1. Tubes are medians.");
    let figure = Figure::new("The loops on the cart-pole").columns(2).caption(
        "Medians and quartiles over seeds. A new episode starts every 250 ticks. The published loop \
         measures its error and tube in its own running scales, and sizes the tube by the γ that it \
         asks for. klift's tube is in the norm of the cost to go, and absent while γ ≥ 1.",
    );
    let figure = figure.with_all(panels.map(|(_, panel)| panel));
    Ok(Outcome::default().table(table).figure("adaptation", figure))
}

fn curve(label: &str, trials: &Trials, name: &str) -> [Series; 2] {
    let histories: Vec<_> = trials.trials.iter().map(|trial| history(&trial.runs, name)).collect();
    let across = |tick: usize| (tick as f64, histories.iter().map(|it| it[tick]).collect());
    let ticks: Vec<(f64, Vec<f64>)> = (1..histories[0].len()).step_by(STRIDE).map(across).collect();
    let quartiles = |(tick, values): &(f64, Vec<f64>)| {
        (*tick, quantile(values, QUARTILE), quantile(values, 1.0 - QUARTILE))
    };
    [
        Series::band(label, ticks.iter().map(quartiles)),
        Series::line(label, ticks.iter().map(|(tick, values)| (*tick, median(values)))),
    ]
}
