//! The single loop.

use klift_core::dense::norm;
use klift_core::{Archive, Controller, Interval, Status, System, Task, Tick, Transition};
use klift_model::Model;

use crate::checks::{check_reach, check_task, explain};
use crate::dither::Shaker;
use crate::factored::Factored;
use crate::filter::TubeFilter;
use crate::frame::Frame;
use crate::pinned::Pinned;
use crate::regulator::Regulator;
use crate::report::Stopwatch;
use crate::surrogate::{Design, Lesson, Situation, Surrogate};
use crate::tube::Certifier;
use crate::{Error, Learner, Report, Settings, Stages};

/// A controller that learns its model while it runs.
///
/// Each tick lifts the measured step, updates the model and the bound on its residual, moves the
/// gain towards that model's, tests its contraction, and finds, dithers and filters the input.
pub struct Adaptive {
    surrogate: Box<dyn Surrogate>,
    design: Design,
    regulator: Regulator,
    situation: Situation,
    shaker: Shaker,
    certifier: Certifier,
    filter: Option<TubeFilter>,
    input_scales: Vec<f64>,
    limits: Vec<Interval>,
    /// Whether this tick began with a measured step.
    has_learned: bool,
    /// The figures that cost nothing to keep.
    report: Report,
}

impl Adaptive {
    /// Starts from `model`, which also gives the dictionary, the ranges and the noise level. A
    /// [blank](crate::ColdStart) model starts it cold.
    pub fn new(model: &Model, task: &Task, settings: Settings) -> Result<Self, Error> {
        let is_blank = model.parts().weights.max_abs() == 0.0;
        Self::build(model, (!is_blank).then_some(model), task, settings)
    }

    /// Starts from the equations of `prior`. Of `model`, only the dictionary, the ranges and the
    /// noise level are used.
    pub fn with_prior(
        model: &Model,
        prior: &dyn System,
        task: &Task,
        settings: Settings,
    ) -> Result<Self, Error> {
        klift_core::Error::check_size("delays of the prior", model.delays(), prior.delays())?;
        Self::build(model, Some(prior), task, settings)
    }

    /// The state of the loop after the latest tick.
    pub fn report(&self) -> Report {
        let certificate = self.certifier.certify(&self.regulator);
        Report {
            rank: self.surrogate.rank(),
            gamma: certificate.gamma,
            tube: certificate.tube,
            radius: self.certifier.radius(),
            probing: self.shaker.is_in_burst(),
            full_model: !self.surrogate.is_on_fallback(),
            gain_held: self.regulator.is_holding(),
            ..self.report
        }
    }

    fn build(
        model: &Model,
        prior: Option<&dyn System>,
        task: &Task,
        settings: Settings,
    ) -> Result<Self, Error> {
        check_task(model, task)?;
        settings.validate()?;
        let frame = Frame::new(model, task);
        let (noise, input_scales) =
            (norm(&frame.noise), frame.input_slots().iter().map(|slot| slot.scale).collect());
        let mut surrogate: Box<dyn Surrogate> = match settings.learner {
            Learner::Pinned => Box::new(Pinned::new(frame.clone(), model, prior, &settings)?),
            Learner::Oja { steps, normalization } => Box::new(Factored::new(
                frame.clone(),
                (model, prior),
                settings.rank,
                (steps, normalization),
            )?),
        };
        let design = surrogate.design();
        let mut regulator = Regulator::new(&design, &settings, task.signals.dt);
        let mut shaker = Shaker::new(settings.dither, settings.seed);
        match (prior, settings.learner) {
            (None, _) => shaker.start_burst(),
            (Some(prior), Learner::Pinned) => {
                check_reach(prior, task)?;
                regulator.solve(&design).map_err(|error| explain(error, &frame))?;
            }
            // Its features start on the unit circle and out of reach, so there is no exact solution.
            (Some(_), Learner::Oja { .. }) => regulator.approach(&design),
        }
        Ok(Self {
            situation: Situation::new(&design),
            certifier: Certifier::new(&settings, noise, design.a.rows())?,
            filter: settings.filter.then(|| TubeFilter::new(&design)).transpose()?,
            report: Report { seconds: settings.timed.then(Stages::default), ..Report::default() },
            has_learned: false,
            limits: task.inputs.iter().map(|input| input.limits).collect(),
            surrogate,
            design,
            regulator,
            shaker,
            input_scales,
        })
    }

