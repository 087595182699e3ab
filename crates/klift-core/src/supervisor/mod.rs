//! The start-up, fault and fallback behaviour that every controller shares.

mod clock;
mod history;
mod resume;

use crate::local::SteadySolver;
use crate::{
    Controller, Error, Fallback, Initial, Interval, Logged, Status, System, Targets, Task, Tick,
};
use clock::Clock;
use history::History;

/// Ticks of trouble through which the previous input is held, before it moves to the fallback.
const HELD_TICKS: usize = 2;

/// One row of measurements. Anything missing or not finite in `state` or `disturbance` makes it a
/// bad row, so `Measurement::default()` stands for a row that could not be read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Measurement<'a> {
    /// The states.
    pub state: &'a [f64],
    /// The measured disturbances.
    pub disturbance: &'a [f64],
    /// The time in seconds, which reveals missed ticks.
    pub time: Option<f64>,
    /// The inputs really applied on the previous tick. Where one is absent or NaN, the command was.
    pub applied: &'a [f64],
}

/// The answer to one row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Command<'a> {
    /// The inputs to apply: always finite, and within their limits and rate limits.
    pub input: &'a [f64],
    /// The worst status that applies.
    pub status: Status,
}

/// Runs a [`Controller`] on a real machine, where rows can be bad or late and solves can fail.
///
/// - Every row gets a finite input within the task's input and rate limits, with no allocation.
/// - On a bad row or a failed solve the previous input is held for two ticks, and then moves to
///   the fallback. The next good row is served normally.
/// - Bad and missed rows advance the history by prediction, and teach the controller nothing.
/// - History from before an episode repeats its first good state and the initial input.
pub struct Supervisor {
    task: Task,
    logged: Option<Logged>,
    controller: Box<dyn Controller>,
    targets: Targets,
    history: History,
    clock: Clock,
    /// Present if any input starts at [`Initial::Steady`].
    takeover: Option<SteadySolver>,
    /// The inputs and disturbances that have acted since the previous row.
    drive: Vec<f64>,
    bounds: Vec<Interval>,
    request: Vec<f64>,
    /// Consecutive bad or failed ticks.
    faults: usize,
    /// Whether this episode has had a good row.
    started: bool,
}

impl Supervisor {
    /// Puts `controller` in charge of `task`. The `system` bridges rows that are bad or missed.
    pub fn new(
        system: &dyn System,
        task: &Task,
        controller: Box<dyn Controller>,
    ) -> Result<Self, Error> {
        task.validate(&system.describe())?;
        let starts_steady = task.inputs.iter().any(|input| input.initial == Initial::Steady);
        let mut supervisor = Self {
            task: task.clone(),
            logged: system.logged().cloned(),
            controller,
            targets: Targets::new(task),
            history: History::new(system),
            clock: Clock::default(),
            takeover: starts_steady.then(|| SteadySolver::for_takeover(system, task)),
            drive: vec![0.0; task.signals.drive_len()],
            bounds: vec![Interval::ALL; task.inputs.len()],
            request: vec![0.0; task.inputs.len()],
            faults: 0,
            started: false,
        };
        supervisor.reset_drive();
        Ok(supervisor)
    }

    /// The task, with the targets that it had at the start.
    pub fn task(&self) -> &Task {
        &self.task
    }

    /// The targets, as the next tick will see them.
    pub fn targets(&self) -> &Targets {
        &self.targets
    }

    /// The controller, for its diagnostics.
    pub fn controller(&self) -> &dyn Controller {
        self.controller.as_ref()
    }

    /// Gives the state at this index a new set point, in place of its target or reference, from
    /// the next tick on and in later episodes. Returns false, and changes nothing, if there is no
    /// such state or the target is not finite.
    pub fn set_target(&mut self, state: usize, target: f64) -> bool {
        let valid = state < self.task.states.len() && target.is_finite();
        if valid {
            self.targets.set(state, target);
        }
        valid
    }

    /// Starts a new episode: clears the plan and the history, and keeps what was learned.
    pub fn reset(&mut self) {
        self.controller.reset();
        self.targets.rewind();
        self.history.clear();
        (self.clock, self.faults, self.started) = (Clock::default(), 0, false);
        self.reset_drive();
    }

