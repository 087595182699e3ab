//! Writing tables.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};

use klift_core::{Episode, Signals};

/// Room for any number, so that writing one does not allocate.
const CELL_BYTES: usize = 64;

/// Writes CSV one cell at a time, with numbers that read back bit for bit. It buffers, so end with
/// [`flush`](Self::flush).
pub struct TableWriter<W: Write> {
    csv: csv::Writer<W>,
    cell: String,
}

impl<W: Write> TableWriter<W> {
    /// Starts a table with this header.
    pub fn new(writer: W, names: impl IntoIterator<Item: AsRef<str>>) -> io::Result<Self> {
        let mut table =
            Self { csv: csv::Writer::from_writer(writer), cell: String::with_capacity(CELL_BYTES) };
        names.into_iter().try_for_each(|name| table.text(name.as_ref()))?;
        table.end_row()?;
        Ok(table)
    }

    /// Writes a whole log, with the columns `episode`, `t`, the states and the drives. A drive
    /// that is NaN, as on an episode's last row, is left empty.
    pub fn write_log(writer: W, signals: &Signals, episodes: &[Episode]) -> io::Result<()> {
        let names =
            ["episode", "t"].into_iter().chain(signals.state_names()).chain(signals.drive_names());
        let mut table = Self::new(writer, names)?;
        for (index, episode) in episodes.iter().enumerate() {
            for row in 0..episode.len() {
                table.text(index)?;
                table.numbers(&[log_time(row, signals.dt)])?;
                table.numbers(episode.states().row(row))?;
                for &drive in episode.drives().row(row) {
                    if drive.is_nan() { table.text("")? } else { table.numbers(&[drive])? }
                }
                table.end_row()?;
            }
        }
        table.flush()
    }

    /// Adds a cell, in quotes if it needs them.
    pub fn text(&mut self, text: impl Display) -> io::Result<()> {
        self.cell.clear();
        write!(self.cell, "{text}").map_err(io::Error::other)?;
        self.csv.write_field(&self.cell).map_err(into_io)
    }

    /// Adds a cell per number.
    pub fn numbers(&mut self, values: &[f64]) -> io::Result<()> {
        let mut shortest = zmij::Buffer::new();
        values.iter().try_for_each(|&v| self.csv.write_field(shortest.format(v))).map_err(into_io)
    }

    /// Ends the row.
    pub fn end_row(&mut self) -> io::Result<()> {
        self.csv.write_record(None::<&[u8]>).map_err(into_io)
    }

    /// Sends all that was written on to the writer, and flushes that too.
    pub fn flush(&mut self) -> io::Result<()> {
        self.csv.flush()
    }
}

/// The time of an episode's row.
pub(crate) fn log_time(row: usize, dt: f64) -> f64 {
    /// Times are rounded to this many parts of a second, so that 3 × 0.1 is written 0.3.
    const TICKS_PER_SECOND: f64 = 1e12;
    (row as f64 * dt * TICKS_PER_SECOND).round() / TICKS_PER_SECOND
}

/// The crate's own conversion would hide the kind of error, such as a closed pipe.
fn into_io(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => io::Error::other(error),
    }
}
