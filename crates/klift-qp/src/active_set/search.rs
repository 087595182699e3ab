//! The dual active-set iteration.
//!
//! The multipliers always keep their signs. Each iteration moves them toward the solution of the
//! working set's equations, drops a row whose multiplier reaches zero on the way, or else adds the
//! most violated row. The dual objective never falls, so any working set is a valid warm start.

use klift_core::Interval;
use klift_core::dense::norm;

use super::rows::Rows;
use super::working_set::{Active, WorkingSet};
use crate::Outcome;

/// A row counts as met within this share of the numbers that its value was computed from.
pub(super) const TOLERANCE: f64 = 1e-13;
/// How many tolerances a row may be off when rounding, and not the problem, is to blame.
const ROUNDING_ALLOWANCE: f64 = 1e3;
/// A unit row this near the span of the working set, relative to the combination, lies in it.
const DEPENDENCE: f64 = 1e-8;
/// The share of a combination below which one of its coefficients is rounding error.
const NEGLIGIBLE: f64 = 1e-11;
const MAX_REFINEMENTS: usize = 5;

/// One row's bounds, in units of the unit row.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bound {
    pub(super) range: Interval,
    /// The size of the numbers whose difference gave the range.
    pub(super) magnitude: f64,
    /// How far the row yields per unit of its multiplier, once it is let go soft.
    pub(super) compliance: f64,
}

/// One run of the iteration, on borrowed storage.
pub(super) struct Search<'a> {
    pub(super) rows: &'a Rows,
    pub(super) bounds: &'a [Bound],
    pub(super) soft: bool,
    pub(super) set: &'a mut WorkingSet,
    pub(super) point: &'a mut [f64],
    /// Per row, the length of the point's path up to which the row cannot be violated.
    pub(super) safe_until: &'a mut [f64],
    pub(super) previous_point: &'a mut [f64],
    pub(super) iterations: &'a mut usize,
    pub(super) max_iterations: usize,
    /// The length of the point's path so far, from the origin.
    pub(super) travelled: f64,
}

