//! A quadrotor that is commanded in thrust and torques.

use klift_core::{Dynamics, Real, Signals, Task};

use super::GRAVITY;
use crate::plant::{regulation, with_roles};
use crate::{Excitation, Plant, Region, runge_kutta};

const DT: f64 = 0.02;
const STATES: [&str; 18] = [
    "x", "y", "z", "vx", "vy", "vz", "r11", "r12", "r13", "r21", "r22", "r23", "r31", "r32", "r33",
    "wx", "wy", "wz",
];
/// Where the velocity, the rotation matrix and the body rates begin in the state.
const VELOCITY: usize = 3;
const ROTATION: usize = 6;
const RATES: usize = 15;
/// The vertical part of the thrust axis.
const UPRIGHTNESS: usize = ROTATION + 8;
const INPUT_LIMITS: [f64; 4] = [6.0, 0.2, 0.2, 0.1];
/// Newtons of thrust at an input of 0: the weight of the standard mass.
const HOVER_THRUST: f64 = GRAVITY;
const GOAL: [f64; 3] = [1.0, 1.0, 0.5];
/// How far from the origin an episode may start, along each axis.
const START_OFFSET: f64 = 0.5;
/// Weights on the position, the velocity, the entries of `R − I` and the body rates.
const BLOCK_WEIGHTS: [f64; 4] = [4.0, 0.6, 1.0, 0.05];
/// The cost of an input at its limit.
const FULL_INPUT_COST: f64 = 0.2;
/// Half-widths of the same four blocks in flight.
const BLOCK_SCALES: [f64; 4] = [2.0, 2.0, 0.5, 1.5];

/// A rigid body with its thrust along its third axis. The task is to fly from hover to a goal.
///
/// ```text
/// ṗ = v      m v̇ = (hover + thrust) R e₃ − m g e₃      Ṙ = R [ω]×      J ω̇ = τ − ω × J ω
/// ```
///
/// States `x, y, z, vx, vy, vz`, the rotation matrix `r11` to `r33` row by row, and `wx, wy, wz`;
/// inputs `thrust, tau_x, tau_y, tau_z`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quadrotor {
    /// `m`, in kilograms.
    pub mass: f64,
    /// The diagonal of `J`, in kg m².
    pub inertia: [f64; 3],
}

impl Default for Quadrotor {
    fn default() -> Self {
        Self { mass: 1.0, inertia: [0.01, 0.01, 0.02] }
    }
}

impl Quadrotor {
    /// The state of hovering at `position`.
    pub fn hover(position: [f64; 3]) -> Vec<f64> {
        state_from_angles(&[&position[..], &[0.0; 9]].concat())
    }

    /// States in flight, with roll and pitch within `±tilt` and body rates within `±rate`.
    pub fn flight(tilt: f64, rate: f64) -> Region {
        let [position, speed, yaw, _] = BLOCK_SCALES;
        let radii = [[position; 3], [speed; 3], [tilt, tilt, yaw], [rate; 3]];
        Region::symmetric(radii.as_flattened()).mapped(state_from_angles)
    }

    #[inline(never)]
    fn rate<R: Real>(&self, state: &[R; 18], drive: &[R]) -> [R; 18] {
        let mut rate = *state;
        let lift = (drive[0] + HOVER_THRUST) / self.mass;
        let (omega, inertia) = (&state[RATES..], self.inertia);
        for i in 0..3 {
            let (j, k) = ((i + 1) % 3, (i + 2) % 3);
            rate[i] = state[VELOCITY + i];
            rate[VELOCITY + i] = lift * state[ROTATION + 3 * i + 2];
            for row in (ROTATION..RATES).step_by(3) {
                rate[row + i] = state[row + j] * omega[k] - state[row + k] * omega[j];
            }
            let gyroscopic = omega[j] * omega[k] * (inertia[j] - inertia[k]);
            rate[RATES + i] = (drive[1 + i] + gyroscopic) / inertia[i];
        }
        rate[VELOCITY + 2] -= R::constant(GRAVITY);
        rate
    }
}

/// The state from position, velocity, (roll, pitch, yaw) and body rates.
fn state_from_angles(point: &[f64]) -> Vec<f64> {
    let [(sr, cr), (sp, cp), (sy, cy)] = [0, 1, 2].map(|axis| point[ROTATION + axis].sin_cos());
    let rotation = [
        [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr],
        [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
        [-sp, cp * sr, cp * cr],
    ];
    [&point[..ROTATION], rotation.as_flattened(), &point[ROTATION + 3..]].concat()
}

/// One value per state, from one per block.
fn per_state([position, velocity, rotation, rate]: [f64; 4]) -> Vec<f64> {
    [&[position; 3][..], &[velocity; 3], &[rotation; 9], &[rate; 3]].concat()
}

impl Dynamics for Quadrotor {
    fn signals(&self) -> Signals {
        with_roles(Signals::new(STATES, ["thrust", "tau_x", "tau_y", "tau_z"], DT), &[], &[0, 1, 2])
    }

    fn step<R: Real>(&self, state: &[R], drive: &[R], next: &mut [R]) {
        runge_kutta(|state| self.rate(state, drive), DT, 1, state, next);
    }
}

impl Plant for Quadrotor {
    fn task(&self) -> Task {
        let (q, r) = (per_state(BLOCK_WEIGHTS), INPUT_LIMITS.map(|u| FULL_INPUT_COST / (u * u)));
        regulation(self.signals(), &Self::hover(GOAL), &q, &r, &INPUT_LIMITS)
    }

    fn start(&self) -> Region {
        Region::around(&Self::hover([0.0; 3]), &per_state([START_OFFSET, 0.0, 0.0, 0.0]))
    }

    fn excitation(&self) -> Excitation {
        let [_, _, tilt, rate] = BLOCK_SCALES;
        let excitation = Excitation::new(&self.task(), Self::flight(tilt, rate));
        Excitation { end_at_failure: false, ..excitation.episodes(1500).steps(20) }
    }

    fn steady_input(&self) -> Vec<f64> {
        vec![self.mass * GRAVITY - HOVER_THRUST, 0.0, 0.0, 0.0]
    }

    fn scales(&self) -> Vec<f64> {
        per_state(BLOCK_SCALES)
    }

    fn has_failed(&self, state: &[f64]) -> bool {
        state[UPRIGHTNESS] < 0.0
    }

    fn output(&self, state: &[f64]) -> Vec<f64> {
        state[..3].to_vec()
    }
}
