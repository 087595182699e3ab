//! What a model remembers about the layout of its logs.

use serde::{Deserialize, Serialize};

/// The columns of a model's logs that are not signals, so that later logs need no description.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LogColumns {
    /// The column of time stamps.
    pub time: Option<String>,
    /// The column that changes where a new episode starts.
    pub episode: Option<String>,
    /// How many rows late the input columns are.
    pub input_shift: usize,
}
