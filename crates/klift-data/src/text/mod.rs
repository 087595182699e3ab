//! From bytes to named cells: lines, separators, headers, numbers and time stamps.

mod cells;
mod grid;
mod header;
mod lines;
mod live;
mod number;
mod plain;
mod stamp;
mod table;

pub use grid::read_grid;
pub(crate) use header::{Header, Wanted, unit_in_header};
pub use live::{LiveCell, LiveTable};
pub(crate) use number::{Numbers, same_label};
pub(crate) use stamp::{SECONDS_PER_DAY, Stopwatch};
pub(crate) use table::{Row, Table};
