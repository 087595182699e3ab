//! The error tube: whether it contains held-out errors, and how loosely.

use klift_core::{Episode, Interval, Matrix};
use klift_fit::{TubeError, calibrate_tube, covering_bound, least_squares_bound, tube_errors};
use klift_model::{Envelope, ErrorBound, Form, InputLift, Model, Recursion};
use klift_plants::{Plant, Region, by_name};
use klift_report::{Axis, Figure, Panel, Series};

use super::learning::Logs;
use crate::Result;
use crate::experiment::statistics::{median, quantile};
use crate::experiment::{Cell, Context, Experiment, Judge, Outcome, Table};

pub(super) const EXPERIMENT: Experiment =
    Experiment::new("mppi-tube", "The error tube against true prediction errors", run)
        .training_networks();

const HELD_OUT_STEPS: usize = 82_000;
const CALIBRATION_RUNS: usize = 1000;
/// The logs for training, calibration and testing.
const SEEDS: [u64; 3] = [0, 100, 200];
/// The range of the figure, which the recursions of a deep model soon leave.
const SIZES_SHOWN: [f64; 2] = [5e-4, 100.0];

const PUBLISHED: &str = "least squares, paper's recursion";
const CONFORMAL: &str = "conformal";

/// A plant, its lifted size if its dictionary is deep, and its planning horizon.
type Case = (&'static str, Option<usize>, usize);
const CASES: [Case; 4] = [
    ("unicycle", None, 40),
    ("unicycle", Some(8), 40),
    ("drone", None, 15),
    ("drone", Some(13), 15),
];

/// One tube, with its errors on each held-out run.
struct Trial {
    name: &'static str,
    bound: ErrorBound,
    runs: Vec<Vec<TubeError>>,
}

fn run(context: &Context) -> Result<Outcome> {
    let trials = context.each("tubes", &CASES, |&case| try_tubes(context, case))?;
    let columns =
        ["model and tube", "c_z", "c_u", "steps outside", "runs outside", "radius ÷ error"];
    let mut table = Table::new("Held-out violations and tightness", columns);
    let mut figure =
        Figure::new("The median radius and the true lifted error of a bilinear model").columns(2);
    for ((plant, size, _), trials) in CASES.into_iter().zip(&trials) {
        let model = size
            .map_or(format!("{plant}, no features"), |size| format!("{plant}, deep, N = {size}"));
        for trial in trials {
            table.row(format!("{model}: {}", trial.name), cells(trial));
        }
        figure = figure.with(panel(trials).title(model));
    }
    table.note(format!(
        "Calibrated on {CALIBRATION_RUNS} fresh runs. The covering constants also see each of their \
         states with a zero input and with a corner input, and are widened by a quarter. The ratio is \
         the median at the last step. The conformal tube aims to contain 99% of runs. All are \
         empirical envelopes. On a deep dictionary the two recursions grow too wide to plan with."
    ));
    Ok(Outcome::default().table(table).figure("radius", figure))
}

fn try_tubes(context: &Context, (plant, size, horizon): Case) -> Result<Vec<Trial>> {
    let plant = by_name(plant)?;
    let log = |runs, seed| plant.excitation().episodes(runs).steps(horizon).record(&*plant, seed);
    let logs = Logs::record(context, &*plant, &plant.excitation(), SEEDS[0])?;
    let model = match size {
        Some(size) => logs.deep(Form::Bilinear, size)?,
        None => logs.fixed(Form::Bilinear, "none", InputLift::None)?,
    };
    let calibration = log(context.size(CALIBRATION_RUNS, CALIBRATION_RUNS / 4), SEEDS[1])?;
    let held_out =
        log(context.size(HELD_OUT_STEPS, HELD_OUT_STEPS / 20).div_ceil(horizon), SEEDS[2])?;
    let covering = cover(&*plant, &model, &calibration)?;
    let trial = |(name, bound, recursion)| {
        let tube =
            calibrate_tube(&model, bound, &calibration, horizon).ok_or("the model diverges")?;
        let envelope = Envelope::new(&model, &tube, recursion)?;
        let errors = |episode| tube_errors(&model, &envelope, episode, 0, horizon);
        Ok(Trial { name, bound, runs: held_out.iter().map(errors).collect() })
    };
    let tubes = [
        (PUBLISHED, least_squares_bound(&model, &calibration), Recursion::Paper),
        ("covering, paper's recursion", covering, Recursion::Paper),
        ("covering, tight recursion", covering, Recursion::Tight),
        (CONFORMAL, covering, Recursion::Conformal),
    ];
    tubes.into_iter().map(trial).collect()
}

/// The bound that covers `calibration`, and a step from each of its states under the inputs that
/// random draws miss.
fn cover(plant: &dyn Plant, model: &Model, calibration: &[Episode]) -> Result<ErrorBound> {
    let (ranges, mut predictor) = (plant.excitation().drives, plant.predictor());
    let signs = Region::new(ranges.iter().map(|_| Interval::symmetric(1.0))).samples(0);
    let mut episodes = calibration.to_vec();
    for (state, signs) in calibration.iter().flat_map(|run| run.states().iter_rows()).zip(signs) {
        for reach in [0.0, 1.0] {
            let input = |(range, sign): (&Interval, &f64)| {
                range.middle() + reach * range.half_range().copysign(*sign)
            };
            let (drive, mut next): (Vec<f64>, _) =
                (ranges.iter().zip(&signs).map(input).collect(), state.to_vec());
            predictor.predict(state, &drive, &mut next);
            episodes.push(Episode::new(
                Matrix::from_rows(&[state, &next]),
                Matrix::from_rows(&[drive]),
            )?);
        }
    }
    Ok(covering_bound(model, &episodes))
}

fn cells(trial: &Trial) -> [Cell; 5] {
    let is_outside = |step: &TubeError| step.lifted > step.radius;
    let steps = trial.runs.iter().flatten();
    let outside = Cell::share(steps.clone().filter(|step| is_outside(step)).count(), steps.count());
    let runs_outside = trial.runs.iter().filter(|run| run.iter().any(is_outside)).count();
    let last = trial.runs.iter().filter_map(|run| run.last());
    let why = "Constants fitted by least squares leave about half of the residuals uncovered.";
    [
        Cell::value(trial.bound.state),
        Cell::value(trial.bound.input),
        match trial.name {
            PUBLISHED => outside.paper(0.0, Judge::Same(why)),
            CONFORMAL => outside,
            _ => outside.paper(0.0, Judge::Lower).at_most(0.0),
        },
        Cell::share(runs_outside, trial.runs.len()),
        Cell::median(&last.map(|step| step.radius / step.lifted).collect::<Vec<_>>()).unit("×"),
    ]
}

fn panel(trials: &[Trial]) -> Panel {
    let over_runs = |trial: &Trial, value: fn(&TubeError) -> f64, summary: fn(&[f64]) -> f64| {
        let at = |step: usize| {
            summary(&trial.runs.iter().map(|run| value(&run[step])).collect::<Vec<_>>())
        };
        (0..trial.runs[0].len()).map(|step| ((step + 1) as f64, at(step))).collect::<Vec<_>>()
    };
    let radius =
        |trial: &Trial| Series::line(trial.name, over_runs(trial, |step| step.radius, median));
    let error = |label, summary| {
        Series::line(label, over_runs(&trials[0], |step| step.lifted, summary)).dashed()
    };
    let size = Axis::new("error or radius", "scaled").log().limits(SIZES_SHOWN[0], SIZES_SHOWN[1]);
    Panel::new(Axis::new("horizon", "steps"), size)
        .with_all(trials.iter().map(radius))
        .with(error("true error, median", median))
        .with(error("true error, largest", |errors| quantile(errors, 1.0)))
}
