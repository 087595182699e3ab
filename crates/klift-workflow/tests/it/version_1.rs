//! Files of format version 1, which every later release must load and understand as before.
//!
//! They are never written anew. A change that fails here needs a new version and a reader for both.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use klift_core::{Episode, Matrix, Measurement, Real, Supervisor};
use klift_lift::{Features, Function};
use klift_model::Model;
use klift_workflow::{TaskFile, load_model, resume_checkpoint};
use serde_json::Value;

/// Allows for another processor's rounding.
const TOLERANCE: f64 = 1e-7;

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/version-1").join(name)
}

fn json(name: &str) -> Value {
    serde_json::from_slice(&fs::read(path(name)).unwrap()).unwrap()
}

#[track_caller]
fn assert_as_recorded(name: &str, found: &[f64]) {
    let recorded: Vec<f64> = serde_json::from_value(json("recorded.json")[name].take()).unwrap();
    let is_near = |(found, recorded): (&f64, &f64)| (found - recorded).abs() < TOLERANCE;
    assert!(
        found.len() == recorded.len() && found.iter().zip(&recorded).all(is_near),
        "{name}: {found:?}"
    );
}

/// The user's code that `bilinear.json` names.
struct Drag;

impl Features for Drag {
    fn name(&self) -> String {
        "drag".into()
    }

    fn arguments(&self) -> Vec<String> {
        vec!["v".into()]
    }

    fn features(&self) -> Vec<String> {
        vec!["v^3".into()]
    }

    fn evaluate<R: Real>(&self, arguments: &[R], features: &mut [R]) {
        features[0] = arguments[0].square() * arguments[0];
    }
}

/// The last state of a prediction in which the input drives `v` to the end of its range.
fn prediction(model: &Model) -> Vec<f64> {
    let states = Matrix::from_fn(13, 3, |row, col| 0.1 * (row + col) as f64);
    let drives = Matrix::from_fn(12, 2, |row, col| if col == 0 { 1.9 } else { 0.02 * row as f64 });
    let predicted = model.predict(&Episode::new(states, drives).unwrap(), 2).unwrap();
    [predicted.row(3), predicted.row(12)].concat()
}

/// Between them they hold every form, every kind of term, and every optional field.
#[test]
fn models_load_whole_and_predict_as_they_did() {
    let with_function =
        Model::read_with(File::open(path("bilinear.json")).unwrap(), &[Function::new(Drag)]);
    for (name, model) in [
        ("linear.json", load_model(&path("linear.json")).unwrap()),
        ("bilinear.json", with_function.unwrap()),
        ("relifted.json", load_model(&path("relifted.json")).unwrap()),
    ] {
        assert_as_recorded(name, &prediction(&model));
        let mut written = Vec::new();
        model.write(&mut written).unwrap();
        assert_eq!(serde_json::from_slice::<Value>(&written).unwrap(), json(name));
    }
}

fn supervisor(name: &str) -> Supervisor {
    TaskFile::load(&path(&format!("{name}.toml"))).unwrap().set_up().unwrap().supervisor
}

fn answers(supervisor: &mut Supervisor) -> Vec<f64> {
    let signals = supervisor.task().signals.clone();
    let answer = |tick| {
        let state = vec![0.3 - 0.001 * f64::from(tick); signals.states.len()];
        let disturbance = vec![0.1; signals.disturbances.len()];
        supervisor
            .step_with(&Measurement {
                state: &state,
                disturbance: &disturbance,
                ..Measurement::default()
            })
            .input[0]
    };
    (0..6).map(answer).collect()
}

#[test]
fn checkpoints_resume_and_answer_as_they_did() {
    for name in ["warm", "cold"] {
        let mut resumed = supervisor(name);
        resume_checkpoint(&mut resumed, &path(&format!("{name}.checkpoint.json"))).unwrap();
        let found = answers(&mut resumed);
        assert_as_recorded(name, &found);
        assert_ne!(found, answers(&mut supervisor(name)));
    }
}
