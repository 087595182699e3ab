//! Why a model could not be built, read or run.

use crate::FORMAT_VERSION;

/// Why a model could not be built, read or run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A signal, size or setting is wrong.
    #[error(transparent)]
    Setup(#[from] klift_core::Error),
    /// The dictionary is wrong, or needs a user's function.
    #[error(transparent)]
    Dictionary(#[from] klift_lift::Error),
    /// The file could not be read or written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The file is not a whole, consistent model.
    #[error("this is not a klift model, or it is damaged ({0}); restore it, or fit again")]
    Damaged(String),
    /// The file comes from a later release.
    #[error(
        "the model has format version {0}, and this klift reads up to version {FORMAT_VERSION}; \
         upgrade klift"
    )]
    Newer(u64),
}
