//! What every tick promises.

use klift_core::{Interval, Status};
use klift_mppi::{Obstacle, Obstacles, Settings};

use crate::machines::{DT, Point};
use crate::{close, diagnostic, supervise};

#[test]
fn any_number_of_threads_gives_the_same_bits_and_another_seed_does_not() {
    let inputs = |threads, seed| {
        let settings = Settings { threads, seed, samples: 1000, ..Settings::default() };
        let mut supervisor =
            supervise(&Point::PLAIN, &Point::PLAIN.task([0.2, -0.1], 1.0), settings);
        close(&Point::PLAIN, &mut supervisor, &[0.0; 2])
            .take(30)
            .map(|row| row.input)
            .collect::<Vec<_>>()
    };
    assert_eq!(inputs(1, 7), inputs(2, 7));
    assert_eq!(inputs(1, 7), inputs(5, 7));
    assert_ne!(inputs(1, 7), inputs(1, 8));
}

#[test]
fn wild_measurements_get_bounded_answers_without_allocation_and_leave_no_trace() {
    let mut task = Point::PLAIN.task([1.0; 2], 1.0);
    task.states[0].limits = Interval::symmetric(3.0);
    let shapes = vec![Obstacle::Disc { centre: [-2.0; 2], radius: 0.5 }];
    let obstacles = Some(Obstacles::new("x", "y", shapes));
    for samples in [1, 65, 1024] {
        let settings = Settings { samples, obstacles: obstacles.clone(), ..Settings::default() };
        let mut supervisor = supervise(&Point::PLAIN, &task, settings);
        let allocations = allocation_counter::measure(|| {
            for x in [0.0, 1e300, f64::NAN, 0.0, -1e20, 5e-324, 0.0, 1e6, 0.0] {
                assert!(supervisor.step(&[x, 0.0]).input.iter().all(|input| input.abs() <= 1.0));
            }
        });
        assert_eq!(allocations.count_total, 0);
        let last = close(&Point::PLAIN, &mut supervisor, &[0.0; 2]).nth(150).unwrap();
        assert_eq!(last.status, Status::Ok);
        assert!(samples == 1 || (last.state[0] - 1.0).abs() < 0.02, "{samples}: {:?}", last.state);
    }
}

#[test]
fn the_reported_terms_are_those_of_the_plan() {
    let mut task = Point::PLAIN.task([3.0, 0.0], 1.0);
    (task.inputs[0].weight, task.inputs[0].change_weight) = (0.2, 0.05);
    task.limit_input("v", 0.0, 0.0).unwrap();
    let terminal = klift_mppi::Terminal::Weight(4.0);
    let mut supervisor =
        supervise(&Point::PLAIN, &task, Settings { horizon: 1, terminal, ..Settings::default() });
    let input = supervisor.step(&[1.0, 0.0]).input[0];
    for (name, expected) in [
        ("cost.state", 4.0 * (1.0 + DT * input - 3.0).powi(2)),
        ("cost.input", 0.2 * input * input),
        ("cost.change", 0.05 * input * input),
    ] {
        assert!((diagnostic(&supervisor, name) / expected - 1.0).abs() < 1e-4, "{name}");
    }
}
