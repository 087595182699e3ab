//! Reading, fitting and training.

use std::hint::black_box;
use std::ops::ControlFlow;

use klift_core::{Episode, Signals, System};
use klift_data::{Layout, LogReader, TableWriter};
use klift_fit::{Structure, Training, least_squares, train};
use klift_model::Form;
use klift_plants::{Drone, Plant};

use crate::problems::{numbered_signals, uniform};
use crate::{Job, Result, Workload};

const ROWS: usize = 200_000;
const TRAINING_HORIZON: usize = 15;

pub(crate) fn workloads() -> Vec<Workload> {
    vec![
        Workload::new("fit/200k", fits).against("fit-200k"),
        Workload::new("read/200k", reads).against("read-200k"),
        Workload::new("train/drone", trainings).against("train-drone"),
    ]
}

/// Six states and two inputs.
fn long_log() -> Result<(Signals, [Episode; 1])> {
    Ok((numbered_signals(6, 2), [Episode::new(uniform(ROWS, 6), uniform(ROWS, 2))?]))
}

/// Lifting to the 84 monomials up to degree 3, and fitting.
fn fits() -> Result<Job> {
    let (signals, log) = long_log()?;
    let structure = Structure { lift: "poly:3".parse()?, ..Structure::new(Form::Linear) };
    Ok(Box::new(move || {
        _ = black_box(least_squares(&signals, &log, &structure).expect("the log is rich"));
    }))
}

/// From CSV text at full precision to episodes.
fn reads() -> Result<Job> {
    let ((signals, log), mut text) = (long_log()?, Vec::new());
    TableWriter::write_log(&mut text, &signals, &log)?;
    let states = signals.states.iter().map(|state| state.name.clone());
    let layout = Layout { time: Some("t".into()), ..Layout::new(states, signals.inputs.clone()) };
    let read = move || -> Result<_> {
        let mut reader = LogReader::new(layout.clone())?;
        reader.read("log.csv", &text[..])?;
        Ok(reader.finish()?)
    };
    Ok(Box::new(move || _ = black_box(read().expect("the log is well formed"))))
}

/// 4,000 steps of 64 rollouts at a lifted size of 13, with the least-squares start included.
fn trainings() -> Result<Job> {
    let (drone, signals) = (Drone::Euler, Drone::Euler.describe());
    let log = |episodes, seed| drone.excitation().episodes(episodes).record(&drone, seed);
    let (training, held_out) = (log(4000, 0)?, log(250, 1)?);
    let deep = Structure { lift: "deep:8".parse()?, ..Structure::new(Form::Bilinear) };
    let (settings, go_on) = (Training::new(TRAINING_HORIZON), |_| ControlFlow::Continue(()));
    Ok(Box::new(move || {
        let trained = train(&signals, [&training[..], &held_out], &deep, &settings, &go_on);
        black_box(trained.expect("it converges"));
    }))
}
