//! A table that arrives one row at a time.

use std::io::BufRead;

use super::cells::Cells;
use super::header::{Header, HeaderFinder, Wanted};
use super::lines::{Ending, Lines};
use super::number::{plain_number, same_label};
use crate::{Error, MAX_LINE_BYTES, Place};

/// One cell of a [`LiveTable`]'s row.
#[derive(Clone, Copy, Debug)]
pub struct LiveCell<'a>(&'a [u8]);

impl<'a> LiveCell<'a> {
    /// The text, without the spaces and quotes around it.
    pub fn text(self) -> &'a [u8] {
        self.0
    }

    /// Whether the cell is empty, or its column absent.
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// The value, if it is a finite number with a decimal point.
    pub fn number(self) -> Option<f64> {
        plain_number(self.0).filter(|value| value.is_finite())
    }

    /// Whether the cell names the same episode as `label`.
    pub fn is_label(self, label: &[u8]) -> bool {
        same_label(self.0, label)
    }
}

/// A table on a pipe, where the first line is the header and every later line is a row, readable
/// or not. It never waits for more than the current line, and ordinary rows do not allocate.
///
/// Columns go by their index among the required names followed by the optional ones.
pub struct LiveTable<R> {
    lines: Lines<R>,
    header: Header,
    cells: Cells,
    readable: bool,
}

impl<R: BufRead> LiveTable<R> {
    /// Reads the header. Returns nothing if the input ends before it.
    pub fn open(
        source: &str,
        reader: R,
        required: &[String],
        optional: &[String],
    ) -> Result<Option<Self>, Error> {
        let names = required.iter().chain(optional).enumerate();
        let wanted: Vec<_> =
            names.map(|(index, name)| Wanted { name, required: index < required.len() }).collect();
        let mut lines = Lines::new(reader);
        while lines.text().trim_ascii().is_empty() {
            match lines.advance().map_err(|error| Place::new(source).unreadable(error))? {
                None => return Ok(None),
                Some(Ending::TooLong) => {
                    let problem = format!("the header is longer than {MAX_LINE_BYTES} bytes");
                    return Err(Place::new(source).error(problem));
                }
                Some(_) => {}
            }
        }
        let mut header = HeaderFinder::new(&wanted).read(lines.text());
        // A signal keeps its own name, and `T` is more likely a temperature than the time `t`.
        for (index, name) in optional.iter().enumerate() {
            let clashes = |at: &mut usize| {
                required.contains(name) || (name.len() == 1 && header.names[*at] != *name)
            };
            header.positions[required.len() + index].take_if(clashes);
        }
        if let Some(problem) = header.problem(&wanted) {
            return Err(Place::new(source).line(lines.number()).error(problem));
        }
        Ok(Some(Self { cells: Cells::new(header.separator), lines, header, readable: false }))
    }

    /// Whether the header has this column.
    pub fn has(&self, column: usize) -> bool {
        self.header.positions[column].is_some()
    }

    /// The header's names that were not asked for.
    pub fn other_names(&self) -> impl Iterator<Item = &str> {
        self.header.other_names()
    }

    /// Waits for the next line. Returns false at the end of the input.
    pub fn advance(&mut self) -> std::io::Result<bool> {
        let Some(first) = self.lines.advance()? else { return Ok(false) };
        if first == Ending::TooLong {
            while self.lines.advance()? == Some(Ending::TooLong) {}
        }
        let (text, names) = (self.lines.text(), &self.header.names);
        let named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        self.readable = first != Ending::TooLong
            && str::from_utf8(text).is_ok()
            && self.cells.split(text)
            && self.cells.len() >= named
            && self.cells.filled_len() <= names.len();
        Ok(true)
    }

    /// Whether the line is UTF-8 of bounded length, with one cell per column.
    pub fn is_readable(&self) -> bool {
        self.readable
    }

    /// A cell of the current row. Every cell of an unreadable row is empty.
    pub fn cell(&self, column: usize) -> LiveCell<'_> {
        let position = self.header.positions[column].filter(|_| self.readable);
        LiveCell(position.map_or(&[], |at| self.cells.get(at)))
    }
}
