//! The rows that are held at a bound, and the linear algebra on them.
//!
//! With those rows as `M`, their bounds as `b` and their compliances on the diagonal of `C`, the
//! nearest point is `v = Mᵀλ`, where `(MMᵀ + C)λ = b`.

use klift_core::dense::{axpy, dot, max_abs};

use super::factor::InverseFactor;
use super::rows::Rows;

/// Below this squared distance from the span of the others, subtraction has lost too many digits,
/// and a new row's distance is measured directly.
const CANCELLATION: f64 = 1e-4;

/// A row held at one of its bounds.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Active {
    pub(super) row: usize,
    /// +1 at the lower bound and -1 at the upper: the sign that the multiplier must have.
    pub(super) sign: f64,
    /// The two bounds coincide, so the multiplier may have either sign.
    pub(super) equality: bool,
    pub(super) bound: f64,
    /// How far the row yields per unit of its multiplier: 0 for a hard row.
    pub(super) compliance: f64,
    pub(super) multiplier: f64,
}

#[derive(Clone, Debug)]
pub(super) struct WorkingSet {
    members: Vec<Active>,
    factor: InverseFactor,
    right_side: Vec<f64>,
    /// The way that the multipliers are about to move.
    direction: Vec<f64>,
    correction: Vec<f64>,
    /// The part of a candidate row at right angles to the members.
    remainder: Vec<f64>,
}

impl WorkingSet {
    pub(super) fn new(capacity: usize, rows: &Rows) -> Self {
        let factor = InverseFactor::new(capacity);
        let padded = vec![0.0; factor.width()];
        Self {
            // Full length, unlike mere capacity, survives a clone.
            members: vec![Active::default(); capacity],
            factor,
            right_side: padded.clone(),
            direction: padded.clone(),
            correction: padded,
            remainder: vec![0.0; rows.width()],
        }
    }

    #[inline(always)]
    pub(super) fn members(&self) -> &[Active] {
        &self.members[..self.factor.size()]
    }

    #[inline(always)]
    pub(super) fn members_mut(&mut self) -> &mut [Active] {
        &mut self.members[..self.factor.size()]
    }

    pub(super) fn clear(&mut self) {
        self.factor.clear();
        // A breakdown may have left NaN in the padding.
        self.right_side.fill(0.0);
    }

    #[inline(always)]
    pub(super) fn remove(&mut self, index: usize) {
        self.members_mut().copy_within(index + 1.., index);
        self.factor.remove(index);
    }

    /// Sets the direction that takes the multipliers to where every member meets its bound.
    #[inline(always)]
    pub(super) fn aim_at_bounds(&mut self) {
        let members = &self.members[..self.factor.size()];
        self.right_side.iter_mut().zip(members).for_each(|(b, member)| *b = member.bound);
        self.factor.solve(&self.right_side, &mut self.direction);
        self.direction.iter_mut().zip(members).for_each(|(d, member)| *d -= member.multiplier);
    }

    /// The first member whose multiplier reaches zero along `rate · direction`, and the step to it.
    #[inline(always)]
    pub(super) fn first_to_vanish(&self, rate: f64, negligible: f64) -> Option<(usize, f64)> {
        let mut first = None;
        for (index, (member, direction)) in self.members().iter().zip(&self.direction).enumerate() {
            let decline = -rate * direction * member.sign;
            if decline > negligible && !member.equality {
                let step = (member.multiplier * member.sign).max(0.0) / decline;
                if first.is_none_or(|(_, shortest)| step < shortest) {
                    first = Some((index, step));
                }
            }
        }
        first
    }

    /// Moves the multipliers by `step · direction`.
    #[inline(always)]
    pub(super) fn advance(&mut self, step: f64) {
        let members = &mut self.members[..self.factor.size()];
        members.iter_mut().zip(&self.direction).for_each(|(m, d)| m.multiplier += step * d);
    }

    /// `point = Mᵀλ`.
    #[inline(always)]
    pub(super) fn write_point(&self, rows: &Rows, point: &mut [f64]) {
        point.fill(0.0);
        for member in self.members() {
            rows.add_to(point, member.multiplier, member.row);
        }
    }

    /// The members' largest distance from their bounds, which [`correct`](Self::correct) removes.
    #[inline(always)]
    pub(super) fn measure_error(&mut self, mut error: impl FnMut(&Active) -> f64) -> f64 {
        let members = &self.members[..self.factor.size()];
        let errors = &mut self.right_side[..members.len()];
        for (slot, member) in errors.iter_mut().zip(members) {
            *slot = error(member);
        }
        max_abs(errors)
    }

    /// One step of iterative refinement, on the multipliers and on `point`.
    #[inline(always)]
    pub(super) fn correct(&mut self, rows: &Rows, point: &mut [f64]) {
        self.factor.solve(&self.right_side, &mut self.direction);
        self.advance(1.0);
        for (member, &change) in self.members().iter().zip(&self.direction) {
            rows.add_to(point, change, member.row);
        }
    }

    /// Sets the direction to the combination of members that is nearest to `candidate`, and returns
    /// the distance between the two.
    #[inline(always)]
    pub(super) fn project(&mut self, rows: &Rows, candidate: &Active) -> f64 {
        let size = self.factor.size();
        for (cosine, member) in self.right_side.iter_mut().zip(&self.members[..size]) {
            *cosine = rows.cosine(member.row, candidate.row);
        }
        let inside = self.factor.solve(&self.right_side, &mut self.direction);
        let squared = 1.0 + candidate.compliance - inside;
        if squared > CANCELLATION * self.combination_size() {
            return squared.sqrt();
        }
        self.reproject(rows, candidate)
    }

    /// Repeats a projection on its remainder, which recovers the digits that the Gram matrix lost.
    #[inline(always)]
    fn reproject(&mut self, rows: &Rows, candidate: &Active) -> f64 {
        let members = &self.members[..self.factor.size()];
        let combination = &mut self.direction[..members.len()];
        self.remainder.fill(0.0);
        rows.add_to(&mut self.remainder, 1.0, candidate.row);
        for (member, amount) in members.iter().zip(&*combination) {
            rows.add_to(&mut self.remainder, -amount, member.row);
        }
        for ((b, member), amount) in self.right_side.iter_mut().zip(members).zip(&*combination) {
            *b = rows.value(member.row, &self.remainder) - member.compliance * amount;
        }
        self.factor.solve(&self.right_side, &mut self.correction);
        axpy(combination, 1.0, &self.correction[..members.len()]);
        let mut yielding = candidate.compliance;
        for ((member, change), amount) in members.iter().zip(&self.correction).zip(&*combination) {
            rows.add_to(&mut self.remainder, -change, member.row);
            yielding += member.compliance * amount * amount;
        }
        (dot(&self.remainder, &self.remainder) + yielding).sqrt()
    }

    /// How much the latest projection magnifies errors in the members.
    #[inline(always)]
    pub(super) fn combination_size(&self) -> f64 {
        let combination = &self.direction[..self.factor.size()];
        (1.0 + dot(combination, combination)).sqrt()
    }

    /// The value that the members' bounds force on a candidate that depends on them.
    pub(super) fn implied_value(&self) -> f64 {
        self.members().iter().zip(&self.direction).map(|(member, c)| member.bound * c).sum()
    }

    /// Adds the candidate of the latest projection. Returns false if there is no room.
    #[inline(always)]
    pub(super) fn push(&mut self, candidate: Active, distance: f64) -> bool {
        let Some(slot) = self.members.get_mut(self.factor.size()) else { return false };
        *slot = candidate;
        self.factor.push(&self.direction, distance);
        true
    }
}
