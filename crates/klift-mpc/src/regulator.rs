//! The controller.

use klift_core::dense::axpy;
use klift_core::{Controller, Error, Matrix, Status, System, Task, Tick, Transition};
use klift_qp::Violation;

use crate::design::{Design, Designer};
use crate::extent::Extent;
use crate::forecast::{Forecast, Outlook};
use crate::offset::Offset;
use crate::planner::{Planner, Report};
use crate::remainder::Remainder;
use crate::situation::Situation;
use crate::steady_input::SteadyInput;
use crate::tube::Tube;
use crate::{Law, Settings, Warning};

/// The remainder is evaluated again on the new plan, until the first input moves by less than this
/// share of its scale, or for at most this many passes.
const SETTLED_INPUT: f64 = 1e-3;
const MAX_PASSES: usize = 3;

/// LQR, MPC or tube MPC, as its [`Settings`] say.
///
/// Its diagnostics are `iterations` of the QP solver, the `reach` in ticks over which the plan heeds
/// the limits, `exact` (1 if the plan meets them all, which for a tube is its certificate), and the
/// worst planned `excess` over a state's limits, in that state's unit.
pub struct Regulator {
    designer: Designer,
    design: Design,
    extent: Extent,
    situation: Situation,
    steady: SteadyInput,
    forecast: Forecast,
    planner: Planner,
    /// Absent if the model is linear, or taken to be.
    remainder: Option<Remainder>,
    offset: Option<Offset>,
    hard_limits: bool,
    /// Whether the situation is that of the previous tick.
    is_running: bool,
    report: Report,
    warnings: Vec<Warning>,
}

impl Regulator {
    /// Designs the regulator at the task's first targets.
    ///
    /// Fails if the task or the settings are invalid, or if no feedback can stabilise `system` there.
    pub fn new(system: &dyn System, task: &Task, settings: &Settings) -> Result<Self, Error> {
        let has_remainder = settings.remainder && !system.is_affine();
        let (designer, design) =
            Designer::new(system, task, has_remainder || settings.offset_free)?;
        let mut extent = Extent::new(task, settings, system.delays(), designer.time_constant())?;
        let mut warnings = Vec::new();
        let tube = (settings.law == Law::TubeMpc)
            .then(|| {
                Tube::new(
                    &design,
                    &settings.error_bounds,
                    system.logged(),
                    &mut extent,
                    &mut warnings,
                )
            })
            .transpose()?;
        let (steady, mut forecast) = (SteadyInput::new(&design), Forecast::new(&design, extent));
        if system.is_affine() {
            let remainders = &Matrix::default();
            forecast.condense(Outlook {
                design: &design,
                input_by_target: &steady.by_target,
                remainders,
            });
        }
        Ok(Self {
            situation: Situation::new(&design, extent.horizon),
            planner: Planner::new(&design, extent, tube, system.logged()),
            remainder: has_remainder.then(|| Remainder::new(system, &design.frame, extent.horizon)),
            offset: settings.offset_free.then(|| Offset::new(&design, designer.time_constant())),
            hard_limits: settings.hard_limits,
            is_running: false,
            report: Report::default(),
            designer,
            design,
            extent,
            steady,
            forecast,
            warnings,
        })
    }

    /// What the user should be told about the set-up.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// How many ticks are planned and previewed.
    pub fn horizon(&self) -> usize {
        self.extent.horizon
    }

    /// The gain `K` of `u − u* = −K·(w − w*)` at the present goal, in physical units. It has a column
    /// for each entry of the window and then, if changes have weights or limits, each previous input.
    pub fn gain(&self) -> Matrix {
        let Design { gain, frame, .. } = &self.design;
        Matrix::from_fn(gain.rows(), gain.cols(), |input, slot| {
            gain[(input, slot)] * frame.drive_scales[input] / frame.scales[slot]
        })
    }

    /// For tube MPC, the one-step error of each state that the tube covers, in the state's unit.
    pub fn error_bounds(&self) -> Option<Vec<f64>> {
        let errors = self.planner.tube.as_ref()?.errors.iter();
        Some(errors.zip(&self.design.frame.scales).map(|(error, scale)| error * scale).collect())
    }

    /// The worst state limit that the latest plan could not keep.
    pub fn violation(&self) -> Option<Violation> {
        self.report.violation
    }

