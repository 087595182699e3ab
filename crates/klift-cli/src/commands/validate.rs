//! `klift validate`.

use std::path::PathBuf;

use klift_data::RowRange;
use klift_workflow::{Error, Output, ValidationSummary, layout_of, load_model, validate_logs};

use crate::print::{self, Format, counted};
use crate::progress::with_bar;

const EXAMPLES: &str = "\
The model remembers its columns. Use logs that it was not fitted to.

Examples:
  klift validate robot.json wednesday.csv
  klift validate tank.json run.csv --rows 1000: --horizon 200 --report tank.html";

/// Measure a model's multi-step error on logs, beside a linear model and holding still
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    /// A model file from `klift fit`
    model: PathBuf,
    /// Tables with the model's columns; `-` is standard input
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,
    /// How far ahead to predict; it shrinks to what the episodes allow [default: 50]
    #[arg(long, value_name = "STEPS")]
    horizon: Option<usize>,
    /// Read only these rows of each log, counted from 0 and without the end
    #[arg(long, value_name = "START:END")]
    rows: Option<RowRange>,
    /// The episode column, if it is not the one that the model remembers
    #[arg(long, value_name = "COLUMN")]
    episode: Option<String>,
    /// Write a page with the predictions, the errors, the residuals and the eigenvalues
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

pub(crate) fn run(arguments: Arguments) -> Result<(), Error> {
    let Arguments { model, logs, horizon, rows, episode, report, format } = arguments;
    let inputs: Vec<&PathBuf> = logs.iter().chain([&model]).collect();
    let report = report.map(|path| Output::new(&path, &inputs)).transpose()?;
    let model = load_model(&model)?;
    let mut layout = layout_of(&model);
    layout.rows = rows.unwrap_or_default();
    layout.episode = episode.or(layout.episode);
    let validated = with_bar(|hook| validate_logs(&model, &logs, &layout, horizon, hook))?;
    if let Some(report) = &report {
        let page = validated.page()?;
        report.write(|writer| writer.write_all(page.as_bytes()))?;
    }
    validated.summary.warnings.iter().for_each(print::warning);
    format.print(&validated.summary, describe, report.as_ref())
}

fn describe(summary: &ValidationSummary) -> String {
    format!(
        "{} from {} in {}.\n{}\n\n{}",
        counted(summary.errors.runs, "prediction"),
        counted(summary.rows, "row"),
        counted(summary.episodes, "episode"),
        summary.errors.headline(),
        summary.table().to_terminal().trim_end()
    )
}
