//! The pass over the log that reduces a regression to its triangular factor.

use std::ops::Range;

use klift_core::{Episode, Matrix};
use rayon::prelude::*;

use super::design::Design;
use super::factor::Factor;
use super::qr::StreamingQr;
use super::shares::{Span, shares};
use crate::Error;

/// The most entries that the factors of unmerged shares may hold together.
const UNMERGED_ENTRIES: usize = 1 << 24;

/// Factorises the columns of `designs` side by side, against the targets of the first, on every
/// pair that they all can see. `progress` hears the share of the pairs that is done.
pub(crate) fn factorise(
    designs: &[Design],
    episodes: &[Episode],
    progress: &dyn Fn(f64) -> Result<(), Error>,
) -> Result<Factor, Error> {
    let delays = designs.iter().map(|design| design.dictionary.basis().delays()).max();
    let shares = shares(episodes, delays.unwrap_or(0));
    let regressors: usize = designs.iter().map(|design| design.columns.len()).sum();
    let targets = designs[0].targets();
    let triangle = if let [share] = &shares[..] {
        triangle(designs, share, regressors)
    } else {
        let room = UNMERGED_ENTRIES / (regressors * (regressors + targets));
        let batches = shares.chunks(room.clamp(1, 2 * rayon::current_num_threads()));
        let (mut merged, count) = (StreamingQr::new(regressors, targets), batches.len());
        for (batch, done) in batches.zip(1..) {
            let triangles: Vec<Matrix> =
                batch.par_iter().map(|share| triangle(designs, share, regressors)).collect();
            for row in triangles.iter().flat_map(Matrix::iter_rows) {
                merged.push(&row[..regressors], &row[regressors..]);
            }
            progress(f64::from(done) / count as f64)?;
        }
        merged.finish()
    };
    if triangle.is_finite() { Ok(Factor::new(triangle)) } else { Err(Error::Overflow) }
}

fn triangle(designs: &[Design], spans: &[Span], regressors: usize) -> Matrix {
    let mut lifters: Vec<Lifter> = designs.iter().map(Lifter::new).collect();
    let mut qr = StreamingQr::new(regressors, designs[0].targets());
    for (episode, rows) in spans {
        lifters.iter_mut().for_each(|lifter| lifter.lift(episode, rows.start));
        for row in rows.clone() {
            qr.push_with(|regressors, targets| {
                let mut filled = 0;
                for lifter in &mut lifters {
                    lifter.lift(episode, row + 1);
                    lifter.write_regressors(episode.drives().row(row), &mut regressors[filled..]);
                    filled += lifter.design.columns.len();
                }
                lifters[0].write_targets(episode, row, targets);
            });
        }
    }
    qr.finish()
}

/// Walks along an episode, and lifts each row once. Every vector opens with its constant 1.
struct Lifter<'a> {
    design: &'a Design,
    /// The design's columns, as stretches of consecutive entries times one factor.
    stretches: Vec<(usize, Range<usize>)>,
    /// The features that are targets too.
    predicted: usize,
    now: Vec<f64>,
    next: Vec<f64>,
    factors: Vec<f64>,
    window: Vec<f64>,
    scratch: Vec<f64>,
}

impl<'a> Lifter<'a> {
    fn new(design: &'a Design) -> Self {
        let dictionary = &design.dictionary;
        let stretches =
            design.columns.chunk_by(|a, b| (a.factor, a.entry + 1) == (b.factor, b.entry));
        Self {
            design,
            stretches: stretches.map(|s| (s[0].factor, s[0].entry..s[0].entry + s.len())).collect(),
            predicted: design.predicted_features(),
            now: vec![1.0; 1 + dictionary.size()],
            next: vec![1.0; 1 + dictionary.size()],
            factors: vec![1.0; 1 + design.factors()],
            window: vec![0.0; dictionary.basis().window_len()],
            scratch: vec![0.0; dictionary.scratch_len()],
        }
    }

    /// Makes `row` the next one, and the one before it the present.
    fn lift(&mut self, episode: &Episode, row: usize) {
        std::mem::swap(&mut self.now, &mut self.next);
        episode.window(row, &mut self.window);
        self.design.dictionary.lift_into(&self.window, &mut self.next[1..], &mut self.scratch);
    }

    fn write_regressors(&mut self, drive: &[f64], regressors: &mut [f64]) {
        let scales = &self.design.dictionary.basis().scaling().drives;
        self.design.input_lift.evaluate(scales, drive, &mut self.factors[1..]);
        let mut filled = 0;
        for (factor, entries) in &self.stretches {
            let (factor, entries) = (self.factors[*factor], &self.now[entries.clone()]);
            for (regressor, entry) in regressors[filled..].iter_mut().zip(entries) {
                *regressor = factor * entry;
            }
            filled += entries.len();
        }
    }

    fn write_targets(&self, episode: &Episode, row: usize, targets: &mut [f64]) {
        let (basis, states) = (self.design.dictionary.basis(), episode.states());
        basis.measure_increments(states.row(row), states.row(row + 1), targets);
        let (first, increments) = (self.now.len() - self.predicted, targets.len() - self.predicted);
        let moves = self.next[first..].iter().zip(&self.now[first..]);
        for (target, (next, now)) in targets[increments..].iter_mut().zip(moves) {
            *target = next - now;
        }
    }
}
