//! The one view of a table's rows, whether it is text or a frame.

use std::io::Read;
use std::ops::Range;

use crate::frame::FrameRows;
use crate::text::{Header, Row, Table, Wanted};
use crate::{Error, Frame, Place};

/// Where a table comes from. Any reader converts to one, and so does a `&Frame`.
pub enum Source<'a> {
    /// A saved table.
    Text(Box<dyn Read + 'a>),
    /// Columns in memory.
    Frame(&'a Frame),
}

impl<'a, R: Read + 'a> From<R> for Source<'a> {
    fn from(reader: R) -> Self {
        Self::Text(Box::new(reader))
    }
}

impl<'a> From<&'a Frame> for Source<'a> {
    fn from(frame: &'a Frame) -> Self {
        Self::Frame(frame)
    }
}

/// A table, read one row at a time. Each method is that of a [`Table`].
#[expect(clippy::large_enum_variant, reason = "there is one per table")]
pub(crate) enum Rows<'a> {
    Text(Table<'a, Box<dyn Read + 'a>>),
    Frame(FrameRows<'a>),
}

macro_rules! either {
    ($rows:expr, $inner:ident => $call:expr) => {
        match $rows {
            Rows::Text($inner) => $call,
            Rows::Frame($inner) => $call,
        }
    };
}

impl<'a> Rows<'a> {
    /// In a frame, the wanted columns in `drives` may lack their last row.
    pub(crate) fn open(
        name: &'a str,
        source: Source<'a>,
        wanted: &'a [Wanted],
        drives: Range<usize>,
    ) -> Result<Self, Error> {
        match source {
            Source::Text(reader) => Table::open(name, reader, wanted).map(Self::Text),
            Source::Frame(frame) => FrameRows::open(name, frame, wanted, drives).map(Self::Frame),
        }
    }

    #[inline]
    pub(crate) fn next_row(&mut self) -> Result<Option<Row>, Error> {
        match self {
            Self::Text(table) => table.next_row(),
            Self::Frame(frame) => Ok(frame.advance().then_some(Row::Data)),
        }
    }

    #[inline]
    pub(crate) fn cell(&self, column: usize) -> &[u8] {
        either!(self, rows => rows.cell(column))
    }

    #[inline]
    pub(crate) fn line(&self) -> u64 {
        match self {
            Self::Text(table) => table.line(),
            Self::Frame(frame) => frame.row as u64,
        }
    }

    #[inline]
    pub(crate) fn number(&mut self, column: usize) -> Result<f64, Error> {
        either!(self, rows => rows.number(column))
    }

    /// Whether a wanted column is there.
    pub(crate) fn has(&self, column: usize) -> bool {
        self.header().positions[column].is_some()
    }

    /// The header's names that no wanted column took.
    pub(crate) fn other_names(&self) -> impl Iterator<Item = &str> {
        self.header().other_names()
    }

    pub(crate) fn unit(&self, column: usize) -> String {
        either!(self, rows => rows.unit(column))
    }

    pub(crate) fn check_commas(&self) -> Result<(), Error> {
        either!(self, rows => rows.check_commas())
    }

    pub(crate) fn place(&self) -> Place {
        either!(self, rows => rows.place())
    }

    pub(crate) fn place_of(&self, column: usize) -> Place {
        either!(self, rows => rows.place_of(column))
    }

    fn header(&self) -> &Header {
        either!(self, rows => &rows.header)
    }
}
