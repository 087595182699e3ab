//! Tube MPC and plain MPC, beside a wall, under bounded disturbances.

use klift_core::{Interval, Matrix, Signals, Supervisor, System, Task};
use klift_model::Model;
use klift_mpc::{Regulator, Settings};
use klift_plants::Region;
use klift_report::{Axis, Figure, Panel, Series};

use crate::Result;
use crate::experiment::{Cell, Context, Experiment, Outcome, Table};

pub(super) const EXPERIMENT: Experiment =
    Experiment::new("tube-mpc", "Tube MPC under bounded disturbances", run);

const STEPS: usize = 100_000;
const HORIZON: usize = 20;
const DT: f64 = 0.1;
/// The largest disturbance of the position and of the speed, per tick.
const BOUNDS: [f64; 2] = [0.002, 0.01];
const LIMITS: [Interval; 2] = [Interval::new(-4.0, 0.0), Interval::symmetric(0.8)];
const START: [f64; 2] = [-3.0, 0.0];
/// The target moves on through these, on and beyond the limits, after so many ticks each.
const TARGETS: [f64; 4] = [0.0, -4.0, 2.0, -9.0];
const TICKS_PER_TARGET: usize = 170;

/// A disturbance as a share of its bound, from the tick, the states, which state it is for, and a
/// uniform draw from ±1.
type Sequence = fn(usize, &[f64], usize, f64) -> f64;

const SEQUENCES: [(&str, Sequence); 5] = [
    ("toward the nearer limit", |_, state, at, _| (state[at] - LIMITS[at].middle()).signum()),
    ("toward the nearer wall", |_, state, _, _| (state[0] - LIMITS[0].middle()).signum()),
    ("square wave", |tick, _, _, _| if tick / 23 % 2 == 0 { 1.0 } else { -1.0 }),
    ("random corners", |_, _, _, draw| draw.signum()),
    ("uniform", |_, _, _, draw| draw),
];

struct Trial {
    states: Matrix,
    uncertified: usize,
}

impl Trial {
    fn violations(&self) -> usize {
        let violates = |state: &&[f64]| {
            state.iter().zip(LIMITS).any(|(&value, limits)| !limits.contains(value))
        };
        self.states.iter_rows().filter(violates).count()
    }
}

fn run(context: &Context) -> Result<Outcome> {
    let steps = context.size(STEPS, STEPS / 50);
    let laws = [Settings::mpc(), Settings::tube_mpc().error_bounds(&BOUNDS)]
        .map(|law| law.horizon(HORIZON));
    let trials = context.each("sequences", &SEQUENCES, |&(_, sequence)| {
        Ok([trial(&laws[0], sequence, steps)?, trial(&laws[1], sequence, steps)?])
    })?;
    let columns = ["disturbance", "MPC", "tube MPC", "tube MPC, uncertified"];
    let mut table = Table::new(format!("Ticks outside a state limit, of {steps}"), columns);
    for ((name, _), [plain, tube]) in SEQUENCES.into_iter().zip(&trials) {
        let none = |count| Cell::count(count).at_most(0.0);
        table.row(
            name,
            [Cell::count(plain.violations()), none(tube.violations()), none(tube.uncertified)],
        );
    }
    table.note(format!(
        "A double integrator with limits on its position, speed, input and input rate. Its target jumps \
         every {TICKS_PER_TARGET} ticks, to a wall or beyond it. The model is exact but for the disturbance."
    ));
    let figure = Figure::new("The worst-case disturbance pushes toward the nearer wall").columns(2);
    let panels = [
        panel(&trials[1], 0, Axis::new("position", "m")),
        panel(&trials[1], 1, Axis::new("speed", "m/s")),
    ];
    Ok(Outcome::default().table(table).figure("worst-case", figure.with_all(panels)))
}

fn docking() -> Result<(Model, Task)> {
    let signals = Signals::new(["position", "speed"], ["thrust"], DT);
    let (a, b) =
        (Matrix::from_rows(&[[1.0, DT], [0.0, 1.0]]), Matrix::from_rows(&[[DT * DT / 2.0], [DT]]));
    let mut task = Task::new(signals.clone());
    task.track("position", 0.0, 1.0)?.track("speed", 0.0, 0.2)?.limit_input("thrust", -1.0, 1.0)?;
    task.inputs[0].rate = Interval::symmetric(4.0);
    task.states.iter_mut().zip(LIMITS).for_each(|(state, limits)| state.limits = limits);
    Ok((Model::from_matrices(signals, &a, &b, &[])?, task))
}

fn trial(settings: &Settings, sequence: Sequence, steps: usize) -> Result<Trial> {
    let (model, task) = docking()?;
    let regulator = Regulator::new(&model, &task, settings)?;
    let mut supervisor = Supervisor::new(&model, &task, Box::new(regulator))?;
    let (mut predictor, mut state) = (model.predictor(), START);
    let mut trial = Trial { states: Matrix::zeros(0, state.len()), uncertified: 0 };
    let draws = Region::symmetric(&[1.0; 2]);
    for (tick, draws) in draws.samples(0).take(steps).enumerate() {
        supervisor.set_target(0, TARGETS[tick / TICKS_PER_TARGET % TARGETS.len()]);
        let before = state;
        predictor.predict(&before, supervisor.step(&before).input, &mut state);
        let undisturbed = state;
        for (at, value) in state.iter_mut().enumerate() {
            *value += BOUNDS[at] * sequence(tick, &undisturbed, at, draws[at]);
        }
        trial.states.push_row(&state);
        let mut count =
            |name: &str, value| trial.uncertified += usize::from(name == "exact" && value == 0.0);
        supervisor.controller().diagnostics(&mut count);
    }
    Ok(trial)
}

/// A close view of the upper limit, while the first target holds.
fn panel([plain, tube]: &[Trial; 2], state: usize, axis: Axis) -> Panel {
    let (limit, view) = (LIMITS[state].high, LIMITS[state].half_range() / 10.0);
    let line = |label, trial: &Trial| {
        let values = trial.states.column(state).take(TICKS_PER_TARGET);
        Series::line(label, values.enumerate().map(|(tick, value)| (tick as f64 * DT, value)))
    };
    Panel::new(Axis::new("time", "s"), axis.limits(limit - view, limit + view))
        .with(line("MPC", plain))
        .with(line("tube MPC", tube))
        .with(Series::horizontal("limit", limit).dashed())
}
