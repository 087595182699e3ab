//! Tables of targets.

use klift_core::Signals;

use crate::source::{Rows, Source};
use crate::text::{Row, Wanted};
use crate::{Error, Place};

/// A row of targets per tick.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    /// Per state, its target on each tick. Empty if the table has no column for it.
    pub targets: Vec<Vec<f64>>,
    /// The columns that name no state.
    pub ignored: Vec<String>,
}

/// Reads a table with a column `NAME` or `target.NAME` for at least one state. An empty cell keeps
/// the target of the row above.
pub fn read_reference<'a>(
    source: &str,
    reader: impl Into<Source<'a>>,
    signals: &Signals,
) -> Result<Reference, Error> {
    let states = signals.states.len();
    let prefixed: Vec<_> = signals.state_names().map(|name| format!("target.{name}")).collect();
    let names = signals.state_names().chain(prefixed.iter().map(String::as_str));
    let wanted: Vec<_> = names.map(|name| Wanted { name, required: false }).collect();
    let mut table = Rows::open(source, reader.into(), &wanted, 0..0)?;
    let column =
        |state: usize| [states + state, state].into_iter().find(|&column| table.has(column));
    let columns: Vec<_> = (0..states).filter_map(|state| Some((state, column(state)?))).collect();
    let mut targets = vec![Vec::new(); states];
    while let Some(row) = table.next_row()? {
        for &(state, column) in columns.iter().filter(|_| row == Row::Data) {
            let above = targets[state].last().copied().filter(|_| table.cell(column).is_empty());
            let target = above.map_or_else(|| table.number(column), Ok)?;
            if !target.is_finite() {
                return Err(table.place_of(column).error("the target must be a finite number"));
            }
            targets[state].push(target);
        }
    }
    if targets.iter().all(Vec::is_empty) {
        return Err(Place::new(source).error("there are no rows of targets below the header"));
    }
    Ok(Reference { targets, ignored: table.other_names().map(str::to_owned).collect() })
}
