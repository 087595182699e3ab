//! Whether a wider dictionary can stand in for the bilinear terms.

use klift_model::{Form, InputLift};
use klift_plants::{Drone, Pendulum, Plant};
use klift_report::{Axis, Figure, Panel, Series};

use super::learning::Logs;
use super::prediction::{errors_ahead, output_distance};
use crate::Result;
use crate::experiment::statistics::mean;
use crate::experiment::{Cell, Context, Experiment, Judge, Outcome, Table};

pub(super) const EXPERIMENT: Experiment =
    Experiment::new("mppi-capacity", "Deep dictionaries: width against bilinear terms", run)
        .training_networks();

const SEEDS: usize = 10;
/// Seeds for what is only shown beside a target.
const FEW_SEEDS: usize = 2;

const DRONE_HORIZON: usize = 15;
/// Each drone model's label, form, and lifted size if it is deep.
const DRONE_MODELS: [(&str, Form, Option<usize>); 5] = [
    ("linear, N = 13", Form::Linear, Some(13)),
    ("linear, N = 29", Form::Linear, Some(29)),
    ("MLP dynamics", Form::Relifted, Some(13)),
    ("bilinear, N = 13", Form::Bilinear, Some(13)),
    ("fixed, quadratic inputs, N = 5", Form::Bilinear, None),
];

const PENDULUM_HORIZON: usize = 12;
const WIDTHS: [usize; 4] = [8, 16, 32, 64];

fn run(context: &Context) -> Result<Outcome> {
    Ok(drone(context)?.and(pendulum(context)?))
}

/// Per model, and then per seed, the position error at each step.
fn drone_errors(context: &Context, drone: Drone) -> Result<Vec<Vec<Vec<f64>>>> {
    let (excitation, steps) =
        (drone.excitation().steps(DRONE_HORIZON), Vec::from_iter(1..=DRONE_HORIZON));
    let seeds = context.size(if drone == Drone::Euler { SEEDS } else { FEW_SEEDS }, 1);
    let of_model = |(label, form, size): (&str, Form, Option<usize>)| {
        context.seeds(label, seeds, |seed| {
            let logs = Logs::record(context, &drone, &excitation, seed)?;
            let model = match size {
                Some(size) => logs.deep(form, size)?,
                None => logs.fixed(form, "none", InputLift::Quadratic)?,
            };
            errors_ahead(&model, &logs.test, &steps, |a, b| output_distance(&drone, a, b))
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
    let coupled = Judge::NotComparable(
        "This MLP's inputs multiply its features, so it holds the rotation that the paper's generic one must learn.",
    );
    let [euler, exact] = beside(deep, 0.003, Judge::Lower);
    let rows = [
        beside(narrow, 0.409, displacement),
        beside(wide, 0.409, displacement),
        beside(mlp, 0.078, coupled),
        [euler.at_most(0.0025), exact],
        fixed.map(|cell| cell.at_most(0.0003)),
    ];
    let title = format!("Drone: mean position error after {DRONE_HORIZON} steps");
    let mut table = Table::new(title, ["model", "Euler plant", "exact plant"]);
    for ((label, ..), cells) in DRONE_MODELS.into_iter().zip(rows) {
        table.row(label, cells);
    }
    let ratio = |plant, model, other| {
        Cell::value(mean(&last(plant, model)) / mean(&last(plant, other))).unit("×")
    };
    table
        .row("linear, N = 29 ÷ N = 13", [0, 1].map(|plant| ratio(plant, 1, 0).between(0.99, 1.01)));
    table.row(
        "linear ÷ bilinear, N = 13",
        beside([0, 1].map(|plant| ratio(plant, 0, 3)), 135.0, Judge::Higher),
    );
    table.note(format!(
        "Over {SEEDS} seeds of logs and network on the Euler plant and {FEW_SEEDS} on the exact one, each \
         tested on fresh runs. The paper does not say how its plant is integrated. On the exact one, \
         a held input moves the drone by products of inputs, which only the quadratic features can \
         represent. The MLP is a relifted model: its network is evaluated at every step, and the \
         inputs multiply its outputs and its arguments."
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

/// The distance in `(sin θ, cos θ, ω)`.
fn pendulum_distance(state: &[f64], other: &[f64]) -> f64 {
    (2.0 * ((state[0] - other[0]) / 2.0).sin()).hypot(state[1] - other[1])
}

fn pendulum(context: &Context) -> Result<Outcome> {
    let plant = Pendulum::default();
    let excitation = plant.excitation().steps(PENDULUM_HORIZON);
    let sweep = |form: Form| {
        let of_width = |&width: &usize| {
            let of_seed = |seed| {
                let logs = Logs::record(context, &plant, &excitation, seed)?;
                let model = logs.deep(form, width)?;
                Ok(errors_ahead(&model, &logs.test, &[PENDULUM_HORIZON], pendulum_distance)?[0])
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
    let panel = Panel::new(
        Axis::new("lifted size", "entries").log().ticks(widths),
        Axis::new("error in (sin θ, cos θ, ω)", ""),
    )
    .with(series("linear", &linear))
    .with(series("bilinear", &bilinear));
    let figure = Figure::new("Pendulum: prediction error against width").with(panel);
    Ok(Outcome::default().table(table).figure("width", figure))
}
