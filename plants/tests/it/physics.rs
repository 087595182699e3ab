//! Each plant against conservation laws and closed forms.

use std::f64::consts::{FRAC_PI_2, PI};

use klift_core::dense::{dot, norm};
use klift_core::{Matrix, Real};
use klift_plants::*;

use crate::{assert_close, hold};

const G: f64 = 9.81;

/// `[A B]` at the origin, by central differences.
fn jacobian(plant: &dyn Plant, states: usize) -> Matrix {
    Matrix::from_fn(states, states + 1, |row, col| {
        let nudged = |nudge| {
            let mut point = vec![0.0; states + 1];
            point[col] = nudge;
            hold(plant, &point[..states], &point[states..], 1)[row]
        };
        (nudged(1e-6) - nudged(-1e-6)) / 2e-6
    })
}

/// The kinetic energy of point masses at `position(angles)`, by differences along the rates.
fn kinetic(state: &[f64], mass: f64, position: impl Fn(&[f64]) -> Vec<f64>) -> f64 {
    let (angles, rates) = state.split_at(state.len() / 2);
    let at = |time: f64| {
        position(&angles.iter().zip(rates).map(|(q, w)| q + time * w).collect::<Vec<_>>())
    };
    at(1e-6).iter().zip(at(-1e-6)).map(|(a, b)| mass / 2.0 * ((a - b) / 2e-6).powi(2)).sum()
}

/// The end of each link of a chain, as `(Σ l sin a, Σ l cos a)`.
fn chain(angles: &[f64], length: f64) -> Vec<f64> {
    let ends = angles.iter().scan([0.0; 3], |[angle, sin, cos], q| {
        *angle += q;
        (*sin, *cos) = (*sin + length * angle.sin(), *cos + length * angle.cos());
        Some([*sin, *cos])
    });
    ends.flatten().collect()
}

#[test]
fn vehicles_drive_exact_arcs() {
    let (sin, cos) = 1.5f64.sin_cos();
    let arc = [sin / 1.5, (1.0 - cos) / 1.5];
    assert_close(&hold(&Unicycle, &[0.0; 3], &[1.0, 1.5], 20), &[arc[0], arc[1], 1.5], 1e-14);
    assert_close(&hold(&Unicycle, &[0.0; 3], &[1.0, 0.0], 20), &[1.0, 0.0, 0.0], 1e-14);
    let sideways = hold(&Drone::Exact, &[0.0; 4], &[0.0, 1.0, 0.5, 1.5], 20);
    assert_close(&sideways, &[-arc[1], arc[0], 0.5, 1.5], 1e-14);
    let stepped = hold(&Drone::Euler, &[0.0, 0.0, 0.0, FRAC_PI_2], &[1.0, 0.5, 0.0, 2.0], 1);
    assert_close(&stepped, &[-0.025, 0.05, 0.0, FRAC_PI_2 + 0.1], 1e-14);
}

#[test]
fn flight_paths_point_along_themselves() {
    for path in [FlightPath::FigureEight, FlightPath::Circle, FlightPath::Helix] {
        for tick in 1..240 {
            let (before, after) = (path.at(tick - 1), path.at(tick + 1));
            let heading = (after[1] - before[1]).atan2(after[0] - before[0]);
            assert!((heading - path.at(tick)[3]).wrap_angle().abs() < 1e-3);
        }
    }
}

#[test]
fn the_cart_pole_keeps_its_energy_and_gains_the_impulse() {
    let plant = CartPole { cart_mass: 2.0, pole_mass: 0.3, length: 0.8, actuator_gain: -2.0 };
    let energy = |s: &[f64]| {
        let bob = |q: &[f64]| vec![q[0] + 0.8 * q[1].sin(), 0.8 * q[1].cos()];
        s[1] * s[1] + kinetic(&[s[0], s[2], s[1], s[3]], 0.3, bob) + 0.3 * G * 0.8 * s[2].cos()
    };
    let start = [0.0, 0.3, 0.5, -1.0];
    assert_close(&[energy(&hold(&plant, &start, &[0.0], 250))], &[energy(&start)], 1e-4);
    let end = hold(&plant, &[0.0; 4], &[1.0], 50);
    assert_close(&[2.3 * end[1] + 0.3 * 0.8 * end[3] * end[2].cos()], &[-2.0], 1e-5);
}

#[test]
fn the_cart_pole_has_the_known_unstable_mode_and_lqr_gain() {
    let plant = CartPole::default();
    let angle = |steps| hold(&plant, &[0.0, 0.0, 1e-12, 0.0], &[0.0], steps)[2];
    assert_close(&[(angle(150) / angle(100)).ln()], &[(1.1 * G / 0.5).sqrt()], 1e-4);

    // Value iteration: H = diag(Q, R) + [A B]ᵀ P [A B], and P is its Schur complement.
    let (ab, task) = (jacobian(&plant, 4), plant.task());
    let weights = task.states.iter().map(|state| state.weight).chain([task.inputs[0].weight]);
    let cost = Matrix::diagonal(&weights.collect::<Vec<_>>());
    let mut h = cost.clone();
    for _ in 0..1000 {
        let p = Matrix::from_fn(4, 4, |i, j| h[(i, j)] - h[(i, 4)] * h[(j, 4)] / h[(4, 4)]);
        h = Matrix::from_fn(5, 5, |i, j| {
            let (i, j) = (i.min(j), i.max(j));
            let term = |k: usize| ab[(k / 4, i)] * p[(k / 4, k % 4)] * ab[(k % 4, j)];
            cost[(i, j)] + (0..16).map(term).sum::<f64>()
        });
    }
    let gain = [0, 1, 2, 3].map(|state| -h[(4, state)] / h[(4, 4)]);
    assert_close(&gain, &[2.7194, 4.9479, 41.6098, 9.3753], 1e-3);
}

