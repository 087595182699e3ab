//! Four real logs, each by its own protocol, through the jobs that the command line runs.
//!
//! A fit is told only the columns' roles, the sample time, the horizon, and what its protocol
//! dictates. It never sees the test rows.

use std::path::{Path, PathBuf};
use std::time::Instant;

use klift_core::Episode;
use klift_data::{Layout, LogReader};
use klift_fit::Settings;
use klift_model::{Form, GainCriterion, Model, Verdict};
use klift_workflow::{fit_logs, no_progress, validate_logs};

use super::{Case, Check};
use crate::Result;

const FIT_SECONDS: f64 = 30.0;
/// The rows that a free run takes as known.
const FREE_RUN_WARMUP: usize = 50;
/// The horizon that a fit is given where the test is one long free run.
const FREE_RUN_HORIZON: usize = 1000;
/// A window of the Husky log has these known rows, and then so many steps.
const HUSKY_WARMUP: usize = 8;
const HUSKY_STEPS: usize = 32;
const QUBE_STEPS: usize = 50;
const MILLI: f64 = 1e3;

pub(super) fn run(folder: &Path) -> Result<Vec<Case>> {
    std::fs::read_dir(folder)?;
    let case = |name: &str, checks| Case { name: name.to_owned(), checks };
    Ok(vec![
        case("Silverbox", silverbox(&folder.join("silverbox/SNLS80mV.csv"))),
        case("Cascaded tanks", tanks(&folder.join("cascaded_tanks/dataBenchmark.csv"))),
        case("Husky", husky(&folder.join("drive_husky/husky.csv"))),
        case("Husky, lift none, 3 delays", husky_forms(&folder.join("drive_husky/husky.csv"))),
        case("QUBE", qube(&folder.join("qube_servo"))),
    ])
}

/// The benchmark's own split, with the input moved one row earlier.
fn silverbox(log: &Path) -> Result<Vec<Check>> {
    let layout = Layout { dt: Some(1.0 / 610.35), input_shift: 1, ..Layout::new(["V2"], ["V1"]) };
    let (model, time) = fit(log, &rows(&layout, "40650:105712")?, over(FREE_RUN_HORIZON))?;
    let error = free_run(&model, &read(log, rows(&layout, "105712:127400")?)?)?;
    Ok(vec![Check { what: "multisine free run (mV)", value: MILLI * error, limit: 0.30 }, time])
}

/// The two experiments stand side by side in one file.
fn tanks(log: &Path) -> Result<Vec<Check>> {
    let layout = |state, input| Layout { dt: Some(4.0), ..Layout::new([state], [input]) };
    let (model, time) = fit(log, &layout("yEst", "uEst"), over(FREE_RUN_HORIZON))?;
    let error = free_run(&model, &read(log, layout("yVal", "uVal"))?)?;
    Ok(vec![Check { what: "free run (V)", value: error, limit: 0.40 }, time])
}

fn husky(log: &Path) -> Result<Vec<Check>> {
    let (error, time, model) =
        husky_error(log, Settings { max_delays: Some(HUSKY_WARMUP - 1), ..over(HUSKY_STEPS) })?;
    let verdict = model.evidence().criterion.as_ref().map(GainCriterion::verdict);
    if verdict != Some(Verdict::BilinearNeeded) {
        return Err(format!("the gain criterion's verdict is {verdict:?}").into());
    }
    Ok(vec![Check { what: "final position (m)", value: error, limit: 0.26 }, time])
}

/// A wheeled robot needs the bilinear form: the linear one is at least twice as wrong.
fn husky_forms(log: &Path) -> Result<Vec<Check>> {
    let error = |form| {
        let lift = Some(Default::default());
        husky_error(log, Settings { form: Some(form), lift, delays: Some(3), ..over(HUSKY_STEPS) })
    };
    let (bilinear, linear) = (error(Form::Bilinear)?.0, error(Form::Linear)?.0);
    Ok(vec![
        Check { what: "bilinear final position (m)", value: bilinear, limit: 0.31 },
        Check { what: "bilinear ÷ linear", value: bilinear / linear, limit: 0.5 },
    ])
}

/// Trains on the first 420 windows of 40 rows, and measures the position at the end of the others.
fn husky_error(log: &Path, settings: Settings) -> Result<(f64, Check, Model)> {
    let layout = Layout {
        dt: Some(0.05),
        episode: Some("window".into()),
        angles: vec!["yaw".into()],
        invariant: vec!["x".into(), "y".into()],
        ..Layout::new(["x", "y", "yaw"], ["cmd_left", "cmd_right"])
    };
    let (model, time) = fit(log, &rows(&layout, ":16800")?, settings)?;
    let mut distances = Vec::new();
    for window in read(log, rows(&layout, "16800:")?)? {
        let (predicted, last) = (model.predict(&window, HUSKY_WARMUP)?, window.len() - 1);
        let [x, y] = [0, 1].map(|axis| predicted[(last, axis)] - window.states()[(last, axis)]);
        distances.push(x.hypot(y));
    }
    Ok((rms(&distances), time, model))
}

/// The first file trains and the second tests, each from its row 500. The error is the distance in
/// the plane of the two angles.
fn qube(folder: &Path) -> Result<Vec<Check>> {
    let [training, test]: [PathBuf; 2] =
        ["20230828T150615_434_696_394", "20230828T164508_818_190_982"]
            .map(|name| folder.join(format!("qube_{name}.csv")));
    let layout = Layout::new(["theta", "alpha"], ["target_theta", "target_alpha", "feedforward"]);
    let layout = rows(&Layout { dt: Some(0.002), ..layout }, "500:")?;
    let (model, time) = fit(&training, &layout, over(QUBE_STEPS))?;
    let errors =
        validate_logs(&model, &[test], &layout, Some(QUBE_STEPS), &no_progress)?.summary.errors;
    let error = errors.states[0].model.rms.hypot(errors.states[1].model.rms);
    Ok(vec![
        Check { what: "distance over 50 steps (mrad)", value: MILLI * error, limit: 6.5 },
        time,
    ])
}

fn over(horizon: usize) -> Settings {
    Settings { horizon: Some(horizon), ..Settings::default() }
}

fn rows(layout: &Layout, rows: &str) -> Result<Layout> {
    Ok(Layout { rows: rows.parse()?, ..layout.clone() })
}

fn fit(log: &Path, layout: &Layout, settings: Settings) -> Result<(Model, Check)> {
    let start = Instant::now();
    let model = fit_logs(&[log], layout, &settings, &no_progress)?.model;
    Ok((model, Check { what: "fit (s)", value: start.elapsed().as_secs_f64(), limit: FIT_SECONDS }))
}

fn read(log: &Path, layout: Layout) -> Result<Vec<Episode>> {
    let mut reader = LogReader::new(layout)?;
    reader.read(&log.display().to_string(), std::fs::File::open(log)?)?;
    Ok(reader.finish()?.episodes)
}

/// The error of a model of one state that runs freely after the warm-up.
fn free_run(model: &Model, episodes: &[Episode]) -> Result<f64> {
    let mut errors = Vec::new();
    for episode in episodes {
        let predicted = model.predict(episode, FREE_RUN_WARMUP)?;
        let pairs = predicted.column(0).zip(episode.states().column(0)).skip(FREE_RUN_WARMUP);
        errors.extend(pairs.map(|(predicted, measured)| predicted - measured));
    }
    Ok(rms(&errors))
}

fn rms(values: &[f64]) -> f64 {
    klift_core::dense::norm(values) / (values.len() as f64).sqrt()
}
