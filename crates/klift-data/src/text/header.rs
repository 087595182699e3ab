//! Finding named columns in a line.

use std::collections::HashMap;

use klift_core::nearest_name;

use super::cells::{Cells, SEPARATORS, SPACES};
use super::number::starts_as_number;
use crate::MAX_COLUMNS;
use crate::error::excerpt;

/// What starts a comment. NumPy, gnuplot and ROS start the header with one too.
pub(super) const COMMENT_MARKS: [u8; 2] = *b"#%";

/// How many of a header's names a message lists.
const LISTED_NAMES: usize = 40;

/// A column to look for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wanted<'a> {
    pub(crate) name: &'a str,
    pub(crate) required: bool,
}

/// A line, read as a header.
#[derive(Clone, Debug)]
pub(crate) struct Header {
    pub(super) separator: u8,
    pub(crate) names: Vec<String>,
    /// Per wanted column, its position.
    pub(crate) positions: Vec<Option<usize>>,
    /// A wanted column that several names fit equally well.
    ambiguous: Option<usize>,
}

/// Reads lines as headers.
pub(super) struct HeaderFinder<'a> {
    wanted: &'a [Wanted<'a>],
    splitters: Vec<Cells>,
}

impl<'a> HeaderFinder<'a> {
    pub(super) fn new(wanted: &'a [Wanted<'a>]) -> Self {
        Self { wanted, splitters: SEPARATORS.map(Cells::new).into() }
    }

    /// Reads a line with the separator that finds the most wanted names in it.
    pub(super) fn read(&mut self, line: &[u8]) -> Header {
        let marks = line.iter().take_while(|byte| COMMENT_MARKS.contains(byte)).count();
        let line = &line[marks..];
        let used =
            |cells: &&mut Cells| cells.separator() == SPACES || line.contains(&cells.separator());
        let readings = self.splitters.iter_mut().filter(used).map(|cells| {
            cells.split(line);
            Header::new(cells, self.wanted)
        });
        // A lone name may hold spaces, and the numbers below it decimal commas.
        let whole = String::from_utf8_lossy(line).trim().trim_matches('"').to_owned();
        let lone = Header::matching(b';', vec![whole], self.wanted);
        readings.fold(lone, |best, next| if next.merit() > best.merit() { next } else { best })
    }
}

impl Header {
    /// The header with these names, or why it cannot serve.
    pub(crate) fn of_names(names: Vec<String>, wanted: &[Wanted]) -> Result<Self, String> {
        let header = Self::matching(b',', names, wanted);
        header.problem(wanted).map_or(Ok(header), Err)
    }

    fn new(cells: &Cells, wanted: &[Wanted]) -> Self {
        let mut names: Vec<String> = Vec::new();
        for cell in cells.iter().take(MAX_COLUMNS + 1) {
            let name = String::from_utf8_lossy(cell);
            let is_unit = cells.separator() == SPACES && name.starts_with(['[', '(']);
            match names.last_mut().filter(|_| is_unit) {
                Some(previous) => previous.extend([" ", &name]),
                None => names.push(name.trim().to_owned()),
            }
        }
        Self::matching(cells.separator(), names, wanted)
    }

    /// Matches names exactly, then in any letter case, then without their units. A column that
    /// one round has given out is not offered in the next.
    fn matching(separator: u8, names: Vec<String>, wanted: &[Wanted]) -> Self {
        type Key = fn(&str) -> String;
        let unitless: Key = |name| fold(split_unit(name).0);
        let rounds: [(Key, Key); 3] =
            [(str::to_owned, str::to_owned), (fold, fold), (unitless, fold)];
        let (mut positions, mut ambiguous) = (vec![None; wanted.len()], None);
        let mut taken = vec![false; names.len()];
        for (column_key, wanted_key) in rounds {
            let mut free: HashMap<String, Vec<usize>> = HashMap::new();
            for (position, name) in names.iter().enumerate().filter(|(at, _)| !taken[*at]) {
                free.entry(column_key(name)).or_default().push(position);
            }
            for (index, wanted) in wanted.iter().enumerate() {
                if let (None, Some(fits)) = (positions[index], free.get(&wanted_key(wanted.name))) {
                    (positions[index], taken[fits[0]]) = (Some(fits[0]), true);
                    ambiguous = ambiguous.or((fits.len() > 1).then_some(index));
                }
            }
        }
        Self { separator, names, positions, ambiguous }
    }

