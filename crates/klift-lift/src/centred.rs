//! A dictionary centred on a goal.

use klift_core::{Archive, Matrix, Real};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{Dictionary, Error};

/// The central difference's step, in half-widths. It balances truncation against rounding.
const DIFFERENCE_STEP: f64 = 1e-5;
/// Points of the box over which each remainder is scaled.
const SCALING_POINTS: usize = 1024;
/// An entry whose remainder is under this share of its own variation is linear, and left out.
const LINEAR_SHARE: f64 = 1e-6;

/// Splits a dictionary at a goal into the window's deviation and what is nonlinear in it:
///
/// `d = (window − goal) / half_widths` and `ψ = (z(window) − z(goal) − J·d) / s`.
///
/// `J` is the Jacobian at the goal, so `ψ` is of second order in `d`. `s` gives each remainder a
/// root mean square of 1 over the box `|d| ≤ 1`. Linear entries of `z` have no remainder.
#[derive(Clone, Debug)]
pub struct Centred {
    dictionary: Dictionary,
    half_widths: Vec<f64>,
    is_angle: Vec<bool>,
    /// The entries of `z` that have a remainder, each with `1 / s`.
    kept: Vec<(usize, f64)>,
    goal: Vec<f64>,
    /// `z(goal)` and `Jᵀ`, for the kept entries.
    at_goal: Vec<f64>,
    jacobian: Matrix,
    point: Vec<f64>,
    z: Vec<f64>,
    scratch: Vec<f64>,
}

impl Centred {
    /// Centres `dictionary` on the window `goal`, in a box with these positive `half_widths`.
    pub fn new(dictionary: Dictionary, goal: &[f64], half_widths: &[f64]) -> Result<Self, Error> {
        let (basis, size) = (dictionary.basis(), dictionary.size());
        klift_core::Error::check_size("entries in the goal", basis.window_len(), goal.len())?;
        klift_core::Error::check_size("half-widths", goal.len(), half_widths.len())?;
        if !half_widths.iter().all(|&width| width.is_normal() && width > 0.0) {
            return Err(klift_core::Error::invalid("every half-width", "must be positive").into());
        }
        let mut is_angle = vec![false; goal.len()];
        for lag in 0..=basis.delays() {
            for (slot, state) in basis.signals().state_slots(lag).zip(&basis.signals().states) {
                is_angle[slot] = state.angle;
            }
        }
        let mut centred = Self {
            half_widths: half_widths.to_vec(),
            is_angle,
            kept: Vec::new(),
            goal: goal.to_vec(),
            at_goal: Vec::new(),
            jacobian: Matrix::default(),
            point: goal.to_vec(),
            z: vec![0.0; size],
            scratch: vec![0.0; dictionary.scratch_len()],
            dictionary,
        };
        centred.keep((0..size).map(|entry| (entry, 1.0)).collect(), goal);
        let nonlinear = centred.nonlinear_entries();
        centred.keep(nonlinear, goal);
        Ok(centred)
    }

    /// The dictionary.
    pub fn dictionary(&self) -> &Dictionary {
        &self.dictionary
    }

    /// The length of `ψ`.
    pub fn size(&self) -> usize {
        self.kept.len()
    }

    /// The goal.
    pub fn goal(&self) -> &[f64] {
        &self.goal
    }

    /// Moves the goal, without allocating. The scales stay, so that what was learned keeps its size.
    pub fn recentre(&mut self, goal: &[f64]) {
        self.goal.copy_from_slice(goal);
        self.point.copy_from_slice(goal);
        self.dictionary.lift_into(goal, &mut self.z, &mut self.scratch);
        for (value, &(entry, _)) in self.at_goal.iter_mut().zip(&self.kept) {
            *value = self.z[entry];
        }
        self.jacobian.as_mut_slice().fill(0.0);
        for (slot, &centre) in goal.iter().enumerate() {
            let step = DIFFERENCE_STEP * self.half_widths[slot];
            let (ahead, behind) = (centre + step, centre - step);
            let gain = self.half_widths[slot] / (ahead - behind);
            for (value, gain) in [(ahead, gain), (behind, -gain)] {
                self.point[slot] = value;
                self.dictionary.lift_into(&self.point, &mut self.z, &mut self.scratch);
                for (row, &(entry, _)) in self.kept.iter().enumerate() {
                    self.jacobian[(slot, row)] += gain * (self.z[entry] - self.at_goal[row]);
                }
            }
            self.point[slot] = centre;
        }
    }

    /// Writes `d` and `ψ` of a window, without allocating. Angles deviate the short way round.
    pub fn lift_into(&mut self, window: &[f64], deviation: &mut [f64], remainder: &mut [f64]) {
        for (slot, deviation) in deviation.iter_mut().enumerate() {
            let offset = window[slot] - self.goal[slot];
            let offset = if self.is_angle[slot] { offset.wrap_angle() } else { offset };
            *deviation = offset / self.half_widths[slot];
        }
        self.dictionary.lift_into(window, &mut self.z, &mut self.scratch);
        remainder.copy_from_slice(&self.at_goal);
        self.jacobian.add_applied_transposed(1.0, deviation, remainder);
        for (&(entry, gain), tangent) in self.kept.iter().zip(remainder) {
            *tangent = (self.z[entry] - *tangent) * gain;
        }
    }

    /// Shows the goal and the scales to a checkpoint. The scales depend on the first goal.
    pub fn archive(&mut self, archive: &mut Archive) {
        let mut goal = self.goal.clone();
        let mut gains: Vec<f64> = self.kept.iter().map(|&(_, gain)| gain).collect();
        archive.numbers("dictionary's centre", &mut goal);
        archive.numbers("dictionary's scales", &mut gains);
        self.kept.iter_mut().zip(gains).for_each(|(kept, gain)| kept.1 = gain);
        self.recentre(&goal);
    }

    fn keep(&mut self, kept: Vec<(usize, f64)>, goal: &[f64]) {
        self.at_goal = vec![0.0; kept.len()];
        self.jacobian = Matrix::zeros(goal.len(), kept.len());
        self.kept = kept;
        self.recentre(goal);
    }

    /// While every entry is kept unscaled: those that have a remainder, each with `1 / s`.
    fn nonlinear_entries(&mut self) -> Vec<(usize, f64)> {
        let size = self.size();
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        let (mut window, mut deviation) = (self.goal.clone(), self.goal.clone());
        let mut remainder = vec![0.0; size];
        let (mut remainders, mut variations) = (vec![0.0; size], vec![0.0; size]);
        for _ in 0..SCALING_POINTS {
            for (slot, value) in window.iter_mut().enumerate() {
                *value = self.goal[slot] + self.half_widths[slot] * rng.random_range(-1.0..1.0);
            }
            self.lift_into(&window, &mut deviation, &mut remainder);
            for entry in 0..size {
                remainders[entry] += remainder[entry].square();
                variations[entry] += (self.z[entry] - self.at_goal[entry]).square();
            }
        }
        (0..size)
            .filter(|&entry| remainders[entry] > LINEAR_SHARE.square() * variations[entry])
            .map(|entry| (entry, (SCALING_POINTS as f64 / remainders[entry]).sqrt()))
            .collect()
    }
}