    /// Answers a row that holds only the state.
    pub fn step(&mut self, state: &[f64]) -> Command<'_> {
        self.step_with(&Measurement { state, ..Measurement::default() })
    }

    /// Answers a row.
    pub fn step_with(&mut self, row: &Measurement) -> Command<'_> {
        let signals = &self.task.signals;
        let good = is_complete(row.state, signals.states.len())
            && is_complete(row.disturbance, signals.disturbances.len());
        let missed = self.clock.missed(row.time, signals.dt);
        if good && !self.started {
            self.start(row);
        }
        self.note_applied(row.applied);
        if missed > 0 {
            self.pass_unmeasured(missed);
            self.targets.advance(missed);
        }
        let status = if good {
            self.serve(row)
        } else {
            self.pass_unmeasured(1);
            Status::BadRow
        };
        self.issue(status >= Status::Failed);
        self.targets.advance(1);
        let status = if missed > 0 { status.max(Status::Late) } else { status };
        Command { input: &self.drive[..self.task.inputs.len()], status }
    }

    /// Sets the inputs to what they are taken to be until the episode's first good row.
    fn reset_drive(&mut self) {
        for (index, input) in self.task.inputs.iter().enumerate() {
            self.drive[index] = input.limits.clamp(match (input.initial, &self.logged) {
                (Initial::Value(value), _) => value,
                (Initial::Steady, Some(logged)) => logged.drives[index].mean,
                (Initial::Steady, None) => input.limits.middle(),
            });
        }
    }

    /// Takes over the machine at the episode's first good row.
    fn start(&mut self, row: &Measurement) {
        self.started = true;
        self.drive[self.task.inputs.len()..].copy_from_slice(row.disturbance);
        // After bad rows the machine has been sent inputs, and the rate limits count from those.
        if let (Some(solver), 0) = (&mut self.takeover, self.faults) {
            solver.reset();
            self.drive.copy_from_slice(solver.solve(row.state, row.disturbance).drive());
        }
    }

    /// Corrects the previous inputs to what was really applied, and finds this tick's bounds.
    fn note_applied(&mut self, applied: &[f64]) {
        for (index, input) in self.task.inputs.iter().enumerate() {
            if let Some(&value) = applied.get(index).filter(|value| value.is_finite()) {
                self.drive[index] = value;
            }
            self.bounds[index] = input.reach(self.drive[index], self.task.signals.dt);
        }
    }

    fn pass_unmeasured(&mut self, ticks: usize) {
        self.history.bridge(&self.drive, ticks);
        self.controller.skip(ticks);
    }

    /// Records a good row and asks the controller for its request.
    fn serve(&mut self, row: &Measurement) -> Status {
        if let Some(transition) = self.history.transition(&self.drive, row.state) {
            self.controller.learn(&transition);
        }
        self.history.record(&self.drive, row.state);
        let (previous_input, disturbance) = self.drive.split_at_mut(self.request.len());
        disturbance.copy_from_slice(row.disturbance);
        let tick = Tick {
            state: row.state,
            window: self.history.window(),
            disturbance,
            previous_input,
            bounds: &self.bounds,
            targets: &self.targets,
        };
        self.request.fill(f64::NAN);
        let status = self.controller.control(&tick, &mut self.request);
        if self.request.iter().all(|input| input.is_finite()) {
            status.max(self.condition(row.state))
        } else {
            Status::Failed
        }
    }

    /// What the measured state alone says about the tick.
    fn condition(&self, measured: &[f64]) -> Status {
        let states = || self.task.signals.states.iter().zip(measured).enumerate();
        let outside_data = |logged: &Logged| {
            states().any(|(index, (state, &value))| logged.states[index].excludes(state, value))
        };
        let limits = |index: usize| self.task.states[index].limits;
        if states().any(|(index, (state, &value))| state.excess(value, limits(index)) > 0.0) {
            Status::LimitExceeded
        } else if self.logged.as_ref().is_some_and(outside_data) {
            Status::OutsideData
        } else if self.history.is_warming() {
            Status::Warming
        } else {
            Status::Ok
        }
    }

    /// Turns the request, or on a fault the held or fallback input, into the bounded command.
    fn issue(&mut self, fault: bool) {
        self.faults = if fault { self.faults.saturating_add(1) } else { 0 };
        for (index, input) in self.task.inputs.iter().enumerate() {
            let wanted = match input.fallback {
                _ if !fault => self.request[index],
                Fallback::Value(fallback) if self.faults > HELD_TICKS => fallback,
                _ => self.drive[index],
            };
            self.drive[index] = self.bounds[index].clamp(wanted);
        }
    }
}

fn is_complete(values: &[f64], len: usize) -> bool {
    values.len() == len && values.iter().all(|value| value.is_finite())
}
