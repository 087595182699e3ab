//! Tracking a path with a drone that is commanded in its own frame.

use klift_core::{Episode, System};
use klift_model::{Form, InputLift, Model};
use klift_mppi::{Mppi, Settings};
use klift_plants::{ClosedLoop, Disturbance, Drone, FlightPath, Plant, Run, Site};
use klift_report::{Colour, Figure, Panel, Series};

use super::body_frame::{BodyFrame, from_first_pose};
use super::{Sampler, TEST_SEED, TRAINING_SEED, supervise, top_view};
use crate::Result;
use crate::experiment::statistics::mean;
use crate::experiment::{Cell, Context, Judge, Outcome, Table};
use crate::experiments::prediction::{error_ahead, fit};

/// With the position, N = 13 as in the paper.
const LIFT: &str = "trig:5";
const SAMPLES: usize = 1024;
const HORIZON: usize = 15;
const PAPER_SPREAD: [f64; 4] = [0.4, 0.4, 0.4, 0.8];
const PAPER_TEMPERATURE: f64 = 0.25;
const PATHS: [FlightPath; 3] = [FlightPath::FigureEight, FlightPath::Circle, FlightPath::Helix];
/// Deviations of the noise on every measured state.
const SENSOR_NOISE: [f64; 2] = [0.005, 0.02];

pub(super) fn run(context: &Context) -> Result<Outcome> {
    let log = Drone::Exact.excitation().record(&Drone::Exact, TRAINING_SEED)?;
    let model = |form| fit(&Drone::Exact, &log, form, LIFT, InputLift::None);
    let (linear, bilinear, body) = (model(Form::Linear)?, model(Form::Bilinear)?, fit_body(&log)?);
    let lost = Judge::Same(
        "The linear rollout loses the path. How far it strays depends on paths and limits that the paper does not publish.",
    );
    let rollouts: [(_, &dyn System, _); 4] = [
        ("oracle", &Drone::Exact, Some((0.05, Judge::Lower))),
        ("linear", &linear, Some((1.4, lost))),
        ("linear, body frame", &BodyFrame(&body), None),
        ("bilinear", &bilinear, Some((0.05, Judge::Lower))),
    ];
    let columns = ["rollout", "paper's sampler", "klift's sampler"];
    let mut table = Table::new("Drone: mean tracking error", columns);
    let mut figure = Figure::new("A figure of eight with klift's default sampler, from above");
    for (name, system, published) in rollouts {
        let flights =
            |sampler| context.seeds(name, context.size(60, 3), |seed| fly(system, sampler, seed));
        let (theirs, ours) = (flights(Sampler::Paper)?, flights(Sampler::Default)?);
        let [theirs_cell, ours_cell] = [&theirs, &ours].map(|runs| {
            let cell = Cell::mean(&runs.iter().map(tracking_error).collect::<Vec<_>>()).unit("m");
            published.into_iter().fold(cell, |cell, (value, judge)| cell.paper(value, judge))
        });
        table.row(
            name,
            [theirs_cell, if name == "bilinear" { ours_cell.at_most(0.02) } else { ours_cell }],
        );
        figure = figure.with(path(name, &ours[0]));
    }
    table.note(
        "Episodes of 12 s on a figure of eight, a circle and a helix, with sensor noise of 0.005 or \
         0.02. K = 1024, T = 15 and a fixed dictionary of N = 13, where the paper learns one. The \
         paths, limits and cost are ours, since the paper does not publish them. The body-frame \
         model predicts motion from the present pose, which is the fair way to use a linear model.",
    );
    table.note(
        "The paper's update lets the plan wind up beyond the input limits. The few episodes that \
         are lost that way dominate its means.",
    );
    Ok(Outcome::default().table(table).table(prediction(context)?).figure("drone", figure))
}

/// Seen from its first pose the yaw stays small, and harmonics of it would only fit noise.
fn fit_body(log: &[Episode]) -> Result<Model> {
    fit(&Drone::Exact, &from_first_pose(log)?, Form::Linear, "none", InputLift::None)
}

