//! The exchangeable parts of the loop.

use klift_core::Error;
use klift_stream::{OjaSettings, Rank};

/// The most ticks of a reference that can be previewed.
pub const MAX_PREVIEW: usize = 10_000;

/// The greatest rank. A tick takes time in its cube.
pub const MAX_RANK: usize = 500;

/// Which part does each job. [`default`](Self::default) needs no tuning, and
/// [`published`](Self::published) is the paper's Algorithm 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// How the model is learned.
    pub learner: Learner,
    /// The model's rank, which counts the state and its delays. By default it is 10 more than
    /// those, and it is never more than the dictionary allows.
    pub rank: Option<Rank>,
    /// How the gain follows the model.
    pub gain: GainUpdate,
    /// The contraction that each new gain is tested against.
    pub contraction: ContractionTarget,
    /// What happens to a gain that fails that test.
    pub safeguard: Safeguard,
    /// How the residual is bounded.
    pub tube: Tube,
    /// What is added to the input, so that there is something to learn from.
    pub dither: Dither,
    /// Whether each input is moved as little as needed for the model's next state to contract, or
    /// to stay in the tube.
    pub filter: bool,
    /// How many ticks of a moving reference are looked ahead.
    pub preview: usize,
    /// Seeds the dither.
    pub seed: u64,
    /// Whether each stage of a tick is timed.
    pub timed: bool,
}

/// How the model is learned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Learner {
    /// Least squares on the state and a tracked subspace of features, with fixed scales.
    Pinned,
    /// Gradient steps on low-rank factors of the whole lifted model.
    Oja {
        /// Its step sizes.
        steps: OjaSettings,
        /// The rate `β` of the running mean and variance; none for fixed scales.
        normalization: Option<f64>,
    },
}

/// How the gain follows the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GainUpdate {
    /// Up to this many steps of value iteration per tick. It needs no stabilising gain.
    Riccati(usize),
    /// One Kleinman step per tick, or one of value iteration while the gain does not stabilise.
    Kleinman,
}

/// The contraction `γ`, in the norm of the cost to go, that each new gain is tested against.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ContractionTarget {
    /// None. What is achieved is still reported.
    None,
    /// A decay rate per second, so `γ = exp(−rate·dt)`. The gain is designed to meet it.
    Rate(f64),
    /// `γ` itself, per tick. The gain is tested against it, but not designed for it.
    Factor(f64),
}

/// What happens to a gain that fails the contraction test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Safeguard {
    /// The step from the previous gain is halved until it passes, or else the best one tried stands.
    Backtrack,
    /// It is moved just far enough towards the gain that contracts most, if that one passes.
    Project,
}

/// How the one-step residual is bounded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tube {
    /// By a radius that is exceeded on this share of ticks, in the long run.
    Conformal(f64),
    /// By the root of its mean square, in which the past fades by this factor per tick.
    RootMeanSquare(f64),
}

/// Uniform noise on each input, as a share of its half-range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dither {
    /// After a cold start, and after each alarm.
    Bursts {
        /// Its largest size.
        amplitude: f64,
        /// How long each burst lasts.
        ticks: usize,
    },
    /// Always, fading as `1/t`.
    Fading {
        /// Its largest size at the start.
        amplitude: f64,
        /// The tick by which it has halved.
        halving: f64,
    },
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            learner: Learner::Pinned,
            rank: None,
            gain: GainUpdate::Riccati(5),
            contraction: ContractionTarget::None,
            safeguard: Safeguard::Backtrack,
            tube: Tube::Conformal(0.01),
            dither: Dither::Bursts { amplitude: 0.1, ticks: 50 },
            filter: false,
            preview: 50,
            seed: 0,
            timed: false,
        }
    }
}

impl Settings {
    /// Algorithm 1 with its appendix, at the paper's values where it gives any.
    pub fn published(rank: Rank) -> Self {
        Self {
            learner: Learner::Oja { steps: OjaSettings::default(), normalization: Some(0.01) },
            rank: Some(rank),
            gain: GainUpdate::Kleinman,
            contraction: ContractionTarget::Factor(0.75),
            tube: Tube::RootMeanSquare(0.98),
            dither: Dither::Fading { amplitude: 0.1, halving: 200.0 },
            filter: true,
            ..Self::default()
        }
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        let require = |holds: bool, what: &str, why: &str| {
            if holds { Ok(()) } else { Err(Error::invalid(what, why)) }
        };
        let (amplitude, halving) = match self.dither {
            Dither::Bursts { amplitude, .. } => (amplitude, 1.0),
            Dither::Fading { amplitude, halving } => (amplitude, halving),
        };
        require(
            (0.0..=1.0).contains(&amplitude),
            "the dither",
            "must be a share of the input's half-range, from 0 to 1",
        )?;
        require(halving > 0.0, "the dither's halving time", "must be positive")?;
        require(
            self.gain != GainUpdate::Riccati(0),
            "the gain",
            "needs at least one Riccati step per tick",
        )?;
        require(
            self.preview <= MAX_PREVIEW,
            "the horizon",
            &format!("must be at most {MAX_PREVIEW} ticks"),
        )?;
        match self.contraction {
            ContractionTarget::None => Ok(()),
            ContractionTarget::Rate(rate) => require(
                rate >= 0.0 && rate.is_finite(),
                "the decay rate",
                "must be 0 or more per second",
            ),
            ContractionTarget::Factor(gamma) => {
                require(gamma > 0.0 && gamma < 1.0, "the contraction", "must lie between 0 and 1")
            }
        }
    }
}
