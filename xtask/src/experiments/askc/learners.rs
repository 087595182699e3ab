//! The learners alone, on lifted samples and outside any loop.

use klift_core::{Episode, Matrix};
use klift_lift::Centred;
use klift_stream::{Oja, OjaSettings, PinnedLearner, PinnedSettings, Point, Rank};

use crate::Result;
use crate::baselines::Snapshots;
use crate::streaming::Study;

/// The ridge of batch least squares, and the prior precision of the streaming kind.
pub(super) const RIDGE: f64 = 1e-6;
/// The factor by which the tracked subspace's energy fades per sample, as in the loop.
const SUBSPACE_MEMORY: f64 = 0.999;

/// One step, lifted. The states come first in `z`.
#[derive(Clone, Copy)]
pub(super) struct Sample<'a> {
    pub(super) z: &'a [f64],
    pub(super) input: &'a [f64],
    pub(super) next: &'a [f64],
}

/// The sizes of a [`Sample`].
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub(super) states: usize,
    pub(super) size: usize,
    pub(super) inputs: usize,
}

/// Lifts the log of a plant whose goal is the origin into the coordinates that the loops use.
#[derive(Clone)]
pub(super) struct Lifter {
    centred: Centred,
    input_scales: Vec<f64>,
    pub(super) shape: Shape,
}

impl Lifter {
    pub(super) fn new(study: &Study) -> Result<Self> {
        let (states, inputs) = (study.task.states.len(), &study.task.inputs);
        let dictionary = study.model.dictionary().clone();
        let centred = Centred::new(dictionary, &vec![0.0; states], &study.plant.scales())?;
        Ok(Self {
            shape: Shape { states, size: states + centred.size(), inputs: inputs.len() },
            input_scales: inputs.iter().map(|input| input.limits.half_range()).collect(),
            centred,
        })
    }

    /// Shows each step of `log` to `visit`, and keeps none.
    pub(super) fn stream(&mut self, log: &[Episode], mut visit: impl FnMut(Sample)) {
        let (mut z, mut next) = (vec![0.0; self.shape.size], vec![0.0; self.shape.size]);
        let mut input = self.input_scales.clone();
        for episode in log {
            self.lift(episode.states().row(0), &mut next);
            for row in 0..episode.pairs(0) {
                std::mem::swap(&mut z, &mut next);
                self.lift(episode.states().row(row + 1), &mut next);
                for (index, scale) in self.input_scales.iter().enumerate() {
                    input[index] = episode.drives()[(row, index)] / scale;
                }
                visit(Sample { z: &z, input: &input, next: &next });
            }
        }
    }

    /// Keeps every step of `log`.
    pub(super) fn store(&mut self, log: &[Episode]) -> Snapshots {
        let count = log.iter().map(|episode| episode.pairs(0)).sum();
        let (mut snapshots, mut row) =
            (Snapshots::zeros(count, self.shape.size, self.shape.inputs), 0);
        self.stream(log, |Sample { z, input, next }| {
            snapshots.set(row, z, input, next);
            row += 1;
        });
        snapshots
    }

    fn lift(&mut self, state: &[f64], z: &mut [f64]) {
        let (deviation, features) = z.split_at_mut(state.len());
        self.centred.lift_into(state, deviation, features);
    }
}

/// The samples of some snapshots.
pub(super) fn samples(snapshots: &Snapshots) -> impl Iterator<Item = Sample<'_>> {
    let rows = snapshots.regressors.iter_rows().zip(snapshots.successors.iter_rows());
    rows.map(|(regressor, next)| {
        let (z, input) = regressor.split_at(next.len());
        Sample { z, input, next }
    })
}

/// A model of the next state, which may go on learning.
pub(super) enum Learner {
    /// `[K B]`.
    Batch(Matrix),
    Oja(Box<Oja>),
    /// With room for `[states; inputs]`, now and a step later, and for the states' change.
    Pinned(Box<PinnedLearner>, [Vec<f64>; 3]),
}

impl Learner {
    pub(super) fn oja(shape: Shape, rank: usize, steps: OjaSettings) -> Result<Self> {
        Ok(Self::Oja(Box::new(Oja::new(shape.size, shape.inputs, Rank::Fixed(rank), steps)?)))
    }

    pub(super) fn pinned(Shape { states, size, inputs }: Shape, rank: usize) -> Result<Self> {
        let learner = PinnedLearner::new(PinnedSettings {
            outputs: states,
            pinned_precision: vec![RIDGE; states + inputs],
            pinned_features: 0,
            features: size - states,
            feature_precision: RIDGE,
            rank: Rank::Fixed(rank - states),
            memory: SUBSPACE_MEMORY,
        })?;
        let room = [states + inputs, states + inputs, states].map(|len| vec![0.0; len]);
        Ok(Self::Pinned(Box::new(learner), room))
    }

    pub(super) fn update(&mut self, Sample { z, input, next }: Sample) {
        match self {
            Self::Batch(_) => {}
            Self::Oja(oja) => _ = oja.update(z, input, next),
            Self::Pinned(learner, [now, later, change]) => {
                (0..change.len()).for_each(|state| change[state] = next[state] - z[state]);
                let points = (point(now, z, input), point(later, next, input));
                learner.update(points, change, 1.0, |_| {});
            }
        }
    }

    /// The first `states` entries of the next `z`.
    pub(super) fn predict(&mut self, Sample { z, input, .. }: Sample, states: usize) -> Vec<f64> {
        let mut next = z.to_vec();
        match self {
            Self::Batch(map) => {
                let regressor = [z, input].concat();
                for (state, next) in next[..states].iter_mut().enumerate() {
                    *next = klift_core::dense::dot(map.row(state), &regressor);
                }
            }
            Self::Oja(oja) => oja.predict(z, input, &mut next),
            Self::Pinned(learner, [now, ..]) => {
                let coefficients = learner.fit().coefficients();
                let mut regressor = vec![0.0; coefficients.cols()];
                learner.regressor(point(now, z, input), &mut regressor);
                coefficients.add_applied(1.0, &regressor, &mut next[..states]);
            }
        }
        next.truncate(states);
        next
    }

    /// The mean squared distance of its predicted states from those of `tests`.
    pub(super) fn squared_error(&mut self, tests: &Snapshots, states: usize) -> f64 {
        let error = |sample: Sample| {
            let pairs = self.predict(sample, states).into_iter().zip(sample.next);
            pairs.map(|(predicted, next)| (predicted - next).powi(2)).sum::<f64>()
        };
        samples(tests).map(error).sum::<f64>() / tests.successors.rows() as f64
    }
}

fn point<'a>(pinned: &'a mut [f64], z: &'a [f64], input: &[f64]) -> Point<'a> {
    let (states, features) = z.split_at(pinned.len() - input.len());
    pinned[..states.len()].copy_from_slice(states);
    pinned[states.len()..].copy_from_slice(input);
    Point { pinned, features }
}
