//! Where a log's inputs came from: feedback, or a column that is a row late.

use klift_core::{Episode, Signals};
use klift_lift::{AngleForm, Basis, Scaling, Source, Variable};

use crate::Warning;
use crate::regression::{Factor, StreamingQr};
use crate::sample::{total_pairs, typical_pairs};

/// How much of its own past an input is compared with, where the log allows it.
const OWN_LAGS: usize = 12;
/// The oldest state that a feedback law is taken to read.
const FEEDBACK_LAGS: usize = 2;
/// With fewer pairs for each column, chance alone would explain an input.
const PAIRS_PER_COLUMN: usize = 12;
const MAX_COLUMNS: usize = 256;
/// An input is fed back if knowing the state leaves under this share of what its past leaves.
const FEEDBACK_RATIO: f64 = 0.85;
/// Where less than this share is left to explain, comparisons only measure smoothness or rounding.
const NEGLIGIBLE_SHARE: f64 = 0.01;
/// Under this independent share, the log says little about an input's effect.
const WEAK_SHARE: f64 = 0.3;
/// An input seems late if the next row's leaves under this share of a state's one-step error.
const LATE_RATIO: f64 = 0.5;

/// What a log shows about the origin of one input.
#[derive(Clone, Debug, PartialEq)]
pub struct InputOrigin {
    /// The input.
    pub name: String,
    /// The share of its deviation that linear feedback from the recent states does not explain.
    pub independent_share: f64,
    /// Whether the states tell more about it than its own past does, as in a closed loop.
    pub fed_back: bool,
    /// Whether each step is explained far better by the input of the row after it.
    pub seems_late: bool,
}

impl InputOrigin {
    /// The origin of each input that varies. A log of a few rows shows none.
    pub(crate) fn of(signals: &Signals, scaling: &Scaling, episodes: &[Episode]) -> Vec<Self> {
        let width = signals.window_len(1) + signals.drive_len();
        let lags = (total_pairs(episodes) / PAIRS_PER_COLUMN).min(MAX_COLUMNS) / width;
        let lags = lags.min(typical_pairs(episodes) / 3).min(OWN_LAGS);
        let Ok(basis) = Basis::new(signals.clone(), scaling.clone(), lags, AngleForm::Turn) else {
            return Vec::new();
        };
        let (Some(now), ahead) = (Table::new(&basis, episodes, 0), Table::new(&basis, episodes, 1))
        else {
            return Vec::new();
        };
        let origin = |(input, name): (usize, &String)| {
            let is_drive = |variable: Variable| matches!(variable.source, Source::Drive(_));
            let is_recent_state = |v: Variable| !is_drive(v) && v.lag <= FEEDBACK_LAGS;
            let left_by = |wanted: &dyn Fn(Variable) -> bool| {
                now.factor.unexplained(now.drive(input, 0), now.variables(wanted))
            };
            let (own, both) =
                (left_by(&is_drive)?, left_by(&|v| is_drive(v) || is_recent_state(v))?);
            let static_feedback = left_by(&|variable| variable.lag == 0)? < WEAK_SHARE;
            Some(Self {
                name: name.clone(),
                independent_share: left_by(&is_recent_state)?,
                fed_back: own > NEGLIGIBLE_SHARE && both < FEEDBACK_RATIO * own,
                seems_late: !static_feedback && ahead.as_ref().is_some_and(|t| t.is_late(input)),
            })
        };
        signals.inputs.iter().enumerate().filter_map(origin).collect()
    }

    /// Whether the recent states leave nothing of it.
    pub(crate) fn is_determined(&self) -> bool {
        self.independent_share < NEGLIGIBLE_SHARE
    }

    pub(crate) fn warning(&self) -> Option<Warning> {
        let (input, share) = (self.name.clone(), self.independent_share);
        if self.seems_late {
            return Some(Warning::LateInput(input));
        }
        (self.fed_back && share < WEAK_SHARE).then_some(Warning::Feedback { input, share })
    }
}

/// The factor of the columns `[1, variables, drive, next drives, increments]`.
struct Table<'a> {
    basis: &'a Basis,
    factor: Factor,
    increments: std::ops::Range<usize>,
}

impl<'a> Table<'a> {
    /// The table with this many `later` drives, or `None` if the rows are too few to trust it.
    fn new(basis: &'a Basis, episodes: &[Episode], later: usize) -> Option<Self> {
        let (variables, scales) = (1 + basis.variables().len(), &basis.scaling().drives);
        let start = variables + (1 + later) * scales.len();
        let increments = start..start + basis.increments().len();
        let pairs: usize = episodes.iter().map(|e| e.pairs(basis.delays() + later)).sum();
        if increments.end > (2 * pairs / PAIRS_PER_COLUMN).min(2 * MAX_COLUMNS) {
            return None;
        }
        let (mut values, mut window) = (vec![1.0; increments.end], vec![0.0; basis.window_len()]);
        let mut qr = StreamingQr::new(values.len(), 0);
        for episode in episodes {
            for row in basis.delays()..episode.pairs(later) {
                episode.window(row, &mut window);
                basis.encode(&window, &mut values[1..variables]);
                let drives = episode.drives().as_slice()[row * scales.len()..].iter();
                let scaled = drives.zip(scales.iter().cycle()).map(|(&v, scale)| scale.apply(v));
                values[variables..start].iter_mut().zip(scaled).for_each(|(out, v)| *out = v);
                let states = episode.states();
                basis.measure_increments(
                    states.row(row),
                    states.row(row + 1),
                    &mut values[start..],
                );
                qr.push(&values, &[]);
            }
        }
        Some(Self { basis, factor: Factor::new(qr.finish()), increments })
    }

    fn variables(&self, wanted: &dyn Fn(Variable) -> bool) -> Vec<usize> {
        let columns = (1..).zip(self.basis.variables());
        columns.filter(|&(_, &variable)| wanted(variable)).map(|(column, _)| column).collect()
    }

    fn drive(&self, drive: usize, later: usize) -> usize {
        1 + self.basis.variables().len() + later * self.basis.signals().drive_len() + drive
    }

    fn is_late(&self, input: usize) -> bool {
        let causal = 1..self.drive(0, 1);
        self.increments.clone().any(|increment| {
            let left = self.factor.unexplained(increment, causal.clone());
            let left_by_next =
                self.factor.unexplained(increment, causal.clone().chain([self.drive(input, 1)]));
            left.zip(left_by_next).is_some_and(|(left, by_next)| {
                left > NEGLIGIBLE_SHARE && by_next < LATE_RATIO * left
            })
        })
    }
}
