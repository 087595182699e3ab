//! Running a plant under a controller.

mod run;
mod steady;
mod wiring;

use std::time::Instant;

use klift_core::{Error, Measurement, Signals, Supervisor, Task};

use crate::disturbance::Surroundings;
use crate::excitation::check_length;
use crate::plant::is_lost;
use crate::random::streams;
use crate::{Disturbance, Noise, Plant, Site};
pub use run::Run;
use steady::steady_input;
use wiring::{Wiring, gather};

type Condition<'a> = Box<dyn Fn(&[f64]) -> bool + Send + Sync + 'a>;

/// The conditions of one closed-loop episode.
///
/// The controller is connected by signal name, so its model may order the signals differently or
/// leave some out. An input that it leaves out stays at the plant's steady input.
pub struct ClosedLoop<'a> {
    plant: &'a dyn Plant,
    steps: usize,
    seed: u64,
    start: Option<Vec<f64>>,
    disturbances: Vec<(Site, Disturbance<'a>)>,
    changes: Vec<(usize, &'a dyn Plant)>,
    is_done: Condition<'a>,
    restart: bool,
}

impl<'a> ClosedLoop<'a> {
    /// The plant's standard episode: undisturbed, from a random start, and ended by a failure.
    pub fn new(plant: &'a dyn Plant) -> Self {
        Self {
            plant,
            steps: plant.episode_steps(),
            seed: 0,
            start: None,
            disturbances: Vec::new(),
            changes: Vec::new(),
            is_done: Box::new(|_| false),
            restart: false,
        }
    }

    /// Sets the number of ticks.
    pub fn steps(self, steps: usize) -> Self {
        Self { steps, ..self }
    }

    /// Seeds the start and every random disturbance.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Starts from this state.
    pub fn start(self, state: &[f64]) -> Self {
        Self { start: Some(state.to_vec()), ..self }
    }

    /// Adds process and sensor noise, in proportion to the plant's scales.
    pub fn noise(mut self, noise: Noise) -> Self {
        self.disturbances.extend(noise.on(self.plant));
        self
    }

    /// Adds a disturbance. Several at one site add up.
    pub fn disturb(mut self, site: Site, disturbance: Disturbance<'a>) -> Self {
        self.disturbances.push((site, disturbance));
        self
    }

    /// From this tick on, the machine is `plant`: usually the same one with other parameters.
    pub fn change(mut self, tick: usize, plant: &'a dyn Plant) -> Self {
        self.changes.push((tick, plant));
        self
    }

    /// Ends the episode as soon as the true state meets this condition.
    pub fn until(self, is_done: impl Fn(&[f64]) -> bool + Send + Sync + 'a) -> Self {
        Self { is_done: Box::new(is_done), ..self }
    }

    /// After a failure, puts the plant back at its start, resets the supervisor and goes on.
    pub fn restart_after_failure(self) -> Self {
        Self { restart: true, ..self }
    }

    /// Runs one episode. The supervisor is reset first, and so keeps only what it has learned.
    pub fn run(&self, supervisor: &mut Supervisor) -> Result<Run, Error> {
        let signals = self.plant.describe();
        let mut stream = streams(self.seed);
        let drawn = self.plant.start().draw(&mut stream());
        let start = self.start.as_ref().unwrap_or(&drawn);
        self.validate(&signals, start)?;
        let wiring = Wiring::new(&supervisor.task().signals, &signals)?;
        supervisor.reset();
        let mut rig = Rig {
            surroundings: Surroundings::new(&self.disturbances, &signals, stream)?,
            steady_input: steady_input(self.plant, supervisor, &wiring)?,
            wiring,
            run: Run::new(signals),
            supervisor,
        };
        let (mut plant, mut predictor) = (self.plant, self.plant.predictor());
        let (mut state, mut next) = (start.clone(), start.clone());
        for tick in 0..self.steps {
            if (self.is_done)(&state) {
                break;
            }
            for &(_, changed) in self.changes.iter().filter(|change| change.0 == tick) {
                (plant, predictor) = (changed, changed.predictor());
            }
            rig.measure(&state);
            let drive = rig.control(tick, &state);
            predictor.predict(&state, &drive, &mut next);
            rig.surroundings.add(Site::State, tick, &state, &mut next);
            state.copy_from_slice(&next);
            if is_lost(plant, &state) {
                rig.run.failures.push(tick);
                if !self.restart || tick + 1 == self.steps {
                    break;
                }
                state.copy_from_slice(start);
                rig.supervisor.reset();
            }
        }
        rig.measure(&state);
        Ok(rig.run)
    }

    fn validate(&self, signals: &Signals, start: &[f64]) -> Result<(), Error> {
        signals.validate()?;
        check_length(self.steps, signals)?;
        Error::check_size("states in the start", signals.states.len(), start.len())?;
        Error::check_size("steady inputs", signals.inputs.len(), self.plant.steady_input().len())?;
        if self.changes.iter().any(|(_, changed)| changed.describe() != *signals) {
            return Err(Error::invalid("a changed plant", "must keep the signals and sample time"));
        }
        Ok(())
    }
}

/// What stands between a plant and its supervisor: sensors, actuators and a recorder.
struct Rig<'a> {
    supervisor: &'a mut Supervisor,
    wiring: Wiring,
    surroundings: Surroundings<'a>,
    steady_input: Vec<f64>,
    run: Run,
}

