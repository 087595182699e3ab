//! How many ticks past the horizon make the terminal set invariant.
//!
//! There the push is constant, so each channel is its settled value plus a transient that is linear
//! in the state. If the limits of some ticks imply those of the next one, for every state and every
//! allowed settled value, then they imply all later ones: the maximal admissible set of Gilbert and
//! Tan. Nothing in that depends on the target, so the tail serves every target.

use klift_core::{Interval, Matrix};
use klift_qp::{LeastDistance, Outcome};

use super::Tube;
use crate::channels::{Channel, Walker};
use crate::design::Design;

/// A limit that is passed by less than this share of a scale is only touched, as by a pinned input.
const TOUCHING: f64 = 1e-10;

/// A tail that is proved long enough, and at most half again as long as the shortest.
pub(super) fn tail_length(
    design: &Design,
    tube: &Tube,
    planned: usize,
    longest: usize,
) -> Option<usize> {
    let channels = Channel::all(&design.frame.task);
    let limits: Vec<_> =
        channels.iter().map(|c| c.limits(&design.frame, &design.frame.anchor)).collect();
    let mut rows = Rows::new(design, &channels);
    let mut tail = 1;
    loop {
        rows.extend_to(design, tail + 1);
        let on_tick = |tick: usize| {
            limits
                .iter()
                .enumerate()
                .map(move |(index, &limits)| limits.narrowed(tube.margin(planned + tick, index)))
        };
        let settled = limits
            .iter()
            .zip(tube.steady_margins())
            .map(|(&limits, &margin)| limits.narrowed(margin));
        let bounds: Vec<_> = settled.chain((0..=tail).flat_map(on_tick)).collect();
        if implies_last_tick(&rows.matrix, bounds, channels.len()) {
            return Some(tail);
        }
        if tail >= longest {
            return None;
        }
        tail = (tail + tail.div_ceil(2)).min(longest);
    }
}

/// Whether no point meets the earlier bounds and breaks one of the last `channels`.
fn implies_last_tick(rows: &Matrix, mut bounds: Vec<Interval>, channels: usize) -> bool {
    let mut solver = LeastDistance::new(rows.rows(), rows.cols());
    rows.iter_rows().enumerate().for_each(|(index, row)| solver.set_row(index, row));
    let (offsets, first) = (vec![0.0; rows.rows()], rows.rows() - channels);
    let last_tick = bounds.split_off(first);
    bounds.resize(rows.rows(), Interval::ALL);
    last_tick.into_iter().enumerate().all(|(channel, Interval { low, high })| {
        let beyond = [
            Interval::new(f64::NEG_INFINITY, low - TOUCHING),
            Interval::new(high + TOUCHING, f64::INFINITY),
        ];
        let is_implied = beyond.into_iter().all(|beyond| {
            bounds[first + channel] = beyond;
            solver.solve(&offsets, &bounds) == Outcome::Infeasible
        });
        bounds[first + channel] = Interval::ALL;
        is_implied
    })
}

/// The settled channels, and then the channels on each tick, by `[transient; settled channels]`.
struct Rows {
    matrix: Matrix,
    settled: Matrix,
    /// One walker for each entry of the transient.
    walkers: Vec<Walker>,
}

impl Rows {
    fn new(design: &Design, channels: &[Channel]) -> Self {
        let size = design.frame.size();
        let settles = |row: usize| channels[row].settled_entry(&design.frame).is_some();
        let settled = Matrix::from_fn(channels.len(), size + channels.len(), |row, col| {
            f64::from(col == size + row && settles(row))
        });
        let walker = |entry: usize| {
            let mut walker = Walker::new(&design.frame);
            walker.state[entry] = 1.0;
            walker
        };
        Self { matrix: settled.clone(), settled, walkers: (0..size).map(walker).collect() }
    }

    fn extend_to(&mut self, design: &Design, ticks: usize) {
        let channels = self.settled.rows();
        let (no_push, mut values) = (vec![0.0; design.frame.inputs()], vec![0.0; channels]);
        while self.matrix.rows() < (1 + ticks) * channels {
            let mut block = self.settled.clone();
            for (entry, walker) in self.walkers.iter_mut().enumerate() {
                walker.step(design, &no_push, &[], &mut values);
                (0..channels).for_each(|channel| block[(channel, entry)] = values[channel]);
            }
            block.iter_rows().for_each(|row| self.matrix.push_row(row));
        }
    }
}
