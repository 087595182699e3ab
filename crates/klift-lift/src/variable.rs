//! What each variable of a basis stands for.

use klift_core::Signals;

/// One scaled number that a [`Basis`](crate::Basis) reads from a window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable {
    /// What it measures.
    pub source: Source,
    /// How many ticks ago.
    pub lag: usize,
}

/// What a [`Variable`] measures. Each holds the index of its state or drive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// A plain state.
    State(usize),
    /// The sine of an angle. Its cosine is the next variable.
    Sine(usize),
    /// The cosine of an angle.
    Cosine(usize),
    /// A state's change over the tick that began at the lag.
    Change(usize),
    /// An input or a disturbance.
    Drive(usize),
}

impl Source {
    /// The index of its state or drive.
    pub fn index(self) -> usize {
        match self {
            Self::State(i) | Self::Sine(i) | Self::Cosine(i) | Self::Change(i) | Self::Drive(i) => {
                i
            }
        }
    }
}

impl Variable {
    /// The name of the signal that it comes from.
    pub fn signal(self, signals: &Signals) -> &str {
        match self.source {
            Source::State(i) | Source::Sine(i) | Source::Cosine(i) | Source::Change(i) => {
                &signals.states[i].name
            }
            Source::Drive(i) => signals.drive_names().nth(i).unwrap_or_default(),
        }
    }

    /// The signal's name with the lag: `x`, or `x[-2]`.
    pub(crate) fn lagged_signal(self, signals: &Signals) -> String {
        match self.lag {
            0 => self.signal(signals).to_owned(),
            lag => format!("{}[-{lag}]", self.signal(signals)),
        }
    }

    /// Its name: `x`, `u[-1]`, `sin(yaw)` or `change(x[-2])`.
    pub fn name(self, signals: &Signals) -> String {
        let signal = self.lagged_signal(signals);
        match self.source {
            Source::State(_) | Source::Drive(_) => signal,
            Source::Sine(_) => format!("sin({signal})"),
            Source::Cosine(_) => format!("cos({signal})"),
            Source::Change(_) => format!("change({signal})"),
        }
    }

    pub(crate) fn is_trigonometric(self) -> bool {
        matches!(self.source, Source::Sine(_) | Source::Cosine(_))
    }
}
