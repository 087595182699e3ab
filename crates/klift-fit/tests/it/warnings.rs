//! Each warning fires on the log that it is for, and none on a good one.

use std::assert_matches;

use klift_core::{Episode, Matrix, Signals};
use klift_fit::{Error, Settings, Warning, fit};
use klift_model::Form;

use crate::logs::*;

fn warnings(log: &[Episode]) -> Vec<Warning> {
    fit(&scalar(), log, &Settings::default()).unwrap().report.warnings
}

/// A first-order lag under the inputs that `input` gives each row, as `sensor` measures it.
fn lag(
    mut input: impl FnMut(usize) -> f64,
    mut sensor: impl FnMut(usize, f64) -> f64,
) -> [Episode; 1] {
    let mut x = 0.0;
    record(1500, |row| {
        let (measured, u) = (sensor(row, x), input(row));
        x = 0.9 * x + 0.1 * u;
        (measured, u)
    })
}

#[test]
fn good_logs_draw_no_warning() {
    let steps = |row: usize| ((row / 60) as f64 * 2.4).sin();
    let waves = |row: usize| (1..12).map(|k| (0.013 * (k * k * row) as f64).sin()).sum();
    let mut normal = normals(4);
    for input in [&steps as &dyn Fn(usize) -> f64, &waves] {
        assert_eq!(warnings(&lag(input, |_, x| x)), []);
        assert_eq!(warnings(&lag(input, |_, x| x + 0.02 * normal())), []);
        assert_eq!(warnings(&lag(input, |_, x| (50.0 * x).round() / 50.0)), []);
    }
}

#[test]
fn white_noise_is_called_noise_and_zeros_are_an_error() {
    let (mut normal, signals) = (normals(5), Signals::new(["a", "b", "c"], [""; 0], 1.0));
    let of = |states| {
        fit(&signals, &[Episode::new(states, Matrix::zeros(50, 0)).unwrap()], &Settings::default())
    };
    assert_eq!(
        of(Matrix::from_fn(50, 3, |_, _| normal())).unwrap().report.warnings,
        [Warning::Noise]
    );
    assert_matches!(of(Matrix::zeros(50, 3)), Err(Error::NoSignal));
}

#[test]
fn an_unexcited_input_is_named() {
    let decay = Vec::from_iter((0..40).map(|row| 0.9_f64.powi(row)));
    assert_eq!(warnings(&[run(&decay, &[0.0; 40])]), [Warning::Unexcited("u".to_owned())]);
}

#[test]
fn the_share_that_feedback_leaves_is_measured() {
    let (mut normal, mut x) = (normals(6), 0.0);
    let log = record(4000, |_| {
        let (measured, u) = (x, -0.5 * x + 0.05 * normal());
        x = 1.1 * x + u + normal();
        (measured, u)
    });
    // The closed loop's pole is 0.6, so the state's deviation is 1.25 and the input's half that.
    let Warning::Feedback { share, .. } = warnings(&log)[0] else { panic!("{:?}", warnings(&log)) };
    assert_near([share], [0.05 / 0.625], 0.005);
}

#[test]
fn an_input_that_is_a_row_late_is_named() {
    for (noise, hold) in [(0.0, 1), (0.0, 3), (0.01, 1)] {
        let (mut normal, mut held) = (normals(7), 0.0);
        let mut sensor = normals(8);
        let input = |row: usize| {
            held = if row.is_multiple_of(hold) { normal() } else { held };
            held
        };
        let [log] = lag(input, |_, x| x + noise * sensor());
        let late = run(&log.states().as_slice()[1..], &log.drives().as_slice()[..log.len() - 1]);
        assert!(warnings(&[late]).contains(&Warning::LateInput("u".to_owned())));
    }
}

#[test]
fn a_sensor_that_is_slower_than_the_log_is_named() {
    let (mut normal, mut held) = (normals(9), 0.0);
    let sensor = |row: usize, x| {
        held = if row.is_multiple_of(2) { x } else { held };
        held
    };
    let found = warnings(&lag(|_| normal(), sensor));
    let Warning::HeldRows { share, .. } = found[0] else { panic!("{found:?}") };
    assert_near([share], [0.5], 0.01);
}

