//! Table 1: streaming against batch on the cart-pole.

use klift_fit::one_step_errors;
use klift_plants::{Noise, Run};

use super::footprint::{self, Footprint, or_blank, percentile};
use super::method::{CART_POLE_RANK, Cut, Log, Method};
use super::reasons::{BYTES, GAMMA, NO_UNIT};
use super::trials::{Protocol, Trial, Trials, history};
use crate::Result;
use crate::experiment::statistics::root_mean_square;
use crate::experiment::{Cell, Context, Experiment, Judge, Outcome, Table};
use crate::streaming::Study;

pub(crate) const EXPERIMENT: Experiment =
    Experiment::new("askc-1", "Table 1: streaming against batch EDMD on the cart-pole", run);

/// The paper counts violations in this many ticks.
const COUNTED_TICKS: f64 = 10_000.0;
const ROWS: [&str; 10] = [
    "seeds with no fall",
    "falls per 10,000 ticks",
    "cost",
    "one-step error",
    "contraction γ",
    "final tube radius",
    "time per tick",
    "its 99th percentile",
    "memory",
    "checkpoint",
];

/// One column of the paper's table, in microseconds and kilobytes.
#[derive(Clone, Copy)]
struct Paper {
    tick: f64,
    memory: f64,
    error: f64,
    gamma: f64,
}

const STREAMING: Paper = Paper { tick: 120.0, memory: 2.2, error: 0.024, gamma: 0.75 };
const BATCH: Paper = Paper { tick: 450.0, memory: 9.8, error: 0.023, gamma: 0.73 };
const TUBE: f64 = 0.08;

fn run(context: &Context) -> Result<Outcome> {
    let study = Study::cart_pole(Noise::LOW)?;
    let protocol = Protocol { judged: context.size(38, 2), ..Protocol::new(context, &study) };
    let loops = [Method::published(CART_POLE_RANK), Method::klift(CART_POLE_RANK)];
    let batches = [Log::Random, Log::ClosedLoop];
    let (mut names, mut columns) = (vec![String::new()], Vec::new());
    for method in loops {
        let trials = protocol.run(context, &method)?;
        let error = trials.mean(|trial| root_mean_square(&history(trial.judged(), "residual")), "");
        let tube = trials.mean(|trial| trial.last("tube"), "").paper(TUBE, NO_UNIT);
        let footprint = Footprint::of(context, &study, &method)?;
        columns.push(column(&trials, footprint.as_ref(), [error, tube], STREAMING));
        names.push(method.name);
    }
    for log in batches {
        let method = Method::batch_lqr(log, Cut::Full);
        let (trials, footprint) =
            (protocol.run(context, &method)?, Footprint::of(context, &study, &method)?);
        let model = log.fit(&study, Cut::Full, 0)?;
        let error = trials.mean(|trial| batch_error(&study, &model, trial), "");
        columns.push(column(&trials, footprint.as_ref(), [error, Cell::blank()], BATCH));
        names.push(method.name);
    }
    let mut table = Table::new("Cart-pole, with 35 functions", names);
    for (row, label) in ROWS.into_iter().enumerate() {
        table.row(label, columns.iter().map(|column| column[row].clone()));
    }
    table.note(protocol.note()).note(
        "Batch EDMD is under LQR on its lifted matrices, and its error is that of the first seed's \
         model. Errors are in ranges of the states, but the published loop's are in its own running \
         scales. γ is that of the model, in the norm of its cost to go, and for batch EDMD the \
         spectral radius, which is never more. A checkpoint holds all that a loop has learned.",
    );
    table.note(footprint::NOTE);
    Ok(Outcome::default().table(table))
}

fn column(
    trials: &Trials,
    footprint: Option<&Footprint>,
    [error, tube]: [Cell; 2],
    paper: Paper,
) -> [Cell; ROWS.len()] {
    [
        trials.safe(),
        trials.mean(falls, "").paper(0.0, Judge::Lower),
        trials.cost(),
        error.paper(paper.error, NO_UNIT),
        trials.mean(|trial| trial.last("gamma"), "").paper(paper.gamma, GAMMA),
        tube,
        or_blank(footprint, |it| it.tick().paper(paper.tick, Judge::Lower)),
        or_blank(footprint, |it| percentile(it.ticks(), 0.99)),
        or_blank(footprint, |it| it.memory().paper(paper.memory, BYTES)),
        or_blank(footprint, Footprint::checkpoint),
    ]
}

fn falls(trial: &Trial) -> f64 {
    let falls: usize = trial.runs.iter().map(|run| run.failures.len()).sum();
    COUNTED_TICKS * falls as f64 / trial.runs.iter().map(Run::steps).sum::<usize>() as f64
}

fn batch_error(study: &Study, model: &klift_model::Model, trial: &Trial) -> f64 {
    let (scales, mut lengths) = (study.plant.scales(), Vec::new());
    for episode in trial.judged().iter().flat_map(Run::episodes) {
        for errors in one_step_errors(model, &episode).iter_rows() {
            let squares = errors.iter().zip(&scales).map(|(error, scale)| (error / scale).powi(2));
            lengths.push(squares.sum::<f64>().sqrt());
        }
    }
    root_mean_square(&lengths)
}
