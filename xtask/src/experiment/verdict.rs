//! Setting a measured value beside a published one.

use std::ops::RangeInclusive;

use klift_core::Interval;
use klift_report::Tone;
use serde::{Deserialize, Serialize};

/// A value within this share of the published one matches it.
const MATCH_SHARE: f64 = 0.1;
/// So does a mean or a share within this many of its standard errors.
const MATCH_STANDARD_ERRORS: f64 = 2.0;
/// But scatter excuses no larger share: erratic runs are not a match.
const MOST_EXCUSED_SHARE: f64 = 0.5;

/// What a paper says, in the cell's unit: a number, a range `42.0..=48.0`, or words.
#[derive(Clone, Debug)]
pub struct Published {
    pub(super) text: String,
    pub(super) range: Option<Interval>,
    /// Whether the text is a number, which takes the cell's unit.
    pub(super) is_number: bool,
}

impl Published {
    /// Words, such as "high", and the values that they are taken to mean. Say which in a note.
    /// Only a value within that range matches.
    pub fn meaning(words: &str, range: RangeInclusive<f64>) -> Self {
        Self { range: Self::from(range).range, ..Self::from(words) }
    }
}

impl From<f64> for Published {
    fn from(value: f64) -> Self {
        Self { text: exact(value), range: Some(Interval::new(value, value)), is_number: true }
    }
}

impl From<RangeInclusive<f64>> for Published {
    fn from(range: RangeInclusive<f64>) -> Self {
        let (low, high) = range.into_inner();
        let text = format!("{}–{}", exact(low), exact(high));
        Self { text, range: Some(Interval::new(low, high)), is_number: true }
    }
}

impl From<&str> for Published {
    fn from(text: &str) -> Self {
        Self { text: text.to_owned(), range: None, is_number: false }
    }
}

/// A number that somebody wrote down, with the digits that they gave it.
pub(super) fn exact(value: f64) -> String {
    const SMALLEST_PLAIN: f64 = 1e-4;
    let value: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    if value != 0.0 && value.abs() < SMALLEST_PLAIN {
        format!("{value:e}")
    } else {
        value.to_string()
    }
}

/// How to reach a verdict. A value matches within 10% of the paper's, or two standard errors
/// (at most 50%, unless neither way is better and the paper's is 0).
#[derive(Clone, Copy, Debug)]
pub enum Judge<'a> {
    /// Matched, or else better if it is lower.
    Lower,
    /// Matched, or else better if it is higher.
    Higher,
    /// Neither way is better: matched, or else not reproducible for this reason.
    Same(&'a str),
    /// The two measure different things, for this reason.
    NotComparable(&'a str),
}

/// How a measured value stands to the published one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Verdict {
    /// They agree.
    Matched,
    /// Ours is better.
    Better,
    /// Ours is worse.
    Worse,
    /// They measure different things.
    NotComparable,
    /// The paper's cannot be reached from what it says.
    NotReproducible,
}

impl Verdict {
    pub(crate) const ALL: [Self; 5] =
        [Self::Matched, Self::Better, Self::Worse, Self::NotComparable, Self::NotReproducible];

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Matched => "matched",
            Self::Better => "better",
            Self::Worse => "worse",
            Self::NotComparable => "not comparable",
            Self::NotReproducible => "not reproducible",
        }
    }

    pub(crate) fn tone(self) -> Tone {
        match self {
            Self::Matched | Self::Better => Tone::Good,
            Self::Worse => Tone::Bad,
            Self::NotComparable => Tone::Plain,
            Self::NotReproducible => Tone::Warning,
        }
    }
}

impl<'a> Judge<'a> {
    /// The verdict, and its reason if it needs one. A value that is NaN is never the better.
    pub(super) fn verdict(
        self,
        value: f64,
        standard_error: f64,
        published: &Published,
    ) -> (Verdict, Option<&'a str>) {
        let nearest = published.range.map_or(f64::NAN, |range| range.clamp(value));
        let mut slack = (MATCH_SHARE * nearest.abs()).max(MATCH_STANDARD_ERRORS * standard_error);
        if !published.is_number {
            slack = 0.0;
        } else if nearest != 0.0 || matches!(self, Self::Lower | Self::Higher) {
            slack = slack.min(MOST_EXCUSED_SHARE * nearest.abs());
        }
        match self {
            Self::NotComparable(why) => (Verdict::NotComparable, Some(why)),
            _ if (value - nearest).abs() <= slack => (Verdict::Matched, None),
            Self::Same(why) => (Verdict::NotReproducible, Some(why)),
            _ if published.range.is_none() => {
                (Verdict::NotComparable, Some("The paper gives no number."))
            }
            Self::Lower if value < nearest => (Verdict::Better, None),
            Self::Higher if value > nearest => (Verdict::Better, None),
            Self::Lower | Self::Higher => (Verdict::Worse, None),
        }
    }
}
