//! The horizon on an unstable machine.

use klift_core::{Dynamics, Real, Signals, Task};
use klift_mppi::{Mppi, Settings, Terminal};

use crate::{close, supervise};

/// `x⁺ = growth·x + u`.
#[derive(Clone)]
struct Growing(f64);

impl Dynamics for Growing {
    fn signals(&self) -> Signals {
        Signals::new(["x"], ["u"], 1.0)
    }

    fn step<R: Real>(&self, state: &[R], drive: &[R], next: &mut [R]) {
        next[0] = state[0] * self.0 + drive[0];
    }
}

fn task() -> Task {
    let mut task = Task::new(Growing(1.0).signals());
    task.track("x", 0.0, 1.0).unwrap().limit_input("u", -1.0, 1.0).unwrap();
    task
}

fn long() -> Settings {
    Settings { horizon: 200, ..Settings::default() }
}

#[test]
fn the_horizon_ends_where_an_error_has_grown_too_much() {
    let horizon =
        |growth, settings| Mppi::new(&Growing(growth), &task(), settings).unwrap().horizon();
    // 1.2³⁴ = 492, and 1.2³⁵ = 591.
    assert_eq!([1.2, -1.2].map(|growth| horizon(growth, long())), [34; 2]);
    // Past 40 steps less growth is borne: 1.12⁴⁰ = 93, and 1.05⁸⁰ = 49.6.
    assert_eq!([1.12, 1.05].map(|growth| horizon(growth, long())), [40, 80]);
    assert_eq!([0.5, 1.0, 1.01].map(|growth| horizon(growth, long())), [200; 3]);
    assert_eq!(horizon(50.0, long()), 10);
    assert_eq!(horizon(1.2, Settings { discount: 0.6, ..long() }), 200);
    assert_eq!(horizon(1.2, Settings { terminal: Terminal::Weight(1.0), ..long() }), 200);
}

#[test]
fn a_horizon_that_is_far_too_long_still_holds_an_unstable_machine() {
    let mut supervisor = supervise(&Growing(1.2), &task(), long());
    let rows = close(&Growing(1.2), &mut supervisor, &[2.0]);
    assert!(rows.skip(50).take(50).all(|row| row.state[0].abs() < 0.05));
}
