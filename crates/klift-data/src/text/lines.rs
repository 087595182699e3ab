//! Lines of bounded length.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use crate::MAX_LINE_BYTES;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Room for an ordinary line, so that reading one does not allocate.
pub(super) const USUAL_LINE_BYTES: usize = 4096;

/// How a line ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ending {
    /// With LF, CR or CRLF.
    Newline,
    /// With the end of the text.
    Unterminated,
    /// It did not, within the limit. The next call goes on from there.
    TooLong,
}

/// Splits text at LF, CR or CRLF. It never reads past a line's end, so it can serve a live pipe.
pub(super) struct Lines<R> {
    reader: R,
    text: Vec<u8>,
    number: u64,
    after_carriage_return: bool,
}

impl<R: BufRead> Lines<R> {
    pub(super) fn new(reader: R) -> Self {
        let text = Vec::with_capacity(USUAL_LINE_BYTES);
        Self { reader, text, number: 0, after_carriage_return: false }
    }

    /// The current line. Files that were joined have byte-order marks inside, so any line may.
    #[inline]
    pub(super) fn text(&self) -> &[u8] {
        self.text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&self.text)
    }

    /// The current line's number, from 1.
    pub(super) fn number(&self) -> u64 {
        self.number
    }

    /// Moves to the next line, if there is one.
    #[inline]
    pub(super) fn advance(&mut self) -> io::Result<Option<Ending>> {
        self.text.clear();
        self.number += 1;
        loop {
            let chunk = match self.reader.fill_buf() {
                Ok([]) => return Ok((!self.text.is_empty()).then_some(Ending::Unterminated)),
                Ok(chunk) => chunk,
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) => return Err(error),
            };
            if std::mem::take(&mut self.after_carriage_return) && chunk[0] == b'\n' {
                self.reader.consume(1);
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', chunk);
            let length = end.unwrap_or(chunk.len());
            if self.text.len() + length > MAX_LINE_BYTES {
                self.reader.consume(length);
                return Ok(Some(Ending::TooLong));
            }
            self.text.extend_from_slice(&chunk[..length]);
            self.after_carriage_return = chunk.get(length) == Some(&b'\r');
            self.reader.consume(length + usize::from(end.is_some()));
            if end.is_some() {
                return Ok(Some(Ending::Newline));
            }
        }
    }
}

impl<R: Read> Lines<BufReader<R>> {
    /// Passes over the next line, if `measure` finds its length in what is buffered. The current
    /// line's text stays as it was.
    #[inline(always)]
    pub(super) fn skip(&mut self, measure: impl FnOnce(&[u8]) -> Option<usize>) -> bool {
        let buffered = self.reader.buffer();
        let start = usize::from(self.after_carriage_return && buffered.first() == Some(&b'\n'));
        let Some(length) = measure(&buffered[start..]) else { return false };
        self.after_carriage_return = buffered[start + length] == b'\r';
        self.reader.consume(start + length + 1);
        self.number += 1;
        true
    }
}
