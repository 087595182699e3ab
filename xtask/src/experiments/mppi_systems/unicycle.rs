//! Parking a unicycle.

use std::f64::consts::PI;

use klift_core::{Real, System};
use klift_model::{Form, InputLift};
use klift_mppi::{Mppi, Parking, Settings, Terminal};
use klift_plants::{ClosedLoop, Plant, Region, Unicycle};
use klift_report::{Colour, Figure, Panel, Series};

use super::{Sampler, TEST_SEED, TRAINING_SEED, supervise, top_view};
use crate::Result;
use crate::experiment::{Cell, Context, Judge, Outcome, Table};
use crate::experiments::prediction::{error_ahead, fit};

/// With the position, N = 8 as in the paper.
const LIFT: &str = "trig:3";
const SAMPLES: usize = 1536;
const HORIZON: usize = 40;
const PAPER_SPREAD: [f64; 2] = [0.6, 0.9];
const PAPER_TEMPERATURE: f64 = 0.4;
const PAPER_LAST_STEP_WEIGHT: f64 = 31.0;
const PAPER_INPUT_WEIGHT: f64 = 0.05;
const PAPER_CHANGE_WEIGHT: f64 = 0.5;
const GOALS: [f64; 3] = [0.5, 0.5, PI];
const LEAST_DISTANCE: f64 = 1.0;
const PARKED_DISTANCE: f64 = 0.08;
const PARKED_ANGLE: f64 = 0.2;
const PATHS_SHOWN: usize = 8;

type Pose = [f64; 3];

/// One attempt to park.
struct Trial {
    /// The path as seen from the goal.
    path: Vec<Pose>,
    /// Infinite if it never parked.
    seconds: f64,
}

pub(super) fn run(context: &Context) -> Result<Outcome> {
    let log = Unicycle.excitation().record(&Unicycle, TRAINING_SEED)?;
    let model = |form| fit(&Unicycle, &log, form, LIFT, InputLift::None);
    let (linear, bilinear) = (model(Form::Linear)?, model(Form::Bilinear)?);
    let rollouts: [(_, &dyn System); 3] =
        [("oracle", &Unicycle), ("linear", &linear), ("bilinear", &bilinear)];
    let columns = ["sampler and rollout", "parked", "median time", "final distance"];
    let mut table = Table::new("Unicycle: parking", columns);
    let mut figure = Figure::new("Parking with klift's default sampler").caption(
        "The first trials, each drawn in the frame of its goal. A linear model has one response \
         to the speed command for all headings, so it cannot know which way it will go.",
    );
    for (sampler, owner, count) in
        [(Sampler::Paper, "paper", 100), (Sampler::Default, "klift", 200)]
    {
        for (name, system) in rollouts {
            let label = format!("{owner}, {name}");
            let count = context.size(count, PATHS_SHOWN);
            let trials = context.seeds(&label, count, |seed| park(system, sampler, seed))?;
            table.row(label, cells(&trials, sampler, name));
            if sampler == Sampler::Default {
                figure = figure.with(paths(name, &trials[..PATHS_SHOWN]));
            }
        }
    }
    table.note(
        "Parked means within 0.08 m and 0.2 rad inside 9 s, from a random pose over 1 m away. The \
         paper's rows use its sampler and its quadratic cost; klift's use the default sampler and \
         the shaped cost. All have K = 1536, T = 40 and a fixed dictionary of N = 8, where the \
         paper learns one. The paper does not publish its starts and goals.",
    );
    Ok(Outcome::default().table(table).table(prediction(context)?).figure("unicycle", figure))
}

fn cells(trials: &[Trial], sampler: Sampler, rollout: &str) -> [Cell; 3] {
    let seconds: Vec<f64> = trials.iter().map(|trial| trial.seconds).collect();
    let ends = trials.iter().filter_map(|trial| trial.path.last());
    let distance = Cell::mean(&ends.map(|[x, y, _]| x.hypot(*y)).collect::<Vec<_>>()).unit("m");
    let count = seconds.iter().filter(|time| time.is_finite()).count();
    let (parked, ours) = (Cell::share(count, trials.len()), sampler == Sampler::Default);
    let time =
        if 2 * count > trials.len() { Cell::median(&seconds).unit("s") } else { Cell::blank() };
    let by_chance = Judge::Same("A linear rollout passes through the goal only by chance.");
    let parked = match rollout {
        "oracle" => parked.paper(92.0, Judge::Higher),
        "linear" if ours => parked.at_most(4.0),
        "linear" => parked.paper(0.0, by_chance),
        _ if ours => parked.paper(84.0, Judge::Higher).at_least(98.0),
        _ => parked.paper(84.0, Judge::Higher),
    };
    [parked, time, distance]
}

fn park(system: &dyn System, sampler: Sampler, seed: u64) -> Result<Trial> {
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
    let sized = |settings| Settings { samples: SAMPLES, horizon: HORIZON, seed, ..settings };
    let mppi = if sampler == Sampler::Paper {
        for input in &mut task.inputs {
            (input.weight, input.change_weight) = (PAPER_INPUT_WEIGHT, PAPER_CHANGE_WEIGHT);
        }
        let settings = sized(Settings::paper(PAPER_SPREAD.into(), PAPER_TEMPERATURE));
        Mppi::new(
            system,
            &task,
            Settings { terminal: Terminal::Weight(PAPER_LAST_STEP_WEIGHT), ..settings },
        )?
    } else {
        let [position, heading] = [0, 2].map(|state| task.states[state].weight);
        let cost = Parking::new(&task.signals, ["x", "y", "theta"], position, heading)?;
        Mppi::new(system, &task, sized(Settings::default()))?.with_state_cost("parking", cost)
    };
    let episode = ClosedLoop::new(&Unicycle).start(&start.ok_or("no start")?).until(is_parked);
    let run = episode.run(&mut supervise(system, &task, mppi)?)?;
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

fn prediction(context: &Context) -> Result<Table> {
    let held_out = Unicycle.excitation().episodes(context.size(1000, 200)).steps(HORIZON);
    let test = held_out.record(&Unicycle, TEST_SEED)?;
    let errors = context.seeds("unicycle prediction", context.size(5, 1), |seed| {
        let log = Unicycle.excitation().record(&Unicycle, TRAINING_SEED + seed)?;
        let error = |form, inputs| {
            error_ahead(&Unicycle, &fit(&Unicycle, &log, form, LIFT, inputs)?, &test, HORIZON)
        };
        Ok([
            error(Form::Linear, InputLift::None)?,
            error(Form::Bilinear, InputLift::None)?,
            error(Form::Bilinear, InputLift::Quadratic)?,
        ])
    })?;
    let over_seeds = |value: &dyn Fn(&[f64; 3]) -> f64| {
        Cell::mean(&errors.iter().map(value).collect::<Vec<_>>())
    };
    let error = |model: usize| over_seeds(&|errors| errors[model]).unit("m");
    let ratio = |model: usize| {
        over_seeds(&|errors| errors[0] / errors[model]).unit("×").paper(42.0..=48.0, Judge::Higher)
    };
    let columns = ["model", "position error", "linear error ÷ this"];
    let mut table = Table::new("Unicycle: prediction 40 steps ahead", columns);
    table.row("linear", [error(0), Cell::blank()]);
    table.row("bilinear", [error(1), ratio(1).at_least(38.0)]);
    table.row("bilinear, quadratic inputs", [error(2), ratio(2).at_least(1000.0)]);
    table.note("Over training logs, on one set of held-out episodes.");
    Ok(table)
}
