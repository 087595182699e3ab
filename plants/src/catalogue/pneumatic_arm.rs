//! A soft arm that is bent by air pressure.

use klift_core::{Dynamics, Fallback, Initial, Interval, Real, Signals, Task};

use super::{GRAVITY, has_run_away};
use crate::plant::regulation;
use crate::{Excitation, Plant, Region, runge_kutta};

/// The joint angles at which the standard arm rests under the steady pressures.
const GOAL: [f64; LINKS] = [
    0.121736455273,
    0.228419839329,
    -0.333371914764,
    -0.325290151926,
    0.406535993966,
    0.426754584933,
];
const STEADY_PRESSURES: [f64; 3] = [0.5, -0.4, 0.6];
/// How far the task lets each pressure move from its steady value.
const PRESSURE_SWING: f64 = 0.4;
const DT: f64 = 0.02;
/// The fastest mode decays at about 200 per second, too fast for one step.
const SUBSTEPS: usize = 5;
const LINKS: usize = 6;
const LINKS_PER_SEGMENT: usize = 2;
const LINK_LENGTH: f64 = 0.1;
const LINK_MASS: f64 = 0.05;
/// Each of these is for the angles, then for the rates.
const WEIGHTS: [f64; 2] = [10.0, 0.1];
const START: [f64; 2] = [0.1, 0.0];
const EXCITED: [f64; 2] = [0.15, 0.5];
const SCALES: [f64; 2] = [0.5, 3.0];

/// Three segments, as a hanging planar chain of six links with a point mass at the end of each.
/// The task is to go from hanging to an S-shaped pose, without ringing.
///
/// Besides gravity, joint `i` feels the torque `b cos(q_i / 2) u − k (q_i + q_i³) − c q̇_i`, where
/// `u` is the differential pressure of its segment.
///
/// States `q1` to `q6`, each relative to the link above, then `q1_dot` to `q6_dot`; inputs `p1` to `p3`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PneumaticArm {
    /// `k`, in N m per radian.
    pub stiffness: f64,
    /// `c`, in N m s.
    pub damping: f64,
    /// `b`, in N m at full pressure.
    pub actuator_gain: f64,
    /// Extra kilograms at the tip.
    pub payload: f64,
}

impl Default for PneumaticArm {
    fn default() -> Self {
        Self { stiffness: 0.3, damping: 0.01, actuator_gain: 0.3, payload: 0.0 }
    }
}

impl PneumaticArm {
    /// The tip's position in metres, sideways and upwards from the mount.
    pub fn tip<R: Real>(&self, state: &[R]) -> [R; 2] {
        let mut tip = [R::constant(0.0); 2];
        for angle in cumulative(state) {
            let (sin, cos) = angle.sin_cos();
            tip = [tip[0] + sin * LINK_LENGTH, tip[1] - cos * LINK_LENGTH];
        }
        tip
    }

    /// The mass that hangs from a link, its own included.
    fn carried(&self, link: usize) -> f64 {
        LINK_MASS * (LINKS - link) as f64 + self.payload
    }

    /// In the links' absolute angles `a`, with `μ_ij = l² · carried(max(i, j))`:
    /// `Σ_j μ_ij (cos(a_i − a_j) ä_j + sin(a_i − a_j) ȧ_j²) + carried(i) g l sin a_i = τ_i − τ_i+1`.
    #[inline(never)]
    fn rate<R: Real>(&self, state: &[R; 2 * LINKS], pressures: &[R]) -> [R; 2 * LINKS] {
        let (q, q_dot) = state.split_at(LINKS);
        let (angles, spins) = (cumulative(q).map(R::sin_cos), cumulative(q_dot).map(R::square));
        let mut inertia = [[R::constant(0.0); LINKS]; LINKS];
        let mut force = [R::constant(0.0); LINKS];
        for (i, &(sin_i, cos_i)) in angles.iter().enumerate() {
            let torque = (q[i] / 2.0).cos() * pressures[i / LINKS_PER_SEGMENT] * self.actuator_gain
                - (q[i].square() + 1.0) * q[i] * self.stiffness
                - q_dot[i] * self.damping;
            force[i] += torque - sin_i * (self.carried(i) * GRAVITY * LINK_LENGTH);
            if i > 0 {
                force[i - 1] -= torque;
            }
            for (j, &(sin_j, cos_j)) in angles.iter().enumerate() {
                let mu = self.carried(i.max(j)) * LINK_LENGTH * LINK_LENGTH;
                inertia[i][j] = (cos_i * cos_j + sin_i * sin_j) * mu;
                force[i] -= (sin_i * cos_j - cos_i * sin_j) * spins[j] * mu;
            }
        }
        solve_symmetric(&mut inertia, &mut force);
        let mut rate = *state;
        rate[..LINKS].copy_from_slice(q_dot);
        rate[LINKS..].copy_from_slice(&force);
        for link in 1..LINKS {
            rate[LINKS + link] -= force[link - 1];
        }
        rate
    }
}

