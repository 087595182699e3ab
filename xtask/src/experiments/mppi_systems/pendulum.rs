//! Swinging a pendulum up, and holding it.

use std::f64::consts::PI;

use klift_core::Real;
use klift_mppi::{Settings, Terminal};
use klift_plants::{ClosedLoop, Pendulum, Plant, Run};
use klift_report::{Axis, Colour, Figure, Panel, Series};

use super::study::{Case, Predictions, Rollout, Sampler, Study, Tuning, each, record, successes};
use crate::Result;
use crate::experiment::{Context, Judge, Outcome, Table};

pub(super) const LIFTED: usize = 8;
const TUNING: Tuning = Tuning { samples: 2560, horizon: 65, spread: &[1.0], temperature: 0.8 };
/// The horizon is five times as long as the models' training runs, so its far end counts little.
const DISCOUNT: f64 = 0.9;
const UPRIGHT_ANGLE: f64 = 0.2;
const HELD_SECONDS: f64 = 2.0;
const RUNS_SHOWN: usize = 1;

pub(super) fn run(context: &Context, predictions: &mut Predictions) -> Result<Outcome> {
    let plant = Pendulum::default();
    let excitation = plant.excitation();
    let study = Study::train(record(context, &plant, &excitation)?, LIFTED)?;
    let errors = study.pair.errors(&study.pair.logs.test, excitation.steps)?;
    predictions.row("pendulum angle, deep", excitation.steps, (&[errors], "rad"), |ratio| ratio);
    let mut table =
        Table::new("Pendulum: swing-up", ["sampler and rollout", "up and held", "median time"]);
    let mut figure = Figure::new("Swinging up with klift's default sampler");
    for case in study.cases() {
        let runs = context.seeds(&case.label(), context.size(20, RUNS_SHOWN), |seed| {
            swing(&plant, &case, seed)
        })?;
        let [held, time] = successes(&each(&runs, seconds_to_upright));
        let held = match (case.sampler, case.rollout) {
            (Sampler::Paper, Rollout::Bilinear) => held.paper(100.0, Judge::Higher),
            (_, Rollout::Bilinear | Rollout::DefaultFit) => {
                held.paper(100.0, Judge::Higher).at_least(95.0)
            }
            _ => held,
        };
        table.row(case.label(), [held, time]);
        if case.is_drawn() {
            figure = figure.with(angles(case.rollout.name(), &runs));
        }
    }
    table.note(
        "From hanging, with too little torque to lift it directly. It must be within 0.2 rad of \
         upright for the last 2 s of 10. N = 8, K = 2560, T = 65, and a quadratic cost that is \
         discounted by 0.9 a step; the defaults have no discount. The paper makes five trials.",
    );
    Ok(Outcome::default().table(table).figure("pendulum", figure))
}

fn swing(plant: &Pendulum, case: &Case, seed: u64) -> Result<Run> {
    let mut settings = case.settings(&TUNING, seed);
    if case.rollout != Rollout::DefaultFit {
        settings = Settings { discount: DISCOUNT, terminal: Terminal::Weight(1.0), ..settings };
    }
    case.control(&ClosedLoop::new(plant).seed(seed), &plant.task(), settings)
}

/// Infinite unless it then stays up for long enough.
fn seconds_to_upright(run: &Run) -> f64 {
    let latest = run.steps() as f64 * run.signals.dt - HELD_SECONDS;
    let seconds = run.settling_time(|state| state[0].wrap_angle().abs() < UPRIGHT_ANGLE);
    seconds.filter(|&seconds| seconds <= latest).unwrap_or(f64::INFINITY)
}

fn angles(title: &str, runs: &[Run]) -> Panel {
    let line = |run: &Run| {
        let (label, colour) = if seconds_to_upright(run).is_finite() {
            ("held", Colour::Blue)
        } else {
            ("not held", Colour::Red)
        };
        let angles = run.states.column(0).map(|angle| angle.wrap_angle().abs());
        Series::sampled(label, run.signals.dt, angles).colour(colour)
    };
    Panel::new(Axis::new("time", "s"), Axis::new("angle from upright", "rad").limits(0.0, PI))
        .title(title)
        .with_all(runs[..RUNS_SHOWN].iter().map(line))
}
