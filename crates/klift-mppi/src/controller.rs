//! The control step.

use klift_core::local::SteadySolver;
use klift_core::{Controller, Error, Lanes, Status, System, Task, Tick};

use crate::check::Check;
use crate::constraints::Constraints;
use crate::cost::{LastWeight, Tracking};
use crate::frame::Frame;
use crate::horizon::useful_horizon;
use crate::plan::Plan;
use crate::problem::Problem;
use crate::samples::Samples;
use crate::tube::Tube;
use crate::weights::Weights;
use crate::{Cost, Settings, Temperature, Terminal};

/// The MPPI controller. Run it with a [`Supervisor`](klift_core::Supervisor).
///
/// A tick is [`Status::Failed`] if no sample has a finite cost, and [`Status::LimitExceeded`] if
/// the measured state or the chosen plan breaks a state limit or touches an obstacle.
///
/// Its [diagnostics](Controller::diagnostics) describe the chosen plan and the samples:
///
/// | Name | Meaning |
/// |---|---|
/// | `cost` | The sum of the terms below |
/// | `cost.state`, `cost.input`, `cost.change` | The task's three terms |
/// | `cost.tube` | The error tube's term |
/// | `cost.NAME` | Each cost of your own |
/// | `violation` | How far the plan enters the margins of limits and obstacles; 0 if it is clear |
/// | `effective_samples` | `(Σw)²/Σw²` |
/// | `temperature` | `λ` |
/// | `clipped_share` | The share of sampled inputs that a limit or rate limit moved |
/// | `last_weight` | How many times the last step's state cost counted |
/// | `free_energy` | `−λ·ln mean exp(−cost/λ)` over the samples |
/// | `tube_radius` | If the system carries a tube: its radius at the end of the plan |
/// | `model_gap` | Likewise: the most that the task's state cost can rise inside that tube |
pub struct Mppi {
    problem: Problem,
    samples: Samples,
    weights: Weights,
    check: Check,
    last_weight: LastWeight,
    steady: SteadySolver,
    temperature: Temperature,
    seed: u64,
    /// Ticks since the plan was made, if there is one.
    age: Option<usize>,
}

impl Mppi {
    /// A controller that does `task` by rolling out `system`.
    pub fn new(system: &dyn System, task: &Task, settings: Settings) -> Result<Self, Error> {
        task.validate(&system.describe())?;
        settings.validate(task)?;
        let settings = Settings { horizon: useful_horizon(system, task, &settings)?, ..settings };
        let terminal = match &settings.terminal {
            Terminal::Quadratic(matrix) => Some(matrix.clone()),
            Terminal::Auto | Terminal::Weight(_) => None,
        };
        let last_weight = LastWeight::new(&settings.terminal);
        let rollout = system.rollout();
        let mut problem = Problem {
            tube: Tube::new(rollout.as_ref(), &settings)?,
            constraints: Constraints::new(task, system.logged(), settings.obstacles.clone())?,
            rollout,
            frame: Frame::new(&task.signals.states, settings.horizon, settings.discount),
            plan: Plan::new(task, settings.horizon),
            disturbance: vec![0.0; task.signals.disturbances.len()],
            tracking: Tracking::new(task, settings.horizon, terminal),
            costs: Vec::new(),
            last_weight: last_weight.value(),
        };
        problem.focus();
        let samples = Samples::new(&problem, task, &settings)?;
        let mut mppi = Self {
            weights: Weights::new(settings.samples),
            check: Check::new(&problem, settings.update, &samples.spreads),
            steady: SteadySolver::new(system, task)?,
            temperature: settings.temperature,
            seed: settings.seed,
            age: None,
            last_weight,
            samples,
            problem,
        };
        mppi.reset();
        Ok(mppi)
    }

    /// The steps that are really planned: see [`Terminal::Auto`].
    pub fn horizon(&self) -> usize {
        self.problem.frame.horizon()
    }

    /// Adds a cost of your own, which the diagnostics call `cost.NAME`.
    pub fn with_cost(mut self, name: &str, cost: impl Cost) -> Self {
        self.problem.costs.push((format!("cost.{name}"), Box::new(cost)));
        self.problem.focus();
        self.samples.refit(&self.problem);
        self.check.work = self.problem.workspace();
        self
    }

    /// Puts a cost of your own in place of the task's weights on states. The task's weights on
    /// inputs, and all its limits, still apply.
    pub fn with_state_cost(mut self, name: &str, cost: impl Cost) -> Self {
        self.problem.tracking.clear();
        self.with_cost(name, cost)
    }

