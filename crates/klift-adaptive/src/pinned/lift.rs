//! From a window to the regressor, about an anchor that can move.

use std::ops::Range;

use klift_core::dense::dot;
use klift_core::lanes::vectorize;
use klift_core::local::{LocalModel, SteadySolver};
use klift_core::{Archive, Matrix, System, Tick};
use klift_lift::Centred;
use klift_model::Model;
use klift_stream::{PinnedLearner, Point};

use crate::Error;
use crate::fingerprint::fingerprint;
use crate::frame::Frame;

/// The step of the differences that carry the features to a new anchor, in scales.
const DIFFERENCE_STEP: f64 = 1e-4;
/// A second-order derivative from one side: the weights of the values 0, 1 and 2 steps away.
const ONE_SIDED: [f64; 3] = [-1.5, 2.0, -0.5];

/// The regressor `[1; point; remainder]` and the features `ψ` at one instant.
#[derive(Clone, Debug)]
pub(super) struct Lifted {
    /// The window as measured; NaN until it has been lifted about the present anchor.
    pub(super) window: Vec<f64>,
    /// The window with its invariant states made relative, then the drive.
    point: Vec<f64>,
    pub(super) pinned: Vec<f64>,
    features: Vec<f64>,
    /// The mean square of `ψ`, which grows as the fourth power of the distance from the anchor.
    pub(super) curvature: f64,
    /// `y = Vᵀψ`, if it `is_projected`. Projecting is much of a tick's work, so it is done once.
    pub(super) coordinates: Vec<f64>,
    pub(super) is_projected: bool,
}

impl Lifted {
    pub(super) fn as_point(&self) -> Point<'_> {
        Point { pinned: &self.pinned, features: &self.features }
    }

    /// Writes `[1; point; remainder; y]`.
    pub(super) fn write_regressor(&mut self, learner: &PinnedLearner, regressor: &mut [f64]) {
        if !std::mem::replace(&mut self.is_projected, true) {
            learner.subspace().project(&self.features, &mut self.coordinates);
        }
        let (pinned, tracked) = regressor.split_at_mut(self.pinned.len());
        pinned.copy_from_slice(&self.pinned);
        tracked.copy_from_slice(&self.coordinates);
    }

    pub(super) fn invalidate(&mut self) {
        self.window.fill(f64::NAN);
    }
}

struct Prior {
    solver: SteadySolver,
    local: LocalModel,
}

/// Lifts about the *anchor*: a point of rest near the goal, at which every feature vanishes to
/// second order. With a prior model, what its Jacobian leaves out is a feature too.
pub(super) struct Lift {
    pub(super) frame: Frame,
    anchor: Vec<f64>,
    centred: Centred,
    prior: Option<Prior>,
    /// A feature's value and slopes at the new anchor, in each row.
    tangents: Matrix,
    regressor: Vec<f64>,
}

impl Lift {
    /// Anchors at the point of rest for these `targets`.
    pub(super) fn new(
        frame: Frame,
        model: &Model,
        prior: Option<&dyn System>,
        targets: &[f64],
    ) -> Result<Self, Error> {
        let task = &frame.task;
        let build = |system| -> Result<_, Error> {
            Ok(Prior {
                solver: SteadySolver::new(system, task)?,
                local: LocalModel::new(system, task)?,
            })
        };
        let mut prior = prior.map(build).transpose()?;
        let mut anchor = vec![0.0; frame.slots.len()];
        let disturbance = &frame.centres[frame.states + frame.inputs..];
        find_rest(&frame, prior.as_mut(), targets, disturbance, &mut anchor);
        let (window, drive) = anchor.split_at(frame.window_len);
        if prior.as_mut().is_some_and(|prior| !prior.local.linearise(window, drive)) {
            return Err(
                klift_core::Error::invalid("the model", "is not finite at the target").into()
            );
        }
        let scales: Vec<f64> = frame.slots[..window.len()].iter().map(|slot| slot.scale).collect();
        let centred = Centred::new(model.dictionary().clone(), window, &scales)?;
        Ok(Self {
            frame,
            anchor,
            centred,
            prior,
            tangents: Matrix::default(),
            regressor: Vec::new(),
        })
    }

