//! The default model: the window is pinned, and only the nonlinear features are reduced.
//!
//! ```text
//! x⁺ − x = Θ·[1; window; drive; y]        y⁺ = F y
//! ```
//!
//! Everything is a scaled deviation from an anchor near the goal, and `y` vanishes there to second
//! order. So the input cannot steer `y` to first order, and the model does not let it.

mod appeal;
mod baseline;
mod estimator;
mod goal;
mod lift;
mod noise;
mod problem;
mod quarantine;
mod referee;

use klift_core::{Archive, System, Targets, Tick, Transition};
use klift_model::Model;
use klift_stream::Rank;

use crate::frame::Frame;
use crate::regulator::Regulator;
use crate::surrogate::{Design, Lesson, Mood, Situation, Surrogate};
use crate::{Error, Settings};
use estimator::{Estimator, Step};
use goal::Goal;
use lift::Lift;
use problem::Problem;

/// The share of each residual that moves the offset of a resting machine: its integral action.
const OFFSET_RATE: f64 = 0.01;
/// The factor by which a signal's resting place forgets its past, per tick.
const REST_MEMORY: f64 = 0.99;
/// The share of each new sample in a smoothed signal.
const SMOOTHING: f64 = 0.2;
/// How many feature directions are tracked unless a rank is given.
const DEFAULT_DIRECTIONS: usize = 10;
/// The anchor follows a target or disturbance that has moved by this share of its range.
const TARGET_TOLERANCE: f64 = 0.05;
/// A move of this many half-ranges may be a wild value, and restating the model there and back would
/// round away what it knows. So it is followed only after it has lasted this many ticks.
const FAR: f64 = 3.0;
const FAR_TICKS: usize = 20;
/// No machine is this many half-ranges from its goal, or moves so far in a tick, and can be learned from.
const IMPLAUSIBLE: f64 = 100.0;
/// At rest it also follows the goal to within this share, looking once in so many ticks.
const GOAL_TOLERANCE: f64 = 0.01;
const GOAL_INTERVAL: usize = 100;

pub(crate) struct Pinned {
    lift: Lift,
    estimator: Estimator,
    goal: Goal,
    problem: Problem,
    horizon: usize,
    step: Step,
    /// The targets and disturbances that the anchor was found for, as a point.
    anchored_for: Vec<f64>,
    far_ticks: usize,
    rested_ticks: usize,
    targets: Vec<f64>,
    point: Vec<f64>,
    regressor: Vec<f64>,
}

impl Pinned {
    pub(crate) fn new(
        frame: Frame,
        model: &Model,
        prior: Option<&dyn System>,
        settings: &Settings,
    ) -> Result<Self, Error> {
        Error::check_rank(frame.window_len)?;
        let mut targets = vec![0.0; frame.states];
        Targets::new(&frame.task).write(0, &mut targets);
        let mut anchored_for = vec![0.0; frame.slots.len()];
        frame.guess_rest(
            &targets,
            &frame.centres[frame.states + frame.inputs..],
            &mut anchored_for,
        );
        let mut lift = Lift::new(frame, model, prior, &targets)?;
        let tracked = tracked_directions(settings.rank, lift.frame.window_len, lift.features())?;
        lift.reserve(tracked.max());
        let increment = vec![0.0; lift.frame.states];
        Ok(Self {
            estimator: Estimator::new(&lift, tracked)?,
            goal: Goal::new(&lift.frame),
            problem: Problem::new(&lift.frame, lift.remainder().len() + tracked.max()),
            horizon: settings.preview,
            step: Step { before: lift.buffer(), after: lift.buffer(), increment },
            point: anchored_for.clone(),
            anchored_for,
            far_ticks: 0,
            rested_ticks: 0,
            targets,
            regressor: vec![0.0; lift.remainder().end + tracked.max()],
            lift,
        })
    }

    /// Finds a new anchor in `point`, if one is due.
    fn needs_anchor(&mut self, tick: &Tick) -> bool {
        let frame = &self.lift.frame;
        tick.targets.write(0, &mut self.targets);
        frame.guess_rest(&self.targets, tick.disturbance, &mut self.point);
        let has_moved = |distance| are_apart(frame, &self.point, &self.anchored_for, distance);
        if has_moved(TARGET_TOLERANCE) {
            if has_moved(FAR) && (self.far_ticks < FAR_TICKS || has_moved(IMPLAUSIBLE)) {
                self.far_ticks = FAR_TICKS.min(self.far_ticks + 1);
                return false;
            }
            self.far_ticks = 0;
            self.anchored_for.copy_from_slice(&self.point);
            self.lift.find_rest(&self.targets, tick, &mut self.point);
            return true;
        }
        self.far_ticks = 0;
        self.rested_ticks = if self.estimator.is_resting() { self.rested_ticks + 1 } else { 0 };
        if self.rested_ticks < GOAL_INTERVAL {
            return false;
        }
        self.rested_ticks = 0;
        self.solve_goal(tick);
        let (frame, anchor) = (&self.lift.frame, self.lift.anchor());
        for (index, slot) in frame.slots.iter().enumerate() {
            self.point[index] = anchor[index] + slot.scale * self.goal.slot(&self.lift, index);
        }
        // A goal that is far from the resting machine is no place to linearise at.
        let is_reached = (0..frame.states).all(|state| {
            let slot = frame.slots[state];
            slot.invariant || slot.deviation(self.point[state], tick.state[state]).abs() < 1.0
        });
        is_reached && are_apart(frame, &self.point, anchor, GOAL_TOLERANCE)
    }

