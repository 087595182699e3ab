//! Lanes against the standard library's `f64`.

use klift_core::{Dynamics, LANES, Lanes, Real, Signals, System};

/// The worst `error(lanes result, f64 result)` over an even grid from `low` to `high`.
fn worst(
    (low, high): (f32, f32),
    lanes: impl Fn(Lanes) -> Lanes,
    exact: impl Fn(f64) -> f64,
    error: impl Fn(f64, f64) -> f64,
) -> f64 {
    const TILES: usize = 500;
    let point = |index: usize| low + (high - low) * index as f32 / (TILES * LANES) as f32;
    let tile = |tile: usize| {
        let x = Lanes::from_fn(|lane| point(tile * LANES + lane));
        let y = lanes(x);
        (0..LANES).map(move |lane| (x[lane], y[lane]))
    };
    let errors = (0..TILES).flat_map(tile).map(|(x, y)| error(y.into(), exact(x.into())));
    errors.max_by(f64::total_cmp).unwrap()
}

#[test]
fn elementary_functions_keep_their_stated_accuracy() {
    let absolute = |got: f64, want: f64| (got - want).abs();
    let relative = |got: f64, want: f64| (got / want - 1.0).abs();
    let errors = [
        worst((-1e4, 1e4), Lanes::sin, f64::sin, absolute),
        worst((-7.0, 7.0), Lanes::cos, f64::cos, absolute),
        worst((-86.0, 88.0), Lanes::exp, f64::exp, relative),
        worst((1e-3, 3.0), Lanes::ln, f64::ln, relative),
        worst((1e-30, 1e30), Lanes::ln, f64::ln, relative),
        worst((-60.0, 60.0), Lanes::tanh, f64::tanh, absolute),
        worst((-9.0, 9.0), |y| y.atan2(Lanes::constant(1.5)), |y| y.atan2(1.5), absolute),
        worst((-9.0, 9.0), |x| Lanes::constant(-0.5).atan2(x), |x| (-0.5).atan2(x), absolute),
    ];
    assert!(errors.iter().all(|&error| error < 4e-7), "{errors:?}");
}

#[test]
fn edge_values_follow_the_standard_library() {
    let at = Lanes::constant;
    assert_eq!([at(-200.0).exp()[0], at(200.0).exp()[0]], [0.0, f32::INFINITY]);
    assert_eq!([at(0.0).ln()[0], at(f64::INFINITY).ln()[0]], [f32::NEG_INFINITY, f32::INFINITY]);
    assert_eq!(at(0.0).atan2(at(0.0))[0], 0.0);
    let nan = at(f64::NAN);
    let results =
        [nan.sin(), nan.exp(), nan.ln(), nan.tanh(), nan.atan2(at(1.0)), at(1.0).atan2(nan)];
    let bounded = [nan.at_least(at(0.0)), nan.at_most(at(0.0)), nan.wrap_angle(), at(-1.0).ln()];
    assert!(results.iter().chain(&bounded).all(|result| result[0].is_nan()));
}

#[test]
fn wrapping_keeps_the_direction_of_any_angle() {
    for angle in [0.3_f64, -3.2, 7.0, -1234.5, 1e6] {
        let wrapped = angle.wrap_angle();
        assert!(wrapped.abs() <= std::f64::consts::PI);
        assert!((wrapped.sin() - angle.sin()).hypot(wrapped.cos() - angle.cos()) < 1e-9);
    }
}

#[derive(Clone)]
struct Rover;

impl Dynamics for Rover {
    fn signals(&self) -> Signals {
        let signals = Signals::new(["x", "heading"], ["speed"], 0.1);
        signals.with_angles(["heading"]).unwrap().with_invariant(["x"]).unwrap()
    }

    fn step<R: Real>(&self, state: &[R], drive: &[R], next: &mut [R]) {
        next[0] = state[0] + drive[0] * state[1].cos() * 0.1;
        next[1] = state[1] + drive[0] * 0.01;
    }
}

#[test]
fn a_users_rollout_keeps_micrometres_a_thousand_kilometres_out() {
    let mut exact = [1e6, 1e4];
    let (mut rollout, mut origin) = (Rover.rollout(), [0.0; 2]);
    let (mut state, mut scratch) = ([Lanes::ZERO; 2], vec![Lanes::ZERO; rollout.scratch_len()]);
    rollout.prepare(&exact, &mut origin);
    rollout.start(&mut state, &mut scratch);
    for step in 0..20 {
        rollout.advance(step, &[Lanes::constant(0.5)], &mut state, &mut scratch);
        Rover.step(&exact.clone(), &[0.5], &mut exact);
    }
    for index in 0..2 {
        assert!((origin[index] + f64::from(state[index][7]) - exact[index]).abs() < 5e-6);
    }
}
