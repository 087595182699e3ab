//! Readings that no machine could have made, such as a sensor's spike or a logger's `-9999`.
//!
//! Least squares follows a single one of them anywhere. A glitch leaps out of a calm stretch, far
//! further than the signal moves in a row, and straight back, with no leap of an input before it.

use std::ops::Range;

use klift_core::{Matrix, Real};

use crate::Warnings;
use crate::samples::Samples;
use crate::warnings::Kind;

/// A signal's usual step is one that this share of its steps stays within.
const USUAL_SHARE: f64 = 0.98;
/// That is measured on at least and at most about so many steps.
const LEAST_STEPS: usize = 200;
const MOST_STEPS: usize = 1 << 14;
/// In usual steps: the least leap, and the most that counts as calm.
const LEAP: f64 = 6.0;
const CALM: f64 = 2.0;
/// The most rows that a glitch lasts.
const LONGEST: usize = 8;
/// An input's leap may explain a state's for this many rows.
const RESPONSE_ROWS: usize = 25;

/// One column of a table.
#[derive(Clone, Copy)]
struct Signal<'a> {
    values: &'a Matrix,
    column: usize,
    is_angle: bool,
}

/// The rows on which a state or a disturbance has a glitch, in order. Each draws a warning.
pub(crate) fn find_glitches(samples: &Samples, warnings: &mut Warnings) -> Vec<usize> {
    let (layout, runs) = (samples.layout, samples.runs());
    let (states, inputs) = (layout.states.len(), layout.inputs.len());
    let drive = |column| Signal { values: &samples.drives, column, is_angle: false };
    let usual_inputs: Vec<f64> =
        (0..inputs).map(|input| drive(input).usual_step(&runs, |_| true).unwrap_or(0.0)).collect();
    let is_commanded = |row: usize| {
        let rows = row.saturating_sub(RESPONSE_ROWS).max(1)..row;
        let leaps = |input: usize, row| drive(input).gap(row - 1, row) > LEAP * usual_inputs[input];
        (0..inputs).any(|input| rows.clone().any(|row| leaps(input, row)))
    };
    let mut found = Vec::new();
    let names = layout.value_names().enumerate();
    for (index, name) in names.filter(|(index, _)| !(states..states + inputs).contains(index)) {
        let is_angle = layout.angles.contains(name);
        let state = Signal { values: &samples.states, column: index, is_angle };
        let signal = index.checked_sub(states).map_or(state, drive);
        let Some(usual) = signal.usual_step(&runs, |step| step > 0.0) else { continue };
        let glitches = runs.iter().flat_map(|run| signal.glitches(run.clone(), usual));
        for rows in glitches.filter(|rows| !is_commanded(rows.start)) {
            warnings.add(Kind::Glitch, || {
                let value = signal.values[(rows.start, signal.column)];
                let message = format!(
                    "the value leaps to {value:?} and straight back, so it is dropped as a glitch \
                     and the episode is split here"
                );
                (samples.place(rows.start).column(name), message)
            });
            found.extend(rows);
        }
    }
    found.sort_unstable();
    found
}

impl Signal<'_> {
    /// How far apart two rows' values are.
    #[inline]
    fn gap(self, from: usize, to: usize) -> f64 {
        let (values, width) = (self.values.as_slice(), self.values.cols());
        let change = values[to * width + self.column] - values[from * width + self.column];
        if self.is_angle { change.wrap_angle().abs() } else { change.abs() }
    }

    /// The usual size of the steps that `count`, unless there are too few to tell.
    fn usual_step(self, runs: &[Range<usize>], counts: fn(f64) -> bool) -> Option<f64> {
        let rows = runs.iter().flat_map(|run| run.start + 1..run.end);
        let rows = rows.step_by((self.values.rows() / MOST_STEPS) | 1);
        let steps = rows.map(|row| self.gap(row - 1, row));
        let mut steps: Vec<f64> = steps.filter(|&step| step.is_finite() && counts(step)).collect();
        let at = (USUAL_SHARE * steps.len() as f64) as usize;
        (steps.len() >= LEAST_STEPS).then(|| *steps.select_nth_unstable_by(at, f64::total_cmp).1)
    }

    /// The rows of each glitch in a run.
    fn glitches(self, run: Range<usize>, usual: f64) -> impl Iterator<Item = Range<usize>> {
        let is_far = move |from, to| self.gap(from, to) > LEAP * usual;
        let is_calm = move |from, to| self.gap(from, to) <= CALM * usual;
        let leaps = (run.start + 2..run.end).filter(move |&row| is_far(row - 1, row));
        leaps.filter_map(move |start| {
            let mut later = (start + 1..run.end - 1).take(LONGEST);
            let end = later.find(|&row| !is_calm(start, row))?;
            let returns = self.gap(start - 1, end) <= CALM * usual * (1 + end - start) as f64;
            let is_alone = is_calm(start - 2, start - 1) && is_calm(end, end + 1);
            (returns && is_alone && is_far(end - 1, end)).then_some(start..end)
        })
    }
}
