//! Unlike machines, with nothing but targets, weights and limits.

use klift_core::{Dynamics, Real, Task};
use klift_mppi::Settings;

use crate::machines::{Cart, DT, Heater, Point, Robot};
use crate::{close, run, supervise};

#[test]
fn a_wheeled_robot_parks_on_a_plain_quadratic_cost() {
    for trial in 0..12 {
        let mut task = Task::new(Robot.signals());
        task.track("x", 0.0, 10.0)
            .unwrap()
            .track("y", 0.0, 10.0)
            .unwrap()
            .track("yaw", 0.0, 1.0)
            .unwrap();
        task.limit_input("left", -10.0, 10.0).unwrap().limit_input("right", -10.0, 10.0).unwrap();
        let (bearing, yaw) = (f64::from(trial) * 0.55, f64::from(trial) * 2.4);
        let mut supervisor = supervise(&Robot, &task, Settings::default());
        let start = [1.5 * bearing.cos(), 1.5 * bearing.sin(), yaw];
        let state = close(&Robot, &mut supervisor, &start).nth(200).unwrap().state;
        assert!(
            state[0].hypot(state[1]) < 0.08 && state[2].wrap_angle().abs() < 0.2,
            "{trial}: {state:?}"
        );
    }
}

#[test]
fn a_heater_settles_on_the_power_that_holds_its_target() {
    let mut task = Task::new(Heater.signals());
    task.track("kelvin", 313.0, 0.01).unwrap().limit_input("percent", 0.0, 100.0).unwrap();
    for row in &run(&Heater, &task, &[293.0], 200)[150..] {
        assert!((row.state[0] - 313.0).abs() < 0.02 && (row.input[0] - 50.0).abs() < 0.5);
    }
}

#[test]
fn a_cart_comes_within_a_tenth_of_the_optimal_cost() {
    let mut task = Task::new(Cart.signals());
    task.track("position", 0.0, 1.0).unwrap().limit_input("force", -4.0, 4.0).unwrap();
    task.inputs[0].weight = 0.1;
    let rows = run(&Cart, &task, &[1.0, 0.0], 200);
    let cost: f64 = rows.iter().map(|row| row.state[0].powi(2) + 0.1 * row.input[0].powi(2)).sum();
    // In continuous time the least ∫ x² + r·u² from rest at 1 is √2·r^¼.
    assert!(cost * DT < 1.1 * 2_f64.sqrt() * 0.1_f64.powf(0.25), "{cost}");
}

#[test]
fn a_previewed_step_is_met_before_it_comes() {
    let mut task = Point::PLAIN.task([0.0; 2], 1.0);
    task.states[0].reference = (0..100).map(|tick| f64::from(tick >= 60)).collect();
    let rows = run(&Point::PLAIN, &task, &[0.0; 2], 120);
    assert!(rows[10].state[0].abs() < 0.02 && (0.3..0.7).contains(&rows[59].state[0]));
    assert!((rows[119].state[0] - 1.0).abs() < 0.01);
}
