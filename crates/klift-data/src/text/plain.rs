//! The usual row, read in one pass straight from the reader's buffer.
//!
//! It has every cell, no quote, a finite number wherever one is wanted, and the episode label of
//! the row before. Anything else is declined, and left to the general reader.

use super::cells::SPACES;
use super::number::Numbers;

/// What is done with a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    Number,
    Label,
    Unused,
}

/// Reads the plain rows that follow one that the general reader took.
#[derive(Debug, Default)]
pub(super) struct PlainRows {
    separator: u8,
    /// Per cell of a row, its role and its last value.
    cells: Vec<(Role, f64)>,
    label: Vec<u8>,
}

impl PlainRows {
    /// Expects rows of `len` cells with `numbers` at these positions, and a `label` at its own.
    pub(super) fn expect(
        &mut self,
        (separator, len): (u8, usize),
        numbers: impl Iterator<Item = usize>,
        label: Option<(usize, &[u8])>,
    ) {
        self.separator = separator;
        self.cells.clear();
        self.cells.resize(len, (Role::Unused, 0.0));
        numbers.for_each(|at| self.cells[at].0 = Role::Number);
        if let Some((at, label)) = label {
            label.clone_into(&mut self.label);
            match &mut self.cells[at].0 {
                Role::Number => self.cells.clear(),
                role => *role = Role::Label,
            }
        }
    }

    /// The length of the plain row that `text` opens with, up to the byte that ends its line.
    #[inline(always)]
    pub(super) fn read(&mut self, text: &[u8], numbers: &Numbers) -> Option<usize> {
        let (mut at, last) = (0, self.cells.len().checked_sub(1)?);
        for (index, (role, value)) in self.cells.iter_mut().enumerate() {
            while *text.get(at)? == SPACES {
                at += 1;
            }
            let rest = &text[at..];
            at += if *role == Role::Number {
                let (number, len) = numbers.read_leading(rest)?;
                *value = number;
                len
            } else {
                let ends = |&byte: &u8| byte == self.separator || byte == b'"' || byte < SPACES;
                let cell = &rest[..rest.iter().position(ends)?];
                // A first cell could open a comment, and spaces do not show an empty one.
                let is_doubtful = (index == 0 && !rest[0].is_ascii_alphanumeric())
                    || (cell.is_empty() && self.separator == SPACES);
                if is_doubtful || (*role == Role::Label && !cell.iter().eq(&self.label)) {
                    return None;
                }
                cell.len()
            };
            if index < last {
                at += (*text.get(at)? == self.separator).then_some(1)?;
            }
        }
        matches!(text.get(at)?, b'\n' | b'\r').then_some(at)
    }

    /// The number at a position of the row that was read.
    #[inline(always)]
    pub(super) fn value(&self, at: usize) -> f64 {
        self.cells[at].1
    }
}
