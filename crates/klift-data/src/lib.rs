//! Reads machine logs into [`Episode`](klift_core::Episode)s, and writes tables.
//!
//! A log is a table with named columns. The caller names the ones that it wants in a [`Layout`],
//! so the header is the line that holds those names, and the separator is the one that splits it
//! into them.
//!
//! - No episode crosses a file, a change in the episode column, a gap in time, a missing value or
//!   a glitch.
//! - What is ambiguous is an [`Error`] that names the line. What was left out is in [`Warnings`].
//! - Text is read once, as a stream, and only the named columns are kept. To show progress or to
//!   stop early, wrap the reader.
//! - A [`Frame`] of columns in memory goes wherever a reader does, and meets the same checks.
//!
//! ```
//! use klift_data::{Layout, LogReader};
//!
//! let text = "Tank trial\nTime [ms];Level (m);Flow\n0;1,5;1\n100;1,6;0\n200;1,6;\n";
//! let layout = Layout { time: Some("time".into()), ..Layout::new(["level"], ["flow"]) };
//! let mut reader = LogReader::new(layout)?;
//! reader.read("trial.csv", text.as_bytes())?;
//! let log = reader.finish()?;
//! assert_eq!(log.signals.dt, 0.1);
//! assert_eq!(log.episodes[0].states().as_slice(), [1.5, 1.6, 1.6]);
//! # Ok::<(), klift_data::Error>(())
//! ```

mod degrees;
mod error;
mod frame;
mod glitches;
mod layout;
mod log;
mod markers;
mod prediction;
mod reference;
mod samples;
mod sampling;
mod source;
mod text;
mod warnings;
mod writer;

pub use error::{Error, Place};
pub use frame::{Column, Frame};
pub use layout::{Layout, RowRange};
pub use log::{Log, LogReader};
pub use prediction::read_for_prediction;
pub use reference::{Reference, read_reference};
pub use source::Source;
pub use text::{LiveCell, LiveTable, read_grid};
pub use warnings::Warnings;
pub use writer::TableWriter;

/// The longest line that is read, in bytes.
pub const MAX_LINE_BYTES: usize = 4 << 20;

/// The most columns that a table may have, named or not.
pub const MAX_COLUMNS: usize = 65_536;

/// How many lines may stand above the header.
pub const MAX_TITLE_LINES: usize = 10_000;
