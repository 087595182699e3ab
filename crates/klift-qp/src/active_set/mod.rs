//! The least-distance problem, to which every strictly convex QP reduces.

mod factor;
mod rows;
mod search;
mod working_set;

use klift_core::Interval;
use klift_core::lanes::vectorize;

use crate::Outcome;
use rows::Rows;
use search::{Bound, Search, TOLERANCE};
use working_set::WorkingSet;

/// The compliance of the stiffest soft row: small enough that the objective hardly bends it, and
/// large enough for the Gram matrix to see it.
const STIFFEST: f64 = 1e-8;
/// Softer rows than this have no effect on the solution, and would overflow.
const SOFTEST: f64 = 1e30;
/// How many soft rows can be violated at once, beyond one per variable.
const MAX_VIOLATED: usize = 1024;
/// The default iteration cap is this many per row and variable. Cold solves take about one.
const ITERATIONS_PER_SIZE: usize = 5;

/// Minimises `‖v‖²` subject to `offset + M·v` lying within bounds, row by row.
///
/// - A row whose two bounds coincide is an equality, and an infinite bound is no bound.
/// - Each solve starts from the rows that were active in the previous one.
/// - [Soft](Self::soften) rows are met exactly whenever all rows can be. Otherwise the sum of their
///   squared excesses, each over its scale, is made as small as the hard rows allow.
/// - Rows within an angle of about 1e-8 of the span of other active rows count as lying in it.
///
/// Methods panic on slices of the wrong length, and on nothing else.
#[derive(Clone, Debug)]
pub struct LeastDistance {
    variables: usize,
    rows: Rows,
    /// Per row, the size of a typical excess if it is soft, and 0 if it is hard.
    excess_scales: Vec<f64>,
    bounds: Vec<Bound>,
    hard_set: WorkingSet,
    /// The working set of the softened problem, which keeps its own warm start.
    soft_set: WorkingSet,
    softened: bool,
    /// The rows have changed since the compliances were found.
    stale: bool,
    point: Vec<f64>,
    previous_point: Vec<f64>,
    safe_until: Vec<f64>,
    iterations: usize,
    max_iterations: usize,
}

impl LeastDistance {
    /// A problem of this size, in which every row is zero and hard.
    pub fn new(rows: usize, variables: usize) -> Self {
        let units = Rows::new(rows, variables);
        Self {
            variables,
            excess_scales: vec![0.0; rows],
            bounds: vec![Bound { range: Interval::ALL, magnitude: 0.0, compliance: 0.0 }; rows],
            hard_set: WorkingSet::new(rows.min(variables), &units),
            soft_set: WorkingSet::new(rows.min(variables + MAX_VIOLATED), &units),
            softened: false,
            stale: true,
            point: vec![0.0; units.width()],
            previous_point: vec![0.0; units.width()],
            safe_until: vec![0.0; rows],
            iterations: 0,
            max_iterations: ITERATIONS_PER_SIZE * (rows + variables + 1),
            rows: units,
        }
    }

    /// Sets one row of `M`. The next solve starts cold.
    pub fn set_row(&mut self, row: usize, entries: &[f64]) {
        assert_eq!(entries.len(), self.variables, "a row needs one entry per variable");
        self.rows.set(row, entries);
        self.stale = true;
    }

    /// Lets a row be exceeded when there is no other way. Excesses are compared after division by
    /// their `scale`, in the row's own unit; a scale of 0 makes the row hard again.
    pub fn soften(&mut self, row: usize, scale: f64) {
        self.excess_scales[row] = scale.abs();
        self.stale = true;
    }

    /// Caps the iterations of one solve, and so its time. The default is five per row and variable.
    pub fn set_max_iterations(&mut self, max_iterations: usize) {
        self.max_iterations = max_iterations;
    }

    /// Makes the next solve start cold.
    pub fn reset(&mut self) {
        self.hard_set.clear();
        self.soft_set.clear();
    }

    /// Solves for `v`, given each row's value at `v = 0` and its bounds.
    pub fn solve(&mut self, offsets: &[f64], bounds: &[Interval]) -> Outcome {
        self.solve_near(offsets, bounds, 0.0, true)
    }

    /// Like [`solve`](Self::solve), but with every row hard.
    pub fn solve_exactly(&mut self, offsets: &[f64], bounds: &[Interval]) -> Outcome {
        self.solve_near(offsets, bounds, 0.0, false)
    }

    /// The `v` of the latest solve.
    pub fn solution(&self) -> &[f64] {
        &self.point[..self.variables]
    }

    /// The active rows, each with its multiplier `y` in `v + Mᵀy = 0`.
    pub fn multipliers(&self) -> impl Iterator<Item = (usize, f64)> {
        let set = if self.softened { &self.soft_set } else { &self.hard_set };
        set.members().iter().map(|m| (m.row, -m.multiplier * self.rows.scale(m.row)))
    }

    /// How many iterations the latest solve took: 1 if its warm start was right.
    pub fn iterations(&self) -> usize {
        self.iterations
    }