    fn record(&mut self, lesson: Lesson) {
        (self.report.residual, self.report.learning) = (lesson.residual, lesson.learned);
        self.report.covered = self.certifier.observe(lesson.residual);
        self.report.alarms = self.report.alarms.saturating_add(lesson.alarm.into());
        self.report.set_aside = self.report.set_aside.saturating_add(lesson.set_aside.into());
        if lesson.alarm {
            self.shaker.start_burst();
        } else if lesson.overturned {
            self.shaker.end_burst();
        } else if !lesson.set_aside {
            self.shaker.count_step();
        }
    }

    /// Moves the scaled inputs into their limits, from where dither can still move them, and returns
    /// whether any had to move.
    fn saturate(&self, input: &mut [f64]) -> bool {
        let mut is_saturated = false;
        for (index, (input, limits)) in input.iter_mut().zip(&self.limits).enumerate() {
            let allowed = self.scaled(index, *limits).clamp(*input);
            is_saturated |=
                std::mem::replace(input, allowed) != allowed && limits.half_range() > 0.0;
        }
        is_saturated
    }

    fn scaled(&self, input: usize, physical: Interval) -> Interval {
        let scaled = |end: f64| (end - self.situation.origin[input]) / self.input_scales[input];
        Interval::new(scaled(physical.low), scaled(physical.high))
    }

    /// A burst of dither is not filtered, since the model is in doubt then.
    fn filter(&mut self, tick: &Tick, input: &mut [f64]) -> bool {
        let Some(mut filter) = self.filter.take_if(|_| !self.shaker.is_in_burst()) else {
            return false;
        };
        for (index, (bounds, &physical)) in filter.bounds.iter_mut().zip(tick.bounds).enumerate() {
            *bounds = self.scaled(index, physical);
        }
        let certificate = self.certifier.certify(&self.regulator);
        let changed =
            filter.apply((&self.design, &self.regulator), &self.situation, certificate, input);
        self.filter = Some(filter);
        changed
    }
}

impl Controller for Adaptive {
    fn learn(&mut self, transition: &Transition) {
        let mut stopwatch = Stopwatch::start(self.report.seconds.is_some());
        self.surrogate.lift(transition);
        let lift = stopwatch.lap();
        let lesson = self.surrogate.learn(self.shaker.mood(), &mut self.regulator);
        self.record(lesson);
        self.has_learned = true;
        if let Some(seconds) = &mut self.report.seconds {
            (seconds.lift, seconds.learn) = (lift, stopwatch.lap());
        }
    }

    fn control(&mut self, tick: &Tick, input: &mut [f64]) -> Status {
        if !std::mem::take(&mut self.has_learned) {
            let seconds = self.report.seconds.map(|_| Stages::default());
            self.report =
                Report { residual: 0.0, covered: true, learning: false, seconds, ..self.report };
        }
        let mut stopwatch = Stopwatch::start(self.report.seconds.is_some());
        let has_changed = self.surrogate.pose(tick, &mut self.design);
        self.regulator.update(&self.design, has_changed);
        let gain = stopwatch.lap();
        self.surrogate.locate(tick, &self.regulator, &mut self.situation);
        self.regulator.act(&self.situation, input);
        let is_saturated = self.saturate(input);
        self.shaker
            .watch(is_saturated, || self.regulator.cost().quadratic_form(&self.situation.state));
        self.shaker.shake(input);
        let control = stopwatch.lap();
        self.report.filtered = self.filter(tick, input);
        for ((input, origin), scale) in
            input.iter_mut().zip(&self.situation.origin).zip(&self.input_scales)
        {
            *input = origin + scale * *input;
        }
        if let Some(seconds) = &mut self.report.seconds {
            (seconds.gain, seconds.control, seconds.filter) = (gain, control, stopwatch.lap());
        }
        Status::Ok
    }

    fn diagnostics(&self, report: &mut dyn FnMut(&str, f64)) {
        self.report().list(report);
    }

    fn archive(&mut self, archive: &mut Archive) -> bool {
        self.surrogate.archive(archive);
        self.design.archive(archive);
        self.regulator.archive(archive);
        self.shaker.archive(archive);
        self.certifier.archive(archive);
        archive.count("alarms", &mut self.report.alarms, usize::MAX);
        archive.count("steps set aside", &mut self.report.set_aside, usize::MAX);
        true
    }
}
