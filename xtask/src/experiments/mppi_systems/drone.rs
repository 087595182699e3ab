//! Tracking a path with a drone that is commanded in its own frame.

use klift_model::{Form, InputLift};
use klift_plants::{ClosedLoop, Disturbance, Drone, FlightPath, Plant, Run, Site};
use klift_report::{Colour, Figure, Panel, Series};

use super::body_frame::{BodyFrame, from_first_pose};
use super::study::{Case, Predictions, Rollout, Sampler, Study, Tuning, each, record};
use super::top_view;
use crate::Result;
use crate::experiment::statistics::mean;
use crate::experiment::{Cell, Context, Judge, Outcome, Table};
use crate::experiments::prediction::{distance, error_ahead, fit};

pub(super) const LIFTED: usize = 13;
const TUNING: Tuning =
    Tuning { samples: 1024, horizon: 15, spread: &[0.4, 0.4, 0.4, 0.8], temperature: 0.25 };
const PATHS: [FlightPath; 3] = [FlightPath::FigureEight, FlightPath::Circle, FlightPath::Helix];
/// Deviations of the noise on every measured state.
const SENSOR_NOISE: [f64; 2] = [0.005, 0.02];

pub(super) fn run(context: &Context, predictions: &mut Predictions) -> Result<Outcome> {
    let study = Study::train(record(context, &Drone::Exact, &Drone::Exact.excitation())?, LIFTED)?;
    // Seen from its first pose the yaw stays small, and features of it would only fit noise.
    let body_log = from_first_pose(&study.pair.logs.training)?;
    let body = fit(&Drone::Exact, &body_log, Form::Linear, "none", InputLift::None)?;
    let steps = TUNING.horizon;
    let errors @ [_, bilinear] = study.pair.errors(&study.pair.logs.test, steps)?;
    predictions.row("drone position, deep", steps, (&[errors], "m"), |ratio| {
        ratio.paper(135.0, Judge::Higher)
    });
    let in_body =
        error_ahead(&Drone::Exact, &body, &from_first_pose(&study.pair.logs.test)?, steps)?;
    predictions.row(
        "drone position, linear in the body frame",
        steps,
        (&[[in_body, bilinear]], "m"),
        |ratio| ratio,
    );

    let mut table =
        Table::new("Drone: tracking error", ["sampler and rollout", "mean", "median episode"]);
    let mut figure = Figure::new("A figure of eight with klift's default sampler, from above");
    let in_body_frame =
        Case { sampler: Sampler::Default, rollout: Rollout::BodyFrame, system: &BodyFrame(&body) };
    for case in study.cases().into_iter().chain([in_body_frame]) {
        let runs = context.seeds(&case.label(), context.size(60, 2), |seed| fly(&case, seed))?;
        table.row(case.label(), cells(&case, &each(&runs, tracking_error)));
        if case.is_drawn() {
            figure = figure.with(path(case.rollout.name(), &runs[0]));
        }
    }
    table.note(
        "Episodes of 12 s on a figure of eight, a circle and a helix, with sensor noise of 0.005 or \
         0.02. N = 13, K = 1024, T = 15. The paths, limits and cost are ours, since the paper does not \
         publish them. The body-frame model predicts motion from the present pose, which is the fair \
         way to use a linear model.",
    );
    table.note(
        "The paper's update lets the plan wind up beyond the input limits. The few episodes that \
         are lost that way dominate its means.",
    );
    Ok(Outcome::default().table(table).figure("drone", figure.columns(2)))
}

fn cells(case: &Case, errors: &[f64]) -> [Cell; 2] {
    let lost = Judge::Same(
        "The linear rollout loses the path. How far it strays depends on paths and limits that the paper does not publish.",
    );
    let mean = Cell::mean(errors).unit("m");
    let mean = match (case.sampler, case.rollout) {
        (_, Rollout::BodyFrame) => mean,
        (_, Rollout::Linear) => mean.paper(1.4, lost),
        (Sampler::Default, Rollout::Bilinear | Rollout::DefaultFit) => {
            mean.paper(0.05, Judge::Lower).at_most(0.02)
        }
        _ => mean.paper(0.05, Judge::Lower),
    };
    [mean, Cell::median(errors).unit("m")]
}

fn fly(case: &Case, seed: u64) -> Result<Run> {
    let path = PATHS[seed as usize % PATHS.len()];
    let noise = SENSOR_NOISE[seed as usize % SENSOR_NOISE.len()];
    let start = path.start().sample(seed);
    let sensors = Disturbance::Gaussian(vec![noise; start.len()]);
    let episode =
        ClosedLoop::new(&Drone::Exact).seed(seed).start(&start).disturb(Site::Sensor, sensors);
    case.control(&episode, &path.task(), case.settings(&TUNING, seed))
}

/// The mean distance between the true position and the path, after each step.
fn tracking_error(run: &Run) -> f64 {
    let rows = run.states.iter_rows().zip(run.targets.iter_rows()).skip(1);
    mean(&rows.map(|(state, target)| distance(&state[..3], &target[..3])).collect::<Vec<_>>())
}

fn path(title: &str, run: &Run) -> Panel {
    let [reference, flown] =
        [&run.targets, &run.states].map(|rows| rows.column(0).zip(rows.column(1)));
    top_view(title)
        .with(Series::line("flown", flown).colour(Colour::Sky))
        .with(Series::line("reference", reference).colour(Colour::Black).dashed())
}