    /// Sets aside the memory that [`move_anchor`](Self::move_anchor) needs for this many directions.
    pub(super) fn reserve(&mut self, tracked: usize) {
        self.tangents = Matrix::zeros(self.remainder().len() + tracked, self.remainder().start);
        self.regressor = vec![0.0; self.remainder().end + tracked];
    }

    pub(super) fn anchor(&self) -> &[f64] {
        &self.anchor
    }

    /// The length of `ψ`.
    pub(super) fn features(&self) -> usize {
        self.centred.size()
    }

    /// Where the prior's remainder lies in the regressor, after the constant and the point.
    pub(super) fn remainder(&self) -> Range<usize> {
        let start = 1 + self.frame.slots.len();
        start..start + if self.prior.is_some() { self.frame.states } else { 0 }
    }

    pub(super) fn buffer(&self) -> Lifted {
        Lifted {
            window: vec![f64::NAN; self.frame.window_len],
            point: self.anchor.clone(),
            pinned: vec![1.0; self.remainder().end],
            features: vec![0.0; self.features()],
            curvature: 0.0,
            coordinates: vec![0.0; self.regressor.len() - self.remainder().end],
            is_projected: false,
        }
    }

    /// Lifts a window under the anchor's drive, unless `lifted` holds it already.
    pub(super) fn lift(&mut self, window: &[f64], lifted: &mut Lifted) {
        if lifted.window == window {
            return;
        }
        lifted.window.copy_from_slice(window);
        lifted.point.copy_from_slice(&self.anchor);
        lifted.point[..window.len()].copy_from_slice(window);
        self.frame.make_relative(&mut lifted.point);
        self.lift_point(lifted);
    }

    /// Puts the drive that really acted into a lifted window.
    pub(super) fn set_drive(&mut self, drive: &[f64], lifted: &mut Lifted) {
        lifted.point[self.frame.window_len..].copy_from_slice(drive);
        lifted.invalidate();
        self.lift_drive(lifted);
    }

    /// Writes the prior's row of coefficients on `[1; point; remainder]`, if there is a prior.
    pub(super) fn write_prior(&self, state: usize, row: &mut [f64]) {
        let Some(Prior { local, .. }) = &self.prior else { return };
        let scale = self.frame.slots[state].scale;
        let slopes = [local.a(), local.b(), local.e()].map(|matrix| matrix.row(state));
        row.fill(0.0);
        row[0] = local.drift()[state] / scale;
        for (index, (slope, slot)) in
            slopes.into_iter().flatten().zip(&self.frame.slots).enumerate()
        {
            if !(slot.invariant && slot.lag == 0) {
                row[1 + index] = slope * slot.scale / scale - f64::from(index == state);
            }
        }
        row[self.remainder().start + state] = 1.0;
    }

    /// Writes the point of rest for this tick's targets, by the prior if there is one.
    pub(super) fn find_rest(&mut self, targets: &[f64], tick: &Tick, point: &mut [f64]) {
        find_rest(&self.frame, self.prior.as_mut(), targets, tick.disturbance, point);
    }

    /// Moves the anchor, and restates what `learner` knows so that none of its predictions change.
    /// Stays put if the features or the prior are not finite there.
    pub(super) fn move_anchor(
        &mut self,
        to: &[f64],
        learner: &mut PinnedLearner,
        scratch: &mut Lifted,
    ) {
        self.find_tangents(to, learner, scratch);
        if !(self.tangents.is_finite() && self.linearise(to)) {
            return self.settle();
        }
        for (index, slot) in self.frame.slots.iter().enumerate() {
            learner.fit_mut().subtract(1 + index, &[slot.deviation(to[index], self.anchor[index])]);
        }
        for (index, tangent) in (self.remainder().start..).zip(self.tangents.iter_rows()) {
            learner.fit_mut().subtract(index, tangent);
        }
        self.anchor.copy_from_slice(to);
        self.centred.recentre(&to[..self.frame.window_len]);
    }

