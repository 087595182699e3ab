//! The error tube as a cost and as a margin.

use klift_core::{Lanes, Predictor, Real, Rollout, Signals, Supervisor, System, Task};
use klift_mppi::{Mppi, Obstacle, Obstacles, Settings, Terminal};

use crate::machines::{DT, Point};
use crate::{close, diagnostic};

/// How far `x` and `y` may be wrong, per unit of radius.
const REACH: [f64; 2] = [0.3, 0.4];

/// The plain point, with a tube whose radius is `1 + u²` after every step.
struct Doubtful;

struct DoubtfulRollout(Box<dyn Rollout>);

impl System for Doubtful {
    fn describe(&self) -> Signals {
        Point::PLAIN.describe()
    }

    fn predictor(&self) -> Box<dyn Predictor> {
        Point::PLAIN.predictor()
    }

    fn rollout(&self) -> Box<dyn Rollout> {
        Box::new(DoubtfulRollout(Point::PLAIN.rollout()))
    }
}

impl Rollout for DoubtfulRollout {
    fn scratch_len(&self) -> usize {
        1 + self.0.scratch_len()
    }

    fn prepare(&mut self, window: &[f64], origin: &mut [f64]) {
        self.0.prepare(window, origin);
    }

    fn start(&self, state: &mut [Lanes], scratch: &mut [Lanes]) {
        self.0.start(state, &mut scratch[1..]);
    }

    fn advance(&self, step: usize, drive: &[Lanes], state: &mut [Lanes], scratch: &mut [Lanes]) {
        self.0.advance(step, drive, state, &mut scratch[1..]);
        scratch[0] = drive[0].square() + 1.0;
    }

    fn tube_reach(&self) -> Option<&[f64]> {
        Some(&REACH)
    }

    fn tube_radius<'a>(&self, scratch: &'a [Lanes]) -> &'a Lanes {
        &scratch[0]
    }
}

fn supervise(task: &Task, settings: Settings) -> Supervisor {
    let mppi = Mppi::new(&Doubtful, task, settings).unwrap();
    Supervisor::new(&Doubtful, task, Box::new(mppi)).unwrap()
}

/// Along `x` alone, towards 3.
fn task() -> Task {
    let mut task = Point::PLAIN.task([3.0, 0.0], 1.0);
    task.limit_input("v", 0.0, 0.0).unwrap();
    (task.inputs[0].weight, task.states[1].weight) = (0.0, 0.0);
    task
}

#[test]
fn the_weight_prices_the_radius_and_the_gap_is_the_worst_cost_inside_it() {
    const WEIGHT: f64 = 0.5;
    let terminal = Terminal::Weight(1.0);
    let settings = Settings { horizon: 1, terminal, tube_weight: WEIGHT, ..Settings::default() };
    let mut supervisor = supervise(&task(), settings);
    let input = (0..5).map(|_| supervisor.step(&[0.0; 2]).input[0]).last().unwrap();
    // The least of (DT·u − 3)² + WEIGHT·(1 + u²). With no weight, u would be at its limit.
    assert!((input - 3.0 * DT / (DT * DT + WEIGHT)).abs() < 0.01, "{input}");
    let (radius, error) = (1.0 + input * input, 3.0 - DT * input);
    for (name, expected) in [
        ("tube_radius", radius),
        ("cost.tube", WEIGHT * radius),
        ("model_gap", (error + REACH[0] * radius).powi(2) - error * error),
    ] {
        assert!((diagnostic(&supervisor, name) / expected - 1.0).abs() < 1e-4, "{name}");
    }
}

#[test]
fn the_margin_keeps_the_width_of_the_tube_from_limits_and_obstacles() {
    let mut limited = task();
    limited.states[0].limits.high = 2.0;
    let disc = Obstacles::new("x", "y", vec![Obstacle::Disc { centre: [3.0, 0.0], radius: 1.0 }]);
    for (task, obstacles, width) in
        [(limited, None, REACH[0]), (task(), Some(disc), REACH[0].hypot(REACH[1]))]
    {
        for (tube_margin, expected) in [(true, 2.0 - width), (false, 2.0)] {
            let (obstacles, default) = (obstacles.clone(), Settings::default());
            let mut supervisor = supervise(&task, Settings { obstacles, tube_margin, ..default });
            let end = close(&Point::PLAIN, &mut supervisor, &[0.0; 2]).nth(120).unwrap().state[0];
            assert!((expected - 0.03..=expected).contains(&end), "{end} for {expected}");
        }
    }
}
