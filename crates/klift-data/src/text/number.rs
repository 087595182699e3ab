//! Numbers as people write them.

use crate::error::excerpt;

/// What spreadsheets and other programs write for a missing value, besides NaN and nothing.
const MISSING: [&str; 6] = ["na", "n/a", "#n/a", "null", "none", "-nan(ind)"];

/// The length of a group of digits after a thousands separator.
const GROUP_DIGITS: usize = 3;

/// Thousands separators. Those of ASCII count only before a decimal mark.
const GROUP_MARKS: [char; 7] = [',', '.', ' ', '\'', '\u{a0}', '\u{2019}', '\u{202f}'];

/// A number with a decimal point, or NaN or an infinity.
#[inline]
pub(super) fn plain_number(cell: &[u8]) -> Option<f64> {
    str::from_utf8(cell).ok()?.parse().ok()
}

/// The [`plain_number`] that `text` opens with, and its length.
#[inline(always)]
fn leading_number(text: &[u8]) -> Option<(f64, usize)> {
    // Signs in a log are as good as random, so a branch on them is mispredicted half the time.
    let negative = (text.first() == Some(&b'-')) & text.get(1).is_some_and(u8::is_ascii_digit);
    let sign = usize::from(negative);
    let (magnitude, len): (f64, _) = fast_float2::parse_partial(&text[sign..]).ok()?;
    let bits = magnitude.to_bits() | (u64::from(negative) << (u64::BITS - 1));
    Some((f64::from_bits(bits), sign + len))
}

/// Whether a cell is empty, or holds a word for a missing value.
pub(super) fn is_missing(cell: &[u8]) -> bool {
    cell.is_empty() || MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
}

/// Whether a cell is a number, or a date or a number with a flaw, rather than a word.
pub(super) fn starts_as_number(cell: &[u8]) -> bool {
    let first = cell.iter().find(|byte| byte.is_ascii_alphanumeric());
    first.is_some_and(u8::is_ascii_digit) || plain_number(cell).is_some()
}

/// Whether two cells of an episode column name the same episode, as `3` and `3.0` do.
pub(crate) fn same_label(first: &[u8], second: &[u8]) -> bool {
    fn whole(label: &[u8]) -> &[u8] {
        label.strip_suffix(b".0").unwrap_or(label)
    }
    whole(first) == whole(second)
}

/// Reads the numbers of one table, which must keep to one decimal mark.
#[derive(Debug, Default)]
pub(crate) struct Numbers {
    /// The first line with a decimal point, and the first with a decimal comma.
    point: Option<u64>,
    comma: Option<u64>,
    /// Whether some comma could not have been a thousands separator.
    comma_is_decimal: bool,
    rewritten: Vec<u8>,
}

impl Numbers {
    /// A cell's value, which is not finite if it is missing; or what is wrong with it.
    #[inline]
    pub(crate) fn read(&mut self, cell: &[u8], line: u64) -> Result<f64, String> {
        let Some(value) = plain_number(cell) else {
            return self.read_unusual(cell, line);
        };
        if self.point.is_none() && cell.contains(&b'.') {
            self.point = Some(line);
            self.check_marks(cell)?;
        }
        Ok(value)
    }

    /// The finite number that `text` opens with, and its length, if it tells nothing new about
    /// the decimal mark.
    #[inline(always)]
    pub(super) fn read_leading(&self, text: &[u8]) -> Option<(f64, usize)> {
        /// More than any number that a program writes.
        const LONGEST: usize = 32;
        let swapped: [u8; LONGEST];
        let text = if self.comma_is_decimal {
            swapped = text.first_chunk()?.map(|byte| match byte {
                b',' => b'.',
                b'.' => b',',
                _ => byte,
            });
            &swapped
        } else {
            text
        };
        let (value, len) = leading_number(text)?;
        let is_known =
            self.comma_is_decimal || self.point.is_some() || !text[..len].contains(&b'.');
        (value.is_finite() && is_known).then_some((value, len))
    }

    /// Whether a comma after a digit would be read as part of the number.
    pub(super) fn has_decimal_commas(&self) -> bool {
        self.comma_is_decimal
    }

    #[cold]
    fn read_unusual(&mut self, cell: &[u8], line: u64) -> Result<f64, String> {
        if is_missing(cell) {
            return Ok(f64::NAN);
        }
        if let Some(digits) = ungrouped(cell) {
            return self.read(digits.as_bytes(), line);
        }
        let unsigned = cell.strip_prefix("\u{2212}".as_bytes());
        self.rewritten.clear();
        self.rewritten.extend(unsigned.map(|_| b'-'));
        let with_point = |&byte: &u8| if byte == b',' { b'.' } else { byte };
        self.rewritten.extend(unsigned.unwrap_or(cell).iter().map(with_point));
        let value = plain_number(&self.rewritten).ok_or_else(|| {
            format!(
                "`{}` is not a number; write it like -1234.5, with no unit, or leave the cell empty",
                excerpt(cell)
            )
        })?;
        if cell.contains(&b',') {
            self.comma.get_or_insert(line);
            self.comma_is_decimal = self.comma_is_decimal || !may_be_grouped(&self.rewritten);
        } else if cell.contains(&b'.') {
            self.point.get_or_insert(line);
        }
        self.check_marks(cell).map(|()| value)
    }

    fn check_marks(&self, cell: &[u8]) -> Result<(), String> {
        let Some((point, comma)) = self.point.zip(self.comma) else { return Ok(()) };
        Err(format!(
            "`{}` is ambiguous, since numbers have a point on line {point} and a comma on line \
             {comma}; use one decimal mark and no thousands separator",
            excerpt(cell)
        ))
    }

    /// The first line with a comma, if every comma so far may have been a thousands separator.
    pub(crate) fn doubtful_comma(&self) -> Option<u64> {
        self.comma.filter(|_| !self.comma_is_decimal)
    }
}

/// Whether the point in `number` stands where a thousands separator could.
fn may_be_grouped(number: &[u8]) -> bool {
    let digits = number.strip_prefix(b"-").unwrap_or(number);
    let whole = digits.iter().take_while(|byte| byte.is_ascii_digit()).count();
    (1..=GROUP_DIGITS).contains(&whole)
        && digits[0] != b'0'
        && digits.len() == whole + 1 + GROUP_DIGITS
}

/// A number such as `1,234.5` or `1.234,5` without its thousands separators, if they can be
/// nothing else.
fn ungrouped(cell: &[u8]) -> Option<String> {
    let text = str::from_utf8(cell).ok()?;
    let digits = text.trim_start_matches(['-', '+', '\u{2212}']);
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let mark = digits.chars().find(|char| !char.is_ascii_digit())?;
    let decimals = digits.split_once(|char| matches!(char, '.' | ',') && char != mark);
    let (whole, fraction) = decimals.or((!mark.is_ascii()).then_some((digits, "")))?;
    let (head, groups) = whole.split_once(mark)?;
    let is_grouped = GROUP_MARKS.contains(&mark)
        && (1..=GROUP_DIGITS).contains(&head.len())
        && groups.split(mark).all(|group| group.len() == GROUP_DIGITS && is_digits(group))
        && is_digits(fraction);
    is_grouped.then(|| text.replace(mark, ""))
}
