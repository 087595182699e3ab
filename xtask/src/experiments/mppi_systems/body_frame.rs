//! The fair linear baseline for the drone: a model that always starts from the origin, nose along
//! `x`, and whose motion is then turned into the world's frame.

use klift_core::{Episode, Lanes, Matrix, Predictor, Real, Rollout, Signals, System};

use crate::Result;

/// `x, y, z, yaw`.
const POSE: usize = 4;
const YAW: usize = 3;

/// `motion`, with its horizontal part turned by the angle that has this sine and cosine.
fn turned<R: Real>(motion: &[R], (sin, cos): (f64, f64)) -> [R; POSE] {
    [motion[0] * cos - motion[1] * sin, motion[0] * sin + motion[1] * cos, motion[2], motion[YAW]]
}

/// Each episode as seen from its own first pose.
pub(super) fn from_first_pose(episodes: &[Episode]) -> Result<Vec<Episode>> {
    let relative = |episode: &Episode| {
        let first = episode.states().row(0);
        let poses = episode.states().iter_rows().map(|pose| {
            let motion: [f64; POSE] = std::array::from_fn(|axis| pose[axis] - first[axis]);
            turned(&motion, (-first[YAW]).sin_cos())
        });
        Ok(Episode::new(Matrix::from_rows(&poses.collect::<Vec<_>>()), episode.drives().clone())?)
    };
    episodes.iter().map(relative).collect()
}

/// A model that was fitted to episodes [`from_first_pose`], as a model of the world.
pub(super) struct BodyFrame<'a>(pub(super) &'a dyn System);

impl System for BodyFrame<'_> {
    fn describe(&self) -> Signals {
        self.0.describe()
    }

    fn predictor(&self) -> Box<dyn Predictor> {
        Box::new(TurnedPredictor(self.0.predictor()))
    }

    fn rollout(&self) -> Box<dyn Rollout> {
        Box::new(TurnedRollout { body: self.0.rollout(), heading: (0.0, 1.0) })
    }
}

struct TurnedPredictor(Box<dyn Predictor>);

impl Predictor for TurnedPredictor {
    fn predict(&mut self, pose: &[f64], drive: &[f64], next: &mut [f64]) {
        self.0.predict(&[0.0; POSE], drive, next);
        for (axis, motion) in turned(next, pose[YAW].sin_cos()).into_iter().enumerate() {
            next[axis] = pose[axis] + motion;
        }
    }
}

struct TurnedRollout {
    body: Box<dyn Rollout>,
    heading: (f64, f64),
}

impl Rollout for TurnedRollout {
    fn scratch_len(&self) -> usize {
        POSE + self.body.scratch_len()
    }

    fn prepare(&mut self, pose: &[f64], origin: &mut [f64]) {
        self.body.prepare(&[0.0; POSE], origin);
        self.heading = pose[YAW].sin_cos();
        for (axis, offset) in turned(origin, self.heading).into_iter().enumerate() {
            origin[axis] = pose[axis] + offset;
        }
    }

    fn start(&self, state: &mut [Lanes], scratch: &mut [Lanes]) {
        let (motion, scratch) = scratch.split_at_mut(POSE);
        self.body.start(motion, scratch);
        state.copy_from_slice(&turned(motion, self.heading));
    }

    fn advance(&self, step: usize, drive: &[Lanes], state: &mut [Lanes], scratch: &mut [Lanes]) {
        let (motion, scratch) = scratch.split_at_mut(POSE);
        self.body.advance(step, drive, motion, scratch);
        state.copy_from_slice(&turned(motion, self.heading));
    }
}
