//! Why a dictionary could not be built.

use crate::MAX_LIFTED_SIZE;

/// Why a dictionary could not be built.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// A signal, size or setting is wrong.
    #[error(transparent)]
    Setup(#[from] klift_core::Error),
    /// A part of a [`Spec`](crate::Spec) cannot be read or cannot be realised.
    #[error("the dictionary part `{part}` {why}")]
    Part {
        /// The part, as written.
        part: String,
        /// What is wrong with it.
        why: String,
    },
    /// The lifted vector would be longer than [`MAX_LIFTED_SIZE`].
    #[error(
        "the dictionary would have {size} entries from {variables} variables, and the limit is \
         {MAX_LIFTED_SIZE}; use a lower degree, fewer delays or fewer signals, and check that the \
         data is not transposed (it needs one row per sample)"
    )]
    TooLarge {
        /// The length that was asked for.
        size: usize,
        /// The number of variables that it is built from.
        variables: usize,
    },
    /// A stored dictionary needs a user's function that was not supplied.
    #[error(
        "the dictionary uses the function `{0}`, so only a program that supplies it can load it"
    )]
    MissingFunction(String),
    /// A supplied function is not the one that the dictionary was built with.
    #[error(
        "the function `{0}` no longer gives the values that were stored with the dictionary; \
         supply the original, or fit again"
    )]
    ChangedFunction(String),
}
