//! Set points, references, disturbances and loads.

use std::f64::consts::PI;

use klift_core::{Dynamics, Initial, Interval, Measurement, Real, Signals, Status, Task};
use klift_mpc::Settings;
use klift_plants::{Pendulum, Plant};

use crate::fixtures::*;

/// A room in kelvin that 50% of its heater holds 20 K above the outside.
#[derive(Clone)]
struct Heater;

impl Dynamics for Heater {
    const IS_AFFINE: bool = true;

    fn signals(&self) -> Signals {
        Signals::new(["inside"], ["power"], 1.0).with_disturbances(["outside"])
    }

    fn step<R: Real>(&self, state: &[R], drive: &[R], next: &mut [R]) {
        next[0] = state[0] + (drive[1] + drive[0] * 0.4 - state[0]) * 0.002;
    }
}

#[test]
fn a_running_heater_is_taken_over_without_a_bump_and_meets_the_weather_at_once() {
    let mut task = Task::new(Heater.signals());
    task.track("inside", 295.0, 1.0).unwrap().limit_input("power", 0.0, 100.0).unwrap();
    (task.inputs[0].initial, task.inputs[0].rate) = (Initial::Steady, Interval::symmetric(20.0));
    for law in LAWS {
        let mut supervisor = supervise(&Heater, &task, &exact(law, &Heater).offset_free());
        for (outside, power) in [(275.0, 50.0), (275.0, 50.0), (271.0, 60.0), (271.0, 60.0)] {
            let row =
                Measurement { state: &[295.0], disturbance: &[outside], ..Measurement::default() };
            assert_near(supervisor.step_with(&row).input[0], power, 1e-4);
        }
    }
}

#[test]
fn an_unmodelled_load_leaves_no_offset() {
    let (model, plant) = (Tank { leak: 1.0 }, Tank { leak: 1.4 });
    for law in LAWS {
        let settle = |settings| {
            run(&plant, &mut supervise(&model, &tank_task(4.0), &settings), &[3.0], 500).last()[0]
        };
        assert!(settle(exact(law, &model)) < 3.95);
        assert_near(settle(exact(law, &model).offset_free()), 4.0, 1e-6);
    }
}

#[test]
fn new_targets_are_met_without_allocating_and_an_impossible_one_winds_nothing_up() {
    let tank = Tank { leak: 1.0 };
    for law in LAWS {
        let mut supervisor = supervise(&tank, &tank_task(4.0), &exact(law, &tank).offset_free());
        let mut level = [4.0];
        let allocations = allocation_counter::measure(|| {
            for (target, reached) in [(0.25, 0.25), (0.26, 0.26), (30.0, 16.0), (9.0, 9.0)] {
                supervisor.set_target(0, target);
                for _ in 0..1500 {
                    let before = level;
                    tank.step(&before, supervisor.step(&before).input, &mut level);
                }
                assert_near(level[0], reached, 1e-3 * reached);
            }
        });
        assert_eq!(allocations.count_total, 0);
    }
}

#[test]
fn a_reference_is_previewed() {
    let model = double_integrator();
    let path: Vec<f64> = (0..400).map(|tick| (f64::from(tick) / 20.0).sin()).collect();
    let mut task = task(&model, &[100.0, 0.0], 0.01, 2.0);
    task.states[0].reference.clone_from(&path);
    for law in LAWS {
        let trace = run(
            &model,
            &mut supervise(&model, &task, &exact(law, &model).horizon(30)),
            &[0.0, 0.5],
            500,
        );
        (20..350).for_each(|tick| assert_near(trace.states[(tick, 0)], path[tick + 1], 1e-3));
        assert_near(trace.last()[0], path[399], 1e-6);
    }
}

#[test]
fn a_position_that_nothing_is_asked_of_coasts_under_speed_control() {
    let model = linear([[1.0, 0.1], [0.0, 0.95]], [[0.005], [0.1]]);
    let mut task = task(&model, &[0.0, 1.0], 0.1, 2.0);
    task.states[1].target = 1.5;
    for law in LAWS {
        let trace =
            run(&model, &mut supervise(&model, &task, &exact(law, &model)), &[1e4, 0.0], 200);
        assert_near(trace.last()[1], 1.5, 1e-3);
    }
}

#[test]
fn spare_inputs_share_the_work_within_their_limits() {
    let model = linear([[0.9]], [[0.1, 0.1]]);
    let mut task = task(&model, &[1.0], 1.0, 5.0);
    task.inputs[0].limits = Interval::symmetric(0.5);
    for law in LAWS {
        let mut supervisor = supervise(&model, &task, &exact(law, &model));
        supervisor.set_target(0, 4.0);
        assert_near(run(&model, &mut supervisor, &[0.0], 300).last()[0], 4.0, 1e-3);
    }
}

/// A heading that turns at the commanded rate.
#[derive(Clone)]
struct Turntable;

impl Dynamics for Turntable {
    fn signals(&self) -> Signals {
        Signals::new(["heading"], ["rate"], 0.1).with_angles(["heading"]).unwrap()
    }

    fn step<R: Real>(&self, state: &[R], drive: &[R], next: &mut [R]) {
        next[0] = (state[0] + drive[0] * 0.1).wrap_angle();
    }
}

#[test]
fn an_angle_goes_the_short_way_unless_its_limits_bar_it() {
    let mut task = task(&Turntable, &[1.0], 0.1, 1.0);
    task.states[0].target = 2.8;
    for (limits, direction) in [(Interval::ALL, -1.0), (Interval::symmetric(3.0), 1.0)] {
        task.states[0].limits = limits;
        for law in LAWS {
            let trace = run(
                &Turntable,
                &mut supervise(&Turntable, &task, &exact(law, &Turntable)),
                &[-2.8 + 6.0 * PI],
                150,
            );
            assert_near(trace.inputs[(0, 0)], direction, 1e-9);
            assert_near(trace.last()[0], 2.8, 1e-6);
            assert_eq!(trace.worst, Status::Ok);
        }
    }
}

#[test]
fn the_gain_follows_a_target_from_a_stable_point_to_an_unstable_one() {
    let plant = Pendulum::default();
    let upright = plant.task().states[0].target;
    let mut task = task(&plant, &[10.0, 1.0], 0.1, 50.0);
    task.states[0].target = upright + PI;
    let mut supervisor = supervise(&plant, &task, &Settings::mpc());
    supervisor.set_target(0, upright);
    let mut fresh = {
        task.states[0].target = upright;
        supervise(&plant, &task, &Settings::mpc())
    };
    let near = [upright + 1e-3, 0.0];
    assert_near(supervisor.step(&near).input[0], fresh.step(&near).input[0], 1e-7);
    let trace = run(&plant, &mut supervisor, &[upright + 3.0, 0.0], 400);
    assert_near((trace.last()[0] - upright).wrap_angle(), 0.0, 1e-4);
}