impl Rig<'_> {
    /// Records the true state, what the sensors make of it, and its targets.
    fn measure(&mut self, state: &[f64]) {
        let tick = self.run.steps();
        self.run.states.push_row(state);
        self.run.measured.push_row(state);
        self.surroundings.add(Site::Sensor, tick, state, self.run.measured.row_mut(tick));
        self.run.targets.push_row(&vec![f64::NAN; state.len()]);
        for (index, &column) in self.wiring.states.iter().enumerate() {
            if self.supervisor.task().states[index].weight > 0.0 {
                self.run.targets[(tick, column)] = self.supervisor.targets().at(0, index);
            }
        }
    }

    /// Asks the supervisor, records its answer, and returns the drive that reaches the plant.
    fn control(&mut self, tick: usize, state: &[f64]) -> Vec<f64> {
        let mut drive = self.steady_input.clone();
        drive.resize(self.run.signals.drive_len(), 0.0);
        let (input, disturbance) = drive.split_at_mut(self.steady_input.len());
        self.surroundings.add(Site::Measured, tick, state, disturbance);
        let row = Measurement {
            state: &gather(self.run.measured.row(tick), &self.wiring.states),
            disturbance: &gather(disturbance, &self.wiring.disturbances),
            ..Measurement::default()
        };
        let asked = Instant::now();
        let command = self.supervisor.step_with(&row);
        self.run.latencies.push(asked.elapsed());
        self.run.statuses.push(command.status);
        for (&column, &value) in self.wiring.inputs.iter().zip(command.input) {
            input[column] = value;
        }
        self.run.drives.push_row(&drive);
        self.run.costs.push(self.stage_cost(self.supervisor.task(), tick));
        self.run.note_diagnostics(self.supervisor.controller());
        self.surroundings.add(Site::Input, tick, state, &mut drive[..self.steady_input.len()]);
        drive
    }

    fn stage_cost(&self, task: &Task, tick: usize) -> f64 {
        let Run { states, targets, drives, .. } = &self.run;
        let mut cost = 0.0;
        for (index, &column) in self.wiring.states.iter().enumerate() {
            let (state, weight) = (&task.signals.states[index], task.states[index].weight);
            if weight > 0.0 {
                let error = state.difference(states[(tick, column)], targets[(tick, column)]);
                cost += weight * error.powi(2);
            }
        }
        for (input, &column) in task.inputs.iter().zip(&self.wiring.inputs) {
            let (value, previous) = (drives[(tick, column)], drives[(tick.max(1) - 1, column)]);
            cost += input.weight * (value - self.steady_input[column]).powi(2)
                + input.change_weight * (value - previous).powi(2);
        }
        cost
    }
}
