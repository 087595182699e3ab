//! Input, rate and state limits.

use klift_core::{Controller, Interval, Status, Targets, Tick};
use klift_mpc::{Law, Regulator, Settings};

use crate::fixtures::*;

#[test]
fn a_soft_limit_is_exact_in_any_unit() {
    for (law, unit) in
        [Law::Lqr, Law::Mpc].into_iter().flat_map(|law| [1e-4, 1.0, 1e4].map(|unit| (law, unit)))
    {
        let model = linear([[1.0]], [[1.0 / unit]]);
        let mut task = task(&model, &[unit * unit], 0.01, 5.0);
        (task.states[0].target, task.states[0].limits.high) = (2.0 / unit, 1.0 / unit);
        let trace = run(&model, &mut supervise(&model, &task, &Settings::new(law)), &[0.0], 20);
        assert_near(trace.inputs[(0, 0)], 1.0, 1e-9);
        assert_eq!(trace.worst, Status::Ok);
    }
}

#[test]
fn a_limit_that_cannot_be_kept_is_named() {
    let model = linear([[1.0]], [[1.0]]);
    let mut task = task(&model, &[1.0], 100.0, 1.0);
    task.states[0].limits.high = 0.5;
    let (targets, bounds) = (&Targets::new(&task), &[task.inputs[0].limits]);
    let tick = |state| Tick {
        state,
        window: state,
        disturbance: &[],
        previous_input: &[0.0],
        bounds,
        targets,
    };
    for (hard_limits, status) in [(false, Status::LimitExceeded), (true, Status::Failed)] {
        let new =
            || Regulator::new(&model, &task, &Settings { hard_limits, ..Settings::mpc() }).unwrap();
        let (mut mpc, mut input, mut fresh) = (new(), [0.0], [0.0]);
        for _ in 0..4 {
            assert_eq!(mpc.control(&tick(&[2.0]), &mut input), status);
            let violation = mpc.violation().unwrap();
            assert_eq!((violation.state, violation.step, violation.controllable), (0, 1, true));
            assert_near(violation.excess, 0.5, 1e-9);
            assert_near(input[0], -1.0, 1e-9);
        }
        assert_eq!(mpc.control(&tick(&[1.2]), &mut input), Status::Ok);
        new().control(&tick(&[1.2]), &mut fresh);
        assert_eq!((input, mpc.violation()), (fresh, None));
    }
}

#[test]
fn every_law_brakes_in_time_for_a_limit_that_the_input_reaches_late() {
    let model = double_integrator();
    for law in LAWS {
        let mut task = task(&model, &[10.0, 0.0], 0.01, 1.0);
        task.states[0].limits.high = 0.01;
        task.states[1].limits = Interval::symmetric(0.9);
        let trace =
            run(&model, &mut supervise(&model, &task, &exact(law, &model)), &[-5.0, 0.0], 150);
        assert!(trace.peak(0) <= 0.01 && (0.899..=0.9).contains(&trace.peak(1)), "{law:?}");
        assert_eq!(trace.worst, Status::Ok);
        assert_near(trace.last()[0], 0.0, 1e-6);
    }
}

#[test]
fn a_slow_actuator_does_not_make_the_loop_oscillate() {
    let model = double_integrator();
    let mut task = task(&model, &[10.0, 0.1], 0.01, 1.0);
    task.inputs[0].rate = Interval::symmetric(0.04);
    for law in LAWS {
        let trace = run(
            &model,
            &mut supervise(&model, &task, &exact(law, &model).horizon(5)),
            &[-2.0, 0.0],
            300,
        );
        assert!(trace.peak(0) < 0.5 && trace.last()[0].abs() < 1e-6, "{law:?} {}", trace.peak(0));
    }
}

#[test]
fn a_state_past_recovery_gets_the_best_bounded_input_and_harms_no_later_tick() {
    let model = linear([[1.5]], [[1.0]]);
    let mut task = task(&model, &[1.0], 1.0, 1.0);
    task.states[0].limits = Interval::symmetric(3.0);
    for law in LAWS {
        let settings = exact(law, &model).horizon(120).offset_free();
        let mut supervisor = supervise(&model, &task, &settings);
        for state in [2.5, 50.0, 1e12, 1e150] {
            let command = supervisor.step(&[state]);
            assert_near(command.input[0], -1.0, 1e-6);
            assert_eq!(command.status, Status::LimitExceeded);
        }
        assert!(run(&model, &mut supervisor, &[0.1], 300).last()[0].abs() < 1e-9);
    }
}

#[test]
fn a_pinned_input_leaves_the_work_to_the_other() {
    let model = linear([[1.1]], [[1.0, 0.1]]);
    let mut task = task(&model, &[1.0], 0.1, 5.0);
    task.inputs[0].limits = Interval::new(0.1, 0.1);
    for law in LAWS {
        let trace = run(&model, &mut supervise(&model, &task, &exact(law, &model)), &[1.0], 100);
        assert_near(trace.last()[0], 0.0, 1e-8);
    }
}
