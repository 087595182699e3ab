//! `klift predict`.

use std::path::PathBuf;

use klift_data::RowRange;
use klift_workflow::{Error, Output, layout_of, load_model, predict};

use crate::print::{self, Format};
use crate::progress::with_bar;

const EXAMPLES: &str = "\
The model remembers its columns. The result is CSV with one row per row of the log.

Examples:
  klift predict robot.json test.csv > predicted.csv
  klift predict tank.json run.csv --rows 1000: --warmup 50 -o predicted.csv";

/// Run a model on a log's inputs, from each episode's first rows
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    /// A model file from `klift fit`
    model: PathBuf,
    /// A table with the model's columns; `-` is standard input
    log: PathBuf,
    /// Rows of each episode that are known; later states may be empty [default: the fewest that
    /// the model needs]
    #[arg(long, value_name = "N")]
    warmup: Option<usize>,
    /// Read only these rows, counted from 0 and without the end
    #[arg(long, value_name = "START:END")]
    rows: Option<RowRange>,
    /// The episode column, if it is not the one that the model remembers
    #[arg(long, value_name = "COLUMN")]
    episode: Option<String>,
    /// The file to write, in place of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

pub(crate) fn run(arguments: Arguments) -> Result<(), Error> {
    let Arguments { model, log, warmup, rows, episode, output, format } = arguments;
    let output =
        output.map_or(Ok(Output::standard()), |path| Output::new(&path, &[&model, &log]))?;
    let model = load_model(&model)?;
    let mut layout = layout_of(&model);
    layout.rows = rows.unwrap_or_default();
    layout.episode = episode.or(layout.episode);
    let prediction = with_bar(|hook| predict(&model, &log, &layout, warmup, hook))?;
    prediction.warnings.iter().for_each(print::warning);
    output.write(|writer| {
        if format.json { print::json(writer, &prediction) } else { prediction.write(writer) }
    })
}
