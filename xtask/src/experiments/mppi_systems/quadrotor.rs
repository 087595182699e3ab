//! Flying a thrust-driven quadrotor to a goal, and the edge of where a linear model is enough.

use std::ops::Range;

use klift_core::Interval;
use klift_mppi::Terminal;
use klift_plants::{ClosedLoop, Excitation, Plant, Quadrotor, Run};
use klift_report::{Axis, Figure, Panel, Series};

use super::reaching::Reach;
use super::study::{Case, Pair, Predictions, Rollout, Sampler, Study, Tuning, record};
use crate::Result;
use crate::experiment::{Cell, Context, Judge, Outcome};
use crate::experiments::learning::Logs;
use crate::experiments::prediction::{distance, errors_ahead};

pub(super) const LIFTED: usize = 24;
const TUNING: Tuning =
    Tuning { samples: 1500, horizon: 20, spread: &[1.8, 0.06, 0.06, 0.03], temperature: 0.5 };
const GOALS: [[f64; 3]; 4] =
    [[1.0, 1.0, 0.5], [-1.5, 0.5, 1.0], [0.5, -1.5, -0.5], [-1.0, -1.0, 1.0]];
/// Under the paper's sampler, a horizon of 0.4 s needs this weight on its last step.
const PAPER_LAST_STEP_WEIGHT: f64 = 10.0;
const NEAR_GOAL: f64 = 0.1;

/// Gentle flight: the tilt, the body rates, and the inputs as a share of their limits.
const HOVER_TILT: f64 = 0.1;
const HOVER_BODY_RATE: f64 = 0.3;
const HOVER_INPUT_SHARE: f64 = 0.2;

/// Aggressive flight: ±69° of tilt, body rates in radians per second, and the steps predicted.
const TILT: f64 = 1.2;
const BODY_RATE: f64 = 3.0;
const STEPS: usize = 12;
/// Parts of the state, with their units and whether the paper measures them.
const BLOCKS: [(&str, Range<usize>, &str, bool); 3] = [
    ("full state", 0..18, "", true),
    ("velocity", 3..6, "m/s", true),
    ("position", 0..3, "m", false),
];

pub(super) fn run(context: &Context, predictions: &mut Predictions) -> Result<Outcome> {
    let plant = Quadrotor::default();
    let study = Study::train(flight_logs(context, &plant)?, LIFTED)?;
    let reach = Reach {
        name: "quadrotor",
        title: "Quadrotor: flying to a goal",
        trials: context.size(20, 1),
        near: NEAR_GOAL,
        note: "From hover to each of four goals, for 4 s. N = 24, K = 1500, T = 20, and a quadratic \
               cost. A controller knows nothing but its model, half of whose log is flown near \
               hover. The plant is analytic and its parameters are ours; the paper's runs in MuJoCo.",
    };
    let flights = reach.compare(context, &study, |case, seed| fly(&plant, case, seed), judge)?;
    Ok(flights.figure("quadrotor-boundary", boundary(context, &plant, predictions)?))
}

fn judge(case: &Case, median: Cell) -> Cell {
    let median = match case.rollout {
        Rollout::Oracle => return median.paper(0.12, Judge::Lower),
        Rollout::Linear => return median.paper(0.44, Judge::Lower),
        _ => median.paper(0.45, Judge::Lower),
    };
    if case.sampler == Sampler::Default { median.at_most(0.03) } else { median }
}

fn fly(plant: &Quadrotor, case: &Case, seed: u64) -> Result<(Run, Vec<f64>)> {
    let (mut task, goal) = (plant.task(), GOALS[seed as usize % GOALS.len()]);
    task.states.iter_mut().zip(goal).for_each(|(state, target)| state.target = target);
    let mut settings = case.settings(&TUNING, seed);
    if case.sampler == Sampler::Paper {
        settings.terminal = Terminal::Weight(PAPER_LAST_STEP_WEIGHT);
    }
    let episode = ClosedLoop::new(plant).start(&Quadrotor::hover([0.0; 3]));
    Ok((case.control(&episode, &task, settings)?, goal.to_vec()))
}

/// Half of the standard log, and as much again near hover. A small lifted model that has seen only
/// wild flight is biased at hover, and settles a few centimetres beside its goal.
fn flight_logs<'a>(context: &Context, plant: &'a Quadrotor) -> Result<Logs<'a>> {
    let wild = plant.excitation().episodes(plant.excitation().episodes / 2);
    let mut logs = record(context, plant, &wild)?;
    let narrowed = |range: &Interval| Interval::symmetric(HOVER_INPUT_SHARE * range.half_range());
    let (start, drives) = (
        Quadrotor::flight(HOVER_TILT, HOVER_BODY_RATE),
        wild.drives.iter().map(narrowed).collect(),
    );
    logs.add(&Excitation { start, drives, ..wild })?;
    Ok(logs)
}

/// Sets linear against bilinear prediction in aggressive flight.
fn boundary(context: &Context, plant: &Quadrotor, predictions: &mut Predictions) -> Result<Figure> {
    let excitation =
        Excitation { start: Quadrotor::flight(TILT, BODY_RATE), ..plant.excitation().steps(STEPS) };
    let Pair { logs, linear, bilinear } =
        Pair::train(record(context, plant, &excitation)?, LIFTED)?;
    let steps = Vec::from_iter(1..=STEPS);
    let tilted = Judge::Same(
        "Thrust acts along a tilted axis, so its gain on the velocity varies. This plant has no noise to hide that.",
    );
    let mut figure = Figure::new("Quadrotor: prediction at tilts of up to 69°");
    for (name, block, unit, is_published) in BLOCKS {
        let within =
            |state: &[f64], other: &[f64]| distance(&state[block.clone()], &other[block.clone()]);
        let errors = |model| errors_ahead(model, &logs.test, &steps, within);
        let errors = [errors(&linear)?, errors(&bilinear)?];
        let last = errors.each_ref().map(|errors| errors[STEPS - 1]);
        let judge = |ratio: Cell| if is_published { ratio.paper(1.0..=1.1, tilted) } else { ratio };
        predictions.row(&format!("quadrotor {name}, ±69°, deep"), STEPS, (&[last], unit), judge);
        let line = |(label, errors): (&str, Vec<f64>)| {
            Series::line(label, steps.iter().map(|&step| step as f64).zip(errors))
        };
        let panel =
            Panel::new(Axis::new("horizon", "steps"), Axis::new("mean error", unit)).title(name);
        figure =
            figure.with(panel.with_all(["linear", "bilinear"].into_iter().zip(errors).map(line)));
    }
    Ok(figure)
}
