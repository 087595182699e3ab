//! Models with delays.

use klift_core::{Measurement, Predictor, Rollout, Signals, Status, System};
use klift_mpc::{Regulator, Settings};

use crate::fixtures::*;

/// One state, input and disturbance, whose next state is a function of the window and the drive.
#[derive(Clone, Copy)]
struct Delayed(usize, fn(&[f64], &[f64]) -> f64);

impl System for Delayed {
    fn describe(&self) -> Signals {
        Signals::new(["x"], ["u"], 1.0).with_disturbances(["d"])
    }

    fn delays(&self) -> usize {
        self.0
    }

    fn predictor(&self) -> Box<dyn Predictor> {
        Box::new(*self)
    }

    fn rollout(&self) -> Box<dyn Rollout> {
        unreachable!("a regulator rolls nothing out in lanes")
    }
}

impl Predictor for Delayed {
    fn predict(&mut self, window: &[f64], drive: &[f64], next: &mut [f64]) {
        next[0] = self.1(window, drive);
    }
}

/// The states of `plant` from rest at 0, as the disturbance steps to 1 halfway.
fn respond(plant: Delayed, supervisor: &mut klift_core::Supervisor, ticks: usize) -> Vec<f64> {
    let signals = plant.describe();
    let mut window = vec![0.0; signals.window_len(plant.0)];
    let step = |tick| {
        let disturbance = f64::from(tick >= ticks / 2);
        let row = Measurement {
            state: &window[..1],
            disturbance: &[disturbance],
            ..Measurement::default()
        };
        let command = supervisor.step_with(&row);
        assert!(command.status <= Status::Warming, "{} on tick {tick}", command.status);
        let drive = [command.input[0], disturbance];
        let next = plant.1(&window, &drive);
        signals.shift_window(&mut window, &drive, &[next]);
        next
    };
    (0..ticks).map(step).collect()
}

#[test]
fn a_limit_is_kept_through_a_dead_time_longer_than_the_horizon() {
    // The input acts five ticks late, and the disturbance six.
    let plant = Delayed(6, |window, _| 0.95 * window[0] + 0.2 * window[14] + 0.05 * window[18]);
    let mut task = task(&plant, &[1.0], 0.01, 1.0);
    (task.states[0].target, task.states[0].limits.high) = (2.0, 1.0);
    for law in LAWS {
        let states =
            respond(plant, &mut supervise(&plant, &task, &exact(law, &plant).horizon(2)), 200);
        states[20..].iter().for_each(|&state| assert_near(state, 1.0, 1e-6));
    }
}

#[test]
fn a_drift_that_the_input_all_but_misses_is_left_alone() {
    let plant = Delayed(0, |window, drive| 0.9 * window[0] + 0.1 * drive[0] + 0.05 * drive[1]);
    // The same plant, times (z − 1), and times a (z − 1.002) that does not quite cancel.
    let models = [
        Delayed(1, |w, drive| 1.9 * w[0] - 0.9 * w[1] + 0.1 * (drive[0] - w[2])),
        Delayed(1, |w, drive| 1.902 * w[0] - 0.9018 * w[1] + 0.1 * (drive[0] - 1.00201 * w[2])),
    ];
    for model in models {
        let mut task = task(&model, &[1.0], 0.1, 5.0);
        task.states[0].target = 1.0;
        assert!(Regulator::new(&model, &task, &Settings::lqr()).unwrap().gain().max_abs() < 20.0);
        for law in [klift_mpc::Law::Lqr, klift_mpc::Law::Mpc] {
            let states = respond(
                plant,
                &mut supervise(&model, &task, &Settings::new(law).offset_free()),
                1000,
            );
            assert_near(states[499], 1.0, 2.5e-3);
            assert_near(states[999], 1.0, 2.5e-3);
        }
    }
}
