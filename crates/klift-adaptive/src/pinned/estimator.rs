//! Deciding what each step may teach, and teaching it.

use klift_core::dense::{max_abs, norm};
use klift_core::{Archive, Error, Matrix, Real};
use klift_stream::{ChangeDetector, PinnedLearner, PinnedSettings, Rank, RestGate};

use super::appeal::{Appeal, Verdict};
use super::baseline::Baseline;
use super::lift::{Lift, Lifted};
use super::noise::{Noise, rise};
use super::quarantine::Quarantine;
use super::referee::Referee;
use super::{IMPLAUSIBLE, OFFSET_RATE, REST_MEMORY};
use crate::frame::Frame;
use crate::regulator::Regulator;
use crate::surrogate::{Lesson, Mood};

/// 1 over the prior variance of a coefficient on the window or the drive, in scales...
const LINEAR_PRECISION: f64 = 5.0;
/// ...and of the offset, or a coefficient on a tracked feature.
const NONLINEAR_PRECISION: f64 = 1e4;
/// The prior widens this much faster than the noise does, since a loose prior does less harm.
const LOOSENING: f64 = 2.5;
/// An offset is believed once it is this many deviations from zero.
const OFFSET_DEVIATIONS: f64 = 2.0;
/// The factor by which the subspace's energy fades per step that is learned from.
const SUBSPACE_MEMORY: f64 = 0.999;
/// The share of its evidence that the learner keeps at an alarm. It never forgets otherwise.
const KEPT_AT_ALARM: f64 = 0.01;

/// Products of the state and the input, which no feature holds, count as features of this share of
/// their size.
const PRODUCT_SHARE: f64 = 0.5;
/// The machine rests while it is within this many noise levels of the anchor, or of where it has been.
const SIGNAL_TO_NOISE: f64 = 30.0;
/// Noise on the machine itself adds up, and moves the input of a resting one by as much as that on
/// the sensors would. So it teaches the fallback only an input that moves this many times as much.
const RESTING_TREMBLES: f64 = 3.0;
/// Allows for noise and curvature in the echo of a wild measurement.
const ECHO_MARGIN: f64 = 2.0;

/// One measured step, lifted.
pub(super) struct Step {
    pub(super) before: Lifted,
    pub(super) after: Lifted,
    /// Each state's scaled change.
    pub(super) increment: Vec<f64>,
}

/// The learned model of the increments, the fallback beside it, and the guards around both.
pub(super) struct Estimator {
    pub(super) learner: PinnedLearner,
    fallback: Option<(Baseline, Referee)>,
    noise: Noise,
    quarantine: Quarantine,
    detector: ChangeDetector,
    appeal: Appeal,
    gate: RestGate,
    /// The variance of the learned offset.
    offset_doubt: f64,
    /// Whether the latest step was too quiet to learn from.
    is_resting: bool,
    /// Whether the dynamics of the model in charge have changed since this was cleared.
    pub(super) has_changed: bool,
    regressor: Vec<f64>,
    /// The present state and input.
    present: Vec<f64>,
    /// Of the learned model, and of the fallback.
    residuals: [Vec<f64>; 2],
    /// Of the learned model as it was before an alarm that is under appeal.
    former_residual: Vec<f64>,
}