#[test]
fn a_dead_time_past_the_cap_on_delays_is_named() {
    let mut recent = [0.0; 7];
    let log = driven(1500, 0.0, |x, u| {
        recent.rotate_right(1);
        recent[0] = u;
        0.5 * x + recent.iter().sum::<f64>()
    });
    let capped = fit(&scalar(), &log, &Settings { max_delays: Some(3), ..Settings::default() });
    assert!(capped.unwrap().report.warnings.contains(&Warning::DelayCap(3)));
    assert_eq!(warnings(&log), []);
}

#[test]
fn models_that_a_slow_input_cannot_tell_apart_are_said_to_disagree() {
    // Two slow sines leave the response to a sudden input open.
    let (mut normal, mut x) = (normals(10), [0.0; 2]);
    let log = record(1500, |row| {
        let (measured, u) =
            (x[1] + 0.01 * normal(), (0.02 * row as f64).sin() + (0.031 * row as f64).sin());
        x = [0.7 * x[0] + 0.3 * u, 0.7 * x[1] + 0.3 * x[0]];
        (measured, u)
    });
    let found = fit(&scalar(), &log, &Settings { horizon: Some(5), ..Settings::default() })
        .unwrap()
        .report
        .warnings;
    assert!(
        found.iter().any(|warning| matches!(warning, Warning::Disagreement { .. })),
        "{found:?}"
    );
}

#[test]
fn an_unstable_model_of_a_bounded_machine_is_named() {
    // A point turns at a commanded rate. A model that is linear in that rate spirals outward.
    let (rates, mut angle) = ([0.1, -0.8, 0.3, 0.8, -0.2], 0.0_f64);
    let rates = Matrix::from_fn(1000, 1, |row, _| rates[row / 200]);
    let points = rates.column(0).map(|rate| {
        angle += rate;
        <[f64; 2]>::from((angle - rate).sin_cos())
    });
    let log = [Episode::new(Matrix::from_rows(&Vec::from_iter(points)), rates).unwrap()];
    let settings = Settings {
        form: Some(Form::Bilinear),
        lift: Some(Default::default()),
        input_lift: Some(Default::default()),
        delays: Some(0),
        horizon: Some(1),
        ..Settings::default()
    };
    let found =
        fit(&Signals::new(["x", "y"], ["u"], 1.0), &log, &settings).unwrap().report.warnings;
    assert!(found.iter().any(|warning| matches!(warning, Warning::Unstable(_))), "{found:?}");
}

#[test]
fn degrees_that_change_slowly_are_refused_and_unwrapped_radians_are_not() {
    let signals = Signals::new(["x", "yaw"], ["speed", "turn"], 0.01);
    let signals = signals.with_angles(["yaw"]).unwrap().with_invariant(["x"]).unwrap();
    let drive = |unit: f64, steering: f64| {
        let (mut normal, mut x, mut yaw) = (normals(2), 0.0, 0.0_f64);
        let (mut states, mut inputs) = (Matrix::zeros(0, 2), Matrix::zeros(0, 2));
        for _ in 0..2000 {
            let (speed, turn) = (1.0 + normal(), 1.0 + 0.5 * normal());
            states.push_row(&[x + 1e-3 * normal(), unit * yaw]);
            inputs.push_row(&[speed, turn]);
            (x, yaw) = (x + 0.01 * speed * (steering * yaw).cos(), yaw + 0.005 * turn);
        }
        let (lift, delays) = (Some(Default::default()), Some(0));
        let settings = Settings { lift, delays, one_step: true, ..Settings::default() };
        fit(&signals, &[Episode::new(states, inputs).unwrap()], &settings)
            .map(|fitted| fitted.report.warnings.contains(&Warning::MaybeDegrees("yaw".into())))
    };
    let degrees = 1.0_f64.to_degrees();
    assert_matches!(drive(degrees, 1.0), Err(Error::Degrees(name)) if name == "yaw");
    assert!(!drive(1.0, 1.0).unwrap());
    assert!(drive(1.0, 0.0).unwrap(), "an angle that affects nothing shows no unit");
}
