//! Control on the lifted matrices of a linear model, as Koopman papers usually do it.

use std::sync::Arc;

use klift_core::{
    Controller, Dynamics, Error, Matrix, Real, Signals, State, Status, System, Targets, Task, Tick,
    Transition,
};
use klift_lift::Source;
use klift_model::{Form, LiftedMatrices, Model};

use crate::{Law, Regulator, Settings};

/// LQR or MPC on `z⁺ = A·z + B·u + c` itself, with the state lifted once per tick.
///
/// A tick takes time in proportion to the dictionary's size. But a fit to random inputs lets the
/// input seem to steer features that it cannot, which often ruins the gain, so prefer a plain
/// [`Regulator`] unless the log was taken in closed loop. An angle is read from its sine and cosine
/// to first order about its first target.
pub struct Lifted {
    regulator: Regulator,
    model: Model,
    /// The states and then `z`, now and a tick ago.
    now: Vec<f64>,
    before: Vec<f64>,
    window: Vec<f64>,
    scratch: Vec<f64>,
}

impl Lifted {
    /// Fails unless the model's form is linear and the law is LQR or MPC, or as [`Regulator::new`] does.
    pub fn new(model: &Model, task: &Task, settings: &Settings) -> Result<Self, Error> {
        task.validate(model.signals())?;
        let refuse = |why: String| Error::invalid("control on the lifted matrices", why);
        if settings.law == Law::TubeMpc {
            return Err(refuse(
                "has no tube, since the features' errors have no known bound".into(),
            ));
        }
        let matrices = model.lifted_matrices().filter(|_| model.form() == Form::Linear);
        let matrices = matrices
            .ok_or_else(|| refuse(format!("needs a linear model, not a {} one", model.form())))?;
        let system = Extended::new(model, &matrices, &Targets::new(task));
        let mut extended = Task { inputs: task.inputs.clone(), ..Task::new(system.signals()) };
        extended.states[..task.states.len()].clone_from_slice(&task.states);
        Ok(Self {
            regulator: Regulator::new(&system, &extended, settings)?,
            model: model.clone(),
            now: vec![0.0; extended.states.len()],
            before: vec![0.0; extended.states.len()],
            window: vec![0.0; task.signals.window_len(model.delays())],
            scratch: vec![0.0; model.dictionary().scratch_len()],
        })
    }

    /// The regulator, whose states are the model's and then `z`.
    pub fn regulator(&self) -> &Regulator {
        &self.regulator
    }

    fn lift_window(&mut self) {
        let (states, z) = self.now.split_at_mut(self.model.signals().states.len());
        states.copy_from_slice(&self.window[..states.len()]);
        self.model.lift_into(&self.window, z, &mut self.scratch);
    }
}

impl Controller for Lifted {
    fn control(&mut self, tick: &Tick, input: &mut [f64]) -> Status {
        self.window.copy_from_slice(tick.window);
        self.lift_window();
        if !self.now.iter().all(|value| value.is_finite()) {
            self.regulator.skip(1);
            return Status::Failed;
        }
        self.regulator.control(&Tick { state: &self.now, window: &self.now, ..*tick }, input)
    }

    fn reset(&mut self) {
        self.regulator.reset();
    }

    fn skip(&mut self, ticks: usize) {
        self.regulator.skip(ticks);
    }

    fn learn(&mut self, step: &Transition) {
        if self.regulator.is_learning() {
            self.before.copy_from_slice(&self.now);
            self.model.signals().shift_window(&mut self.window, step.drive, step.next);
            self.lift_window();
            self.regulator.learn(&Transition {
                window: &self.before,
                drive: step.drive,
                next: &self.now,
            });
        }
    }

    fn diagnostics(&self, report: &mut dyn FnMut(&str, f64)) {
        self.regulator.diagnostics(report);
    }
}

/// The lifted model as a system whose states are the physical ones, read from `z`, and then `z`.
#[derive(Clone)]
struct Extended {
    signals: Signals,
    /// The next states by `[z; drive; 1]`.
    map: Arc<Matrix>,
}

impl Extended {
    fn new(
        model: &Model,
        LiftedMatrices { a, b, constant, .. }: &LiftedMatrices,
        targets: &Targets,
    ) -> Self {
        let (size, drives) = (a.rows(), &model.dictionary().basis().scaling().drives);
        let mut step = Matrix::zeros(size + 1, size + drives.len() + 1);
        let one = step.cols() - 1;
        step.set_block(0, 0, a);
        step[(size, one)] = 1.0;
        for row in 0..size {
            step[(row, one)] = constant[row];
            for (drive, scale) in drives.iter().enumerate() {
                step[(row, size + drive)] = b[(row, drive)] / scale.scale;
                step[(row, one)] += b[(row, drive)] * scale.apply(0.0);
            }
        }
        let mut map = &read_out(model, targets) * &step;
        step.iter_rows().take(size).for_each(|row| map.push_row(row));

        let mut signals = model.signals().clone();
        signals.states.iter_mut().for_each(|state| state.invariant = false);
        let feature = |index| State {
            name: format!("entry {index} of the lift"),
            angle: false,
            invariant: false,
        };
        signals.states.extend((0..size).map(feature));
        Self { signals, map: Arc::new(map) }
    }
}

/// The physical states by `[z; 1]`.
fn read_out(model: &Model, targets: &Targets) -> Matrix {
    let (basis, states, one) =
        (model.dictionary().basis(), &model.signals().states, model.lifted_size());
    let mut matrix = Matrix::zeros(states.len(), one + 1);
    let present = basis
        .variables()
        .iter()
        .take_while(|variable| variable.lag == 0)
        .map(|variable| variable.source);
    let invariant = (0..states.len()).filter(|&state| states[state].invariant).map(Source::Change);
    for (entry, source) in present.enumerate().chain((model.dictionary().size()..).zip(invariant)) {
        let scale = basis.scale(source);
        // θ ≈ θ* + sin(θ − θ*) = θ* + sin θ·cos θ* − cos θ·sin θ*
        let (state, slope, centre) = match source {
            Source::State(state) | Source::Change(state) => (state, scale.scale, scale.centre),
            Source::Sine(state) => (state, targets.at(0, state).cos(), targets.at(0, state)),
            Source::Cosine(state) => (state, -targets.at(0, state).sin(), targets.at(0, state)),
            Source::Drive(_) => continue,
        };
        (matrix[(state, entry)], matrix[(state, one)]) = (slope, centre);
    }
    matrix
}

impl Dynamics for Extended {
    const IS_AFFINE: bool = true;

    fn signals(&self) -> Signals {
        self.signals.clone()
    }

    fn step<R: Real>(&self, state: &[R], drive: &[R], next: &mut [R]) {
        let one = self.map.cols() - 1;
        let z = &state[state.len() + drive.len() - one..];
        for (next, row) in next.iter_mut().zip(self.map.iter_rows()) {
            let terms = z.iter().chain(drive).zip(row);
            *next =
                terms.fold(R::constant(row[one]), |sum, (&value, &weight)| sum + value * weight);
        }
    }
}