impl Estimator {
    pub(super) fn new(lift: &Lift, tracked: Rank) -> Result<Self, Error> {
        let (frame, remainder) = (&lift.frame, lift.remainder());
        let mut precision = vec![LINEAR_PRECISION; remainder.end];
        precision[0] = NONLINEAR_PRECISION;
        for (precision, slot) in precision[1..].iter_mut().zip(&frame.slots) {
            // The delays of a signal share one prior deviation.
            *precision *= if slot.lag > 0 { (frame.delays as f64).square() } else { 1.0 };
        }
        let columns = precision.len() + tracked.max();
        let mut learner = PinnedLearner::new(PinnedSettings {
            outputs: frame.states,
            pinned_precision: precision,
            pinned_features: remainder.len(),
            features: lift.features(),
            feature_precision: NONLINEAR_PRECISION,
            rank: tracked,
            memory: SUBSPACE_MEMORY,
        })?;
        (0..frame.states)
            .for_each(|row| lift.write_prior(row, learner.fit_mut().coefficients_mut(row)));
        let noise = Noise::new(&frame.noise);
        let baseline = (!remainder.is_empty()).then(|| Baseline::new(lift, columns, &noise));
        Ok(Self {
            learner,
            fallback: baseline.transpose()?.map(|baseline| (baseline, Referee::new(frame.states))),
            noise,
            quarantine: Quarantine::new(frame.delays),
            detector: ChangeDetector::default(),
            appeal: Appeal::new(frame.states),
            gate: RestGate::new(frame.states + frame.inputs, REST_MEMORY)?,
            offset_doubt: 0.0,
            is_resting: true,
            has_changed: true,
            regressor: vec![0.0; columns],
            present: vec![0.0; frame.states + frame.inputs],
            former_residual: vec![0.0; frame.states],
            residuals: [vec![0.0; frame.states], vec![0.0; frame.states]],
        })
    }

    pub(super) fn is_on_fallback(&self) -> bool {
        self.fallback.as_ref().is_some_and(|(_, referee)| referee.is_on_fallback())
    }

    pub(super) fn is_resting(&self) -> bool {
        self.is_resting
    }

    /// `Θ` of the model in charge, on `[1; point; features]`.
    pub(super) fn coefficients(&self) -> &Matrix {
        in_charge(&self.learner, &self.fallback)
    }

    /// The share of the offset that is believed. While the model is rough, an offset within its own
    /// error would move the goal at random.
    pub(super) fn offset_trust(&self) -> f64 {
        if self.is_on_fallback() {
            return 1.0;
        }
        let size: f64 = self.coefficients().column(0).map(Real::square).sum();
        (1.0 - OFFSET_DEVIATIONS.square() * self.offset_doubt / size).max(0.0)
    }

    pub(super) fn follow_anchor(&mut self, lift: &Lift) {
        if let Some((baseline, _)) = &mut self.fallback {
            baseline.follow_anchor(lift);
        }
        self.has_changed = true;
    }

    pub(super) fn learn(
        &mut self,
        frame: &Frame,
        step: &mut Step,
        mood: Mood,
        regulator: &mut Regulator,
    ) -> Lesson {
        let distance = self.gather_present(frame, step);
        self.noise.curvature = step.before.curvature + (PRODUCT_SHARE * distance.square()).square();
        let (surprises, doubt) = self.measure(step);
        let in_charge = usize::from(self.is_on_fallback());
        let residual = norm(&self.residuals[in_charge]);
        if !self.admits(frame, step, surprises[in_charge], residual) {
            return Lesson { residual, set_aside: true, ..Lesson::default() };
        }
        let alarms = self.detect(surprises);
        match mood {
            // No residual raised this alarm, so none can overturn it.
            Mood::Stuck => self.learner.fit_mut().unmark(),
            Mood::Regulating if alarms.contains(&true) => self.open_appeal(),
            // A model that is still being probed is not worth going back to.
            _ => {}
        }
        if self.hear_appeal(step) {
            return Lesson { residual, overturned: true, ..Lesson::default() };
        }
        self.blame(surprises, doubt);
        let alarms = alarms.map(|alarm| alarm || mood == Mood::Stuck);
        self.forget(alarms);
        let alarm = alarms[in_charge];
        let is_probing = alarm || mood == Mood::Probing;
        if let Some((_, referee)) = &mut self.fallback {
            self.has_changed |= referee.update(&self.residuals, &self.noise, doubt);
        }
        let distance = distance.min(self.gate.update(&self.present));
        self.is_resting = !is_probing && distance < SIGNAL_TO_NOISE * self.noise.level();
        self.teach_fallback(frame, step, is_probing, regulator);
        if self.is_resting {
            self.teach_offset();
        } else {
            self.teach_learner(frame, step, regulator);
        }
        Lesson { residual, alarm, learned: !self.is_resting, ..Lesson::default() }
    }

