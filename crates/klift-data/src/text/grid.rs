//! Tables of numbers with no header.

use std::io::{BufReader, Read};

use encoding_rs_io::DecodeReaderBytes;
use klift_core::Matrix;

use super::cells::{Cells, SPACES};
use super::header::COMMENT_MARKS;
use super::lines::{Ending, Lines};
use super::number::Numbers;
use crate::{Error, MAX_LINE_BYTES, Place};

/// Reads a rectangle of at most `max_entries` finite numbers, such as a map.
pub fn read_grid(source: &str, reader: impl Read, max_entries: usize) -> Result<Matrix, Error> {
    let mut lines = Lines::new(BufReader::new(DecodeReaderBytes::new(reader)));
    let (mut numbers, mut entries, mut shape) = (Numbers::default(), Vec::new(), None);
    while let Some(ending) =
        lines.advance().map_err(|error| Place::new(source).unreadable(error))?
    {
        let (text, line) = (lines.text(), lines.number());
        let refuse = |problem: String| Place::new(source).line(line).error(problem);
        if ending == Ending::TooLong {
            return Err(refuse(format!("the line is longer than {MAX_LINE_BYTES} bytes")));
        }
        if text.trim_ascii().first().is_none_or(|first| COMMENT_MARKS.contains(first)) {
            continue;
        }
        let (cells, columns) = shape.get_or_insert_with(|| {
            let separator = b";\t,".iter().find(|separator| text.contains(separator));
            let mut cells = Cells::new(*separator.unwrap_or(&SPACES));
            cells.split(text);
            let columns = cells.filled_len();
            (cells, columns)
        });
        if !cells.split(text) || cells.filled_len() != *columns {
            return Err(refuse(format!("every row needs {columns} numbers, like the first")));
        }
        if entries.len() + *columns > max_entries {
            return Err(refuse(format!(
                "there are over {max_entries} numbers; use a coarser grid"
            )));
        }
        for cell in cells.iter().take(*columns) {
            let value =
                Some(numbers.read(cell, line).map_err(refuse)?).filter(|value| value.is_finite());
            entries.push(value.ok_or_else(|| refuse("a number is missing or not finite".into()))?);
        }
    }
    let columns = shape.map_or(0, |(_, columns)| columns);
    Ok(Matrix::from_vec(entries.len().checked_div(columns).unwrap_or(0), columns, entries))
}