    fn solve_goal(&mut self, tick: &Tick) {
        self.goal.pose(&self.lift, self.estimator.coefficients(), self.estimator.offset_trust());
        self.goal.wish(&self.lift, tick, 0);
        self.goal.solve(&self.lift);
    }

    fn write(&self, design: &mut Design) {
        self.problem.write(&self.lift.frame, self.estimator.coefficients(), design);
        design.f.as_mut_slice().copy_from_slice(self.estimator.learner.transition().as_slice());
    }
}

impl Surrogate for Pinned {
    fn design(&mut self) -> Design {
        let mut design = self.problem.still().clone();
        self.write(&mut design);
        design
    }

    fn lift(&mut self, transition: &Transition) {
        let Step { before, after, increment } = &mut self.step;
        std::mem::swap(before, after);
        self.lift.lift(transition.window, before);
        self.lift.set_drive(transition.drive, before);
        let frame = &self.lift.frame;
        for (state, increment) in increment.iter_mut().enumerate() {
            *increment =
                frame.slots[state].deviation(transition.next[state], transition.window[state]);
        }
        let window = &mut self.point[..frame.window_len];
        window.copy_from_slice(transition.window);
        frame.signals().shift_window(window, transition.drive, transition.next);
        self.lift.lift(window, after);
    }

    fn learn(&mut self, mood: Mood, regulator: &mut Regulator) -> Lesson {
        self.estimator.learn(&self.lift.frame, &mut self.step, mood, regulator)
    }

    fn pose(&mut self, tick: &Tick, design: &mut Design) -> bool {
        if self.needs_anchor(tick) {
            self.lift.move_anchor(&self.point, &mut self.estimator.learner, &mut self.step.after);
            self.estimator.follow_anchor(&self.lift);
        }
        let has_changed = std::mem::take(&mut self.estimator.has_changed);
        if has_changed {
            self.write(design);
        }
        has_changed
    }

    fn locate(&mut self, tick: &Tick, regulator: &Regulator, situation: &mut Situation) {
        self.lift.lift(tick.window, &mut self.step.after);
        self.step.after.write_regressor(&self.estimator.learner, &mut self.regressor);
        situation.features.copy_from_slice(&self.regressor[self.lift.remainder().start..]);
        self.solve_goal(tick);
        self.problem.locate((&self.lift, &self.goal), &self.step.after, tick, situation);
        situation.preview.fill(0.0);
        if self.horizon > 0 && tick.targets.is_moving() {
            self.problem.preview(
                (&self.lift, &mut self.goal),
                (tick, self.horizon),
                regulator,
                &mut situation.preview,
            );
        }
    }

    fn rank(&self) -> usize {
        self.lift.frame.window_len + self.estimator.learner.subspace().rank()
    }

    fn is_on_fallback(&self) -> bool {
        self.estimator.is_on_fallback()
    }

    fn archive(&mut self, archive: &mut Archive) {
        self.lift.archive(archive);
        self.estimator.archive(&self.lift, archive);
        archive.numbers("anchored targets", &mut self.anchored_for);
        archive.count("far ticks", &mut self.far_ticks, FAR_TICKS);
        archive.count("rested ticks", &mut self.rested_ticks, GOAL_INTERVAL);
        self.step.after.invalidate();
    }
}

/// One step of the low-pass filter.
fn smooth(smoothed: &mut [f64], sample: &[f64]) {
    for (smoothed, sample) in smoothed.iter_mut().zip(sample) {
        *smoothed += SMOOTHING * (sample - *smoothed);
    }
}

fn are_apart(frame: &Frame, point: &[f64], other: &[f64], tolerance: f64) -> bool {
    let mut pairs = frame.slots.iter().zip(point.iter().zip(other));
    pairs.any(|(slot, (&value, &other))| slot.deviation(value, other).abs() > tolerance)
}

/// The part of the rank that is left for the features, once the window is pinned.
fn tracked_directions(rank: Option<Rank>, pinned: usize, features: usize) -> Result<Rank, Error> {
    let rank = rank.unwrap_or(Rank::Fixed(pinned + DEFAULT_DIRECTIONS));
    if rank.start() < pinned {
        return Err(Error::RankBelowState { rank: rank.start(), pinned });
    }
    let tracked = rank.map(|rank| rank.saturating_sub(pinned).min(features));
    Error::check_rank(pinned + tracked.max()).map(|()| tracked)
}