    /// How much this looks like the header: by the names found, then by being a row of words.
    pub(super) fn merit(&self) -> (usize, bool, bool, usize) {
        let delimited = self.separator != SPACES && self.names.len() > 1;
        (self.found(), self.is_words(), delimited, self.names.len())
    }

    /// The names that no wanted column took.
    pub(crate) fn other_names(&self) -> impl Iterator<Item = &str> {
        let names = self.names.iter().enumerate();
        let others =
            names.filter(|(at, name)| !name.is_empty() && !self.positions.contains(&Some(*at)));
        others.map(|(_, name)| name.as_str())
    }

    fn found(&self) -> usize {
        self.positions.iter().flatten().count()
    }

    fn is_words(&self) -> bool {
        let is_number = |name: &String| starts_as_number(name.as_bytes());
        !self.names.iter().any(is_number) && self.names.iter().any(|name| !name.is_empty())
    }

    fn missing<'a>(&self, wanted: &[Wanted<'a>]) -> Option<&'a str> {
        let mut columns = wanted.iter().zip(&self.positions);
        columns.find(|(wanted, at)| wanted.required && at.is_none()).map(|(wanted, _)| wanted.name)
    }

    /// Whether every required column is there, and at least one column.
    pub(super) fn is_complete(&self, wanted: &[Wanted]) -> bool {
        self.found() > 0 && self.missing(wanted).is_none()
    }

    /// Why this cannot serve as the header, if it cannot.
    pub(super) fn problem(&self, wanted: &[Wanted]) -> Option<String> {
        if self.names.len() > MAX_COLUMNS {
            return Some(format!(
                "there are more than {MAX_COLUMNS} columns; a log has one row per sample, so \
                 perhaps this one is transposed"
            ));
        }
        if !self.is_complete(wanted) {
            let first = wanted.first().map_or("", |wanted| wanted.name);
            return Some(self.describe_missing(self.missing(wanted).unwrap_or(first)));
        }
        let name = wanted[self.ambiguous?].name;
        Some(format!(
            "several columns fit the name `{name}`; rename one, or give its full name ({})",
            self.list()
        ))
    }

    fn describe_missing(&self, name: &str) -> String {
        let problem = format!("there is no column named `{name}`");
        if self.found() == 0 && !self.is_words() {
            return format!("{problem}, and no header; add a first line that names the columns");
        }
        let nearest = nearest_name(name, self.names.iter().map(String::as_str)).unwrap_or_default();
        if nearest.contains(char::REPLACEMENT_CHARACTER) {
            return format!("{problem}, and the header is not UTF-8; save the file as UTF-8");
        }
        format!("{problem}; did you mean `{}`? ({})", excerpt(nearest.as_bytes()), self.list())
    }

    fn list(&self) -> String {
        let mut names = self.names.iter().filter(|name| !name.is_empty());
        let listed = names.by_ref().take(LISTED_NAMES);
        let mut listed: Vec<_> = listed.map(|name| excerpt(name.as_bytes())).collect();
        listed.extend(names.next().map(|_| format!("and {} more", 1 + names.count())));
        format!("columns: {}", listed.join(", "))
    }
}

fn fold(name: &str) -> String {
    name.trim_start_matches(COMMENT_MARKS.map(char::from)).trim().to_lowercase()
}

/// A column's unit in lower case: from `t [ms]`, from the cell `below` its name, or from `t_ms`.
pub(crate) fn unit_in_header(name: &str, below: Option<&str>) -> String {
    let suffix = name.rsplit_once(['_', ' ', '/']).map(|(_, suffix)| suffix);
    split_unit(name).1.or(below).or(suffix).unwrap_or_default().trim().to_lowercase()
}

/// Splits `speed [m/s]` or `speed (m/s)` into the name and the unit.
fn split_unit(name: &str) -> (&str, Option<&str>) {
    let bracketed = |open: char, close: char| name.strip_suffix(close)?.split_once(open);
    match bracketed('[', ']').or_else(|| bracketed('(', ')')) {
        Some((name, unit)) => (name, Some(unit.trim())),
        None => (name, None),
    }
}