#[test]
fn van_der_pol_starts_on_its_cycle() {
    let plant = VanDerPol::default();
    for start in plant.start().samples(0).take(10) {
        // 20 periods of 7.62987 s are 3052 steps.
        assert_close(&hold(&plant, &start, &[0.0], 3052), &start, 0.05);
    }
}

#[test]
fn the_slow_manifold_follows_its_linear_lift() {
    let (x1, x2, u) = (2.0, -1.0, 3.0);
    let slaved = x1 * x1 / 1.2;
    let exact = [x1 * (-0.1).exp(), (x2 + u - slaved) * 1.0.exp() + slaved * (-0.2).exp() - u];
    assert_close(&hold(&SlowManifold::default(), &[x1, x2], &[u], 20), &exact, 1e-6);
}

#[test]
fn the_pendulum_step_keeps_area_and_cannot_hold_the_pole_level() {
    let plant = Pendulum::default();
    assert_close(jacobian(&plant, 2).as_slice(), &[1.0375, 0.05, 0.0075, 0.75, 1.0, 0.15], 1e-9);
    assert!(hold(&plant, &[FRAC_PI_2, 0.0], &[-2.0], 1)[1] > 0.0);
}

#[test]
fn a_tumbling_quadrotor_falls_freely_and_keeps_its_angular_momentum() {
    let plant = Quadrotor { mass: 1.0, inertia: [0.01, 0.015, 0.02] };
    let momentum = |s: &[f64]| {
        let body = [0, 1, 2].map(|axis| plant.inertia[axis] * s[15 + axis]);
        [6, 9, 12].map(|row| dot(&s[row..row + 3], &body))
    };
    let start = Quadrotor::flight(1.2, 3.0).sample(1);
    let end = hold(&plant, &start, &[-G, 0.0, 0.0, 0.0], 50);
    assert_close(&momentum(&end), &momentum(&start), 1e-7);
    assert_close(&end[3..6], &[start[3], start[4], start[5] - G], 1e-12);
    assert_close(&[norm(&end[6..9]), dot(&end[6..9], &end[9..12])], &[1.0, 0.0], 1e-6);
    let pitched = hold(&plant, &Quadrotor::hover([0.0; 3]), &[0.0, 0.0, 0.0015, 0.0], 50);
    assert_close(&[pitched[3], pitched[16]], &[G * 0.1 / 6.0, 0.1], 1e-4);
}

#[test]
fn the_torque_arm_gains_the_work_of_its_motors() {
    let plant = TorqueArm { damping: 0.0, ..TorqueArm::default() };
    let energy = |state: &[f64]| kinetic(state, 1.0, |angles| chain(angles, 0.5));
    let start = [0.3, 1.0, 1.0, -2.0];
    let end = hold(&plant, &start, &[0.4, -0.2], 50);
    let work = 0.4 * (end[0] - start[0]) - 0.2 * (end[1] - start[1]);
    assert_close(&[energy(&end) - energy(&start)], &[work], 1e-5);
    assert_close(&plant.output(&[0.0, FRAC_PI_2, 0.0, 0.0]), &[0.5, 0.5], 1e-15);
}

#[test]
fn the_pneumatic_arm_keeps_its_energy_and_settles_where_expected() {
    let energy = |state: &[f64]| {
        let depth: f64 = chain(&state[..6], 0.1).iter().skip(1).step_by(2).sum();
        let spring: f64 = state[..6].iter().map(|q| 0.15 * q * q + 0.075 * q.powi(4)).sum();
        kinetic(state, 0.05, |angles| chain(angles, 0.1)) - 0.05 * G * depth + spring
    };
    let undamped = PneumaticArm { damping: 0.0, ..PneumaticArm::default() };
    let start = [[0.3, 0.25, 0.2, 0.1, 0.05, 0.0], [0.0; 6]].concat();
    assert_close(&[energy(&hold(&undamped, &start, &[0.0; 3], 50))], &[energy(&start)], 1e-5);

    let damped = PneumaticArm { damping: 0.02, ..PneumaticArm::default() };
    let rest = hold(&damped, &[0.0; 12], &[0.5, -0.4, 0.6], 4000);
    assert_close(&rest[..6], &[0.1217, 0.2284, -0.3334, -0.3253, 0.4065, 0.4268], 1e-4);
    assert_close(&damped.output(&[0.0; 12]), &[0.0, -0.6], 1e-15);
}

#[test]
fn the_cable_arm_lags_its_cables_and_bends_in_arcs() {
    let plant = CableArm::default();
    let bend = 0.1 * (1.0 - (-1.0).exp());
    let pulled = hold(&plant, &[0.0; 4], &[1.0, 0.0, 0.0, 0.0, 1.0, 0.0], 6);
    assert_close(&pulled, &[bend, 0.0, -bend / 2.0, bend * 0.75.sqrt()], 1e-14);
    let radius = 0.4 / PI;
    assert_close(&plant.output(&[0.0; 4]), &[0.0, 0.0, 0.4], 1e-14);
    let half_circle = plant.output(&[0.6, 0.8, 0.6, 0.8].map(|share| share * FRAC_PI_2));
    assert_close(&half_circle, &[1.2 * radius, 1.6 * radius, 0.0], 1e-14);
    let crossed = plant.output(&[FRAC_PI_2, 0.0, 0.0, FRAC_PI_2]);
    assert_close(&crossed, &[2.0 * radius, radius, radius], 1e-14);
}