    /// Brings the plan and the problem up to this tick.
    fn prepare(&mut self, tick: &Tick) {
        let Problem {
            frame, plan, constraints, tracking, rollout, disturbance, last_weight, ..
        } = &mut self.problem;
        let path = &self.check.path;
        if self.age == Some(1) {
            constraints.observe(frame, path.row(0), path.row(1), tick.state);
        } else {
            self.check.chosen.fill(0.0);
        }
        match self.age {
            Some(ticks) => plan.shift(ticks),
            None => plan.hold(tick.previous_input),
        }
        rollout.prepare(tick.window, &mut frame.origin);
        disturbance.copy_from_slice(tick.disturbance);
        *last_weight = self.last_weight.value();
        frame.preview(tick.targets);
        let steady = self.steady.solve(frame.targets.row(1), tick.disturbance);
        plan.prepare(tick.previous_input, steady.input(), &frame.discounts);
        let end = if self.age.is_some() { path.row(frame.horizon()) } else { tick.state };
        tracking.prepare(frame, tick.state, end, *last_weight);
    }

    /// Improves the plan, unless no rollout is finite.
    fn improve(&mut self, now: &[f64]) -> Option<()> {
        self.samples.run(&self.problem);
        let best = self.weights.update(&self.samples.outcomes, self.temperature)?;
        self.samples.average(&self.weights.tiles, &mut self.check.average);
        self.samples.copy(best, &mut self.check.best);
        let deviation = self.check.choose(&self.problem, now)?;
        self.problem.plan.add(deviation);
        Some(())
    }

    /// Presses harder for the target if plans stall, provided that it is where they should end.
    fn adapt_last_weight(&mut self, tick: &Tick) {
        let Problem { frame, tracking, costs, constraints, .. } = &self.problem;
        let steady = self.steady.steady();
        let attainable = steady.holds_target() && constraints.admit(frame, steady.state());
        if attainable && costs.is_empty() && !tick.targets.is_moving() {
            let cost = |ahead| tracking.stage(frame, ahead, self.check.path.row(ahead));
            self.last_weight.adapt(cost(0), cost(frame.horizon()));
        } else {
            self.last_weight.reset();
        }
    }
}

impl Controller for Mppi {
    fn control(&mut self, tick: &Tick, input: &mut [f64]) -> Status {
        self.prepare(tick);
        self.age = self.improve(tick.state).map(|()| 1);
        if self.age.is_none() {
            return Status::Failed;
        }
        self.adapt_last_weight(tick);
        input.copy_from_slice(self.problem.plan.first());
        if self.problem.constraints.admit_path(&self.problem.frame, &self.check.path) {
            Status::Ok
        } else {
            Status::LimitExceeded
        }
    }

    fn reset(&mut self) {
        self.age = None;
        self.samples.seed(self.seed);
        self.last_weight.reset();
        self.steady.reset();
        self.problem.constraints.reset();
    }

    fn skip(&mut self, ticks: usize) {
        self.age = self.age.map(|age| age.saturating_add(ticks));
    }

    fn diagnostics(&self, report: &mut dyn FnMut(&str, f64)) {
        let work = &self.check.work;
        let chosen = |sums: &Lanes| self.age.map_or(f64::NAN, |_| f64::from(sums[self.check.lane]));
        let standard = [
            ("cost.state", chosen(&work.tracking) + self.problem.tracking.shared()),
            ("cost.input", chosen(&work.inputs.effort)),
            ("cost.change", chosen(&work.inputs.change)),
            ("cost.tube", chosen(&work.tube)),
        ];
        let names = self.problem.costs.iter().map(|(name, _)| name.as_str());
        let terms = standard.into_iter().chain(names.zip(work.costs.iter().map(chosen)));
        report("cost", terms.clone().map(|(_, cost)| cost).sum());
        terms.for_each(|(name, cost)| report(name, cost));
        report("violation", chosen(&work.violation));
        report("effective_samples", f64::from(self.weights.effective_samples));
        report("temperature", f64::from(self.weights.temperature));
        report("clipped_share", self.samples.clipped_share());
        report("last_weight", self.problem.last_weight);
        report("free_energy", self.weights.free_energy + self.problem.tracking.shared());
        if let Some(tube) = &self.problem.tube {
            report("tube_radius", self.check.radii[self.check.radii.len() - 1]);
            report("model_gap", tube.gap(&self.problem, &self.check.path, &self.check.radii));
        }
    }
}
