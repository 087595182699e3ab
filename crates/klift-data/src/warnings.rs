//! Warnings as data.

use std::collections::BTreeMap;

use crate::Place;

/// How many warnings of one kind are kept. The rest are only counted.
const KEPT_PER_KIND: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    MissingValue,
    SkippedRow,
    Glitch,
    Gap,
    Sampling,
}

/// What a reader left out or doubted. Its size is bounded, however bad the log.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Warnings {
    kept: Vec<String>,
    counts: BTreeMap<Kind, usize>,
}

impl Warnings {
    /// Counts a warning, and words it only if it is kept.
    pub(crate) fn add(&mut self, kind: Kind, warning: impl FnOnce() -> (Place, String)) {
        let count = self.counts.entry(kind).or_default();
        *count += 1;
        if *count <= KEPT_PER_KIND {
            let (place, message) = warning();
            self.kept.push(format!("{place}: {message}"));
        }
    }

    /// The first few warnings of each kind, each with its place, then the counts of the rest.
    pub fn messages(&self) -> Vec<String> {
        let capped = self.counts.iter().filter(|(_, count)| **count > KEPT_PER_KIND);
        let totals = capped.map(|(kind, count)| {
            let what = match kind {
                Kind::MissingValue => "missing values",
                Kind::SkippedRow => "skipped rows",
                Kind::Glitch => "glitches",
                Kind::Gap => "breaks in time",
                Kind::Sampling => "doubts about the sample time",
            };
            format!("{} more {what} are not listed", count - KEPT_PER_KIND)
        });
        self.kept.iter().cloned().chain(totals).collect()
    }
}
