//! State limits, obstacles, and costs that fail.

use klift_core::{Dynamics, Fallback, Interval, Matrix, Real, Status, Supervisor, Task};
use klift_mppi::*;

use crate::machines::{Cart, Point};
use crate::{close, run, supervise};

fn among(shapes: Vec<Obstacle>) -> Settings {
    Settings { obstacles: Some(Obstacles::new("x", "y", shapes)), ..Settings::default() }
}

fn unit_disc(centre: [f64; 2]) -> Obstacle {
    Obstacle::Disc { centre, radius: 1.0 }
}

#[test]
fn costs_that_are_all_infinite_or_undefined_end_in_the_fallback() {
    struct Always(f64);

    impl Cost for Always {
        fn stage<R: Real>(&self, _: &Step<R>) -> R {
            R::constant(self.0)
        }
    }

    for cost in [f64::INFINITY, f64::NAN] {
        let mut task = Point::PLAIN.task([1.0; 2], 1.0);
        task.inputs[0].fallback = Fallback::Value(0.3);
        let mppi = Mppi::new(&Point::PLAIN, &task, Settings::default())
            .unwrap()
            .with_cost("x", Always(cost));
        let mut supervisor = Supervisor::new(&Point::PLAIN, &task, Box::new(mppi)).unwrap();
        let rows: Vec<_> = close(&Point::PLAIN, &mut supervisor, &[0.0; 2]).take(3).collect();
        assert!(rows.iter().all(|row| row.status == Status::Failed));
        assert_eq!(rows[2].input, [0.3, 0.0]);
    }
}

#[test]
fn a_robot_that_starts_inside_a_disc_leaves_it_though_its_target_is_inside() {
    let task = Point::PLAIN.task([0.0; 2], 1.0);
    let mut supervisor = supervise(&Point::PLAIN, &task, among(vec![unit_disc([0.0; 2])]));
    let rows: Vec<_> = close(&Point::PLAIN, &mut supervisor, &[0.9, 0.0]).take(60).collect();
    assert_eq!(rows[0].status, Status::LimitExceeded);
    assert!(rows[15..].iter().all(|row| row.state[0].hypot(row.state[1]) >= 1.0));
    assert_eq!(rows[59].status, Status::Ok);
}

#[test]
fn the_mean_of_samples_that_pass_on_both_sides_is_rejected() {
    // Carried at the disc, the point can only steer, and mirrored samples cost exactly the same.
    let carried = Point { gain: [0.0, 3.0], drift: 2.0 };
    let first_status = |update| {
        let settings = Settings { update, ..among(vec![unit_disc([3.0, 0.0])]) };
        supervise(&carried, &carried.task([3.0, 0.0], 1.0), settings).step(&[0.0; 2]).status
    };
    assert_eq!(first_status(Update::Unclamped), Status::LimitExceeded);
    assert_eq!(first_status(Update::Checked), Status::Ok);
}

#[test]
fn every_kind_of_shape_is_passed_without_contact_far_from_the_origin() {
    const FAR: f64 = 5000.0;
    let distances = Matrix::from_fn(81, 81, |row, col| {
        (row as f64 - 40.0).hypot(col as f64 - 40.0) * 0.1 - 1.0
    });
    let grid = DistanceGrid::new([FAR - 4.0; 2], 0.1, &distances).unwrap();
    let square = Obstacle::Box { low: [FAR - 0.7; 2], high: [FAR + 0.7; 2] };
    for shape in [unit_disc([FAR; 2]), square, Obstacle::Grid(grid)] {
        let is_box = matches!(shape, Obstacle::Box { .. });
        let task = Point::PLAIN.task([FAR + 2.5, FAR], 2.0);
        let mut supervisor = supervise(&Point::PLAIN, &task, among(vec![shape]));
        let rows: Vec<_> =
            close(&Point::PLAIN, &mut supervisor, &[FAR - 2.5, FAR]).take(150).collect();
        for row in &rows {
            let [x, y] = [row.state[0] - FAR, row.state[1] - FAR];
            assert!(if is_box { x.abs().max(y.abs()) >= 0.7 } else { x.hypot(y) >= 0.998 });
        }
        assert!((rows[149].state[0] - FAR - 2.5).abs() < 0.02);
    }
}

#[test]
fn no_weight_outweighs_a_state_limit() {
    for weight in [1e-3, 1.0, 1e9] {
        let mut task = Task::new(Cart.signals());
        task.track("position", 3.0, weight).unwrap().limit_input("force", -1.0, 1.0).unwrap();
        task.inputs[0].weight = 0.01 * weight.min(1.0);
        task.states[0].limits.high = 2.0;
        task.states[1].limits = Interval::symmetric(0.5);
        let rows = run(&Cart, &task, &[0.0; 2], 200);
        assert!(
            rows.iter().all(|row| row.state[0] <= 2.0 && row.state[1].abs() <= 0.5),
            "{weight}"
        );
        assert!(rows[199].state[0] > 1.95, "{weight}: {}", rows[199].state[0]);
    }
}

#[test]
fn wrong_settings_are_refused_by_name() {
    let task = Point::PLAIN.task([0.0; 2], 1.0);
    let refusal = |settings| Mppi::new(&Point::PLAIN, &task, settings).err().unwrap().to_string();
    let default = Settings::default;
    assert!(refusal(Settings { horizon: 0, ..default() }).contains("the horizon"));
    assert!(
        refusal(Settings { horizon: 9000, samples: 900_000, ..default() })
            .contains("over the limit")
    );
    assert!(refusal(Settings { discount: 1.5, ..default() }).contains("the discount"));
    assert!(refusal(Settings { tube_weight: 1.0, ..default() }).contains("carries a tube"));
    assert!(
        refusal(among(vec![Obstacle::Disc { centre: [0.0; 2], radius: -1.0 }]))
            .contains("obstacle 1")
    );
}
