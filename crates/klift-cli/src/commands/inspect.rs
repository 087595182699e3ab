//! `klift inspect`.

use std::path::PathBuf;

use klift_workflow::{Error, ModelSummary, SignalSummary, inspect, load_model};

use crate::print::{self, Format, counted, figure};

/// How many features the text names. The JSON names them all.
const LISTED_FEATURES: usize = 40;

const EXAMPLES: &str = "\
Examples:
  klift inspect robot.json
  klift inspect robot.json --json";

/// Describe a model: its form, signals, logged ranges and features
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    /// A model file from `klift fit`
    model: PathBuf,
    #[command(flatten)]
    format: Format,
}

pub(crate) fn run(Arguments { model, format }: Arguments) -> Result<(), Error> {
    format.print(&inspect(&load_model(&model)?), describe, None)
}

fn describe(model: &ModelSummary) -> String {
    let (listed, rest) = model.features.split_at(model.features.len().min(LISTED_FEATURES));
    let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
    let column =
        |name: &Option<String>| name.as_ref().map_or("none".to_owned(), |name| format!("`{name}`"));
    format!(
        "{}\n\nFeatures: {}{more}\nLogs: time column {}, episode column {}, input shift {}, warm-up {}{}",
        overview(model),
        print::printable(listed.join(", ")),
        column(&model.columns.time),
        column(&model.columns.episode),
        model.columns.input_shift,
        counted(model.warmup, "row"),
        gain_criterion(model),
    )
}

/// A further line with the verdict, if there is one.
pub(super) fn gain_criterion(model: &ModelSummary) -> String {
    let line = |text| format!("\nGain criterion: {}.", print::printable(text));
    model.gain_criterion.clone().map(line).unwrap_or_default()
}

/// The model's shape, and a table of its signals.
fn overview(model: &ModelSummary) -> String {
    let roles =
        [("state", &model.states), ("input", &model.inputs), ("disturbance", &model.disturbances)];
    let rows = roles
        .into_iter()
        .flat_map(|(role, signals)| signals.iter().map(move |signal| row(role, signal)));
    format!(
        "Model: {}, lift {}, input lift {}, {}, {}, sample time {} s\n\n{}",
        model.form,
        model.lift,
        model.input_lift,
        counted(model.delays, "delay"),
        counted(model.features.len(), "feature"),
        model.dt,
        print::table(["signal", "role", "min", "max", "deviation", "one-step error"], 2, rows)
    )
}

fn row(role: &str, signal: &SignalSummary) -> [String; 6] {
    let marks = [(true, role), (signal.angle, "angle"), (signal.invariant, "invariant")];
    let marks: Vec<_> =
        marks.into_iter().filter_map(|(holds, mark)| holds.then_some(mark)).collect();
    let cell = |value: Option<f64>| value.map(figure).unwrap_or_default();
    [
        signal.name.clone(),
        marks.join(", "),
        cell(signal.logged.map(|logged| logged.min)),
        cell(signal.logged.map(|logged| logged.max)),
        cell(signal.logged.map(|logged| logged.deviation)),
        cell(signal.residual),
    ]
}