fn fly(system: &dyn System, sampler: Sampler, seed: u64) -> Result<Run> {
    let path = PATHS[seed as usize % PATHS.len()];
    let noise = SENSOR_NOISE[seed as usize % SENSOR_NOISE.len()];
    let settings = match sampler {
        Sampler::Paper => Settings::paper(PAPER_SPREAD.into(), PAPER_TEMPERATURE),
        Sampler::Default => Settings::default(),
    };
    let (task, start) = (path.task(), path.start().sample(seed));
    let mppi = Mppi::new(
        system,
        &task,
        Settings { samples: SAMPLES, horizon: HORIZON, seed, ..settings },
    )?;
    let sensors = Disturbance::Gaussian(vec![noise; start.len()]);
    let episode =
        ClosedLoop::new(&Drone::Exact).seed(seed).start(&start).disturb(Site::Sensor, sensors);
    Ok(episode.run(&mut supervise(system, &task, mppi)?)?)
}

/// The mean distance between the true position and the path, after each step.
fn tracking_error(run: &Run) -> f64 {
    let rows = run.states.iter_rows().zip(run.targets.iter_rows()).skip(1);
    let distance = |(a, b): (&[f64], &[f64])| (a[0] - b[0]).hypot(a[1] - b[1]).hypot(a[2] - b[2]);
    mean(&rows.map(distance).collect::<Vec<_>>())
}

fn path(title: &str, run: &Run) -> Panel {
    let [reference, flown] =
        [&run.targets, &run.states].map(|rows| rows.column(0).zip(rows.column(1)));
    top_view(title)
        .with(Series::line("flown", flown).colour(Colour::Sky))
        .with(Series::line("reference", reference).colour(Colour::Black).dashed())
}

/// The errors of the linear, body-frame, bilinear and quadratic-input models, for each training log.
fn prediction_errors(context: &Context, plant: Drone) -> Result<Vec<[f64; 4]>> {
    let test = plant.excitation().episodes(context.size(1000, 200)).record(&plant, TEST_SEED)?;
    let body_test = from_first_pose(&test)?;
    context.seeds("drone prediction", context.size(5, 1), |seed| {
        let log = plant.excitation().record(&plant, TRAINING_SEED + seed)?;
        let error = |form, lift, inputs| {
            error_ahead(&plant, &fit(&plant, &log, form, lift, inputs)?, &test, HORIZON)
        };
        Ok([
            error(Form::Linear, LIFT, InputLift::None)?,
            error_ahead(&plant, &fit_body(&log)?, &body_test, HORIZON)?,
            error(Form::Bilinear, LIFT, InputLift::None)?,
            error(Form::Bilinear, "none", InputLift::Quadratic)?,
        ])
    })
}

fn prediction(context: &Context) -> Result<Table> {
    const MODELS: [&str; 4] =
        ["linear", "linear, body frame", "bilinear", "bilinear, quadratic inputs, N = 5"];
    const FIRST_BILINEAR: usize = 2;
    let columns =
        ["model", "exact plant", "linear error ÷ this", "Euler plant", "linear error ÷ this"];
    let mut table = Table::new("Drone: position error 15 steps ahead", columns);
    let plants =
        [prediction_errors(context, Drone::Exact)?, prediction_errors(context, Drone::Euler)?];
    for (model, name) in MODELS.into_iter().enumerate() {
        let cells = plants.iter().flat_map(|seeds| {
            let errors: Vec<f64> = seeds.iter().map(|errors| errors[model]).collect();
            let ratios: Vec<f64> = seeds.iter().map(|errors| errors[0] / errors[model]).collect();
            let ratio = match model {
                0 => Cell::blank(),
                FIRST_BILINEAR.. => Cell::mean(&ratios).unit("×").paper(135.0, Judge::Higher),
                _ => Cell::mean(&ratios).unit("×"),
            };
            [Cell::mean(&errors).unit("m"), ratio]
        });
        table.row(name, cells);
    }
    table.note(
        "Over training logs, on one set of held-out episodes. The paper does not say how its plant \
         is integrated. An input that is held over a step moves the drone by products of inputs, \
         which only the quadratic features can represent.",
    );
    Ok(table)
}