    pub(super) fn archive(&mut self, lift: &Lift, archive: &mut Archive) {
        self.learner.archive(archive);
        if let Some((baseline, referee)) = &mut self.fallback {
            baseline.archive(lift, archive);
            referee.archive(archive);
        }
        self.noise.archive(archive);
        self.quarantine.archive(archive);
        self.detector.archive(archive);
        self.appeal.archive(archive);
        self.gate.archive(archive);
        archive.number("offset variance", &mut self.offset_doubt);
        archive.flag("resting", &mut self.is_resting);
        archive.flag("model changed", &mut self.has_changed);
    }

    /// Collects the present state and input, and returns their distance from the anchor.
    fn gather_present(&mut self, frame: &Frame, step: &Step) -> f64 {
        let (point, (state, input)) =
            (&step.before.pinned[1..], self.present.split_at_mut(frame.states));
        state.copy_from_slice(&point[..frame.states]);
        input.copy_from_slice(&point[frame.window_len..][..frame.inputs]);
        norm(&self.present)
    }

    /// Finds both residuals. Returns the surprise of each, and the learned model's own variance.
    fn measure(&mut self, step: &mut Step) -> ([f64; 2], f64) {
        step.before.write_regressor(&self.learner, &mut self.regressor);
        let doubt = self.learner.fit_mut().leverage(&self.regressor);
        let surprise = |coefficients: &Matrix, residual: &mut [f64], doubt| {
            residual.copy_from_slice(&step.increment);
            coefficients.add_applied(-1.0, &self.regressor, residual);
            self.noise.surprise(residual, doubt)
        };
        let learned = surprise(self.learner.fit().coefficients(), &mut self.residuals[0], doubt);
        let fallback = self.fallback.as_ref().map_or(f64::INFINITY, |(baseline, _)| {
            surprise(baseline.coefficients(), &mut self.residuals[1], 0.0)
        });
        ([learned, fallback], doubt)
    }

    fn admits(&mut self, frame: &Frame, step: &Step, surprise: f64, residual: f64) -> bool {
        let is_near = |values: &[f64]| max_abs(values) < IMPLAUSIBLE;
        let is_finite = (surprise + self.noise.curvature + step.after.curvature).is_finite();
        if !(is_finite
            && is_near(&self.regressor[..=frame.slots.len()])
            && is_near(&step.increment))
        {
            self.quarantine.reject();
            return false;
        }
        let coefficients = in_charge(&self.learner, &self.fallback);
        let echo_gain = || {
            let slopes =
                coefficients.iter_rows().map(|row| max_abs(&row[1..=frame.window_len]).square());
            ECHO_MARGIN * (1.0 + slopes.sum::<f64>().sqrt())
        };
        self.quarantine.admits(surprise, residual, echo_gain)
    }

    /// Widens whatever made the models expect too small a residual: the noise, or the prior.
    fn blame(&mut self, [learned, fallback]: [f64; 2], doubt: f64) {
        let mut prior_share = 0.0;
        if learned > 1.0 {
            let fit = self.learner.fit_mut();
            prior_share = fit.prior_leverage(&self.regressor) / (self.noise.variance() + doubt);
            fit.loosen((LOOSENING * prior_share * rise(learned)).exp());
        }
        self.noise.adapt(learned.min(fallback), 1.0 - prior_share);
    }

    /// Returns which models have stopped fitting.
    fn detect(&mut self, [learned, fallback]: [f64; 2]) -> [bool; 2] {
        let baseline = self.fallback.as_mut().map(|(baseline, _)| &mut baseline.detector);
        [self.detector.update(learned), baseline.is_some_and(|detector| detector.update(fallback))]
    }

    fn forget(&mut self, [learned, fallback]: [bool; 2]) {
        if learned {
            self.learner.forget(KEPT_AT_ALARM);
        }
        if let Some((baseline, _)) = self.fallback.as_mut().filter(|_| fallback) {
            baseline.doubt(&self.noise);
        }
    }

