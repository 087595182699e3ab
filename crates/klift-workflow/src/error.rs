//! Why a job failed.

use std::io;
use std::path::Path;

/// Why a job failed. The message is whole: it names the cause, the place and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file or stream could not be used.
    #[error("cannot {action} {name}: {error}")]
    Io {
        /// "read" or "write".
        action: &'static str,
        /// The path, or the stream's name.
        name: String,
        /// What the system said.
        error: io::Error,
    },
    /// A file's content is wrong.
    #[error("{place}: {problem}")]
    Content {
        /// The file, and the line if it is known.
        place: String,
        /// What is wrong.
        problem: String,
    },
    /// A setting is wrong.
    #[error(transparent)]
    Setup(#[from] klift_core::Error),
    /// A log was refused.
    #[error(transparent)]
    Log(#[from] klift_data::Error),
    /// A model could not be run.
    #[error(transparent)]
    Model(#[from] klift_model::Error),
    /// No model could be fitted.
    #[error(transparent)]
    Fit(#[from] klift_fit::Error),
    /// The progress hook asked to stop.
    #[error("the job was interrupted")]
    Interrupted,
}

impl Error {
    pub(crate) fn reading(path: &Path, error: io::Error) -> Self {
        Self::Io { action: "read", name: path.display().to_string(), error }
    }

    /// A failure to write to what is called `name`.
    pub fn writing(name: impl ToString, error: io::Error) -> Self {
        Self::Io { action: "write", name: name.to_string(), error }
    }

    /// Whether all that happened is that the program reading our output has had enough.
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Io { error, .. } if error.kind() == io::ErrorKind::BrokenPipe)
    }
}