    pub(super) fn archive(&mut self, archive: &mut Archive) {
        self.frame.archive(archive);
        archive.numbers("anchor", &mut self.anchor);
        self.centred.archive(archive);
        self.settle();
        // The lift of one generic point tells one dictionary, and one prior, from another.
        let mut probe = self.buffer();
        for (index, (value, slot)) in probe.point.iter_mut().zip(&self.frame.slots).enumerate() {
            *value += slot.scale / (2 + index) as f64;
        }
        self.lift_point(&mut probe);
        fingerprint(archive, "model", &[probe.pinned, probe.features].concat());
    }

    /// Centres the features and the prior on the anchor.
    fn settle(&mut self) {
        let anchor = std::mem::take(&mut self.anchor);
        self.linearise(&anchor);
        self.centred.recentre(&anchor[..self.frame.window_len]);
        self.anchor = anchor;
    }

    fn linearise(&mut self, point: &[f64]) -> bool {
        let (window, drive) = point.split_at(self.frame.window_len);
        self.prior.as_mut().is_none_or(|prior| prior.local.linearise(window, drive))
    }

    fn lift_point(&mut self, lifted: &mut Lifted) {
        let len = self.frame.window_len;
        self.centred.lift_into(
            &lifted.point[..len],
            &mut lifted.pinned[1..=len],
            &mut lifted.features,
        );
        let energy = vectorize(
            #[inline(always)]
            |_| dot(&lifted.features, &lifted.features),
        );
        (lifted.curvature, lifted.is_projected) = (energy / self.features().max(1) as f64, false);
        self.lift_drive(lifted);
    }

    fn lift_drive(&mut self, lifted: &mut Lifted) {
        let (len, remainder) = (self.frame.window_len, self.remainder());
        for (index, slot) in self.frame.slots.iter().enumerate().skip(len) {
            lifted.pinned[1 + index] = slot.deviation(lifted.point[index], self.anchor[index]);
        }
        if let Some(prior) = &mut self.prior {
            let remainder = &mut lifted.pinned[remainder];
            prior.local.remainder(&lifted.point[..len], &lifted.point[len..], remainder);
            remainder
                .iter_mut()
                .zip(&self.frame.slots)
                .for_each(|(value, slot)| *value /= slot.scale);
        }
    }

    /// Differences run towards the old anchor, since an angle's features jump half a turn from it.
    fn find_tangents(&mut self, at: &[f64], learner: &PinnedLearner, scratch: &mut Lifted) {
        scratch.invalidate();
        scratch.point.copy_from_slice(at);
        self.tangents.as_mut_slice().fill(0.0);
        self.add_features(scratch, learner, 0, 1.0);
        for (index, &centre) in at.iter().enumerate() {
            let slot = self.frame.slots[index];
            let step = -DIFFERENCE_STEP.copysign(slot.deviation(centre, self.anchor[index]));
            for (steps, weight) in ONE_SIDED.into_iter().enumerate() {
                scratch.point[index] = centre + steps as f64 * step * slot.scale;
                self.add_features(scratch, learner, 1 + index, weight / step);
            }
            scratch.point[index] = centre;
        }
    }

    fn add_features(&mut self, at: &mut Lifted, learner: &PinnedLearner, col: usize, weight: f64) {
        self.lift_point(at);
        at.write_regressor(learner, &mut self.regressor);
        let first = self.remainder().start;
        for (row, feature) in self.regressor[first..].iter().enumerate() {
            self.tangents[(row, col)] += weight * feature;
        }
    }
}

fn find_rest(
    frame: &Frame,
    prior: Option<&mut Prior>,
    targets: &[f64],
    disturbance: &[f64],
    point: &mut [f64],
) {
    let Some(Prior { solver, .. }) = prior else {
        return frame.guess_rest(targets, disturbance, point);
    };
    // An answer that depended on the previous one could not be repeated after a checkpoint.
    solver.reset();
    let steady = solver.solve(targets, disturbance);
    let (window, drive) = point.split_at_mut(frame.window_len);
    window.copy_from_slice(steady.window());
    drive.copy_from_slice(steady.drive());
    frame.make_relative(window);
}
