//! The cells of one row.

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use super::lines::USUAL_LINE_BYTES;

/// The separator that stands for any run of spaces and tabs.
pub(super) const SPACES: u8 = b' ';

/// Every separator, in the order in which a header is tried with them.
pub(super) const SEPARATORS: [u8; 5] = [b',', b';', b'\t', b'|', SPACES];

/// How many bytes are searched at once. Cells are too short to repay a call to `memchr` each.
const WORD: usize = size_of::<u64>();

/// Splits lines into cells, reusing its memory.
pub(super) struct Cells {
    separator: u8,
    parser: Reader,
    /// The line with its runs of spaces made single.
    squeezed: Vec<u8>,
    /// The cells' text, where each ends, and how many bytes lie between two of them.
    text: Vec<u8>,
    ends: Vec<usize>,
    gap: usize,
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
            gap: 0,
            written: 0,
            len: 0,
        }
    }

    pub(super) fn separator(&self) -> u8 {
        self.separator
    }

    /// Splits a line. Returns false if it leaves a quote open.
    pub(super) fn split(&mut self, line: &[u8]) -> bool {
        (self.gap, self.written, self.len) = (0, 0, 0);
        if self.separator != SPACES && self.split_unquoted(line) {
            return true;
        }
        self.parser.reset();
        line.trim_ascii().is_empty() || self.resume(line)
    }

    /// The usual case, which is several times faster without the parser. Returns false, with no
    /// cells, if the line has a quote.
    fn split_unquoted(&mut self, line: &[u8]) -> bool {
        if line.len() + WORD > self.ends.len().min(self.text.len()) {
            self.text.resize(line.len() + WORD, 0);
            self.ends.resize(line.len() + WORD, 0);
        }
        self.text[..line.len()].copy_from_slice(line);
        self.text[line.len()..][..WORD].fill(0);
        let (words, _) = self.text[..line.len() + WORD - 1].as_chunks();
        let (ends, mut last) = (self.ends.as_mut_slice(), 0);
        for (index, &word) in words.iter().enumerate() {
            if find_in_word(word, b'"') != 0 {
                return false;
            }
            let mut found = find_in_word(word, self.separator);
            while found != 0 {
                ends[last] = index * WORD + (found.trailing_zeros() / u8::BITS) as usize;
                (last, found) = (last + 1, found & (found - 1));
            }
        }
        ends[last] = line.len();
        (self.gap, self.len) = (1, if line.trim_ascii().is_empty() { 0 } else { last + 1 });
        true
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

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// The number of cells, without the empty ones at the end.
    #[inline]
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
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous] + self.gap);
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

/// Sets the top bit of each byte of `word` that is `byte`, and no other bit.
#[inline]
fn find_in_word(word: [u8; WORD], byte: u8) -> u64 {
    const LOW_BITS: u64 = u64::from_ne_bytes([0x7f; WORD]);
    let differences = u64::from_le_bytes(word) ^ u64::from_ne_bytes([byte; WORD]);
    !(((differences & LOW_BITS) + LOW_BITS) | differences | LOW_BITS)
}
