//! `klift fit`.

use std::path::PathBuf;
use std::str::FromStr;

use clap::ArgGroup;
use klift_data::{Layout, RowRange};
use klift_fit::{Reduction, Settings};
use klift_lift::Spec;
use klift_model::{Form, InputLift};
use klift_workflow::{Error, FitSummary, Output, fit_logs};

use super::inspect::gain_criterion;
use crate::print::{self, Format, counted};
use crate::progress::with_bar;

const EXAMPLES: &str = "\
Examples:
  klift fit run.csv --state level --input pump --dt 4 -o tank.json
  klift fit monday.csv tuesday.csv --state x,y,yaw --input left,right --time t \\
      --angle yaw --invariant x,y -o robot.json
  zcat run.csv.gz | klift fit - --state x --input u --time t --lift poly:3 --delays 2 -o m.json";

/// Learn a model from logs
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    /// Tables with named columns; `-` is standard input
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,
    /// The model file to write or replace
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Write a page with the predictions, the errors, the residuals and the eigenvalues
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
    #[command(flatten, next_help_heading = "Columns")]
    columns: Columns,
    #[command(flatten, next_help_heading = "Model (what is not given is auto)")]
    choices: Choices,
}

#[derive(clap::Args)]
#[command(group = ArgGroup::new("clock").args(["time", "dt"]).required(true).multiple(true))]
struct Columns {
    /// What is measured
    #[arg(long, required = true, value_name = "NAMES", value_delimiter = ',', value_parser = name)]
    state: Vec<String>,
    /// What is commanded; a row holds the input applied from it to the next
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = name)]
    input: Vec<String>,
    /// What is measured and acts on the machine, but is never commanded
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = name)]
    disturbance: Vec<String>,
    /// Time stamps, in seconds or as dates; they give the sample time and reveal gaps
    #[arg(long, value_name = "COLUMN")]
    time: Option<String>,
    /// The sample time
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
    dt: Option<f64>,
    /// A new episode starts where this changes
    #[arg(long, value_name = "COLUMN")]
    episode: Option<String>,
    /// States in radians, wrapped or not
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = name)]
    angle: Vec<String>,
    /// States whose value does not affect the dynamics, such as position
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = name)]
    invariant: Vec<String>,
    /// How many rows late the input columns are
    #[arg(long, value_name = "N", default_value_t = 0, allow_negative_numbers = true)]
    input_shift: usize,
    /// Read only these rows of each log, counted from 0 and without the end
    #[arg(long, value_name = "START:END")]
    rows: Option<RowRange>,
}

#[derive(clap::Args)]
struct Choices {
    /// linear, bilinear or relifted
    #[arg(long)]
    form: Option<Auto<Form>>,
    /// The dictionary: none, or parts such as poly:3 or poly:2+rbf:40
    #[arg(long, value_name = "SPEC")]
    lift: Option<Auto<Spec>>,
    /// Input features of the bilinear and relifted forms: none or poly:2
    #[arg(long, value_name = "SPEC")]
    input_lift: Option<Auto<InputLift>>,
    /// Past states and inputs that the model sees
    #[arg(long, value_name = "N")]
    delays: Option<Auto<usize>>,
    /// The most delays that auto may choose [default: 25]
    #[arg(long, value_name = "N")]
    max_delays: Option<usize>,
    /// How far ahead the model must be good
    #[arg(long, value_name = "STEPS")]
    horizon: Option<Auto<usize>>,
    /// The regularisation; 0 turns it off
    #[arg(long, value_name = "WEIGHT")]
    ridge: Option<Auto<f64>>,
    /// Keep the least-squares weights, and do not refine them on multi-step error
    #[arg(long)]
    one_step: bool,
    /// Lower the model's rank to R, keeping the state whole. The paper's truncated SVD is svd:R,
    /// svd:tolerance=ERROR, svd:stable=ERROR or svd:margin=GAMMA
    #[arg(long, value_name = "R")]
    rank: Option<Auto<Reduction>>,
    /// Seeds every random choice
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
}

/// A value, or the word `auto`.
#[derive(Clone)]
struct Auto<T>(Option<T>);

impl<T: FromStr> FromStr for Auto<T> {
    type Err = T::Err;

    fn from_str(text: &str) -> Result<Self, T::Err> {
        if text.eq_ignore_ascii_case("auto") {
            Ok(Self(None))
        } else {
            text.parse().map(Some).map(Self)
        }
    }
}

fn given<T>(flag: Option<Auto<T>>) -> Option<T> {
    flag?.0
}

/// One name of a list, which may have a space after each comma.
fn name(text: &str) -> Result<String, &'static str> {
    Some(text.trim().to_owned())
        .filter(|name| !name.is_empty())
        .ok_or("a name is empty; write the list as x,y,z")
}

impl From<Columns> for Layout {
    fn from(columns: Columns) -> Self {
        Self {
            states: columns.state,
            inputs: columns.input,
            disturbances: columns.disturbance,
            angles: columns.angle,
            invariant: columns.invariant,
            time: columns.time,
            dt: columns.dt,
            episode: columns.episode,
            input_shift: columns.input_shift,
            rows: columns.rows.unwrap_or_default(),
        }
    }
}

impl From<Choices> for Settings {
    fn from(choices: Choices) -> Self {
        Self {
            form: given(choices.form),
            lift: given(choices.lift),
            input_lift: given(choices.input_lift),
            delays: given(choices.delays),
            max_delays: choices.max_delays,
            horizon: given(choices.horizon),
            ridge: given(choices.ridge),
            one_step: choices.one_step,
            rank: given(choices.rank),
            seed: choices.seed,
        }
    }
}

pub(crate) fn run(arguments: Arguments) -> Result<(), Error> {
    let Arguments { logs, output, report, format, columns, choices } = arguments;
    let output = Output::new(&output, &logs)?;
    let report = report.map(|path| Output::new(&path, &logs)).transpose()?;
    report.iter().try_for_each(|report| report.check_apart_from(&output))?;
    let fit = with_bar(|hook| fit_logs(&logs, &columns.into(), &choices.into(), hook))?;
    output.write(|writer| fit.model.write(writer))?;
    if let Some(report) = &report {
        let page = fit.page()?;
        report.write(|writer| writer.write_all(page.as_bytes()))?;
    }
    fit.summary.warnings.iter().for_each(print::warning);
    format.print(
        &fit.summary,
        describe,
        Some(&report.filter(Output::is_standard).unwrap_or(output)),
    )
}

fn describe(summary: &FitSummary) -> String {
    format!(
        "Model: {}\nFitted {} on {} from {} in {}, {} s apart.\n{}{}\n\n{}\n{}",
        summary.shape,
        counted(summary.regressors, "regressor"),
        counted(summary.pairs, "pair"),
        counted(summary.rows, "row"),
        counted(summary.episodes, "episode"),
        print::figure(summary.model.dt),
        summary.choice.reason,
        gain_criterion(&summary.model),
        summary.table().to_terminal(),
        summary.validation.headline(),
    )
}
