//! The verdict on a control tick.

/// The verdict on a control tick, ordered from best to worst. A tick reports the worst that applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Status {
    /// Nothing to report.
    Ok,
    /// The model's delays are not yet filled with measurements.
    Warming,
    /// A state lies outside the range that the model was trained on.
    OutsideData,
    /// A state limit or obstacle is violated now, or the controller could not plan within it.
    LimitExceeded,
    /// Ticks were missed before this one.
    Late,
    /// The controller found no input, so the held or fallback input was sent.
    Failed,
    /// The measurement was unreadable or not finite, so the held or fallback input was sent.
    BadRow,
}

impl Status {
    /// The word that stands for this status in the pipe protocol.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Warming => "warming",
            Self::OutsideData => "outside-data",
            Self::LimitExceeded => "limit-exceeded",
            Self::Late => "late",
            Self::Failed => "failed",
            Self::BadRow => "bad-row",
        }
    }
}

impl std::fmt::Display for Status {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.as_str())
    }
}
