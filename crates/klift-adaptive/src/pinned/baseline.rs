//! The fallback model: the prior, with a few physical factors re-estimated.

use klift_core::dense::{axpy, dot, norm};
use klift_core::{Archive, Error, Matrix, Real};
use klift_stream::{ChangeDetector, RestGate};

use super::lift::Lift;
use super::noise::Noise;
use super::{OFFSET_RATE, REST_MEMORY, smooth};
use crate::fingerprint::fingerprint;

/// The variance of an actuator's relative strength at the start, and after a change.
const TRUSTED: f64 = 0.01;
const DOUBTED: f64 = 1.0;
/// A state's pace is expected to change by this share of what a strength does.
const PACE_SHARE: f64 = 0.3;
/// A load is expected to be this share of what the actuators can do.
const LOAD_SHARE: f64 = 0.3;
/// The factor by which the evidence of a wrong factor fades per step.
const EVIDENCE_MEMORY: f64 = 0.99;
/// The factors are doubted when that evidence is this many deviations from zero.
const EVIDENCE_DEVIATIONS: f64 = 3.0;
/// After being doubted, the factors get this many steps to settle. Otherwise they would chase each
/// step of a change that they cannot describe, and look as if they could.
const SETTLING_STEPS: usize = 20;

/// `incrementᵢ = (1 + μᵢ)·priorᵢ + Σ κⱼ·effectᵢⱼ + loadᵢ`, where `effectᵢⱼ` is what the prior
/// ascribes to input `j`. A weakened or reversed actuator changes its *strength* `κ`, and a mass
/// changes a state's *pace* `μ`.
///
/// With so few unknowns, a Kalman filter finds them in noise that would drown the full model. It
/// runs on smoothed signals, because sensor noise is in the input through the feedback and in the
/// increment alike, and mostly at high frequencies.
pub(super) struct Baseline {
    /// The prior's coefficients, and those with the estimate written in.
    prior: Matrix,
    coefficients: Matrix,
    input_columns: Vec<InputColumn>,
    inputs: usize,
    /// With delays the prior also filters noise, which no mass changes. Then `μ` stays 0.
    has_paces: bool,
    /// `[κ; μ; load]`, and its covariance.
    estimate: Vec<f64>,
    covariance: Matrix,
    /// Both at the mark.
    marked: (Vec<f64>, Matrix),
    /// Per state: the regressor of the estimate, the increment less the prior's, and its variance.
    smoothed: Matrix,
    smoothed_input: Vec<f64>,
    gate: RestGate,
    /// Per factor, the fading correlation of its regressor with the innovation, and that sum's variance.
    evidence: Matrix,
    settling: usize,
    pub(super) detector: ChangeDetector,
    row: Vec<f64>,
    gain: Vec<f64>,
}

/// A column of the coefficients that holds an input, now or delayed.
struct InputColumn {
    column: usize,
    input: usize,
    /// The regressor when the input is off.
    off: f64,
}

impl Baseline {
    pub(super) fn new(lift: &Lift, columns: usize, noise: &Noise) -> Result<Self, Error> {
        let (frame, factors) = (&lift.frame, lift.frame.inputs + lift.frame.states);
        let unknowns = factors + frame.states;
        let input_column =
            |(column, &slot)| Some(InputColumn { column, input: frame.input_of(slot)?, off: 0.0 });
        let mut baseline = Self {
            prior: Matrix::zeros(frame.states, columns),
            coefficients: Matrix::zeros(frame.states, columns),
            input_columns: (1..).zip(&frame.slots).filter_map(input_column).collect(),
            inputs: frame.inputs,
            has_paces: frame.delays == 0,
            estimate: vec![0.0; unknowns],
            covariance: Matrix::zeros(unknowns, unknowns),
            marked: (vec![0.0; unknowns], Matrix::zeros(unknowns, unknowns)),
            smoothed: Matrix::zeros(frame.states, unknowns + 2),
            smoothed_input: vec![0.0; frame.inputs],
            gate: RestGate::new(frame.inputs, REST_MEMORY)?,
            evidence: Matrix::zeros(factors, 2),
            settling: 0,
            detector: ChangeDetector::default(),
            row: vec![0.0; unknowns + 2],
            gain: vec![0.0; unknowns],
        };
        baseline.follow_anchor(lift);
        baseline.reset_covariance(TRUSTED, noise);
        Ok(baseline)
    }

    pub(super) fn coefficients(&self) -> &Matrix {
        &self.coefficients
    }

    /// Takes the prior's Jacobian at the anchor.
    pub(super) fn follow_anchor(&mut self, lift: &Lift) {
        (0..self.prior.rows()).for_each(|state| lift.write_prior(state, self.prior.row_mut(state)));
        for InputColumn { column, input, off } in &mut self.input_columns {
            let zero = lift.frame.task.inputs[*input].limits.clamp(0.0);
            *off = lift.frame.slots[*column - 1].deviation(zero, lift.anchor()[*column - 1]);
        }
        self.write_coefficients();
    }

    /// Starts afresh from the present estimate, unless it has only just done so.
    pub(super) fn doubt(&mut self, noise: &Noise) {
        if self.settling == 0 {
            self.settling = SETTLING_STEPS;
            self.smoothed.as_mut_slice().fill(0.0);
            self.reset_covariance(DOUBTED, noise);
        }
    }

    pub(super) fn mark(&mut self) {
        self.marked.0.copy_from_slice(&self.estimate);
        self.marked.1.copy_from(&self.covariance);
    }