    /// Marks all that an alarm is about to upset, unless an earlier one is under appeal.
    fn open_appeal(&mut self) {
        if self.learner.fit().marked().is_some() {
            return;
        }
        self.appeal.open();
        self.learner.fit_mut().mark();
        self.noise.mark();
        if let Some((baseline, referee)) = &mut self.fallback {
            baseline.mark();
            referee.mark();
        }
    }

    /// Puts the step to the appeal, if one is open, and returns whether that overturns the alarm.
    fn hear_appeal(&mut self, step: &Step) -> bool {
        let Some(former) = self.learner.fit().marked() else { return false };
        self.former_residual.copy_from_slice(&step.increment);
        former.add_applied(-1.0, &self.regressor, &mut self.former_residual);
        let fresh =
            [0, usize::from(self.fallback.is_some())].map(|model| &self.residuals[model][..]);
        let verdict = self.appeal.hear(&self.former_residual, fresh, &self.noise);
        match verdict {
            Verdict::Pending => {}
            Verdict::Upheld => self.learner.fit_mut().unmark(),
            Verdict::Overturned(mean_square) => self.revert(mean_square),
        }
        matches!(verdict, Verdict::Overturned(_))
    }

    /// Returns to the marks, and allows for noise of this mean square.
    fn revert(&mut self, mean_square: f64) {
        self.learner.fit_mut().revert();
        self.noise.revert(mean_square);
        if let Some((baseline, referee)) = &mut self.fallback {
            baseline.revert();
            referee.revert();
        }
        (self.detector, self.has_changed) = (ChangeDetector::default(), true);
    }

    fn teach_fallback(
        &mut self,
        frame: &Frame,
        step: &Step,
        is_probing: bool,
        regulator: &Regulator,
    ) {
        let Some((baseline, referee)) = &mut self.fallback else { return };

        // The variance that sensor noise alone gives the inputs, through the feedback.
        let tremble = |gains: &[f64]| -> f64 {
            let slots = gains.iter().zip(&frame.slots[..frame.window_len]);
            let states = slots.filter(|(_, slot)| slot.signal < frame.states);
            states.map(|(gain, slot)| gain.square() * self.noise.sensor_variance(slot.signal)).sum()
        };
        let tremble: f64 = regulator.gain().iter_rows().map(tremble).sum();
        let excitation = baseline.excitation(&self.present[frame.states..]);
        let least = if self.is_resting { RESTING_TREMBLES } else { 1.0 };
        let is_excited = is_probing || excitation.square() > least.square() * tremble;
        baseline.update(&self.regressor, &step.increment, &self.noise, is_excited);
        self.has_changed |= is_excited && referee.is_on_fallback();
    }

    fn teach_offset(&mut self) {
        let rate = OFFSET_RATE * self.noise.sensor_share();
        for (state, residual) in self.residuals[0].iter().enumerate() {
            self.learner.fit_mut().coefficients_mut(state)[0] += rate * residual;
        }
        self.offset_doubt += rate * (rate * self.noise.variance() - 2.0 * self.offset_doubt);
    }

    fn teach_learner(&mut self, frame: &Frame, step: &mut Step, regulator: &mut Regulator) {
        let first_tracked = step.before.pinned.len() - 1 - frame.slots.len();
        let points = (step.before.as_point(), step.after.as_point());
        let follow = |turn: &_| regulator.follow(turn, first_tracked);
        let target = (&step.increment[..], self.noise.variance().recip());
        let next = self.learner.update_from(points, &step.before.coordinates, target, follow);
        step.after.is_projected =
            next.map(|next| step.after.coordinates.copy_from_slice(next)).is_some();
        self.regressor.fill(0.0);
        self.regressor[0] = 1.0;
        self.offset_doubt = self.learner.fit_mut().leverage(&self.regressor);
        self.has_changed = true;
    }
}

fn in_charge<'a>(
    learner: &'a PinnedLearner,
    fallback: &'a Option<(Baseline, Referee)>,
) -> &'a Matrix {
    match fallback {
        Some((baseline, referee)) if referee.is_on_fallback() => baseline.coefficients(),
        _ => learner.fit().coefficients(),
    }
}
