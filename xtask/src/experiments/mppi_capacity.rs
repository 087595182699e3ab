//! Whether a wider dictionary can stand in for the bilinear terms.

use std::ops::ControlFlow;

use klift_core::Episode;
use klift_fit::{Structure, Training, train};
use klift_lift::{Family, Spec};
use klift_model::{Form, InputLift, Model};
use klift_plants::{Drone, Pendulum, Plant};
use klift_report::{Axis, Figure, Panel, Series};

use super::prediction::{error_ahead, fit};
use crate::Result;
use crate::experiment::statistics::mean;
use crate::experiment::{Cell, Context, Experiment, Judge, Outcome, Table};

pub(super) const EXPERIMENT: Experiment =
    Experiment::new("mppi-capacity", "Deep dictionaries: width against bilinear terms", run);

const SEEDS: usize = 10;
/// Seeds for what is only shown beside a target.
const FEW_SEEDS: usize = 2;
const QUICK_STEPS: usize = 300;
const HELD_OUT_EPISODES: usize = 250;
const TEST_EPISODES: usize = 1000;

const DRONE_HORIZON: usize = 15;
/// The entries of the drone's `z` that are not learned: position, sine and cosine.
const DRONE_BASE: usize = 5;
/// Each drone model's label, form, and lifted size if it is deep.
const DRONE_MODELS: [(&str, Form, Option<usize>); 5] = [
    ("linear, N = 13", Form::Linear, Some(13)),
    ("linear, N = 29", Form::Linear, Some(29)),
    ("MLP dynamics", Form::Relifted, Some(13)),
    ("bilinear, N = 13", Form::Bilinear, Some(13)),
    ("fixed, quadratic inputs, N = 5", Form::Bilinear, None),
];

const PENDULUM_HORIZON: usize = 12;
const PENDULUM_BASE: usize = 3;
const WIDTHS: [usize; 4] = [8, 16, 32, 64];

/// A plant with logs for training, for choosing the checkpoint, and for testing.
struct Logs<'a> {
    plant: &'a dyn Plant,
    training: Vec<Episode>,
    held_out: Vec<Episode>,
    test: Vec<Episode>,
}

impl<'a> Logs<'a> {
    fn record(plant: &'a dyn Plant, steps: usize, seed: u64) -> Result<Self> {
        let excitation = || plant.excitation().steps(steps);
        Ok(Self {
            plant,
            training: excitation().record(plant, 3 * seed)?,
            held_out: excitation().episodes(HELD_OUT_EPISODES).record(plant, 3 * seed + 1)?,
            test: excitation().episodes(TEST_EPISODES).record(plant, 3 * seed + 2)?,
        })
    }

    fn train(&self, form: Form, learned: usize, seed: u64, settings: Training) -> Result<Model> {
        let lift = Spec::default().with(Family::Deep(learned));
        let structure = Structure { lift, seed, ..Structure::new(form) };
        let logs = [&self.training[..], &self.held_out];
        Ok(train(&self.plant.describe(), logs, &structure, &settings, &|_| {
            ControlFlow::Continue(())
        })?)
    }
}

fn run(context: &Context) -> Result<Outcome> {
    Ok(drone(context)?.and(pendulum(context)?))
}

/// The default training, cut short under `--quick`.
fn training(context: &Context, horizon: usize) -> Training {
    let full = Training { budget: u64::MAX, ..Training::new(horizon) };
    context.size(full, Training { steps: QUICK_STEPS, ..full })
}

/// Per model, and then per seed, the position error at each step.
fn drone_errors(context: &Context, drone: Drone) -> Result<Vec<Vec<Vec<f64>>>> {
    let of_model = |(label, form, size): (&str, Form, Option<usize>)| {
        let has_target = form == Form::Bilinear;
        let seeds = if has_target || drone == Drone::Euler { SEEDS } else { FEW_SEEDS };
        let settings = if has_target {
            Training::new(DRONE_HORIZON)
        } else {
            training(context, DRONE_HORIZON)
        };
        context.seeds(label, context.size(seeds, 1), |seed| {
            let logs = Logs::record(&drone, DRONE_HORIZON, seed)?;
            let model = match size {
                Some(size) => logs.train(form, size - DRONE_BASE, seed, settings)?,
                None => fit(&drone, &logs.training, form, "none", InputLift::Quadratic)?,
            };
            (1..=DRONE_HORIZON).map(|step| error_ahead(&drone, &model, &logs.test, step)).collect()
        })
    };
    DRONE_MODELS.into_iter().map(of_model).collect()
}

