//! The rows of a saved table, without its titles, comments and blank lines.

use std::io::{BufReader, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use super::cells::{Cells, SPACES};
use super::header::{COMMENT_MARKS, Header, HeaderFinder, Wanted, unit_in_header};
use super::lines::{Ending, Lines};
use super::number::{Numbers, is_missing, plain_number, starts_as_number};
use super::plain::PlainRows;
use crate::{Error, MAX_LINE_BYTES, MAX_TITLE_LINES, Place};

const BUFFER_BYTES: usize = 1 << 16;

/// What a line below the header holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Row {
    /// Cells, of which some may be empty.
    Data,
    /// Nothing but separators.
    Empty,
    /// The header again, where another table was appended.
    Header,
}

/// A table, read one row at a time. Columns go by their index in the list of wanted ones.
pub(crate) struct Table<'a, R> {
    source: &'a str,
    wanted: &'a [Wanted<'a>],
    lines: Lines<BufReader<DecodeReaderBytes<R, Vec<u8>>>>,
    finder: HeaderFinder<'a>,
    pub(crate) header: Header,
    /// The row of units below the header, if there is one.
    units: Vec<String>,
    cells: Cells,
    numbers: Numbers,
    plain: PlainRows,
    values: Vec<f64>,
    /// The line on which the current row starts, and how it ended.
    line: u64,
    ending: Ending,
    /// Whether the current line has been read but not yet handed out.
    pending: bool,
    previous_len: usize,
}

