//! How results look. Nothing here panics when a stream is closed.

use std::fmt::Display;
use std::io::{self, Write};

use comfy_table::{CellAlignment, Table, presets};
use klift_workflow::{Error, Output, TickSummary};
use serde::Serialize;

/// The significant digits of a figure for people.
const DIGITS: i32 = 4;

/// The powers of ten that are written without an exponent.
const PLAIN_POWERS: std::ops::Range<i32> = -4..7;

/// The flag that every reporting command has.
#[derive(clap::Args)]
pub(crate) struct Format {
    /// Print the result as JSON
    #[arg(long)]
    pub(crate) json: bool,
}

impl Format {
    /// Prints a summary, as JSON or as `text`. It goes to standard error if the command's `output`
    /// has taken standard output.
    pub(crate) fn print<T: Serialize>(
        &self,
        summary: &T,
        text: fn(&T) -> String,
        output: Option<&Output>,
    ) -> Result<(), Error> {
        let write = |writer: &mut dyn Write| {
            if self.json { json(writer, summary) } else { writeln!(writer, "{}", text(summary)) }
        };
        if output.is_some_and(Output::is_standard) {
            write(&mut io::stderr().lock()).map_err(|error| Error::writing("standard error", error))
        } else {
            Output::standard().write(write)
        }
    }
}

pub(crate) fn json(writer: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *writer, value)?;
    writeln!(writer)
}

/// Writes a line to standard error. A controller must go on even if nobody listens there.
pub(crate) fn note(line: impl Display) {
    writeln!(io::stderr(), "{line}").ok();
}

pub(crate) fn warning(message: impl Display) {
    note(printable(format!("warning: {message}")));
}

/// A figure with four significant digits and no trailing zeros.
pub(crate) fn figure(value: f64) -> String {
    let rounded: f64 = format!("{value:.*e}", DIGITS as usize - 1).parse().unwrap_or(value);
    if rounded.is_normal() && !PLAIN_POWERS.contains(&(rounded.abs().log10().floor() as i32)) {
        format!("{rounded:e}")
    } else {
        rounded.to_string()
    }
}

/// "1 row" or "2 rows".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A table whose first `labels` columns are words, and the rest figures.
pub(crate) fn table<const N: usize>(
    header: [&str; N],
    labels: usize,
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_header(header)
        .add_rows(rows.into_iter().map(|row| row.map(printable)));
    for column in table.column_iter_mut().skip(labels) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    table.trim_fmt()
}

/// A user's text, with nothing in it that would steer the terminal.
pub(crate) fn printable(text: String) -> String {
    text.replace(char::is_control, " ")
}

/// The statuses and the latency of a control loop.
pub(crate) fn ticks(TickSummary { ticks, statuses, latency }: &TickSummary) -> String {
    let statuses: Vec<_> =
        statuses.iter().map(|(status, count)| format!("{count} {status}")).collect();
    let [median, p99, max] =
        [latency.median, latency.p99, latency.max].map(|seconds| figure(seconds * 1e3));
    format!(
        "{}: {}\nlatency: median {median} ms, p99 {p99} ms, max {max} ms; {} over the sample time",
        counted(*ticks as usize, "tick"),
        if statuses.is_empty() { "no rows came".to_owned() } else { statuses.join(", ") },
        latency.overruns
    )
}
