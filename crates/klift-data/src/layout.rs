//! Which columns of a log mean what.

use std::str::FromStr;

use klift_core::{Error, Signals};

/// Which columns of a log mean what. A fit needs `time` or `dt`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// What is measured.
    pub states: Vec<String>,
    /// What is commanded.
    pub inputs: Vec<String>,
    /// What is measured and acts on the machine, but is never commanded.
    pub disturbances: Vec<String>,
    /// The states that are angles in radians.
    pub angles: Vec<String>,
    /// The states whose value does not affect the dynamics.
    pub invariant: Vec<String>,
    /// The column of time stamps, which gives the sample time and reveals gaps.
    pub time: Option<String>,
    /// The sample time in seconds. It overrides the one that `time` gives.
    pub dt: Option<f64>,
    /// The column that changes where a new episode starts.
    pub episode: Option<String>,
    /// How many rows late the input columns are.
    pub input_shift: usize,
    /// The rows to read from each table.
    pub rows: RowRange,
}

impl Layout {
    /// Plain states and inputs, and nothing else yet.
    pub fn new(
        states: impl IntoIterator<Item: Into<String>>,
        inputs: impl IntoIterator<Item: Into<String>>,
    ) -> Self {
        Self {
            states: states.into_iter().map(Into::into).collect(),
            inputs: inputs.into_iter().map(Into::into).collect(),
            ..Self::default()
        }
    }

    /// The columns and sample time of a known machine.
    pub fn of(signals: &Signals) -> Self {
        let states = || signals.states.iter();
        Self {
            disturbances: signals.disturbances.clone(),
            angles: states().filter(|state| state.angle).map(|state| state.name.clone()).collect(),
            invariant: states().filter(|s| s.invariant).map(|s| s.name.clone()).collect(),
            dt: Some(signals.dt),
            ..Self::new(signals.state_names(), &signals.inputs)
        }
    }

    /// The signals that these columns hold, checked.
    pub(crate) fn signals(&self, dt: f64) -> Result<Signals, Error> {
        let signals = Signals::new(&self.states, &self.inputs, dt)
            .with_disturbances(&self.disturbances)
            .with_angles(&self.angles)?
            .with_invariant(&self.invariant)?;
        signals.validate()?;
        Ok(signals)
    }

    /// The states, the inputs, then the disturbances.
    pub(crate) fn value_names(&self) -> impl Iterator<Item = &String> {
        self.states.iter().chain(&self.inputs).chain(&self.disturbances)
    }
}

/// Rows of a table, counted from 0 below the header, with the end left out. Blank lines and
/// comments do not count. It is written `100:500`, `100:` or `:500`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RowRange {
    /// The first row to read.
    pub start: usize,
    /// The first row not to read, if any.
    pub end: Option<usize>,
}

impl FromStr for RowRange {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let bound = |text: &str| match text.trim() {
            "" => Some(None),
            digits => digits.parse().ok().map(Some),
        };
        let range = text.split_once(':').and_then(|(start, end)| {
            Some(Self { start: bound(start)?.unwrap_or(0), end: bound(end)? })
        });
        range.filter(|range| range.end.is_none_or(|end| range.start < end)).ok_or_else(|| {
            let why = "must be START:END with START below END, such as 100:500, 100: or :500";
            Error::invalid(format!("the row range `{text}`"), why)
        })
    }
}
