//! Tube MPC under bounded disturbances.

use klift_core::{Interval, Status, System, Task};
use klift_mpc::{Regulator, Settings, Warning};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use crate::fixtures::*;

const BOUNDS: [f64; 2] = [0.002, 0.01];

/// A target on the position's limit, with limits on the speed, the input and its rate as well.
fn docking() -> Task {
    let mut task = task(&double_integrator(), &[1.0, 0.2], 0.3, 1.0);
    task.states[0].limits = Interval::new(-4.0, 0.0);
    task.states[1].limits = Interval::symmetric(0.8);
    task.inputs[0].rate = Interval::symmetric(0.4);
    task
}

/// The ticks with a violation, and those without a certificate, as the target jumps about.
fn count_faults(
    settings: &Settings,
    mut corner: impl FnMut(usize, usize) -> bool,
) -> (usize, usize) {
    let (model, task) = (double_integrator(), docking());
    let (mut supervisor, mut predictor) = (supervise(&model, &task, settings), model.predictor());
    let (mut state, mut faults) = ([-3.0, 0.0], (0, 0));
    for tick in 0..3000 {
        supervisor.set_target(0, [0.0, -9.0, 5.0][tick / 170 % 3]);
        let (before, command) = (state, supervisor.step(&state));
        predictor.predict(&before, command.input, &mut state);
        (0..2).for_each(|at| state[at] += if corner(tick, at) { BOUNDS[at] } else { -BOUNDS[at] });
        faults.0 += usize::from((0..2).any(|at| !task.states[at].limits.contains(state[at])));
        faults.1 += usize::from(diagnostic(&supervisor, "exact") == 0.0);
    }
    faults
}

#[test]
fn no_bounded_disturbance_breaks_a_limit_that_plain_mpc_breaks() {
    let mut random = Random::seed_from_u64(1);
    for horizon in [5, 25] {
        let tube = Settings::tube_mpc().horizon(horizon).error_bounds(&BOUNDS);
        assert_eq!(count_faults(&tube, |_, _| true), (0, 0));
        assert_eq!(count_faults(&tube, |_, _| false), (0, 0));
        assert_eq!(count_faults(&tube, |tick, _| tick / 23 % 2 == 0), (0, 0));
        assert_eq!(count_faults(&tube, |_, _| random.random()), (0, 0));
    }
    assert!(count_faults(&Settings::mpc().horizon(25), |_, _| true).0 > 100);
}

#[test]
fn the_tube_gives_up_no_more_than_the_disturbance_can_take() {
    let model = linear([[1.0]], [[1.0]]);
    let mut task = task(&model, &[1.0], 0.01, 5.0);
    (task.states[0].target, task.states[0].limits.high) = (2.0, 1.0);
    let mut supervisor = supervise(&model, &task, &Settings::tube_mpc().error_bounds(&[0.1]));
    assert_near(run(&model, &mut supervisor, &[0.0], 10).last()[0], 0.9, 1e-9);
}

#[test]
fn a_start_outside_the_tube_is_reported_and_recovered_from() {
    let (model, settings) = (double_integrator(), Settings::tube_mpc().error_bounds(&BOUNDS));
    let mut supervisor = supervise(&model, &docking(), &settings);
    assert_eq!(supervisor.step(&[-0.1, 0.7]).status, Status::LimitExceeded);
    assert_eq!(diagnostic(&supervisor, "exact"), 0.0);
    assert!(run(&model, &mut supervisor, &[-0.1, 0.7], 100).last()[0] < 0.0);
    assert_eq!(diagnostic(&supervisor, "exact"), 1.0);
}

#[test]
fn stated_bounds_are_kept_or_refused() {
    let new = |bounds: &[f64]| {
        Regulator::new(&double_integrator(), &docking(), &Settings::tube_mpc().error_bounds(bounds))
    };
    let tube = new(&BOUNDS).unwrap();
    let limit = "the limits of state `x0`".to_owned();
    assert_eq!(tube.warnings(), [Warning::GoalWithinTube { limit }]);
    assert_near(tube.error_bounds().unwrap()[1], BOUNDS[1], 1e-15);
    for (bounds, complaint) in [
        (&[0.0, 0.5][..], "no room within the limits of input `u0`"),
        (&[0.0, -1.0], "error bound of state `x1` must be finite"),
        (&[], "must be stated"),
        (&[0.1], "error bounds: expected 2"),
    ] {
        let message = new(bounds).err().unwrap().to_string();
        assert!(message.contains(complaint), "{message}");
    }
}
