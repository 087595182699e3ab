//! Sampling within the input and rate limits.

use klift_core::{Dynamics, Initial, Interval, Status, Task};
use klift_mppi::{Noise, Settings};

use crate::machines::{DT, Point};
use crate::{close, diagnostic, run, supervise};

#[test]
fn an_input_with_no_spread_stays_exactly_where_it_was() {
    let mut task = Point::PLAIN.task([1.0, 1.0], 1.0);
    task.inputs[1].initial = Initial::Value(0.25);
    let noise = Noise { spread: Some(vec![0.5, 0.0]), ..Noise::default() };
    let mut supervisor = supervise(&Point::PLAIN, &task, Settings { noise, ..Settings::default() });
    let rows: Vec<_> = close(&Point::PLAIN, &mut supervisor, &[0.0; 2]).take(100).collect();
    assert!(rows.iter().all(|row| row.input[1] == 0.25));
    assert!((rows[99].state[0] - 1.0).abs() < 0.1);
}

#[test]
fn a_rate_limit_holds_from_the_first_tick_and_through_a_fallback() {
    let mut task = Point::PLAIN.task([100.0, 0.0], 1.0);
    task.inputs[0].rate = Interval::symmetric(0.1);
    let mut supervisor = supervise(&Point::PLAIN, &task, Settings::default());
    let mut inputs = vec![0.0];
    for tick in 0..60 {
        let x = if (30..36).contains(&tick) { f64::NAN } else { 0.0 };
        inputs.push(supervisor.step(&[x, 0.0]).input[0]);
    }
    assert!(inputs.windows(2).all(|pair| (pair[1] - pair[0]).abs() <= 0.1 * DT));
    assert!(inputs[30] > 0.14 && inputs[36] < inputs[30] && inputs[60] > inputs[36] + 0.11);
}

#[test]
fn lopsided_rates_reach_a_speed_and_keep_it() {
    /// A speed that is whatever was last commanded.
    #[derive(Clone)]
    struct Servo;

    impl Dynamics for Servo {
        fn signals(&self) -> klift_core::Signals {
            klift_core::Signals::new(["speed"], ["command"], DT)
        }

        fn step<R: klift_core::Real>(&self, _: &[R], drive: &[R], next: &mut [R]) {
            next[0] = drive[0];
        }
    }

    let mut task = Task::new(Servo.signals());
    task.track("speed", 0.5, 1.0).unwrap().limit_input("command", -1.0, 1.0).unwrap();
    task.inputs[0].rate = Interval::new(-2.0, 0.2);
    let rows = run(&Servo, &task, &[0.0], 200);
    assert!(rows[79..].iter().all(|row| (0.45..0.55).contains(&row.state[0])));
}

#[test]
fn a_far_goal_is_approached_at_the_limit_whatever_that_is() {
    for limit in [0.5, 1.0, 10.0] {
        let rows = run(&Point::PLAIN, &Point::PLAIN.task([1e4, 0.0], limit), &[0.0; 2], 60);
        let cruise = rows[20..].iter().map(|row| row.input[0]).sum::<f64>() / 40.0;
        assert!(cruise >= 0.95 * limit, "{cruise} of {limit}");
    }
}

#[test]
fn default_spreads_follow_the_ranges_and_the_sampling_is_reported() {
    let geared = Point { gain: [1.0, 10.0], drift: 0.0 };
    let (plain_task, mut geared_task) =
        (Point::PLAIN.task([1.0; 2], 2.0), geared.task([1.0; 2], 2.0));
    geared_task.limit_input("v", -0.2, 0.2).unwrap();
    let first = |machine: &Point, task| {
        let mut supervisor = supervise(machine, task, Settings::default());
        let input = supervisor.step(&[0.0; 2]).input[1];
        assert!((0.001..0.5).contains(&diagnostic(&supervisor, "clipped_share")));
        assert!((diagnostic(&supervisor, "effective_samples") - 15.0).abs() < 1.5);
        input
    };
    assert!((first(&Point::PLAIN, &plain_task) / first(&geared, &geared_task) - 10.0).abs() < 0.01);
}

#[test]
fn a_flat_cost_leaves_the_input_where_it_is() {
    let mut task = Point::PLAIN.task([0.0; 2], 1.0);
    task.states.iter_mut().for_each(|state| state.weight = 0.0);
    task.inputs.iter_mut().for_each(|input| input.weight = 0.0);
    let rows = run(&Point::PLAIN, &task, &[0.0; 2], 1000);
    assert!((rows.iter().map(|row| row.input[0]).sum::<f64>() / 1000.0).abs() < 0.05);
    assert!(rows.iter().all(|row| row.status == Status::Ok));
}
