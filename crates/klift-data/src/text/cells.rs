//! The cells of one row.

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use super::lines::USUAL_LINE_BYTES;

/// The separator that stands for any run of spaces and tabs.
pub(super) const SPACES: u8 = b' ';

/// Every separator, in the order in which a header is tried with them.
pub(super) const SEPARATORS: [u8; 5] = [b',', b';', b'\t', b'|', SPACES];

/// Splits lines into cells, reusing its memory.
pub(super) struct Cells {
    separator: u8,
    parser: Reader,
    /// The line with its runs of spaces made single.
    squeezed: Vec<u8>,
    /// The cells' text, back to back, and where each ends.
    text: Vec<u8>,
    ends: Vec<usize>,
    written: usize,
    len: usize,
}

impl Cells {
    pub(super) fn new(separator: u8) -> Self {
        Self {
            separator,
            parser: ReaderBuilder::new().delimiter(separator).build(),
            squeezed: Vec::with_capacity(USUAL_LINE_BYTES),
            text: vec![0; USUAL_LINE_BYTES],
            ends: vec![0; USUAL_LINE_BYTES],
            written: 0,
            len: 0,
        }
    }

    pub(super) fn separator(&self) -> u8 {
        self.separator
    }

    /// Splits a line. Returns false if it leaves a quote open.
    pub(super) fn split(&mut self, line: &[u8]) -> bool {
        self.parser.reset();
        (self.written, self.len) = (0, 0);
        line.trim_ascii().is_empty() || self.resume(line)
    }

    /// Goes on with the next line of a quoted cell. Returns false if a quote is still open.
    pub(super) fn resume(&mut self, line: &[u8]) -> bool {
        if self.separator == SPACES {
            let mut squeezed = std::mem::take(&mut self.squeezed);
            squeezed.clear();
            for word in line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()) {
                squeezed.extend_from_slice(word);
                squeezed.push(SPACES);
            }
            squeezed.pop();
            self.feed(&squeezed);
            self.squeezed = squeezed;
        } else {
            self.feed(line);
        }
        self.feed(b"\n")
    }

    /// Returns whether the row is complete.
    fn feed(&mut self, mut input: &[u8]) -> bool {
        // To the parser, empty input is the end of the file.
        while !input.is_empty() {
            let (text, ends) = (&mut self.text[self.written..], &mut self.ends[self.len..]);
            let (result, read, written, ended) = self.parser.read_record(input, text, ends);
            input = &input[read..];
            self.written += written;
            self.len += ended;
            match result {
                ReadRecordResult::OutputFull => self.text.resize(2 * self.text.len(), 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::Record | ReadRecordResult::End => return true,
            }
        }
        false
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// The number of cells, without the empty ones at the end.
    pub(super) fn filled_len(&self) -> usize {
        (0..self.len).rfind(|&index| !self.get(index).is_empty()).map_or(0, |last| last + 1)
    }

    /// Forgets all but the first `len` cells.
    pub(super) fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// A cell without the spaces and quotes around it. Past the row's end it is empty.
    #[inline]
    pub(super) fn get(&self, index: usize) -> &[u8] {
        if index >= self.len {
            return &[];
        }
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        // The parser leaves quotes in place when a space comes before them.
        match self.text[start..self.ends[index]].trim_ascii() {
            [b'"', inner @ .., b'"'] => inner,
            cell => cell,
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len).map(|index| self.get(index))
    }
}
