//! The room that a plan leaves for a bounded disturbance.
//!
//! Under the feedback `−K·ξ`, errors of at most `w̄` per tick move a channel `k` ticks ahead by at
//! most `Σ_{j≤k} |response_j|·w̄`. That bound is attained, so narrowing the limits by it gives up no
//! more than it must. It also makes the previous plan, moved on by a tick, feasible again.

mod bounds;
mod terminal;

use klift_core::{Error, Logged, Matrix};

use crate::Warning;
use crate::channels::Walker;
use crate::design::Design;
use crate::extent::{Extent, MAX_ENTRIES};

/// A steady state keeps clear of the limits by this many times the tube's final width, and by this
/// share of a scale. Without some spare room, no finite tail would make the terminal set invariant.
const STEADY_WIDTHS: f64 = 1.02;
const STEADY_CLEARANCE: f64 = 1e-4;

/// A response is followed until a stretch of ticks adds less than this share to its sum.
const CONVERGED: f64 = 1e-5;
const STRETCH: usize = 32;
const MAX_STRETCHES: usize = 1_000;

const MAX_TAIL: usize = 512;

#[derive(Clone, Debug)]
pub(crate) struct Tube {
    /// `w̄`, in each state's scale.
    pub(crate) errors: Vec<f64>,
    /// Per channel, how far its limits are narrowed on each limited tick, and then when settled.
    margins: Matrix,
    walker: Walker,
    kick: Vec<f64>,
    no_push: Vec<f64>,
    response: Vec<f64>,
}

impl Tube {
    /// Sizes the tube for these error bounds, and gives `extent` its tail.
    pub(crate) fn new(
        design: &Design,
        bounds: &[Option<f64>],
        logged: Option<&Logged>,
        extent: &mut Extent,
        warnings: &mut Vec<Warning>,
    ) -> Result<Self, Error> {
        let frame = &design.frame;
        let longest = (MAX_ENTRIES / (extent.channels * extent.variables()))
            .saturating_sub(extent.planned)
            .clamp(1, MAX_TAIL);
        let mut tube = Self {
            errors: vec![0.0; frame.states()],
            margins: Matrix::zeros(extent.planned + longest + 2, extent.channels),
            walker: Walker::new(frame),
            kick: vec![0.0; frame.states()],
            no_push: vec![0.0; frame.inputs()],
            response: vec![0.0; extent.channels],
        };
        tube.choose_errors(design, bounds, logged, warnings)?;
        let tail =
            terminal::tail_length(design, &tube, extent.planned, longest).unwrap_or_else(|| {
                warnings.push(Warning::TerminalSetUnproved { ticks: longest });
                longest
            });
        warnings.extend(tube.crowded_limit(design).map(|limit| Warning::GoalWithinTube { limit }));
        extent.tail = Some(tail);
        tube.margins = Matrix::zeros(extent.limited_ticks() + 1, extent.channels);
        tube.adopt(design);
        Ok(tube)
    }

    /// How far a channel's limits are narrowed on a tick. The last tick stands for the steady state.
    #[inline]
    pub(crate) fn margin(&self, tick: usize, channel: usize) -> f64 {
        self.margins[(tick, channel)]
    }

    pub(crate) fn steady_margins(&self) -> &[f64] {
        self.margins.row(self.margins.rows() - 1)
    }

    /// A limit that is nearer to the goal than the tube is wide.
    fn crowded_limit(&self, design: &Design) -> Option<String> {
        let (frame, mut channels) =
            (&design.frame, self.walker.channels.iter().zip(self.steady_margins()));
        let crowded = channels.find(|&(channel, &margin)| {
            let width = margin - STEADY_CLEARANCE;
            width > 0.0 && !channel.limits(frame, &frame.anchor).narrowed(width).contains(0.0)
        });
        crowded.map(|(channel, _)| channel.describe(&frame.task))
    }

    /// Finds the margins of a design.
    pub(crate) fn adopt(&mut self, design: &Design) {
        let last = self.margins.rows() - 1;
        self.margins.as_mut_slice().fill(0.0);
        for state in 0..self.errors.len() {
            self.add_responses(design, state);
        }
        for tick in 1..=last {
            let (before, now) = self.margins.two_rows_mut(tick - 1, tick);
            now.iter_mut().zip(&*before).for_each(|(now, before)| *now += before);
        }
        for margin in self.margins.row_mut(last) {
            *margin = STEADY_WIDTHS * *margin + STEADY_CLEARANCE;
        }
    }

    /// Adds the size of the response to one state's error on each tick. The last row takes all the rest.
    fn add_responses(&mut self, design: &Design, state: usize) {
        let last = self.margins.rows() - 1;
        self.walker.clear();
        self.kick.fill(0.0);
        let (stretch, mut total) = (STRETCH + design.frame.size(), 0.0);
        for first in (0..MAX_STRETCHES).map(|count| count * stretch) {
            let mut added = 0.0;
            for tick in first..first + stretch {
                self.kick[state] = if tick == 0 { self.errors[state] } else { 0.0 };
                self.walker.step(design, &self.no_push, &self.kick, &mut self.response);
                for (margin, response) in
                    self.margins.row_mut(tick.min(last)).iter_mut().zip(&self.response)
                {
                    *margin += response.abs();
                    added += response.abs();
                }
            }
            total += added;
            if first + stretch >= last && added <= CONVERGED * total {
                break;
            }
        }
    }
}
