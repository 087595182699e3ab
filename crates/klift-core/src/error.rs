//! Set-up errors.

/// Why a set-up was refused. Trouble at run time is a [`Status`](crate::Status) instead.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// A name matches no signal of the role that was asked for.
    #[error("there is no {role} named `{name}`{}", hint(name, known))]
    UnknownSignal {
        /// "state", "input" or "disturbance".
        role: &'static str,
        /// The name that was given.
        name: String,
        /// The names that exist.
        known: Vec<String>,
    },
    /// Something has the wrong number of entries.
    #[error("{what}: expected {expected}, found {found}")]
    Size {
        /// What was counted.
        what: String,
        /// The right count.
        expected: usize,
        /// The count that was given.
        found: usize,
    },
    /// A value is not allowed.
    #[error("{what} {why}")]
    Invalid {
        /// The setting, as the subject of a sentence.
        what: String,
        /// What is wrong with it, as the rest of that sentence.
        why: String,
    },
}

impl Error {
    /// An [`Error::Invalid`] that reads "`what` `why`".
    pub fn invalid(what: impl Into<String>, why: impl Into<String>) -> Self {
        Self::Invalid { what: what.into(), why: why.into() }
    }

    /// Fails with [`Error::Size`] unless the two counts agree.
    pub fn check_size(what: &str, expected: usize, found: usize) -> Result<(), Self> {
        if expected == found {
            return Ok(());
        }
        Err(Self::Size { what: what.to_owned(), expected, found })
    }
}

/// The known name that the fewest edits separate from `name`, ignoring letter case.
pub fn nearest_name<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // No real name is longer, and the distance takes time in the product of the lengths.
    const COMPARED_CHARS: usize = 64;
    let fold = |text: &str| text.chars().take(COMPARED_CHARS).collect::<String>().to_lowercase();
    let name = fold(name);
    known.into_iter().min_by_key(|candidate| strsim::osa_distance(&name, &fold(candidate)))
}

fn hint(name: &str, known: &[String]) -> String {
    match nearest_name(name, known.iter().map(String::as_str)) {
        Some(nearest) => format!("; did you mean `{nearest}`? (valid: {})", known.join(", ")),
        None => "; there are none".to_owned(),
    }
}