impl Search<'_> {
    #[inline(always)]
    pub(super) fn run(&mut self) -> Result<(), Outcome> {
        self.resume();
        loop {
            self.solve_working_set()?;
            let mut candidate = self.most_violated();
            if candidate.is_none() && self.refine()? {
                candidate = self.most_violated();
            }
            match candidate {
                Some(candidate) => self.add(candidate)?,
                None if self.has_wrong_sign() => {}
                None => return Ok(()),
            }
        }
    }

    /// Moves the previous working set to this problem's bounds.
    #[inline(always)]
    fn resume(&mut self) {
        self.previous_point.fill(0.0);
        for (until, bound) in self.safe_until.iter_mut().zip(self.bounds) {
            *until = (-bound.range.low).min(bound.range.high);
        }
        for index in (0..self.set.members().len()).rev() {
            let Active { row, multiplier, .. } = self.set.members()[index];
            let member = Active { multiplier, ..self.activate(row, multiplier.signum()) };
            self.set.members_mut()[index] = member;
            if member.bound.is_finite() {
                self.safe_until[row] = f64::INFINITY;
            } else {
                self.set.remove(index);
            }
        }
    }

    #[inline(always)]
    fn activate(&self, row: usize, sign: f64) -> Active {
        let Bound { range, compliance, .. } = self.bounds[row];
        Active {
            row,
            sign,
            equality: range.low == range.high,
            bound: if sign > 0.0 { range.low } else { range.high },
            compliance: if self.soft { compliance } else { 0.0 },
            multiplier: 0.0,
        }
    }

    #[inline(always)]
    fn count_iteration(&mut self) -> Result<(), Outcome> {
        if *self.iterations >= self.max_iterations {
            return Err(Outcome::Exhausted);
        }
        *self.iterations += 1;
        Ok(())
    }

    #[inline(always)]
    fn drop_member(&mut self, index: usize) {
        self.safe_until[self.set.members()[index].row] = f64::NEG_INFINITY;
        self.set.remove(index);
    }

    /// Finds the nearest point on the working set, less the rows that pull the wrong way.
    #[inline(always)]
    fn solve_working_set(&mut self) -> Result<(), Outcome> {
        loop {
            self.count_iteration()?;
            self.set.aim_at_bounds();
            let Some((index, step)) =
                self.set.first_to_vanish(1.0, 0.0).filter(|first| first.1 < 1.0)
            else {
                self.set.advance(1.0);
                self.set.write_point(self.rows, self.point);
                return Ok(());
            };
            self.set.advance(step);
            self.drop_member(index);
        }
    }

    /// Unit rows change no faster than the point moves, so most need not be evaluated.
    #[inline(always)]
    fn most_violated(&mut self) -> Option<Active> {
        self.previous_point.iter_mut().zip(&*self.point).for_each(|(old, new)| *old -= new);
        self.travelled += norm(self.previous_point);
        self.previous_point.copy_from_slice(self.point);
        let length = norm(self.point);
        let (mut worst, mut largest) = (None, 0.0);
        for (row, (until, bound)) in self.safe_until.iter_mut().zip(self.bounds).enumerate() {
            if *until > self.travelled {
                continue;
            }
            let value = self.rows.value(row, self.point);
            let (below, above) = (bound.range.low - value, value - bound.range.high);
            let violation = below.max(above);
            *until = self.travelled - violation;
            if violation > largest && violation > TOLERANCE * (bound.magnitude + length) {
                (worst, largest) = (Some((row, if below > above { 1.0 } else { -1.0 })), violation);
            }
        }
        worst.map(|(row, sign)| self.activate(row, sign))
    }

    /// Removes the rounding error of the working set's equations. Returns whether there was any.
    #[inline(always)]
    fn refine(&mut self) -> Result<bool, Outcome> {
        let length = norm(self.point);
        let stretch = |member: &Active| member.compliance * member.multiplier;
        let mut error = 0.0;
        for refinements in 0..MAX_REFINEMENTS {
            let (rows, point) = (self.rows, &*self.point);
            error = self.set.measure_error(
                #[inline(always)]
                |member| {
                    let error = member.bound - stretch(member) - rows.value(member.row, point);
                    let is_rounding = error.abs() <= TOLERANCE * (length + member.bound.abs());
                    if is_rounding && refinements == 0 { 0.0 } else { error }
                },
            );
            if error <= TOLERANCE * length {
                return Ok(refinements > 0);
            }
            self.set.correct(self.rows, self.point);
        }
        let size = self.set.members().iter().fold(length, |size, m| size.max(m.bound.abs()));
        if error <= ROUNDING_ALLOWANCE * TOLERANCE * size {
            Ok(true)
        } else {
            Err(Outcome::Breakdown)
        }
    }

    /// Whether refinement has turned a multiplier round by more than rounding explains.
    #[inline(always)]
    fn has_wrong_sign(&mut self) -> bool {
        let members = self.set.members();
        let largest = members.iter().fold(0.0, |largest, m| m.multiplier.abs().max(largest));
        let is_wrong = |m: &Active| !m.equality && m.multiplier * m.sign < -NEGLIGIBLE * largest;
        let wrong = members.iter().position(is_wrong);
        wrong.inspect(|&index| self.drop_member(index)).is_some()
    }

    /// Adds a violated row. If it depends on the working set, it takes the place of a member.
    #[inline(always)]
    fn add(&mut self, mut candidate: Active) -> Result<(), Outcome> {
        loop {
            let distance = self.set.project(self.rows, &candidate);
            let size = self.set.combination_size();
            if !(distance.is_finite() && size.is_finite()) {
                return Err(Outcome::Breakdown);
            }
            if distance > DEPENDENCE * size {
                self.safe_until[candidate.row] = f64::INFINITY;
                return self.set.push(candidate, distance).then_some(()).ok_or(Outcome::Exhausted);
            }
            if candidate.multiplier == 0.0 && self.is_implied(&candidate, size) {
                // It holds for as long as the point stays where it is.
                let rounding = ROUNDING_ALLOWANCE * TOLERANCE * norm(self.point);
                self.safe_until[candidate.row] = (self.travelled + rounding * size).next_up();
                return Ok(());
            }
            // With no multiplier to stop it, the dual objective grows without bound.
            let vanishing = self.set.first_to_vanish(-candidate.sign, NEGLIGIBLE * size);
            let (index, step) = vanishing.ok_or(Outcome::Infeasible)?;
            self.set.advance(-candidate.sign * step);
            candidate.multiplier += candidate.sign * step;
            self.drop_member(index);
            self.count_iteration()?;
        }
    }

    /// Whether a dependent row only seems violated, as at a vertex where too many rows meet.
    fn is_implied(&self, candidate: &Active, size: f64) -> bool {
        let shortfall = candidate.sign * (candidate.bound - self.set.implied_value());
        let magnitude = self.bounds[candidate.row].magnitude + norm(self.point);
        shortfall <= ROUNDING_ALLOWANCE * TOLERANCE * (magnitude * size.sqrt())
    }
}
