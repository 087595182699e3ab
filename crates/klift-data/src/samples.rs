//! The named columns of one table, before they are cut into episodes.

use std::ops::Range;

use klift_core::{Episode, Matrix};

use crate::markers::{EpisodeColumn, TimeColumn};
use crate::source::{Rows, Source};
use crate::text::{Row, Wanted};
use crate::warnings::Kind;
use crate::{Error, Layout, Place, Warnings};

/// The named columns of one table. A value that is missing is not finite.
pub(crate) struct Samples<'a> {
    pub(crate) source: &'a str,
    pub(crate) layout: &'a Layout,
    pub(crate) states: Matrix,
    pub(crate) drives: Matrix,
    /// Per state, the unit that its header gives.
    pub(crate) units: Vec<String>,
    /// Per row, the seconds since the previous one, or NaN. Empty without a time column.
    pub(crate) steps: Vec<f64>,
    /// Whether those steps may be in days, as spreadsheets count them.
    pub(crate) may_count_days: bool,
    /// The rows after the first that start an episode, in order.
    pub(crate) starts: Vec<usize>,
    /// A row and its line, wherever lines stop following rows one for one.
    lines: Vec<(usize, u64)>,
    /// Some place in the table, which knows how its lines are named.
    somewhere: Place,
}

/// What a table is read for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Learning. The time and episode columns must be there, if the layout names them.
    Fit,
    /// Checking a model, whose time and episode columns are used if they are there.
    Check,
    /// Predicting, from this many known rows. Columns are as for a check.
    Predict(usize),
}

impl<'a> Samples<'a> {
    pub(crate) fn read(
        source: &'a str,
        reader: Source,
        layout: &'a Layout,
        purpose: Purpose,
        warnings: &mut Warnings,
    ) -> Result<Self, Error> {
        let mut wanted: Vec<_> =
            layout.value_names().map(|name| Wanted { name, required: true }).collect();
        let mut row = vec![0.0; wanted.len()];
        let columns = [&layout.time, &layout.episode].map(|name| {
            wanted.push(Wanted { name: name.as_ref()?, required: purpose == Purpose::Fit });
            Some(wanted.len() - 1)
        });
        let mut table = Rows::open(source, reader, &wanted, layout.states.len()..row.len())?;
        let [time, episode] = columns.map(|column| column.filter(|&column| table.has(column)));
        if let (Some(name), None) = (&layout.episode, episode) {
            let message = format!("there is no column `{name}`, so no episode is split by it");
            warnings.add(Kind::MissingValue, || (Place::new(source), message));
        }
        let mut time = time.map(|column| TimeColumn::new(&table, column));
        let (label, mut episode) = (episode, episode.map(EpisodeColumn::new));
        let mut samples = Self::new(source, layout, &table);
        let (mut seen, mut skipped) = (0, None);
        while layout.rows.end != Some(seen)
            && let Some(kind) = table.next_row()?
        {
            match kind {
                Row::Header => samples.start_episode(),
                Row::Empty if time.is_some() => {}
                Row::Empty if episode.is_some() || !samples.awaits_prediction(purpose) => {
                    skipped = Some(table.line());
                }
                _ if seen < layout.rows.start => (seen, skipped) = (seen + 1, None),
                _ => {
                    seen += 1;
                    if let Some(line) = skipped.take() {
                        let message = "the row is empty, and is not counted as a sample";
                        warnings
                            .add(Kind::SkippedRow, || (table.place().line(line), message.into()));
                    }
                    if episode.as_mut().is_some_and(|episode| episode.changes(&table, warnings)) {
                        samples.start_episode();
                    }
                    if let Some(time) = &mut time {
                        samples.steps.push(time.step(&mut table, warnings)?);
                    }
                    for (column, value) in row.iter_mut().enumerate() {
                        *value = table.number(column)?;
                    }
                    samples.push(table.line(), &row);
                    let most = layout.rows.end.map_or(usize::MAX, |end| end.saturating_sub(seen));
                    seen += samples.push_plain_rows(&mut table, &mut time, label, most);
                }
            }
        }
        samples.may_count_days = time.is_some_and(|time| time.may_count_days());
        table.check_commas()?;
        samples.check_not_empty(seen)?;
        Ok(samples)
    }

    /// Whether a row of bare separators would now be a sample to predict, and no mere padding: the
    /// states have already stopped, and the row before has its drive.
    fn awaits_prediction(&self, purpose: Purpose) -> bool {
        let (Purpose::Predict(known), Some(last)) = (purpose, self.len().checked_sub(1)) else {
            return false;
        };
        let stopped =
            self.len() == known || self.drives.cols() == 0 || self.missing_state(last).is_some();
        stopped && self.drives.row(last).iter().all(|drive| drive.is_finite())
    }

    fn new(source: &'a str, layout: &'a Layout, table: &Rows) -> Self {
        Self {
            source,
            layout,
            states: Matrix::zeros(0, layout.states.len()),
            drives: Matrix::zeros(0, layout.inputs.len() + layout.disturbances.len()),
            units: (0..layout.states.len()).map(|column| table.unit(column)).collect(),
            steps: Vec::new(),
            may_count_days: false,
            starts: Vec::new(),
            lines: Vec::new(),
            somewhere: table.place(),
        }
    }

