//! Tables that are already in memory.

use std::ops::Range;

use klift_core::{Episode, Signals};

use crate::text::{Header, Numbers, Wanted, unit_in_header};
use crate::writer::log_time;
use crate::{Error, Place};

/// Named columns in memory. A frame is read by the rules of a saved table, and in a log its inputs
/// and disturbances may also lack their last row.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frame {
    /// Each column under its name.
    pub columns: Vec<(String, Column)>,
}

/// One column of a [`Frame`].
#[derive(Clone, Debug, PartialEq)]
pub enum Column {
    /// Numbers, with NaN where one is missing.
    Numbers(Vec<f64>),
    /// Times that are known to be in seconds, whatever the column's name suggests.
    Seconds(Vec<f64>),
    /// Cells as a file would hold them: labels, dates or numbers.
    Text(Vec<String>),
    /// An array of this shape, which is not one value per row. It is refused only if it is needed.
    Misshapen(Vec<usize>),
}

impl Frame {
    /// The columns that [`TableWriter::write_log`](crate::TableWriter::write_log) writes.
    pub fn of_log(signals: &Signals, episodes: &[Episode]) -> Self {
        let column = |name: &str, value: &dyn Fn(usize, usize) -> f64| {
            let rows = |index: usize| (0..episodes[index].len()).map(move |row| value(index, row));
            (name.to_owned(), Column::Numbers((0..episodes.len()).flat_map(rows).collect()))
        };
        let mut columns = vec![
            column("episode", &|index, _| index as f64),
            column("t", &|_, row| log_time(row, signals.dt)),
        ];
        for (state, name) in signals.state_names().enumerate() {
            columns.push(column(name, &|index, row| episodes[index].states()[(row, state)]));
        }
        for (drive, name) in signals.drive_names().enumerate() {
            columns.push(column(name, &|index, row| episodes[index].drives()[(row, drive)]));
        }
        Self { columns }
    }
}

impl Column {
    fn len(&self) -> Option<usize> {
        match self {
            Self::Numbers(values) | Self::Seconds(values) => Some(values.len()),
            Self::Text(cells) => Some(cells.len()),
            Self::Misshapen(_) => None,
        }
    }

    /// Its shape, as NumPy writes it.
    fn shape(&self) -> String {
        let Self::Misshapen(shape) = self else {
            return format!("({},)", self.len().unwrap_or_default());
        };
        format!("({})", shape.iter().map(usize::to_string).collect::<Vec<_>>().join(", "))
    }
}

/// A frame, read one row at a time. Columns go by their index in the list of wanted ones.
pub(crate) struct FrameRows<'a> {
    source: &'a str,
    wanted: &'a [Wanted<'a>],
    pub(crate) header: Header,
    columns: Vec<Option<&'a Column>>,
    numbers: Numbers,
    rows: Range<usize>,
    pub(crate) row: usize,
}

impl<'a> FrameRows<'a> {
    /// The wanted columns in `drives` may lack their last row.
    pub(crate) fn open(
        source: &'a str,
        frame: &'a Frame,
        wanted: &'a [Wanted],
        drives: Range<usize>,
    ) -> Result<Self, Error> {
        let names = frame.columns.iter().map(|(name, _)| name.trim().to_owned()).collect();
        let header =
            Header::of_names(names, wanted).map_err(|problem| Place::new(source).error(problem))?;
        let columns: Vec<_> =
            header.positions.iter().map(|at| at.map(|at| &frame.columns[at].1)).collect();
        let rows = columns.iter().flatten().next().and_then(|first| first.len());
        for (index, column) in columns.iter().enumerate() {
            let problem = column.and_then(|column| misfit(column, rows, drives.contains(&index)));
            if let Some(problem) = problem {
                return Err(Place::new(source).column(wanted[index].name).error(problem));
            }
        }
        let (rows, numbers) = (0..rows.unwrap_or_default(), Numbers::default());
        Ok(Self { source, wanted, header, columns, numbers, rows, row: 0 })
    }

    #[inline]
    pub(crate) fn advance(&mut self) -> bool {
        self.rows.next().map(|row| self.row = row).is_some()
    }

    pub(crate) fn unit(&self, column: usize) -> String {
        match (self.columns[column], self.header.positions[column]) {
            (Some(Column::Seconds(_)), _) => "s".to_owned(),
            (_, at) => {
                at.map(|at| unit_in_header(&self.header.names[at], None)).unwrap_or_default()
            }
        }
    }

    /// A number's cell is only ever compared, or tested for being empty, so its bits serve.
    pub(crate) fn cell(&self, column: usize) -> &'a [u8] {
        let cell = self.columns[column].and_then(|column| match column {
            Column::Numbers(values) | Column::Seconds(values) => {
                let value = values.get(self.row).filter(|value| !value.is_nan())?;
                Some(bytemuck::bytes_of(value))
            }
            Column::Text(cells) => Some(cells.get(self.row)?.trim().as_bytes()),
            Column::Misshapen(_) => None,
        });
        cell.unwrap_or_default()
    }

    #[inline]
    pub(crate) fn number(&mut self, column: usize) -> Result<f64, Error> {
        if let Some(Column::Numbers(values) | Column::Seconds(values)) = self.columns[column] {
            return Ok(values.get(self.row).copied().unwrap_or(f64::NAN));
        }
        let number = self.numbers.read(self.cell(column), self.row as u64);
        number.map_err(|problem| self.place_of(column).error(problem))
    }

    pub(crate) fn check_commas(&self) -> Result<(), Error> {
        let problem = "numbers such as 1,234 are ambiguous; convert the text to numbers";
        let doubt = self.numbers.doubtful_comma();
        doubt.map_or(Ok(()), |row| Err(self.place().line(row).error(problem)))
    }

    pub(crate) fn place(&self) -> Place {
        Place { in_frame: true, ..Place::new(self.source).line(self.row as u64) }
    }

    pub(crate) fn place_of(&self, column: usize) -> Place {
        self.place().column(self.wanted[column].name)
    }
}

/// Why a column does not fit a frame whose first column has this many rows, if it does not.
fn misfit(column: &Column, rows: Option<usize>, is_drive: bool) -> Option<String> {
    let shapes = |rows: &dyn std::fmt::Display| format!("({rows},) or ({rows}, 1)");
    let expected = match (rows, column.len()) {
        (Some(rows), Some(len)) if len == rows || (is_drive && len + 1 == rows) => return None,
        (Some(rows @ 1..), _) if is_drive => {
            format!("{}, or {} without the last row", shapes(&rows), shapes(&(rows - 1)))
        }
        (Some(rows), _) => shapes(&rows),
        (None, _) => shapes(&"rows"),
    };
    Some(format!(
        "expected shape {expected}, found {}; give each signal a column of its own, with one value \
         per sample",
        column.shape()
    ))
}