fn drone(context: &Context) -> Result<Outcome> {
    let errors = [drone_errors(context, Drone::Euler)?, drone_errors(context, Drone::Exact)?];
    let last = |plant: usize, model: usize| -> Vec<f64> {
        errors[plant][model].iter().map(|by_step| by_step[DRONE_HORIZON - 1]).collect()
    };
    let cells = |model| [0, 1].map(|plant| Cell::mean(&last(plant, model)).unit("m"));
    let [narrow, wide, mlp, deep, fixed] = std::array::from_fn(cells);
    let beside = |[euler, exact]: [Cell; 2], paper, judge| [euler.paper(paper, judge), exact];
    let displacement =
        Judge::Same("It is the mean planar displacement, which the input bounds set.");
    let [euler, exact] = beside(deep, 0.003, Judge::Lower);
    let rows = [
        beside(narrow, 0.409, displacement),
        beside(wide, 0.409, displacement),
        beside(mlp, 0.078, Judge::Lower),
        [euler.at_most(0.0025), exact],
        fixed.map(|cell| cell.at_most(0.0003)),
    ];
    let title = format!("Drone: mean position error after {DRONE_HORIZON} steps");
    let mut table = Table::new(title, ["model", "Euler plant", "exact plant"]);
    for ((label, ..), cells) in DRONE_MODELS.into_iter().zip(rows) {
        table.row(label, cells);
    }
    let widening = |plant| Cell::value(mean(&last(plant, 1)) / mean(&last(plant, 0))).unit("×");
    table.row("linear, N = 29 ÷ N = 13", [0, 1].map(|plant| widening(plant).between(0.99, 1.01)));
    table.note(format!(
        "Over {SEEDS} seeds of logs and network ({FEW_SEEDS} for the linear models and the MLP on the \
         exact plant), each tested on {TEST_EPISODES} fresh runs. The MLP is a relifted model: its \
         network is evaluated at every step, and the inputs multiply its outputs and its arguments."
    ));
    let figure = Figure::new("Drone: position error against horizon")
        .with(horizon_panel(&errors[0]).title("Euler plant"))
        .with(horizon_panel(&errors[1]).title("exact plant"));
    Ok(Outcome::default().table(table).figure("horizon", figure))
}

fn horizon_panel(errors: &[Vec<Vec<f64>>]) -> Panel {
    let series = |(index, seeds): (usize, &Vec<Vec<f64>>)| {
        let at = |step: usize| mean(&seeds.iter().map(|seed| seed[step - 1]).collect::<Vec<_>>());
        let points = (1..=DRONE_HORIZON).map(|step| (step as f64, at(step)));
        let series = Series::line(DRONE_MODELS[index].0, points);
        // The two linear models coincide.
        if index == 1 { series.dashed() } else { series }
    };
    Panel::new(
        Axis::new("horizon", "steps"),
        Axis::new("position error", "m").log().limits(1e-6, 1.0),
    )
    .with_all(errors.iter().enumerate().map(series))
}

/// The mean distance in `(sin θ, cos θ, ω)` at the end of each episode.
fn pendulum_error(model: &Model, episodes: &[Episode]) -> Result<f64> {
    let error = |episode: &Episode| {
        let (predicted, last) = (model.predict(episode, 1)?, episode.len() - 1);
        let (state, other) = (episode.states().row(last), predicted.row(last));
        Ok((2.0 * ((state[0] - other[0]) / 2.0).sin()).hypot(state[1] - other[1]))
    };
    Ok(mean(&episodes.iter().map(error).collect::<Result<Vec<_>>>()?))
}

fn pendulum(context: &Context) -> Result<Outcome> {
    let (plant, settings) = (Pendulum::default(), training(context, PENDULUM_HORIZON));
    let sweep = |form: Form| {
        let of_width = |&width: &usize| {
            let of_seed = |seed| {
                let logs = Logs::record(&plant, PENDULUM_HORIZON, seed)?;
                pendulum_error(
                    &logs.train(form, width - PENDULUM_BASE, seed, settings)?,
                    &logs.test,
                )
            };
            (0..context.size(FEW_SEEDS, 1) as u64).map(of_seed).collect::<Result<Vec<_>>>()
        };
        context.each(&format!("pendulum, {form}"), &WIDTHS, of_width)
    };
    let (linear, bilinear) = (sweep(Form::Linear)?, sweep(Form::Bilinear)?);
    let title = format!("Pendulum: mean error in (sin θ, cos θ, ω) after {PENDULUM_HORIZON} steps");
    let mut table = Table::new(title, ["lifted size", "linear", "bilinear"]);
    for ((width, linear), bilinear) in WIDTHS.iter().zip(&linear).zip(&bilinear) {
        table.row(width.to_string(), [Cell::mean(linear), Cell::mean(bilinear)]);
    }
    let ratio = Cell::value(mean(&bilinear[1]) / mean(&linear[3])).unit("×").at_most(1.0);
    table.row(format!("bilinear {} ÷ linear {}", WIDTHS[1], WIDTHS[3]), [Cell::blank(), ratio]);
    table.note(format!("Over {FEW_SEEDS} seeds. The lifted size counts sin θ, cos θ and ω."));
    let widths = WIDTHS.map(|width| width as f64);
    let series = |label, errors: &[Vec<f64>]| {
        Series::line(label, widths.into_iter().zip(errors.iter().map(|seeds| mean(seeds)))).marked()
    };
    let panel =
        Panel::new(Axis::new("lifted size", "").log().ticks(widths), Axis::new("error", ""))
            .with(series("linear", &linear))
            .with(series("bilinear", &bilinear));
    let figure = Figure::new("Pendulum: prediction error against width").with(panel);
    Ok(Outcome::default().table(table).figure("width", figure))
}