impl<'a, R: Read> Table<'a, R> {
    /// Reads up to the first row of data.
    pub(crate) fn open(source: &'a str, reader: R, wanted: &'a [Wanted]) -> Result<Self, Error> {
        let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).build(reader);
        let mut finder = HeaderFinder::new(wanted);
        let header = finder.read(b"");
        let mut table = Self {
            source,
            wanted,
            lines: Lines::new(BufReader::with_capacity(BUFFER_BYTES, decoded)),
            cells: Cells::new(header.separator),
            finder,
            header,
            units: Vec::new(),
            numbers: Numbers::default(),
            plain: PlainRows::default(),
            values: Vec::new(),
            line: 0,
            ending: Ending::Newline,
            pending: false,
            previous_len: 0,
        };
        table.find_header()?;
        Ok(table)
    }

    /// A title may mention every name too, so the header is the best line above the first data.
    fn find_header(&mut self) -> Result<(), Error> {
        let (mut header_line, mut bytes) = (None, 0);
        while bytes <= MAX_LINE_BYTES && self.line <= MAX_TITLE_LINES as u64 && self.next_line()? {
            let text = self.lines.text();
            bytes += text.len();
            let complete = self.header.is_complete(self.wanted);
            if !complete && text.contains(&0) {
                let problem = "this is not a text table; export it as CSV in UTF-8";
                return Err(Place::new(self.source).error(problem));
            }
            if text.trim_ascii().is_empty() {
                continue;
            }
            let candidate = self.finder.read(text);
            let (merit, best) = (candidate.merit(), self.header.merit());
            if header_line.is_none() || merit > best || (complete && merit == best) {
                header_line = Some(self.line);
                self.adopt(candidate);
            } else if complete && !self.is_comment() && self.starts_data() {
                self.pending = true;
                break;
            }
        }
        let line = header_line.ok_or_else(|| Place::new(self.source).error("it is empty"))?;
        let problem = self.header.problem(self.wanted);
        problem.map_or(Ok(()), |problem| Err(Place::new(self.source).line(line).error(problem)))
    }

    fn adopt(&mut self, header: Header) {
        self.cells = Cells::new(header.separator);
        self.header = header;
        self.units.clear();
    }

    /// Whether a line below the header holds data. One with no number in it may hold the units.
    fn starts_data(&mut self) -> bool {
        self.cells.split(self.lines.text());
        let named = || self.header.positions.iter().flatten().map(|&at| self.cells.get(at));
        let is_number = |cell: &[u8]| starts_as_number(cell) && !cell.ends_with(b"/s");
        let is_full =
            self.cells.separator() != SPACES && self.cells.len() >= self.header.names.len();
        let is_sample =
            named().all(is_missing) || self.cells.iter().any(|cell| plain_number(cell).is_some());
        if named().any(is_number) || (is_full && is_sample && self.cells.filled_len() > 0) {
            return true;
        }
        if self.units.is_empty() {
            let unit =
                |cell| String::from_utf8_lossy(cell).trim_matches(['[', ']', '(', ')']).into();
            self.units = self.cells.iter().map(unit).collect();
        }
        false
    }

    #[inline]
    fn next_line(&mut self) -> Result<bool, Error> {
        let ending = self.lines.advance().map_err(|error| self.place().unreadable(error))?;
        self.line = self.lines.number();
        self.ending = ending.unwrap_or(Ending::Unterminated);
        if self.ending == Ending::TooLong {
            return Err(self.place().error(format!(
                "the line is longer than the limit of {MAX_LINE_BYTES} bytes; a log is text with \
                 one row per sample, so perhaps this one is transposed"
            )));
        }
        Ok(ending.is_some())
    }

    #[inline]
    fn is_comment(&self) -> bool {
        self.lines
            .text()
            .trim_ascii_start()
            .first()
            .is_some_and(|byte| COMMENT_MARKS.contains(byte))
    }

    /// Moves to the next row, if there is one.
    #[inline]
    pub(crate) fn next_row(&mut self) -> Result<Option<Row>, Error> {
        while std::mem::take(&mut self.pending) || self.next_line()? {
            let closed = self.cells.split(self.lines.text());
            if self.is_comment() {
                match self.read_comment() {
                    None => continue,
                    row => return Ok(row),
                }
            }
            if !closed {
                self.close_quote()?;
            }
            match self.cells.filled_len() {
                0 if self.cells.len() == 0 => {}
                0 => return Ok(Some(Row::Empty)),
                _ if self.repeats_header() => return Ok(Some(Row::Header)),
                filled => return self.check_length(filled).map(|()| Some(Row::Data)),
            }
        }
        self.check_commas().map(|()| None)
    }

    /// Hands `take` each [plain](super::plain) row that follows the current one, up to `most` of
    /// them, as its line and the values of the first `count` wanted columns. Returns how many.
    /// Their `label` is the current row's.
    #[inline(always)]
    pub(crate) fn take_plain_rows(
        &mut self,
        (count, label): (usize, Option<usize>),
        most: usize,
        mut take: impl FnMut(u64, &[f64]),
    ) -> usize {
        let Self { header, plain, lines, numbers, values, .. } = self;
        if header.separator == b',' && numbers.has_decimal_commas() {
            return 0;
        }
        let (shape, positions) =
            ((header.separator, header.names.len()), &header.positions[..count]);
        let label =
            label.and_then(|label| header.positions[label]).map(|at| (at, self.cells.get(at)));
        plain.expect(shape, positions.iter().flatten().copied(), label);
        values.resize(count, f64::NAN);
        let mut taken = 0;
        while taken < most
            && lines.skip(
                #[inline(always)]
                |text| plain.read(text, numbers),
            )
        {
            for (value, at) in values.iter_mut().zip(positions) {
                *value = at.map_or(f64::NAN, |at| plain.value(at));
            }
            take(lines.number(), values);
            (taken, self.previous_len) = (taken + 1, header.names.len());
        }
        taken
    }

    /// A row that was commented out, or that starts with `#N/A`, is a sample that is missing.
    fn read_comment(&mut self) -> Option<Row> {
        if self.is_header() {
            return Some(Row::Header);
        }
        let has_digits = |cell: &[u8]| cell.last().is_some_and(u8::is_ascii_digit);
        let is_sample = self.cells.len() >= self.previous_len.max(2)
            && 2 * self.cells.iter().filter(|cell| has_digits(cell)).count() >= self.cells.len();
        self.cells.truncate(0);
        is_sample.then_some(Row::Data)
    }

    #[cold]
    fn close_quote(&mut self) -> Result<(), Error> {
        let (start, mut length) = (self.line, 0);
        while length <= MAX_LINE_BYTES && self.next_line()? {
            length += self.lines.text().len() + 1;
            if self.cells.resume(self.lines.text()) {
                self.line = start;
                return Ok(());
            }
        }
        Err(self.place().line(start).error("a quote is never closed; close or remove it"))
    }

    fn repeats_header(&mut self) -> bool {
        let is_word = |&at: &usize| self.cells.get(at).first().is_some_and(|first| *first > b'9');
        self.header.positions.iter().flatten().all(is_word) && self.is_header()
    }

    /// Whether the line is a header with the same columns, in any order. If so, it takes over.
    #[cold]
    fn is_header(&mut self) -> bool {
        let header = self.finder.read(self.lines.text());
        let same = header.merit() == self.header.merit() && header.problem(self.wanted).is_none();
        if same {
            self.adopt(header);
        }
        same
    }

    /// Refuses a long row, and empties the cells of a short one that cannot be trusted.
    #[inline]
    fn check_length(&mut self, filled: usize) -> Result<(), Error> {
        let (len, columns) = (self.cells.len(), self.header.names.len());
        if filled > columns {
            return Err(self.place().error(format!(
                "the row has {filled} cells but the header has {columns}; name every column, and \
                 quote any cell that holds the separator"
            )));
        }
        if self.cells.separator() == SPACES && len < columns {
            // Spaces do not show which cell is the empty one.
            self.cells.truncate(0);
        } else if self.ending == Ending::Unterminated && len < self.previous_len.min(columns) {
            // The logger stopped in mid-line, perhaps in mid-number.
            self.cells.truncate(len - 1);
        }
        self.previous_len = len;
        Ok(())
    }

    /// Refuses a table whose commas may all be thousands separators. Semicolons rule that out.
    pub(crate) fn check_commas(&self) -> Result<(), Error> {
        let doubt = self.numbers.doubtful_comma().filter(|_| self.cells.separator() != b';');
        let problem = "numbers such as 1,234 are ambiguous; remove thousands separators, or \
                       separate cells with semicolons if these are decimal commas";
        doubt.map_or(Ok(()), |line| Err(self.place().line(line).error(problem)))
    }

    /// A column's unit in lower case, from its name or from the row of units.
    pub(crate) fn unit(&self, column: usize) -> String {
        let unit = self.header.positions[column].map(|at| {
            let below = self.units.get(at).map(String::as_str).filter(|unit| !unit.is_empty());
            unit_in_header(&self.header.names[at], below)
        });
        unit.unwrap_or_default()
    }

    /// A cell of the current row. It is empty if the column is not there.
    pub(crate) fn cell(&self, column: usize) -> &[u8] {
        self.header.positions[column].map_or(&[], |at| self.cells.get(at))
    }

    /// The value of a cell of the current row. It is not finite if it is missing.
    #[inline]
    pub(crate) fn number(&mut self, column: usize) -> Result<f64, Error> {
        let cell = self.header.positions[column].map_or(&[][..], |at| self.cells.get(at));
        self.numbers.read(cell, self.line).map_err(|problem| self.place_of(column).error(problem))
    }

    pub(crate) fn line(&self) -> u64 {
        self.line
    }

    #[cold]
    pub(crate) fn place(&self) -> Place {
        Place::new(self.source).line(self.line)
    }

    pub(crate) fn place_of(&self, column: usize) -> Place {
        self.place().column(self.wanted[column].name)
    }
}
