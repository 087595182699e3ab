//! From bytes to named cells: lines, separators, headers, numbers and time stamps.

mod cells;
mod header;
mod lines;
mod live;
mod number;
mod stamp;
mod table;

pub(crate) use header::Wanted;
pub use live::{LiveCell, LiveTable};
pub(crate) use number::same_label;
pub(crate) use stamp::Stopwatch;
pub(crate) use table::{Row, Table};
