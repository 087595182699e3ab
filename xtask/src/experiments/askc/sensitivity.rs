//! Section 7.7.1: sweeps of the loop's parameters on the cart-pole.

use klift_adaptive::{ContractionTarget, OjaSettings, Rank, Settings, Tube};
use klift_plants::Noise;

use super::method::{CART_POLE_RANK, Method, adapting, default_at, with_oja};
use super::trials::{Protocol, history};
use crate::Result;
use crate::experiment::statistics::mean;
use crate::experiment::{Cell, Context, Experiment, Judge, Outcome, Published, Table};
use crate::streaming::Study;

pub(crate) const EXPERIMENT: Experiment =
    Experiment::new("askc-sensitivity", "Section 7.7.1: sweeps of the parameters", run);

/// Each value, and whether the paper recommends it.
const STEPS: [(f64, bool); 5] =
    [(1e-5, false), (1e-4, true), (1e-3, true), (1e-2, true), (1e-1, false)];
const FORGETTING: [(f64, bool); 4] = [(0.9, false), (0.95, true), (0.99, true), (0.999, false)];
const GAMMAS: [(f64, bool); 5] =
    [(0.7, true), (0.8, true), (0.9, false), (0.95, false), (0.98, false)];
/// A recommended value is taken to promise a cost of at most this.
const GOOD_COST: f64 = 1.1;

/// A row's label, whether the paper recommends it, and the settings of its two columns.
type Case = (String, bool, [Settings; 2]);

fn run(context: &Context) -> Result<Outcome> {
    let study = Study::cart_pole(Noise::LOW)?;
    let (rank, states) = (Rank::Fixed(CART_POLE_RANK), study.task.states.len());
    let (published, klift) = (Settings::published(rank), default_at(rank));
    let steps = STEPS.map(|(step, good)| {
        let steps = OjaSettings { step, ..OjaSettings::default() };
        (format!("η = {step:e}"), good, [true, false].map(|it| with_oja(CART_POLE_RANK, steps, it)))
    });
    let mut others: Vec<Case> = Vec::new();
    others.extend(FORGETTING.map(|(memory, good)| {
        let tube = Tube::RootMeanSquare(memory);
        (format!("λ = {memory}"), good, [published, klift].map(|it| Settings { tube, ..it }))
    }));
    others.extend(GAMMAS.map(|(gamma, good)| {
        let tested = Settings { contraction: ContractionTarget::Factor(gamma), ..published };
        let contraction = ContractionTarget::Rate(-gamma.ln() / study.task.signals.dt);
        (format!("γ = {gamma}"), good, [tested, Settings { contraction, ..klift }])
    }));
    let adapting = adapting(states, 2 * CART_POLE_RANK);
    let thresholds = [Settings::published(adapting), default_at(adapting)];
    others.push(("thresholds 0.1 and 0.01".to_owned(), true, thresholds));

    let protocol = Protocol::new(context, &study);
    let scalings = ["running scales", "fixed scales"];
    let mut first = sweep(context, protocol, "The published loop's step size", scalings, &steps)?;
    first.note(protocol.note()).note(format!(
        "Running scales are the paper's, from its A.5. A small step leaves the true model that the \
         loop starts from nearly as it is. \
         Where it calls a value good, that is taken \
         to mean a cost of at most {GOOD_COST}×."
    ));
    let loops = ["published", "klift's"];
    let mut second = sweep(context, protocol, "Forgetting, contraction and rank", loops, &others)?;
    second.note(
        "λ sets only how fast the bound on the error forgets. The published loop tests each gain \
         against γ, and klift's designs the gain for it. The thresholds grow and shrink a rank \
         between 4 and 16.",
    );
    Ok(Outcome::default().table(first).table(second))
}

fn sweep(
    context: &Context,
    protocol: Protocol,
    title: &str,
    names: [&str; 2],
    cases: &[Case],
) -> Result<Table> {
    let columns =
        names.map(|name| ["no fall", "cost", "covered"].map(|it| format!("{name}: {it}")));
    let mut table = Table::new(title, ["value".to_owned()].into_iter().chain(columns.concat()));
    for (label, is_recommended, pair) in cases {
        let mut cells: Vec<Cell> = Vec::new();
        for settings in pair {
            let trials = protocol.run(context, &Method::adaptive(*settings).named(label))?;
            let mut cost = trials.cost();
            if *is_recommended {
                cost = cost.paper(Published::meaning("good", 0.0..=GOOD_COST), Judge::Lower);
            }
            let covered = trials.mean(|it| 100.0 * mean(&history(it.judged(), "covered")), "%");
            cells.extend([trials.safe(), cost, covered]);
        }
        table.row(label, cells);
    }
    Ok(table)
}
