//! The columns that say where a row belongs: its time and its episode.

use std::ops::Range;

use crate::error::excerpt;
use crate::source::Rows;
use crate::text::{Stopwatch, same_label};
use crate::warnings::Kind;
use crate::{Error, Warnings};

/// The years 2008 to 2052 in Unix time. A thousand times more is no plausible count of seconds.
const UNIX_SECONDS: Range<f64> = 1.2e9..2.6e9;
const UNIX_UNITS: [f64; 3] = [1e-3, 1e-6, 1e-9];

/// The years 1990 to 2050 as spreadsheets count days.
const SPREADSHEET_DAYS: Range<f64> = 32_874.0..54_789.0;

pub(crate) struct TimeColumn {
    column: usize,
    /// The seconds in the column's unit, once its header or its first stamp has told.
    unit: Option<f64>,
    may_count_days: bool,
    stopwatch: Stopwatch,
}

impl TimeColumn {
    pub(crate) fn new(table: &Rows, column: usize) -> Self {
        let unit = Stopwatch::unit(&table.unit(column));
        Self { column, unit, may_count_days: unit.is_none(), stopwatch: Stopwatch::default() }
    }

    /// The seconds since the previous row, or NaN if either has no time.
    pub(crate) fn step(&mut self, table: &mut Rows, warnings: &mut Warnings) -> Result<f64, Error> {
        if self.stopwatch.is_reading_dates()
            && let Some(step) = self.stopwatch.step_to_date(table.cell(self.column))
        {
            return Ok(step);
        }
        let Ok(stamp) = table.number(self.column) else {
            let cell = table.cell(self.column);
            return self.stopwatch.step_to_date(cell).ok_or_else(|| {
                table.place_of(self.column).error(format!(
                    "`{}` is not a time; write seconds with the table's decimal mark and no \
                     thousands separator, or a date like 2024-01-31 12:00:00.5",
                    excerpt(cell)
                ))
            });
        };
        if !stamp.is_finite() {
            warnings.add(Kind::MissingValue, || {
                (table.place_of(self.column), "the time is missing".into())
            });
        }
        Ok(self.step_to(stamp))
    }

    /// The seconds to a stamp that is a number.
    #[inline(always)]
    pub(crate) fn step_to(&mut self, stamp: f64) -> f64 {
        if stamp.is_finite() && self.unit.is_none() {
            self.unit = UNIX_UNITS
                .into_iter()
                .find(|unit| UNIX_SECONDS.contains(&(stamp * unit)))
                .or(Some(1.0));
        }
        self.may_count_days &= !stamp.is_finite() || SPREADSHEET_DAYS.contains(&stamp);
        let step = self.stopwatch.step_to_number(stamp, self.unit.unwrap_or(f64::NAN));
        if step.is_finite() { step } else { f64::NAN }
    }

    pub(crate) fn is_reading_dates(&self) -> bool {
        self.stopwatch.is_reading_dates()
    }

    /// Whether the stamps have no unit, and all lie where a spreadsheet's count of days would.
    pub(crate) fn may_count_days(&self) -> bool {
        self.may_count_days && self.unit.is_some()
    }
}

pub(crate) struct EpisodeColumn {
    column: usize,
    label: Vec<u8>,
}

impl EpisodeColumn {
    pub(crate) fn new(column: usize) -> Self {
        Self { column, label: Vec::new() }
    }

    pub(crate) fn changes(&mut self, table: &Rows, warnings: &mut Warnings) -> bool {
        let label = table.cell(self.column);
        let changed = !same_label(label, &self.label);
        if changed {
            label.clone_into(&mut self.label);
        }
        if changed && label.is_empty() {
            let message = "the cell is empty, so the episode is split here";
            warnings.add(Kind::MissingValue, || (table.place_of(self.column), message.into()));
        }
        changed
    }
}