    /// Solves with offsets that carry the rounding error of a point at this `distance`.
    pub(crate) fn solve_near(
        &mut self,
        offsets: &[f64],
        bounds: &[Interval],
        distance: f64,
        may_soften: bool,
    ) -> Outcome {
        assert_eq!((offsets.len(), bounds.len()), (self.bounds.len(), self.bounds.len()));
        if std::mem::take(&mut self.stale) {
            self.reset();
            self.find_compliances();
        }
        (self.iterations, self.softened) = (0, false);
        let attempt = self.take_bounds(offsets, bounds, distance).and_then(|outcome| {
            if outcome == Outcome::Softened && !may_soften {
                return Err(Outcome::Infeasible);
            }
            self.search_hard_then_soft(may_soften)?;
            Ok(if self.softened { Outcome::Softened } else { outcome })
        });
        attempt.unwrap_or_else(|failure| {
            self.reset();
            failure
        })
    }

    /// Corrects the solution, given how far an active row falls short of its lower (sign +1) or
    /// upper (sign -1) bound, as the caller computes it. Returns the change in `v`.
    pub(crate) fn polish(&mut self, mut error: impl FnMut(usize, f64) -> f64) -> &[f64] {
        let rows = &self.rows;
        self.previous_point.fill(0.0);
        self.hard_set
            .measure_error(|member| error(member.row, member.sign) * rows.scale(member.row));
        self.hard_set.correct(rows, &mut self.previous_point);
        &self.previous_point[..self.variables]
    }

    fn find_compliances(&mut self) {
        let yielding = |row: usize| self.excess_scales[row] * self.rows.scale(row);
        let soft = (0..self.bounds.len()).map(yielding).filter(|&yielding| yielding > 0.0);
        let least = soft.fold(f64::INFINITY, f64::min);
        for (row, bound) in self.bounds.iter_mut().enumerate() {
            bound.compliance = (STIFFEST * (yielding(row) / least).powi(2)).min(SOFTEST);
        }
    }

    /// Scales the bounds to the unit rows, and judges the rows that no variable can move.
    fn take_bounds(
        &mut self,
        offsets: &[f64],
        bounds: &[Interval],
        distance: f64,
    ) -> Result<Outcome, Outcome> {
        let (mut sound, mut has_stuck_row) = (true, false);
        for (row, ((bound, &offset), given)) in
            self.bounds.iter_mut().zip(offsets).zip(bounds).enumerate()
        {
            let scale = self.rows.scale(row);
            bound.range =
                Interval::new((given.low - offset) * scale, (given.high - offset) * scale);
            bound.magnitude = offset.abs() * scale + distance;
            if scale == 0.0 {
                bound.range = Interval::ALL;
                has_stuck_row |= !given.contains(offset);
            }
            sound &= is_sound(*given) & bound.magnitude.is_finite();
        }
        if !sound {
            let has_nan = bounds.iter().any(|bound| bound.low.is_nan() || bound.high.is_nan());
            let is_finite = self.bounds.iter().all(|bound| bound.magnitude.is_finite());
            return Err(if is_finite && !has_nan {
                Outcome::Infeasible
            } else {
                Outcome::Breakdown
            });
        }
        if has_stuck_row { self.judge_stuck_rows(offsets, bounds) } else { Ok(Outcome::Solved) }
    }

    /// A row of zeros has no scale of its own, so rounding is judged by its bounds' neighbours.
    fn judge_stuck_rows(&self, offsets: &[f64], bounds: &[Interval]) -> Result<Outcome, Outcome> {
        let nearest = |(bound, &offset): (&Interval, &f64)| {
            let end = if offset - bound.low < bound.high - offset { bound.low } else { bound.high };
            if end.is_finite() { end.abs() } else { 0.0 }
        };
        let rounding = f64::EPSILON * bounds.iter().zip(offsets).map(nearest).fold(0.0, f64::max);
        let mut outcome = Outcome::Solved;
        for (row, (&offset, bound)) in offsets.iter().zip(bounds).enumerate() {
            let excess = (offset - bound.clamp(offset)).abs();
            if self.rows.scale(row) == 0.0 && excess > rounding + TOLERANCE * offset.abs() {
                if self.excess_scales[row] == 0.0 {
                    return Err(Outcome::Infeasible);
                }
                outcome = Outcome::Softened;
            }
        }
        Ok(outcome)
    }

    fn search_hard_then_soft(&mut self, may_soften: bool) -> Result<(), Outcome> {
        let was_warm = !self.hard_set.members().is_empty();
        let mut result = self.search();
        if was_warm && result == Err(Outcome::Breakdown) {
            // The factor may only have been worn by many updates.
            self.hard_set.clear();
            result = self.search();
        }
        if result.is_ok() {
            self.soft_set.clear();
        } else if may_soften && self.bounds.iter().any(|bound| bound.compliance > 0.0) {
            self.hard_set.clear();
            self.softened = true;
            result = self.search();
        }
        result
    }

    fn search(&mut self) -> Result<(), Outcome> {
        let mut search = Search {
            rows: &self.rows,
            bounds: &self.bounds,
            soft: self.softened,
            set: if self.softened { &mut self.soft_set } else { &mut self.hard_set },
            point: &mut self.point,
            safe_until: &mut self.safe_until,
            previous_point: &mut self.previous_point,
            iterations: &mut self.iterations,
            max_iterations: self.max_iterations,
            travelled: 0.0,
        };
        vectorize(
            #[inline(always)]
            |_| search.run(),
        )?;
        self.point.iter().all(|entry| entry.is_finite()).then_some(()).ok_or(Outcome::Breakdown)
    }
}

/// Whether any number lies within `bound`.
fn is_sound(bound: Interval) -> bool {
    (bound.low <= bound.high) & (bound.low < f64::INFINITY) & (bound.high > f64::NEG_INFINITY)
}
