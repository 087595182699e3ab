//! Small systems, and ways to run them.

use klift_core::{Dynamics, Matrix, Real, Signals, Status, Supervisor, System, Task};
use klift_model::Model;
use klift_mpc::{Law, Regulator, Settings};

pub(crate) const LAWS: [Law; 3] = [Law::Lqr, Law::Mpc, Law::TubeMpc];

#[track_caller]
pub(crate) fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "found {found}, expected {expected}");
}

/// `x⁺ = A x + B u`, with states `x0, x1, ...`, inputs `u0, u1, ...` and a sample time of 1.
pub(crate) fn linear<const N: usize, const M: usize>(a: [[f64; N]; N], b: [[f64; M]; N]) -> Model {
    let names =
        |letter: &'static str, count| (0..count).map(move |index| format!("{letter}{index}"));
    let signals = Signals::new(names("x", N), names("u", M), 1.0);
    Model::from_matrices(signals, &Matrix::from_rows(&a), &Matrix::from_rows(&b), &[]).unwrap()
}

pub(crate) fn double_integrator() -> Model {
    linear([[1.0, 0.1], [0.0, 1.0]], [[0.005], [0.1]])
}

/// Targets of 0, with these state weights, and the same weight and limit on every input.
pub(crate) fn task(system: &dyn System, weights: &[f64], input_weight: f64, limit: f64) -> Task {
    let mut task = Task::new(system.describe());
    task.states.iter_mut().zip(weights).for_each(|(state, &weight)| state.weight = weight);
    for input in &mut task.inputs {
        (input.limits, input.weight) = (klift_core::Interval::symmetric(limit), input_weight);
    }
    task
}

/// The defaults of a law, with a tube of no width for a system that has no log.
pub(crate) fn exact(law: Law, system: &dyn System) -> Settings {
    Settings::new(law).error_bounds(&vec![0.0; system.describe().states.len()])
}

pub(crate) fn supervise(system: &dyn System, task: &Task, settings: &Settings) -> Supervisor {
    let regulator = Regulator::new(system, task, settings).unwrap();
    Supervisor::new(system, task, Box::new(regulator)).unwrap()
}

pub(crate) fn diagnostic(supervisor: &Supervisor, wanted: &str) -> f64 {
    let mut found = f64::NAN;
    supervisor
        .controller()
        .diagnostics(&mut |name, value| found = if name == wanted { value } else { found });
    found
}

pub(crate) struct Trace {
    /// The state after each tick.
    pub(crate) states: Matrix,
    pub(crate) inputs: Matrix,
    pub(crate) worst: Status,
}

impl Trace {
    pub(crate) fn last(&self) -> &[f64] {
        self.states.row(self.states.rows() - 1)
    }

    pub(crate) fn peak(&self, state: usize) -> f64 {
        self.states.column(state).fold(f64::MIN, f64::max)
    }
}

/// Runs a plant with no delays or measured disturbances.
pub(crate) fn run(
    plant: &dyn System,
    supervisor: &mut Supervisor,
    start: &[f64],
    ticks: usize,
) -> Trace {
    let (mut predictor, mut state) = (plant.predictor(), start.to_vec());
    let mut trace = Trace {
        states: Matrix::zeros(ticks, start.len()),
        inputs: Matrix::zeros(ticks, supervisor.task().inputs.len()),
        worst: Status::Ok,
    };
    for tick in 0..ticks {
        let command = supervisor.step(&state);
        predictor.predict(&state, command.input, trace.states.row_mut(tick));
        state.copy_from_slice(trace.states.row(tick));
        trace.inputs.row_mut(tick).copy_from_slice(command.input);
        trace.worst = trace.worst.max(command.status);
    }
    trace
}

/// A tank that drains through a hole, so that its gain and time constant grow with its level.
#[derive(Clone)]
pub(crate) struct Tank {
    pub(crate) leak: f64,
}

impl Dynamics for Tank {
    fn signals(&self) -> Signals {
        Signals::new(["level"], ["flow"], 1.0)
    }

    fn step<R: Real>(&self, state: &[R], drive: &[R], next: &mut [R]) {
        next[0] = state[0] + (drive[0] - state[0].sqrt() * self.leak) * 0.05;
    }
}

pub(crate) fn tank_task(target: f64) -> Task {
    let mut task = Task::new(Tank { leak: 1.0 }.signals());
    task.track("level", target, 1.0).unwrap().limit_input("flow", 0.0, 4.0).unwrap();
    task
}
