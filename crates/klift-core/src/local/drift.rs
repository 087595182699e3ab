//! The equations of a steady state, and how closely a system can be asked to meet them.

use super::Scales;
use super::derivative::ROUNDING;
use crate::{Matrix, Predictor, Signals, System};

/// Points around the centre at which the system's usual motion is measured.
const PROBES: usize = 24;

/// The least drift that counts, as a share of the usual motion: far above the error of a Jacobian.
const LEAST_DRIFT: f64 = 1e-7;

/// The least drift that counts, in rounding errors of the state itself.
const LEAST_ROUNDINGS: f64 = 128.0;

/// In a learned system, a drift within this many of its one-step errors may be a flaw of the fit...
const DOUBTFUL_ERRORS: f64 = 3.0;

/// ...unless it exceeds this share of the usual motion, as it can in a slow and noisy log.
const DOUBTFUL_MOTION: f64 = 0.2;

/// The most, as a share of a state's scale, that flaws of the fit may excuse a missed target by.
const DOUBTFUL_MISS: f64 = 0.05;

/// How far each state moves in one tick, from a history of rest at some **unknowns**: one per
/// state, and then one per input.
///
/// A state's unknown is its value, unless it is **coasting**: nothing depends on it and nothing is
/// asked of it, as with a position under speed control. Then it is its steady change per tick.
pub(super) struct Drift {
    pub(super) signals: Signals,
    delays: usize,
    predictor: Box<dyn Predictor>,
    pub(super) coasting: Vec<bool>,
    /// The values of coasting states.
    centres: Vec<f64>,
    /// The window and the drive at the latest unknowns. The drive ends in the held disturbances.
    pub(super) window: Vec<f64>,
    pub(super) drive: Vec<f64>,
}

impl Drift {
    pub(super) fn new(system: &dyn System, scales: &Scales) -> Self {
        let (signals, delays) = (system.describe(), system.delays());
        Self {
            predictor: system.predictor(),
            coasting: vec![false; signals.states.len()],
            centres: scales.state_centres.clone(),
            window: vec![0.0; signals.window_len(delays)],
            drive: scales.drive_centres.clone(),
            signals,
            delays,
        }
    }

    /// Fills the window and the drive.
    pub(super) fn place(&mut self, unknowns: &[f64]) {
        let (states, inputs) = unknowns.split_at(self.coasting.len());
        self.drive[..inputs.len()].copy_from_slice(inputs);
        self.signals.fill_window(&mut self.window, states, &self.drive);
        for index in (0..states.len()).filter(|&index| self.coasting[index]) {
            for lag in 0..=self.delays {
                let slot = self.signals.state_slots(lag).start + index;
                self.window[slot] = self.centres[index] - lag as f64 * states[index];
            }
        }
    }

    pub(super) fn evaluate(&mut self, unknowns: &[f64], drift: &mut [f64]) {
        self.place(unknowns);
        self.predictor.predict(&self.window, &self.drive, drift);
        for (index, state) in self.signals.states.iter().enumerate() {
            let coasted = if self.coasting[index] { unknowns[index] } else { 0.0 };
            drift[index] = state.difference(drift[index], self.window[index] + coasted);
        }
    }
}

/// What a system's drift is measured against.
pub(super) struct Resolution {
    /// Per state, the spread of its drift around the centre.
    pub(super) motions: Vec<f64>,
    /// Per state, the drift that cannot be told from none.
    floors: Vec<f64>,
    scales: Vec<f64>,
    /// The miss of a target that cannot be told from none, as a share of its state's scale.
    pub(super) miss: f64,
    /// Per state, whether no drift depends on its value.
    pub(super) ignored: Vec<bool>,
}

impl Resolution {
    pub(super) fn new(system: &dyn System, scales: &Scales) -> Self {
        let mut drift = Drift::new(system, scales);
        let mut probes = probes(scales, drift.signals.inputs.len());
        let unmoved = drifts(&mut drift, &probes);
        let mut resolution = Self {
            motions: Vec::new(),
            floors: Vec::new(),
            scales: scales.states.clone(),
            miss: LEAST_DRIFT,
            ignored: Vec::new(),
        };
        for (index, scale) in scales.states.iter().enumerate() {
            let motion = spread(unmoved.column(index)).max(LEAST_DRIFT * scale);
            let error = system.logged().map_or(0.0, |logged| logged.residuals[index].rms);
            let share = DOUBTFUL_ERRORS * error / motion;
            resolution.motions.push(motion);
            resolution.floors.push(motion * LEAST_DRIFT.max(share.min(DOUBTFUL_MOTION)));
            resolution.miss = resolution.miss.max(share.min(DOUBTFUL_MISS));
        }
        for (index, scale) in scales.states.iter().enumerate() {
            (0..PROBES).for_each(|probe| probes[(probe, index)] += scale);
            let effects = drifts(&mut drift, &probes) - &unmoved;
            (0..PROBES).for_each(|probe| probes[(probe, index)] -= scale);
            let is_unmoved = |(state, &centre): (usize, &f64)| {
                effects.column(state).all(|effect| effect.abs() <= resolution.floor(state, centre))
            };
            let ignored = scales.state_centres.iter().enumerate().all(is_unmoved);
            resolution.ignored.push(ignored || drift.signals.states[index].invariant);
        }
        resolution
    }

    /// The rounding error in the drift of a state that is at `value`.
    pub(super) fn rounding(&self, state: usize, value: f64) -> f64 {
        ROUNDING * (value.abs() + self.scales[state])
    }

    /// The drift that cannot be told from none, in a state that is at `value`.
    pub(super) fn floor(&self, state: usize, value: f64) -> f64 {
        self.floors[state] + LEAST_ROUNDINGS * self.rounding(state, value)
    }
}

/// Unknowns that are scattered within one scale of the centre, one set per row.
fn probes(scales: &Scales, inputs: usize) -> Matrix {
    let centres = [&scales.state_centres[..], &scales.drive_centres[..inputs]].concat();
    let sizes = [&scales.states[..], &scales.drives[..inputs]].concat();
    Matrix::from_fn(PROBES, centres.len(), |probe, index| {
        let count = (probe * centres.len() + index + 1) as f64;
        centres[index] + sizes[index] * (count * count).sin()
    })
}

fn drifts(drift: &mut Drift, probes: &Matrix) -> Matrix {
    let mut drifts = Matrix::zeros(probes.rows(), drift.coasting.len());
    for (row, unknowns) in probes.iter_rows().enumerate() {
        drift.evaluate(unknowns, drifts.row_mut(row));
    }
    drifts
}

/// The standard deviation of the values that are finite.
fn spread(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let finite = values.filter(|value| value.is_finite());
    let count = finite.clone().count() as f64;
    let mean = finite.clone().sum::<f64>() / count;
    (finite.map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt()
}