/// The running sums of the first [`LINKS`] values.
fn cumulative<R: Real>(values: &[R]) -> [R; LINKS] {
    let mut sum = R::constant(0.0);
    std::array::from_fn(|link| {
        sum += values[link];
        sum
    })
}

/// Replaces `b` by `a⁻¹ b`. `a` is positive definite, so elimination needs no pivoting, and every
/// lane can take the same path.
#[inline(never)]
fn solve_symmetric<R: Real>(a: &mut [[R; LINKS]], b: &mut [R]) {
    for pivot in 0..a.len() {
        let (done, below) = a.split_at_mut(pivot + 1);
        for (row, entries) in (pivot + 1..).zip(below) {
            let factor = done[pivot][row] / done[pivot][pivot];
            for (entry, &above) in entries.iter_mut().zip(&done[pivot]).skip(row) {
                *entry -= factor * above;
            }
            b[row] -= factor * b[pivot];
        }
    }
    for row in (0..a.len()).rev() {
        let known =
            (row + 1..a.len()).fold(R::constant(0.0), |sum, col| sum + a[row][col] * b[col]);
        b[row] = (b[row] - known) / a[row][row];
    }
}

fn per_state([angle, rate]: [f64; 2]) -> Vec<f64> {
    [[angle; LINKS], [rate; LINKS]].concat()
}

impl Dynamics for PneumaticArm {
    fn signals(&self) -> Signals {
        let names = |suffix| (1..=LINKS).map(move |link| format!("q{link}{suffix}"));
        Signals::new(names("").chain(names("_dot")), ["p1", "p2", "p3"], DT)
    }

    fn step<R: Real>(&self, state: &[R], drive: &[R], next: &mut [R]) {
        runge_kutta(|state| self.rate(state, drive), DT, SUBSTEPS, state, next);
    }
}

impl Plant for PneumaticArm {
    fn task(&self) -> Task {
        let goal = [GOAL, [0.0; LINKS]].concat();
        let mut task = regulation(self.signals(), &goal, &per_state(WEIGHTS), &[1.0; 3], &[1.0; 3]);
        for (input, steady) in task.inputs.iter_mut().zip(STEADY_PRESSURES) {
            input.limits = Interval::new(steady - PRESSURE_SWING, steady + PRESSURE_SWING);
            (input.initial, input.fallback) = (Initial::Value(steady), Fallback::Value(steady));
        }
        task
    }

    fn start(&self) -> Region {
        Region::symmetric(&per_state(START))
    }

    fn excitation(&self) -> Excitation {
        let start = Region::symmetric(&per_state(EXCITED));
        Excitation::new(&self.task(), start).episodes(200).steps(50).hold(0.8)
    }

    fn steady_input(&self) -> Vec<f64> {
        STEADY_PRESSURES.to_vec()
    }

    fn scales(&self) -> Vec<f64> {
        per_state(SCALES)
    }

    fn has_failed(&self, state: &[f64]) -> bool {
        has_run_away(state)
    }

    fn output(&self, state: &[f64]) -> Vec<f64> {
        self.tip(state).to_vec()
    }
}