    /// Undoes all learning and doubt since the mark.
    pub(super) fn revert(&mut self) {
        self.estimate.copy_from_slice(&self.marked.0);
        self.covariance.copy_from(&self.marked.1);
        self.smoothed.as_mut_slice().fill(0.0);
        self.evidence.as_mut_slice().fill(0.0);
        (self.settling, self.detector) = (0, ChangeDetector::default());
        self.write_coefficients();
    }

    /// Takes a step's scaled inputs, and returns how far they are from rest.
    pub(super) fn excitation(&mut self, inputs: &[f64]) -> f64 {
        smooth(&mut self.smoothed_input, inputs);
        self.gate.update(&self.smoothed_input)
    }

    /// Takes a step. Only if it `is_excited` can the factors change; the loads always do.
    pub(super) fn update(
        &mut self,
        regressor: &[f64],
        increment: &[f64],
        noise: &Noise,
        is_excited: bool,
    ) {
        let unknowns = self.estimate.len();
        self.settling = self.settling.saturating_sub(1);
        self.evidence *= EVIDENCE_MEMORY;
        for (state, increment) in increment.iter().enumerate() {
            let (prior, load) = (self.prior.row(state), self.load(state));
            let expected = dot(prior, regressor);
            self.row.fill(0.0);
            for &InputColumn { column, input, off } in &self.input_columns {
                self.row[input] += prior[column] * (regressor[column] - off);
            }
            self.row[self.inputs + state] = if self.has_paces { expected } else { 0.0 };
            self.row[load] = 1.0;
            self.row[unknowns] = increment - expected;
            self.row[unknowns + 1] = noise.state_variance(state);
            smooth(self.smoothed.row_mut(state), &self.row);
            if is_excited {
                self.covariance[(load, load)] +=
                    OFFSET_RATE.square() * noise.sensor_variance(state);
                self.correct(state);
            } else {
                let error = self.row[unknowns] - dot(&self.row[..unknowns], &self.estimate);
                self.estimate[load] += OFFSET_RATE * noise.sensor_share() * error;
            }
        }
        if self
            .evidence
            .iter_rows()
            .any(|sums| sums[0].square() > EVIDENCE_DEVIATIONS.square() * sums[1])
        {
            self.doubt(noise);
        }
        self.write_coefficients();
    }

    pub(super) fn archive(&mut self, lift: &Lift, archive: &mut Archive) {
        archive.numbers("fallback estimate", &mut self.estimate);
        archive.numbers("fallback covariance", self.covariance.as_mut_slice());
        archive.numbers("marked fallback estimate", &mut self.marked.0);
        archive.numbers("marked fallback covariance", self.marked.1.as_mut_slice());
        archive.numbers("fallback signals", self.smoothed.as_mut_slice());
        archive.numbers("fallback input", &mut self.smoothed_input);
        archive.numbers("fallback evidence", self.evidence.as_mut_slice());
        archive.count("fallback settling", &mut self.settling, SETTLING_STEPS);
        self.gate.archive(archive);
        self.detector.archive(archive);
        self.follow_anchor(lift);
        fingerprint(archive, "prior model", self.prior.as_slice());
    }

    /// Where a state's load lies in the estimate.
    fn load(&self, state: usize) -> usize {
        self.evidence.rows() + state
    }

    /// The Kalman update with one state's smoothed increment.
    fn correct(&mut self, state: usize) {
        let (regressor, rest) = self.smoothed.row(state).split_at(self.estimate.len());
        // Smoothing starts from zero, and has so far passed this share of a constant.
        let passed = regressor[self.load(state)];
        self.covariance.apply(regressor, &mut self.gain);
        let variance = rest[1] / passed + dot(regressor, &self.gain).max(0.0);
        let innovation = rest[0] - dot(regressor, &self.estimate);
        axpy(&mut self.estimate, innovation / variance, &self.gain);
        for (row, gain) in self.gain.iter().enumerate() {
            axpy(self.covariance.row_mut(row), -gain / variance, &self.gain);
        }
        for (factor, entry) in regressor[..self.evidence.rows()].iter().enumerate() {
            axpy(self.evidence.row_mut(factor), entry / variance, &[innovation, *entry]);
        }
    }

    fn reset_covariance(&mut self, variance: f64, noise: &Noise) {
        self.covariance.as_mut_slice().fill(0.0);
        self.evidence.as_mut_slice().fill(0.0);
        (0..self.inputs).for_each(|input| self.covariance[(input, input)] = variance);
        for (state, prior) in self.prior.iter_rows().enumerate() {
            let (pace, load) = (self.inputs + state, self.load(state));
            let authority = &mut self.gain[..self.inputs];
            authority.fill(0.0);
            self.input_columns.iter().for_each(|held| authority[held.input] += prior[held.column]);
            self.covariance[(pace, pace)] = variance * PACE_SHARE.square();
            self.covariance[(load, load)] =
                variance * (LOAD_SHARE * norm(authority)).square() + noise.sensor_variance(state);
        }
    }

    fn write_coefficients(&mut self) {
        for (state, prior) in self.prior.iter_rows().enumerate() {
            let load = self.estimate[self.load(state)];
            let row = self.coefficients.row_mut(state);
            row.copy_from_slice(prior);
            axpy(row, self.estimate[self.inputs + state], prior);
            row[0] += load;
            for &InputColumn { column, input, off } in &self.input_columns {
                row[column] += self.estimate[input] * prior[column];
                row[0] -= self.estimate[input] * prior[column] * off;
            }
        }
    }
}
