//! A unicycle crosses a field of discs, on a learned model.

use klift_core::{Supervisor, System};
use klift_model::{Form, InputLift};
use klift_mppi::{Mppi, Obstacle, Obstacles, Settings};
use klift_plants::{ClosedLoop, Plant, Region, Run, Unicycle};
use klift_report::{Axis, Colour, Figure, Panel, Series};

use crate::Result;
use crate::experiment::{Cell, Context, Experiment, Outcome, Table};
use crate::experiments::prediction::fit;

pub(super) const EXPERIMENT: Experiment =
    Experiment::new("mppi-obstacles", "A unicycle crosses a field of obstacles", run);

const TRAINING_SEED: u64 = 1000;
/// Half the field's length and width.
const FIELD: [f64; 2] = [2.5, 2.0];
const DISCS: usize = 12;
const RADIUS: f64 = 0.35;
/// Centres are at least this far apart, so that there is always a way through.
const SEPARATION: f64 = 1.0;
const START: [f64; 3] = [-4.0, 0.0, 0.0];
const GOAL_X: f64 = 4.0;
const ARRIVED_DISTANCE: f64 = 0.2;
const STEPS: usize = 300;
/// How far the least distance of all trials may drift, in metres.
const ROOM_TOLERANCE: f64 = 0.01;
const TRIALS_SHOWN: usize = 4;

/// One attempt to cross.
struct Crossing {
    centres: Vec<[f64; 2]>,
    run: Run,
    /// The least distance to a disc, which is negative after contact.
    room: f64,
}

fn run(context: &Context) -> Result<Outcome> {
    let log = Unicycle.excitation().record(&Unicycle, TRAINING_SEED)?;
    let model = fit(&Unicycle, &log, Form::Bilinear, "none", InputLift::None)?;
    let count = context.size(100, TRIALS_SHOWN);
    let trials = context.seeds("crossings", count, |seed| cross(&model, seed))?;
    let clean =
        trials.iter().filter(|trial| has_arrived(trial.run.final_state()) && trial.room >= 0.0);
    let seconds = |trial: &Crossing| trial.run.settling_time(has_arrived).unwrap_or(f64::INFINITY);
    let least_room = trials.iter().map(|trial| trial.room).fold(f64::INFINITY, f64::min);
    let columns = ["rollout", "crossed without contact", "median time", "least distance"];
    let mut table = Table::new("Unicycle: obstacles", columns);
    let cells = [
        Cell::share(clean.count(), count).at_least(98.0),
        Cell::median(&trials.iter().map(seconds).collect::<Vec<_>>()).unit("s"),
        Cell::value(least_room).unit("m").tolerance(ROOM_TOLERANCE),
    ];
    table.row("bilinear", cells).note(
        "Each trial has 15 s to go 8 m, through up to 12 random discs of 0.35 m radius, with \
         default settings and the plant's quadratic cost. Contact is judged at every sample.",
    );
    let figure = Figure::new("The first crossings").columns(2);
    let figure = figure.with_all(trials[..TRIALS_SHOWN].iter().map(top_view));
    Ok(Outcome::default().table(table).figure("paths", figure))
}

fn has_arrived(pose: &[f64]) -> bool {
    (pose[0] - GOAL_X).hypot(pose[1]) < ARRIVED_DISTANCE
}

fn cross(system: &dyn System, seed: u64) -> Result<Crossing> {
    let (mut task, centres) = (Unicycle.task(), field(seed));
    task.states[0].target = GOAL_X;
    let discs = centres.iter().map(|&centre| Obstacle::Disc { centre, radius: RADIUS });
    let obstacles = Obstacles::new("x", "y", discs.collect());
    let settings = Settings { seed, obstacles: Some(obstacles.clone()), ..Settings::default() };
    let mppi = Mppi::new(system, &task, settings)?;
    let episode = ClosedLoop::new(&Unicycle).start(&START).steps(STEPS).until(has_arrived);
    let run = episode.run(&mut Supervisor::new(system, &task, Box::new(mppi))?)?;
    let rooms = run.states.iter_rows().map(|pose| obstacles.distance([pose[0], pose[1]]));
    Ok(Crossing { room: rooms.fold(f64::INFINITY, f64::min), centres, run })
}

fn top_view(Crossing { centres, run, .. }: &Crossing) -> Panel {
    let disc = |&[x, y]: &[f64; 2]| Series::disc("obstacle", (x, y), RADIUS).colour(Colour::Grey);
    Panel::new(Axis::new("x", "m"), Axis::new("y", "m"))
        .equal_aspect()
        .with_all(centres.iter().map(disc))
        .with(Series::disc("goal", (GOAL_X, 0.0), ARRIVED_DISTANCE).colour(Colour::Green))
        .with(
            Series::line("path", run.states.column(0).zip(run.states.column(1)))
                .colour(Colour::Blue),
        )
}

/// The centres of the discs.
fn field(seed: u64) -> Vec<[f64; 2]> {
    const ATTEMPTS: usize = 1000;
    let mut centres: Vec<[f64; 2]> = Vec::new();
    for point in Region::symmetric(&FIELD).samples(!seed).take(ATTEMPTS) {
        let apart = |[x, y]: &[f64; 2]| (point[0] - x).hypot(point[1] - y) >= SEPARATION;
        if centres.len() < DISCS && centres.iter().all(apart) {
            centres.push([point[0], point[1]]);
        }
    }
    centres
}
