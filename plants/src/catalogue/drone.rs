//! A drone that is commanded in body-frame velocities.

use std::f64::consts::{PI, TAU};

use klift_core::{Dynamics, Real, Signals, Task};

use crate::integrate::sinc;
use crate::plant::{regulation, with_roles};
use crate::{Excitation, Plant, Region};

const DT: f64 = 0.05;
const INPUT_LIMITS: [f64; 4] = [1.0, 1.0, 1.0, 2.0];
const STATE_WEIGHTS: [f64; 4] = [20.0, 20.0, 20.0, 2.0];
const INPUT_WEIGHTS: [f64; 4] = [0.01; 4];
const CHANGE_WEIGHT: f64 = 0.05;
const AIRSPACE: [f64; 4] = [2.0, 2.0, 2.0, PI];
const START_OFFSET: [f64; 4] = [0.1, 0.1, 0.1, 0.2];
const LAP_STEPS: usize = 240;

/// `ṗ = R(yaw) v`, with the yaw rate commanded too. The task is to fly a figure of eight.
///
/// States `x, y, z, yaw`; inputs `vx, vy, vz, yaw_rate`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Drone {
    /// Integrated exactly.
    #[default]
    Exact,
    /// Stepped by Euler's rule, which makes the position exactly bilinear.
    Euler,
}

/// A reference for the [`Drone`], with the nose along the path. A lap takes one episode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlightPath {
    /// A figure of eight that rises and falls.
    FigureEight,
    /// A level circle.
    Circle,
    /// A climbing ellipse.
    Helix,
}

impl FlightPath {
    /// The state to be in on this tick.
    pub fn at(self, tick: usize) -> [f64; 4] {
        let phase = TAU * tick as f64 / LAP_STEPS as f64;
        let ((sin, cos), (sin2, cos2)) = (phase.sin_cos(), (2.0 * phase).sin_cos());
        match self {
            Self::FigureEight => [1.2 * sin, 0.6 * sin2, 0.6 + 0.3 * sin, cos2.atan2(cos)],
            Self::Circle => [cos, sin, 0.6, cos.atan2(-sin)],
            Self::Helix => {
                let height = 0.2 + 0.06 * DT * tick as f64;
                [1.2 * cos, 0.8 * sin, height, (0.8 * cos).atan2(-1.2 * sin)]
            }
        }
    }

    /// The task of following this path. It holds two laps, so that a preview never runs out.
    pub fn task(self) -> Task {
        let signals = Drone::Exact.signals();
        let mut task =
            regulation(signals, &self.at(0), &STATE_WEIGHTS, &INPUT_WEIGHTS, &INPUT_LIMITS);
        for (index, state) in task.states.iter_mut().enumerate() {
            state.reference = (0..=2 * LAP_STEPS).map(|tick| self.at(tick)[index]).collect();
        }
        task.inputs.iter_mut().for_each(|input| input.change_weight = CHANGE_WEIGHT);
        task
    }

    /// The states near the beginning of this path.
    pub fn start(self) -> Region {
        Region::around(&self.at(0), &START_OFFSET)
    }
}

impl Dynamics for Drone {
    fn signals(&self) -> Signals {
        let signals = Signals::new(["x", "y", "z", "yaw"], ["vx", "vy", "vz", "yaw_rate"], DT);
        with_roles(signals, &[3], &[0, 1, 2])
    }

    #[inline(always)]
    fn step<R: Real>(&self, state: &[R], drive: &[R], next: &mut [R]) {
        let half_turn = drive[3] * (DT / 2.0);
        let (heading, duration) = match self {
            Self::Exact => (state[3] + half_turn, sinc(half_turn) * DT),
            Self::Euler => (state[3], R::constant(DT)),
        };
        let (sin, cos) = heading.sin_cos();
        next[0] = state[0] + (cos * drive[0] - sin * drive[1]) * duration;
        next[1] = state[1] + (sin * drive[0] + cos * drive[1]) * duration;
        next[2] = state[2] + drive[2] * DT;
        next[3] = state[3] + drive[3] * DT;
    }
}

impl Plant for Drone {
    fn task(&self) -> Task {
        FlightPath::FigureEight.task()
    }

    fn start(&self) -> Region {
        FlightPath::FigureEight.start()
    }

    fn excitation(&self) -> Excitation {
        Excitation::new(&self.task(), Region::symmetric(&AIRSPACE))
            .episodes(2000)
            .steps(15)
            .hold(0.9)
    }

    fn episode_steps(&self) -> usize {
        LAP_STEPS
    }

    fn output(&self, state: &[f64]) -> Vec<f64> {
        state[..3].to_vec()
    }
}
