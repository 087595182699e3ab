//! Parking a unicycle.

use std::f64::consts::PI;

use klift_core::Real;
use klift_model::{Form, InputLift};
use klift_mppi::{Mppi, Parking, Settings, Terminal};
use klift_plants::{ClosedLoop, Plant, Region, Unicycle};
use klift_report::{Colour, Figure, Panel, Series};

use super::study::{Case, Predictions, Rollout, Sampler, Study, Tuning, each, record, successes};
use super::top_view;
use crate::Result;
use crate::experiment::{Cell, Context, Judge, Outcome, Table};
use crate::experiments::prediction::error_ahead;

pub(super) const LIFTED: usize = 8;
/// A fixed dictionary of the same size.
const HARMONICS: &str = "trig:3";
const TUNING: Tuning = Tuning { samples: 1536, horizon: 40, spread: &[0.6, 0.9], temperature: 0.4 };
const TEST_SEED: u64 = 2000;
const PAPER_LAST_STEP_WEIGHT: f64 = 31.0;
const PAPER_INPUT_WEIGHT: f64 = 0.05;
const PAPER_CHANGE_WEIGHT: f64 = 0.5;
const GOALS: [f64; 3] = [0.5, 0.5, PI];
const LEAST_DISTANCE: f64 = 1.0;
const PARKED_DISTANCE: f64 = 0.08;
const PARKED_ANGLE: f64 = 0.2;
const PATHS_SHOWN: usize = 6;

type Pose = [f64; 3];

/// One attempt to park.
struct Trial {
    /// The path as seen from the goal.
    path: Vec<Pose>,
    /// Infinite if it never parked.
    seconds: f64,
}

pub(super) fn run(context: &Context, predictions: &mut Predictions) -> Result<Outcome> {
    let study = Study::train(record(context, &Unicycle, &Unicycle.excitation())?, LIFTED)?;
    predict(context, &study, predictions)?;
    let columns = ["sampler and rollout", "parked", "median time", "final distance"];
    let mut table = Table::new("Unicycle: parking", columns);
    let mut figure = Figure::new("Parking with klift's default sampler").caption(
        "The first trials, each drawn in the frame of its goal. A linear model has one response \
         to the speed command for all headings, so it cannot know which way it will go.",
    );
    for case in study.cases() {
        let count = context.size(100, PATHS_SHOWN);
        let trials = context.seeds(&case.label(), count, |seed| park(&case, seed))?;
        table.row(case.label(), cells(&case, &trials));
        if case.is_drawn() {
            figure = figure.with(paths(case.rollout.name(), &trials[..PATHS_SHOWN]));
        }
    }
    table.note(
        "Parked means within 0.08 m and 0.2 rad inside 9 s, from a random pose over 1 m away. The \
         paper's rows use its quadratic cost, and klift's the shaped one. N = 8, K = 1536, T = 40. \
         The paper does not publish its starts and goals.",
    );
    Ok(Outcome::default().table(table).figure("unicycle", figure))
}

fn cells(case: &Case, trials: &[Trial]) -> [Cell; 3] {
    let [parked, time] = successes(&each(trials, |trial| trial.seconds));
    let distances =
        each(trials, |trial| trial.path.last().map_or(f64::NAN, |[x, y, _]| x.hypot(*y)));
    let by_chance = Judge::Same("A linear rollout passes through the goal only by chance.");
    let parked = match (case.sampler, case.rollout) {
        (_, Rollout::Oracle) => parked.paper(92.0, Judge::Higher),
        (Sampler::Paper, Rollout::Linear) => parked.paper(0.0, by_chance),
        (Sampler::Default, Rollout::Linear) => parked.at_most(4.0),
        (Sampler::Paper, _) => parked.paper(84.0, Judge::Higher),
        (Sampler::Default, _) => parked.paper(84.0, Judge::Higher).at_least(98.0),
    };
    [parked, time, Cell::mean(&distances).unit("m")]
}

