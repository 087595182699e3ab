//! A soft arm that is bent by cables.

use klift_core::{Dynamics, Real, Signals, Task};

use crate::integrate::sinc;
use crate::plant::regulation;
use crate::{Excitation, Plant, Region};

const DT: f64 = 0.05;
const SEGMENT_LENGTH: f64 = 0.2;
const SIN_120: f64 = 0.866_025_403_784_438_6;
/// Where the three cables of a segment run, around its axis.
const CABLES: [[f64; 2]; 3] = [[1.0, 0.0], [-0.5, SIN_120], [-0.5, -SIN_120]];
/// The pulls that hold the standard target. Those of a segment sum to 0, so none is wasted.
const STEADY_PULLS: [f64; 6] = [0.5, 0.1, -0.6, -0.3, 0.6, -0.3];
/// The box that episodes start in, as a share of the full bend.
const START_SHARE: f64 = 0.7;
const PULL_WEIGHT: f64 = 0.01;

/// Two segments of constant curvature, with three cables each. The task is to reach a shape, and
/// with it a position of the tip.
///
/// A segment's bend `b` is a vector in its cross-section, whose length is the angle that it turns
/// through. With cable `j` in direction `d_j`, `τ ḃ = a · ⅔ Σ u_j d_j − b`.
///
/// States `b1x, b1y, b2x, b2y`; inputs `u1` to `u6`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CableArm {
    /// `a`, in radians. The larger it is, the more the tip's gain depends on the shape.
    pub full_bend: f64,
    /// `τ`, in seconds.
    pub time_constant: f64,
}

impl Default for CableArm {
    fn default() -> Self {
        Self { full_bend: 0.15, time_constant: 0.3 }
    }
}

impl CableArm {
    /// The tip's position in metres. The straight arm lies along the third axis.
    pub fn tip<R: Real>(&self, state: &[R]) -> [R; 3] {
        let base = [R::constant(0.0); 3];
        through_segment(&state[..2], through_segment(&state[2..], base))
    }

    /// The bend along one axis at which a segment comes to rest under three pulls.
    #[inline(always)]
    fn rest_bend<R: Real>(&self, pulls: &[R], axis: usize) -> R {
        let [first, second, third] = CABLES.map(|cable| cable[axis] * self.full_bend * 2.0 / 3.0);
        pulls[0] * first + pulls[1] * second + pulls[2] * third
    }
}

/// Carries a point from the frame at a segment's end to the frame at its base.
#[inline(never)]
fn through_segment<R: Real>(bend: &[R], [x, y, z]: [R; 3]) -> [R; 3] {
    let angle = (bend[0].square() + bend[1].square()).sqrt();
    // sin t / t and (1 − cos t) / t², which stay finite for a straight segment.
    let (sine, versine) = (sinc(angle), sinc(angle / 2.0).square() / 2.0);
    let along = bend[0] * x + bend[1] * y;
    let sideways = sine * z - versine * (along - SEGMENT_LENGTH);
    let height = z * angle.cos() - sine * (along - SEGMENT_LENGTH);
    [x + bend[0] * sideways, y + bend[1] * sideways, height]
}

impl Dynamics for CableArm {
    fn signals(&self) -> Signals {
        Signals::new(["b1x", "b1y", "b2x", "b2y"], ["u1", "u2", "u3", "u4", "u5", "u6"], DT)
    }

    fn step<R: Real>(&self, state: &[R], drive: &[R], next: &mut [R]) {
        let decay = (-DT / self.time_constant).exp();
        for (index, next) in next[..state.len()].iter_mut().enumerate() {
            let rest = self.rest_bend(&drive[index / 2 * CABLES.len()..], index % 2);
            *next = rest + (state[index] - rest) * decay;
        }
    }
}

impl Plant for CableArm {
    fn task(&self) -> Task {
        let rest = |pulls| [self.rest_bend(pulls, 0), self.rest_bend(pulls, 1)];
        let goal: Vec<f64> = STEADY_PULLS.chunks(CABLES.len()).flat_map(rest).collect();
        let weights = [self.full_bend.powi(-2); 4];
        regulation(self.signals(), &goal, &weights, &[PULL_WEIGHT; 6], &[1.0; 6])
    }

    fn start(&self) -> Region {
        Region::symmetric(&[START_SHARE * self.full_bend; 4])
    }

    fn excitation(&self) -> Excitation {
        Excitation::new(&self.task(), self.start()).episodes(1000).steps(15)
    }

    fn episode_steps(&self) -> usize {
        60
    }

    fn steady_input(&self) -> Vec<f64> {
        STEADY_PULLS.to_vec()
    }

    fn output(&self, state: &[f64]) -> Vec<f64> {
        self.tip(state).to_vec()
    }
}
