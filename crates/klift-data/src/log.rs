//! Logs to learn from.

use std::ops::Range;

use klift_core::{Episode, Matrix, Signals};

use crate::degrees::check_angles;
use crate::glitches::find_glitches;
use crate::samples::{Purpose, Samples};
use crate::sampling::Sampling;
use crate::warnings::Kind;
use crate::{Error, Layout, Place, Source, Warnings};

const SPLIT: &str = "so the episode is split here";

/// Unbroken runs of one machine. Every value is finite, but for an episode's last drive.
#[derive(Clone, Debug, PartialEq)]
pub struct Log {
    /// The signals and the sample time.
    pub signals: Signals,
    /// The runs, in the order of the tables.
    pub episodes: Vec<Episode>,
    /// Where episodes were split, and why.
    pub warnings: Warnings,
}

/// Gathers the episodes of one or more tables.
#[derive(Debug)]
pub struct LogReader {
    layout: Layout,
    purpose: Purpose,
    sampling: Sampling,
    episodes: Vec<Episode>,
    warnings: Warnings,
}

impl LogReader {
    /// Checks the layout before anything is read.
    pub fn new(layout: Layout) -> Result<Self, Error> {
        if layout.time.is_none() && layout.dt.is_none() {
            let why = "is unknown: name a time column (--time) or give it in seconds (--dt)";
            return Err(klift_core::Error::invalid("the sample time", why).into());
        }
        layout.signals(layout.dt.unwrap_or(1.0))?;
        Ok(Self {
            layout,
            purpose: Purpose::Fit,
            sampling: Sampling::default(),
            episodes: Vec::new(),
            warnings: Warnings::default(),
        })
    }

    /// Lets a table lack the time and episode columns, for a layout that a model remembered.
    pub fn with_optional_markers(self) -> Self {
        Self { purpose: Purpose::Check, ..self }
    }

    /// Reads one table. Messages call it `source`.
    pub fn read<'a>(&mut self, source: &str, reader: impl Into<Source<'a>>) -> Result<(), Error> {
        let mut samples =
            Samples::read(source, reader.into(), &self.layout, self.purpose, &mut self.warnings)?;
        let (sampling, breaks) = Sampling::measure(&samples, SPLIT, &mut self.warnings)?;
        samples.steps = Vec::new();
        samples.split_at(breaks.restarts.into_iter().chain(breaks.gaps));
        check_angles(&samples)?;
        if let Some(dt) = self.layout.dt.or(self.sampling.dt())
            && let Some(own) = sampling.contradicts(dt)
        {
            let message = format!("its rows are {own} s apart, but the sample time is {dt} s");
            if self.layout.dt.is_none() {
                let problem = format!("{message} in the logs before it; resample them to one rate");
                return Err(Place::new(source).error(problem));
            }
            self.warnings.add(Kind::Sampling, || (Place::new(source), message));
        }
        self.sampling.merge(sampling);
        let mut pieces = Vec::new();
        for run in samples.runs() {
            samples.shift_inputs(&run);
            cut_at_missing(&samples, &run, &mut pieces, &mut self.warnings);
        }
        check_some_step_is_whole(&samples, &pieces)?;
        let pieces = without_rows(pieces, &find_glitches(&samples, &mut self.warnings));
        self.episodes.extend(samples.into_episodes(&pieces)?);
        Ok(())
    }

    /// Settles the sample time, and hands over the episodes.
    pub fn finish(self) -> Result<Log, Error> {
        let dt = self.layout.dt.or(self.sampling.dt()).ok_or_else(|| {
            let why = "has too few rows: the sample time needs two in a row in one episode";
            klift_core::Error::invalid("the log", why)
        })?;
        Ok(Log {
            signals: self.layout.signals(dt)?,
            episodes: self.episodes,
            warnings: self.warnings,
        })
    }
}

/// Cuts a run into pieces with nothing missing. A row without a state is dropped, and one without
/// a drive ends its piece.
fn cut_at_missing(
    samples: &Samples,
    run: &Range<usize>,
    pieces: &mut Vec<Range<usize>>,
    warnings: &mut Warnings,
) {
    // No input was logged for the steps that lead past this end.
    let unknown = if samples.layout.inputs.is_empty() {
        0
    } else {
        samples.layout.input_shift.saturating_sub(1)
    };
    let end = run.end.saturating_sub(unknown).max(run.start + 1);
    let mut start = run.start;
    let mut close = |start: usize, end: usize| pieces.extend((start < end).then_some(start..end));
    let is_whole = |values: &Matrix, end: usize| {
        values.as_slice()[run.start * values.cols()..end * values.cols()]
            .iter()
            .all(|value| value.is_finite())
    };
    if is_whole(&samples.states, end) && is_whole(&samples.drives, end - 1) {
        return close(start, end);
    }
    for row in run.start..end {
        let (place, piece_end) = if let Some(place) = samples.missing_state(row) {
            (place, row)
        } else if row + 1 < end
            && let Some(place) = samples.missing_drive(row, run)
        {
            (place, row + 1)
        } else {
            continue;
        };
        warnings.add(Kind::MissingValue, || {
            (place, format!("the value is missing or not finite, {SPLIT}"))
        });
        close(start, piece_end);
        start = row + 1;
    }
    close(start, end);
}

/// Cuts some `rows`, which are in order, out of `pieces`.
fn without_rows(pieces: Vec<Range<usize>>, rows: &[usize]) -> Vec<Range<usize>> {
    let (mut left, mut rows) = (Vec::new(), rows.iter().copied().peekable());
    for Range { mut start, end } in pieces {
        while let Some(row) = rows.next_if(|&row| row < end) {
            left.push(start..row);
            start = start.max(row + 1);
        }
        left.push(start..end);
    }
    left.retain(|piece| !piece.is_empty());
    left
}

/// Blames the missing values, and not the log's length, if they leave no pair of rows.
fn check_some_step_is_whole(samples: &Samples, pieces: &[Range<usize>]) -> Result<(), Error> {
    if pieces.iter().any(|piece| piece.len() > 1) {
        return Ok(());
    }
    let missing = |run: &Range<usize>| {
        let drive = samples.missing_drive(run.start, run).filter(|_| run.len() > 1);
        samples.missing_state(run.start).or(drive)
    };
    let problem = "the value is missing, and no two rows in a row are whole; fill the cells in, or \
                   leave the column out";
    samples.runs().iter().find_map(missing).map_or(Ok(()), |place| Err(place.error(problem)))
}
