//! Table 5 and section 7.9.4: batch models of the cart-pole, rank by rank.

use klift_plants::Noise;

use super::footprint::{self, Footprint, or_blank};
use super::method::{CART_POLE_RANK, Cut, Log, Method};
use super::reasons::{BYTES, GAMMA};
use super::trials::Protocol;
use crate::Result;
use crate::experiment::{Cell, Context, Experiment, Judge, Outcome, Table};
use crate::streaming::Study;

pub(crate) const EXPERIMENT: Experiment =
    Experiment::new("askc-5", "Table 5: batch models of the cart-pole, by rank", run);

/// A row of the paper's table: cost, kilobytes, microseconds, and γ where 7.9.4 gives it.
type Paper = ([f64; 3], Option<f64>);

const FULL: Paper = ([1.0, 9.8, 450.0], Some(0.73));
const RANKS: [(usize, Paper); 3] = [
    (8, ([1.02, 2.2, 120.0], Some(0.75))),
    (5, ([1.08, 1.4, 80.0], None)),
    (3, ([1.25, 0.8, 50.0], None)),
];
const STREAMING: Paper = ([1.04, 2.2, 150.0], None);

fn run(context: &Context) -> Result<Outcome> {
    let study = Study::cart_pole(Noise::LOW)?;
    let (protocol, states) = (Protocol::new(context, &study), study.task.states.len());
    let mut methods = Vec::new();
    for log in [Log::Random, Log::ClosedLoop] {
        methods.push((Method::batch_lqr(log, Cut::Full), FULL));
        methods.extend(RANKS.map(|(rank, it)| (Method::batch_lqr(log, Cut::Truncated(rank)), it)));
    }
    methods.push((Method::published(CART_POLE_RANK), STREAMING));
    methods.push((Method::klift_lqr(Log::Random, Cut::Full), (FULL.0, None)));
    for (rank, (paper, _)) in RANKS.into_iter().filter(|(rank, _)| *rank >= states) {
        methods.push((Method::klift_lqr(Log::Random, Cut::Pinned(rank)), (paper, None)));
    }
    methods.push((Method::klift(CART_POLE_RANK), STREAMING));

    let columns = ["method", "seeds with no fall", "cost", "γ", "memory", "time per tick"];
    let mut table = Table::new("Cart-pole, with 35 functions", columns);
    for (method, ([cost, memory, tick], gamma)) in methods {
        let (trials, footprint) =
            (protocol.run(context, &method)?, Footprint::of(context, &study, &method)?);
        let contraction = |gamma| trials.mean(|trial| trial.last("gamma"), "").paper(gamma, GAMMA);
        let cells = [
            trials.safe(),
            trials.cost().paper(cost, Judge::Lower),
            gamma.map_or_else(Cell::blank, contraction),
            or_blank(footprint.as_ref(), |it| it.memory().paper(memory, BYTES)),
            or_blank(footprint.as_ref(), |it| it.tick().paper(tick, Judge::Lower)),
        ];
        table.row(method.name, cells);
    }
    table.note(protocol.note()).note(
        "The paper's costs are ratios to its full EDMD. Each seed has its own log of 5,000 steps. \
         The first rows are under LQR on the lifted matrices, and their γ is the spectral radius. \
         klift's LQR uses the Jacobian at the goal. A pinned model keeps the \
         four states, so it has no rank 3.",
    );
    table.note(footprint::NOTE);
    Ok(Outcome::default().table(table))
}
