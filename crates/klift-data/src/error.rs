//! Why a table was refused, and where.

use std::fmt;

/// How much of a user's text a message repeats.
const QUOTED_CHARS: usize = 48;

/// A place in a table.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// What the caller called the table.
    pub source: String,
    /// The line, counted from 1.
    pub line: Option<u64>,
    /// The column's name.
    pub column: Option<String>,
    /// Whether the table is a [`Frame`](crate::Frame), whose `line` is a row counted from 0.
    pub in_frame: bool,
}

impl Place {
    pub(crate) fn new(source: &str) -> Self {
        Self { source: source.to_owned(), ..Self::default() }
    }

    pub(crate) fn line(self, line: u64) -> Self {
        Self { line: Some(line), ..self }
    }

    pub(crate) fn column(self, name: &str) -> Self {
        Self { column: Some(name.to_owned()), ..self }
    }

    pub(crate) fn line_word(&self) -> &'static str {
        if self.in_frame { "row" } else { "line" }
    }

    pub(crate) fn error(self, problem: impl Into<String>) -> Error {
        Error::Content { place: self, problem: problem.into() }
    }

    pub(crate) fn unreadable(self, error: std::io::Error) -> Error {
        Error::Io { name: self.source, error }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source)?;
        if let Some(line) = self.line {
            write!(f, ", {} {line}", self.line_word())?;
        }
        self.column.iter().try_for_each(|column| write!(f, ", column `{column}`"))
    }
}

/// Why a table was refused.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The reader failed.
    #[error("cannot read {name}: {error}")]
    Io {
        /// What the caller called the table.
        name: String,
        /// The reader's error.
        error: std::io::Error,
    },
    /// The text is not what was asked for.
    #[error("{place}: {problem}")]
    Content {
        /// Where.
        place: Place,
        /// What is wrong, and what to do about it.
        problem: String,
    },
    /// The layout asks for something impossible.
    #[error(transparent)]
    Layout(#[from] klift_core::Error),
}

/// A user's text, made short and free of control characters for a message.
pub(crate) fn excerpt(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(text);
    let mut chars = text.chars().map(|char| if char.is_control() { ' ' } else { char });
    let mut excerpt: String = chars.by_ref().take(QUOTED_CHARS).collect();
    excerpt.extend(chars.next().map(|_| '…'));
    excerpt
}