    fn start_episode(&mut self) {
        if self.len() > self.starts.last().copied().unwrap_or(0) {
            self.starts.push(self.len());
        }
    }

    /// Adds a row that opens with the states and the drives.
    #[inline(always)]
    fn push(&mut self, line: u64, row: &[f64]) {
        let expected = self.lines.last().map(|&(row, line)| line + (self.len() - row) as u64);
        if expected != Some(line) {
            self.lines.push((self.len(), line));
        }
        let (state, rest) = row.split_at(self.states.cols());
        self.states.push_row(state);
        self.drives.push_row(&rest[..self.drives.cols()]);
    }

    /// Adds the rows that follow with nothing to remark on, up to `most`, and returns how many.
    fn push_plain_rows(
        &mut self,
        table: &mut Rows,
        time: &mut Option<TimeColumn>,
        label: Option<usize>,
        most: usize,
    ) -> usize {
        let Rows::Text(table) = table else { return 0 };
        if time.as_ref().is_some_and(TimeColumn::is_reading_dates) {
            return 0;
        }
        let signals = self.states.cols() + self.drives.cols();
        table.take_plain_rows((signals + usize::from(time.is_some()), label), most, |line, row| {
            self.steps.extend(time.as_mut().map(|time| time.step_to(row[signals])));
            self.push(line, row);
        })
    }

    fn check_not_empty(&self, seen: usize) -> Result<(), Error> {
        let problem = match (self.len(), seen) {
            (1.., _) => return Ok(()),
            (0, 0) => "there are no rows of numbers below the header".to_owned(),
            (0, _) => format!(
                "the row range starts at {}, but there are only {seen} rows",
                self.layout.rows.start
            ),
        };
        Err(Place::new(self.source).error(problem))
    }

    pub(crate) fn len(&self) -> usize {
        self.states.rows()
    }

    fn line(&self, row: usize) -> u64 {
        let (anchor, line) = self.lines[self.lines.partition_point(|&(at, _)| at <= row) - 1];
        line + (row - anchor) as u64
    }

    pub(crate) fn place(&self, row: usize) -> Place {
        self.somewhere.clone().line(self.line(row))
    }

    /// The rows from each start to the next.
    pub(crate) fn runs(&self) -> Vec<Range<usize>> {
        let starts = || self.starts.iter().copied();
        let bounds = [0].into_iter().chain(starts()).zip(starts().chain([self.len()]));
        bounds.map(|(start, end)| start..end).filter(|run| !run.is_empty()).collect()
    }

    /// Also starts an episode at each of these rows.
    pub(crate) fn split_at(&mut self, rows: impl IntoIterator<Item = usize>) {
        self.starts.extend(rows);
        self.starts.sort_unstable();
        self.starts.dedup();
    }

    /// Moves late inputs to the rows on which they acted. The run's last rows keep its last input.
    pub(crate) fn shift_inputs(&mut self, run: &Range<usize>) {
        let (inputs, width) = (self.layout.inputs.len(), self.drives.cols());
        if self.layout.input_shift > 0 {
            for row in run.clone() {
                let from = self.logged_row(row, 0, run) * width;
                self.drives.as_mut_slice().copy_within(from..from + inputs, row * width);
            }
        }
    }

    /// The row of the table that a drive of `row` was written on.
    fn logged_row(&self, row: usize, drive: usize, run: &Range<usize>) -> usize {
        let shift = if drive < self.layout.inputs.len() { self.layout.input_shift } else { 0 };
        row.saturating_add(shift).min(run.end - 1)
    }

    /// Where the first missing state of a row is.
    pub(crate) fn missing_state(&self, row: usize) -> Option<Place> {
        let state = self.states.row(row).iter().position(|value| !value.is_finite())?;
        Some(self.place(row).column(&self.layout.states[state]))
    }

    /// Where the first missing drive of a row of this run is.
    pub(crate) fn missing_drive(&self, row: usize, run: &Range<usize>) -> Option<Place> {
        let drive = self.drives.row(row).iter().position(|value| !value.is_finite())?;
        let name = self.layout.value_names().nth(self.states.cols() + drive)?;
        Some(self.place(self.logged_row(row, drive, run)).column(name))
    }

    /// One labelled episode per range of rows. The ranges must be in order, and must not overlap.
    pub(crate) fn into_episodes(self, pieces: &[Range<usize>]) -> Result<Vec<Episode>, Error> {
        let label = |rows: &Range<usize>| {
            let (first, last) = (self.line(rows.start), self.line(rows.end - 1));
            format!("{}, {}s {first}-{last}", self.source, self.somewhere.line_word())
        };
        let labels: Vec<_> = pieces.iter().map(label).collect();
        let (mut states, mut drives) = (self.states, self.drives);
        let cut = |(rows, label): (&Range<usize>, String)| {
            let [states, drives] = [&mut states, &mut drives].map(|all| all.cut_off(rows.clone()));
            Ok(Episode::new(states, drives)?.with_label(label))
        };
        // From the end, so that the table shrinks as the episodes grow.
        let episodes: Result<Vec<_>, Error> = pieces.iter().zip(labels).rev().map(cut).collect();
        Ok(episodes?.into_iter().rev().collect())
    }
}
