//! Why no model could be fitted.

use crate::MAX_REGRESSORS;

/// Why no model could be fitted.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A signal, episode or setting is wrong.
    #[error(transparent)]
    Setup(#[from] klift_core::Error),
    /// The dictionary cannot be built.
    #[error(transparent)]
    Dictionary(#[from] klift_lift::Error),
    /// The fitted numbers make no model.
    #[error(transparent)]
    Model(#[from] klift_model::Error),
    /// No episode is long enough to give one pair of a window and its next state.
    #[error(
        "too few rows: with {delays} delays an episode needs at least {} rows, and the longest has \
         {longest}; log longer episodes or use fewer delays", delays.saturating_add(2)
    )]
    NoPairs {
        /// The delays that were asked for.
        delays: usize,
        /// The rows of the longest episode.
        longest: usize,
    },
    /// There are fewer equations than unknowns.
    #[error(
        "too few rows: the log has {pairs} pairs of consecutive rows, and this model needs at \
         least {needed}; log more, or use a smaller dictionary or fewer delays"
    )]
    TooFewPairs {
        /// The pairs that there are.
        pairs: usize,
        /// The unknowns of each equation.
        needed: usize,
    },
    /// The regression would have more than [`MAX_REGRESSORS`] columns.
    #[error(
        "the model would have {0} regressors, and the limit is {MAX_REGRESSORS}; use a smaller \
         dictionary, fewer delays or the linear form, and check that the data is not transposed \
         (it needs one row per sample)"
    )]
    TooLarge(usize),
    /// Every state is 0 on every row.
    #[error("every state is 0 on every row, so there is nothing to fit; check the column names")]
    NoSignal,
    /// The log cannot tell an input's effect from that of the other signals.
    #[error(
        "the log is unidentifiable: the input `{input}` is a fixed function of {of}, as under pure \
         feedback, so its effect cannot be told from theirs; add independent dither to it and log again"
    )]
    Unidentifiable {
        /// The input.
        input: String,
        /// What determines it.
        of: &'static str,
    },
    /// This angle explains the log only when it is read as degrees.
    #[error(
        "the angle `{0}` looks like degrees: the machine's steps follow it as they would degrees, \
         and not as radians; convert it to radians, or if it never repeats, do not name it an angle"
    )]
    Degrees(String),
    /// Training made a model whose predictions run away.
    #[error(
        "training diverged by step {0}: the predictions are not finite, or far worse than holding \
         still; use a shorter horizon, fewer delays or a lower learning rate"
    )]
    Diverged(usize),
    /// A feature is not finite somewhere in the log.
    #[error(
        "the dictionary overflows, or is not a number, on this log; use a lower degree, or check for wild values"
    )]
    Overflow,
    /// The progress hook asked to stop.
    #[error("the fit was interrupted")]
    Interrupted,
}