    /// Whether a transition from the previous tick would teach anything.
    pub(crate) fn is_learning(&self) -> bool {
        self.is_running && self.offset.is_some()
    }

    /// Moves the design to where the targets and disturbances have taken the goal.
    fn follow_goal(&mut self, tick: &Tick) {
        if self.designer.follow(tick, &mut self.design) {
            self.steady.adopt(&self.design);
            self.planner.adopt(&self.design);
            if let Some(remainder) = &mut self.remainder {
                remainder.adopt(&self.design.frame);
            }
        }
    }

    /// Puts the estimated load and the remainder at the goal into the situation.
    fn set_residuals(&mut self) {
        let residuals = &mut self.situation.load_mut()[self.design.residual_slots()];
        residuals.fill(0.0);
        if let Some(offset) = &self.offset {
            axpy(residuals, 1.0, &offset.estimate);
        }
        if let Some(remainder) = &self.remainder {
            axpy(residuals, 1.0, &remainder.at_goal);
        }
    }

    /// Plans once, and writes the deviation of the first input. Returns whether that is final.
    fn pass(&mut self, tick: &Tick, input: &mut [f64]) -> bool {
        self.set_residuals();
        self.steady.solve(&self.design, &mut self.situation);
        if let Some(remainder) = &mut self.remainder {
            remainder.update_goal(&self.design, &self.situation, &self.steady.push);
            self.set_residuals();
        }
        let (design, none) = (&self.design, Matrix::default());
        let remainders = self.remainder.as_mut().map_or(&none, |remainder| {
            remainder.update_plan(design, &self.situation, tick);
            &remainder.along_plan
        });
        let outlook = Outlook { design, input_by_target: &self.steady.by_target, remainders };
        self.forecast.update(outlook, &self.situation);
        let report = self.planner.plan(design, tick, &self.forecast.values);
        self.report = Report { iterations: self.report.iterations + report.iterations, ..report };
        self.planner.first_input(design, &self.forecast.values, input);
        let Some(remainder) = &mut self.remainder else { return true };
        remainder.pushes.copy_from(&self.forecast.pushes);
        self.planner.correct(&mut remainder.pushes);
        input.iter().zip(&remainder.first_input).all(|(new, old)| (new - old).abs() < SETTLED_INPUT)
    }
}

impl Controller for Regulator {
    fn control(&mut self, tick: &Tick, input: &mut [f64]) -> Status {
        self.follow_goal(tick);
        self.situation.read(&mut self.design, tick);
        if let Some(remainder) = &mut self.remainder {
            remainder.read(&self.design, &self.situation, tick);
        }
        self.report = Report::default();
        for _ in 0..MAX_PASSES {
            if self.pass(tick, input) {
                break;
            }
        }
        for (index, input) in input.iter_mut().enumerate() {
            *input = tick.bounds[index].clamp(self.design.frame.decode_drive(index, *input));
        }
        self.is_running = true;
        if let Some(remainder) = &mut self.remainder {
            // A plan that went astray would only mislead the next one.
            let is_sound = self.report.reach == self.extent.planned && remainder.pushes.is_finite();
            if is_sound { remainder.shift(1) } else { remainder.forget() }
        }
        if input.iter().any(|input| input.is_nan())
            || self.hard_limits && self.report.violation.is_some()
        {
            Status::Failed
        } else if self.report.concedes {
            Status::LimitExceeded
        } else {
            Status::Ok
        }
    }

    fn reset(&mut self) {
        self.is_running = false;
        self.planner.reset();
        self.remainder.iter_mut().for_each(Remainder::forget);
    }

    fn skip(&mut self, ticks: usize) {
        self.is_running = false;
        self.remainder.iter_mut().for_each(|remainder| remainder.shift(ticks));
    }

    fn learn(&mut self, transition: &Transition) {
        if let Some(offset) = self.offset.as_mut().filter(|_| self.is_running) {
            let probe = self.remainder.as_mut().map(|remainder| &mut remainder.probe);
            offset.learn(&self.design, &self.situation, probe, transition);
        }
    }

    fn diagnostics(&self, report: &mut dyn FnMut(&str, f64)) {
        report("iterations", self.report.iterations as f64);
        report("reach", self.report.reach as f64);
        report("exact", f64::from(self.report.is_exact));
        report("excess", self.report.violation.map_or(0.0, |violation| violation.excess));
    }
}
