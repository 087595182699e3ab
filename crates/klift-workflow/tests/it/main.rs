//! Tests of task files, the pipe protocol, jobs and outputs.

mod adaptive;
mod checkpoint;
mod hardening;
mod jobs;
#[cfg(unix)]
mod output;
mod pipe;
mod regulators;
mod task;
mod version_1;

use klift_core::{Episode, Matrix, Signals};
use klift_fit::Settings;
use klift_model::{Form, Model};
use klift_workflow::{Error, Setup, TaskFile, fit_episodes, no_progress};

/// A model of `x⁺ = 0.9 x + 0.1 u`, fitted to a log in which `u` stays within 1 of `centre`.
fn lag(centre: f64) -> Model {
    let drives = Matrix::from_fn(200, 1, |row, _| centre + ((row * row / 7) as f64).sin());
    let mut states = Matrix::from_rows(&[[centre]]);
    for row in 0..drives.rows() {
        states.push_row(&[0.9 * states[(row, 0)] + 0.1 * drives[(row, 0)]]);
    }
    let settings = Settings {
        form: Some(Form::Linear),
        lift: "none".parse().ok(),
        delays: Some(0),
        ..Settings::default()
    };
    let episodes = [Episode::new(states, drives).unwrap()];
    fit_episodes(&Signals::new(["x"], ["u"], 0.1), &episodes, &settings, &no_progress)
        .unwrap()
        .model
}

/// Sets up a small MPPI with these further lines of TOML.
fn set_up(model: &Model, lines: &str) -> Result<Setup, Error> {
    format!("controller = 'mppi'\nsamples = 128\n{lines}").parse::<TaskFile>()?.set_up_with(model)
}

#[track_caller]
fn assert_mentions(message: impl ToString, parts: &[&str]) {
    let message = message.to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{parts:?} not all in: {message}");
}
