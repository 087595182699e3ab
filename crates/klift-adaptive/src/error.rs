//! Why an adaptive controller could not be built.

use crate::MAX_RANK;

/// Why an adaptive controller could not be built.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A signal, size or setting is wrong.
    #[error(transparent)]
    Setup(#[from] klift_core::Error),
    /// The dictionary is wrong.
    #[error(transparent)]
    Dictionary(#[from] klift_lift::Error),
    /// A blank model could not be built.
    #[error(transparent)]
    Model(#[from] klift_model::Error),
    /// The default learner was given too small a rank.
    #[error(
        "a rank of {rank} is below the {pinned} numbers of the state and its delays, which are kept \
         whole because a model that drops one cannot feed it back; ask for {pinned} or more"
    )]
    RankBelowState {
        /// The rank that was asked for.
        rank: usize,
        /// The least rank.
        pinned: usize,
    },
    /// The rank is over [`MAX_RANK`].
    #[error(
        "a rank of {rank}, with the state and its delays, is over the limit of {MAX_RANK}; ask for a \
         lower one, or fit a model with fewer delays"
    )]
    RankTooLarge {
        /// The rank that the model would have.
        rank: usize,
    },
    /// The task limits a state.
    #[error(
        "the adaptive controller cannot keep the limits of state `{0}`, since it plans no path and \
         its model may be wrong while it learns; remove them, or use mpc or tube-mpc"
    )]
    StateLimit(String),
    /// No linear feedback holds the prior model at its target.
    #[error(
        "the adaptive controller cannot stabilise the model at its target: {0}; try other weights, another target or mppi"
    )]
    Unstabilisable(String),
}

impl Error {
    pub(crate) fn check_rank(rank: usize) -> Result<(), Self> {
        if rank > MAX_RANK { Err(Self::RankTooLarge { rank }) } else { Ok(()) }
    }
}
