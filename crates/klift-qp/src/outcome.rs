//! How a solve ended.

/// How a solve ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The solution is optimal and meets every row, soft ones included.
    Solved,
    /// The soft rows cannot all be met. The solution meets the hard rows, and exceeds the soft ones
    /// as little as it can.
    Softened,
    /// No point meets the hard rows.
    Infeasible,
    /// The iteration cap, or the room for violated soft rows, ran out.
    Exhausted,
    /// The data are not finite, or the active rows are too nearly dependent for `f64`.
    Breakdown,
}

impl Outcome {
    /// Whether there is a solution to use. Otherwise its entries mean nothing.
    pub fn has_solution(self) -> bool {
        matches!(self, Self::Solved | Self::Softened)
    }
}