fn park(case: &Case, seed: u64) -> Result<Trial> {
    let goal = Region::symmetric(&GOALS).sample(!seed);
    let (sin, cos) = goal[2].sin_cos();
    let from_goal = |pose: &[f64]| {
        let (dx, dy) = (pose[0] - goal[0], pose[1] - goal[1]);
        [cos * dx + sin * dy, cos * dy - sin * dx, (pose[2] - goal[2]).wrap_angle()]
    };
    let distance = |pose: &[f64]| (pose[0] - goal[0]).hypot(pose[1] - goal[1]);
    let is_parked =
        |pose: &[f64]| distance(pose) < PARKED_DISTANCE && from_goal(pose)[2].abs() < PARKED_ANGLE;
    let start = Unicycle.start().samples(seed).find(|pose| distance(pose) > LEAST_DISTANCE);

    let mut task = Unicycle.task();
    task.states.iter_mut().zip(&goal).for_each(|(state, &target)| state.target = target);
    let settings = case.settings(&TUNING, seed);
    let mppi = if case.sampler == Sampler::Paper {
        for input in &mut task.inputs {
            (input.weight, input.change_weight) = (PAPER_INPUT_WEIGHT, PAPER_CHANGE_WEIGHT);
        }
        let terminal = Terminal::Weight(PAPER_LAST_STEP_WEIGHT);
        Mppi::new(case.system, &task, Settings { terminal, ..settings })?
    } else if case.rollout == Rollout::DefaultFit {
        Mppi::new(case.system, &task, settings)?
    } else {
        let [position, heading] = [0, 2].map(|state| task.states[state].weight);
        let cost = Parking::new(&task.signals, ["x", "y", "theta"], position, heading)?;
        Mppi::new(case.system, &task, settings)?.with_state_cost("parking", cost)
    };
    let episode = ClosedLoop::new(&Unicycle).start(&start.ok_or("no start")?).until(is_parked);
    let run = case.supervise(&episode, &task, mppi)?;
    let seconds = run.settling_time(is_parked).unwrap_or(f64::INFINITY);
    Ok(Trial { path: run.states.iter_rows().map(from_goal).collect(), seconds })
}

fn paths(title: &str, trials: &[Trial]) -> Panel {
    let mut panel = top_view(title);
    for Trial { path, seconds } in trials {
        let (label, colour) = if seconds.is_finite() {
            ("parked", Colour::Blue)
        } else {
            ("not parked", Colour::Red)
        };
        let line = Series::line(label, path.iter().map(|&[x, y, _]| (x, y))).colour(colour);
        panel = panel.with(line).with(arrow("start", path[0]).colour(Colour::Grey));
    }
    panel.with(arrow("goal", [0.0; 3]).colour(Colour::Green))
}

fn arrow(label: &str, [x, y, heading]: Pose) -> Series {
    const CORNERS: [(f64, f64); 3] = [(0.2, 0.0), (-0.12, 0.1), (-0.12, -0.1)];
    let (sin, cos) = heading.sin_cos();
    Series::polygon(label, CORNERS.map(|(a, b)| (x + cos * a - sin * b, y + sin * a + cos * b)))
}

fn predict(context: &Context, study: &Study, predictions: &mut Predictions) -> Result {
    let steps = TUNING.horizon;
    let runs = Unicycle.excitation().episodes(context.size(1000, 200)).steps(steps);
    let test = runs.record(&Unicycle, TEST_SEED)?;
    let fixed = |form, inputs| {
        error_ahead(&Unicycle, &study.pair.logs.fixed(form, HARMONICS, inputs)?, &test, steps)
    };
    let linear = fixed(Form::Linear, InputLift::None)?;
    for (dictionary, errors, least) in [
        ("deep", study.pair.errors(&test, steps)?, 38.0),
        ("fixed", [linear, fixed(Form::Bilinear, InputLift::None)?], 38.0),
        ("fixed, quadratic inputs", [linear, fixed(Form::Bilinear, InputLift::Quadratic)?], 1000.0),
    ] {
        let judge = |ratio: Cell| ratio.paper(42.0..=48.0, Judge::Higher).at_least(least);
        predictions.row(
            &format!("unicycle position, {dictionary}"),
            steps,
            (&[errors], "m"),
            judge,
        );
    }
    Ok(())
}
