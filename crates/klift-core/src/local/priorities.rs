//! Linear equations with more unknowns than they fix, solved by who should move first.

use std::ops::Range;

use crate::dense::{axpy, dot, norm};
use crate::{Interval, Matrix};

/// What an unknown stands for. Each role gives way before the next does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    FreeState,
    Input,
    CoastingRate,
    TrackedState,
}

const ROLES: [Role; 4] = [Role::FreeState, Role::Input, Role::CoastingRate, Role::TrackedState];

/// Changes of the set of pinned unknowns, per unknown. Only rounding can make them cycle.
const MAX_PIN_CHANGES: usize = 3;

impl Role {
    /// The least effect on the equations that is believed. A slow machine's inputs are faint, and
    /// believing them moves no state, so they get the benefit of the doubt.
    fn least_effect(self) -> f64 {
        if self == Self::Input { 0.05 } else { 1.0 }
    }
}

/// What is asked of one unknown's step.
#[derive(Clone, Copy, Debug)]
pub(super) struct Wish {
    pub(super) role: Role,
    /// The step that it would like.
    pub(super) step: f64,
    /// How readily it departs from that step, compared with others in its role.
    pub(super) give: f64,
    /// Must contain 0.
    pub(super) bounds: Interval,
}

/// Finds the bounded step `s` that brings `residual + Σ sⱼ·effectⱼ` nearest to zero. Among those, it
/// stays nearest the wishes of the last role, then of the one before, and so on.
///
/// An effect of 1 is the least that counts: weaker ones are left out, so that no unknown travels far
/// to cancel what may be noise.
pub(super) struct Priorities {
    /// One row per unknown.
    pub(super) effects: Matrix,
    pub(super) residual: Vec<f64>,
    pub(super) wishes: Vec<Wish>,
    pub(super) step: Vec<f64>,
    /// Whether each unknown is held at a bound.
    pinned: Vec<bool>,
    candidate: Vec<f64>,
    /// The effects and then the residual, less what the equations so far explain.
    unexplained: Matrix,
    /// Independent equations: a coefficient per unknown, and then the constant term.
    equations: Matrix,
    direction: Vec<f64>,
}

impl Priorities {
    pub(super) fn new(equations: usize, wishes: Vec<Wish>) -> Self {
        let unknowns = wishes.len();
        Self {
            effects: Matrix::zeros(unknowns, equations),
            residual: vec![0.0; equations],
            wishes,
            step: vec![0.0; unknowns],
            pinned: vec![false; unknowns],
            candidate: vec![0.0; unknowns],
            unexplained: Matrix::zeros(unknowns + 1, equations),
            equations: Matrix::zeros(equations, unknowns + 1),
            direction: vec![0.0; equations],
        }
    }

    /// A primal active-set method: walk to the best step until a bound blocks the way, and let go
    /// of a bound when the best step without it leads inwards.
    pub(super) fn solve(&mut self) {
        self.step.fill(0.0);
        self.pinned.fill(false);
        for _ in 0..MAX_PIN_CHANGES * self.step.len() {
            self.find_candidate();
            if !self.walk() && !self.release() {
                return;
            }
        }
    }

    /// Moves the step towards the candidate, and returns whether a bound stopped it.
    fn walk(&mut self) -> bool {
        let mut blocker: Option<(usize, f64)> = None;
        for (index, wish) in self.wishes.iter().enumerate() {
            let (from, to) = (self.step[index], self.candidate[index]);
            let share = (wish.bounds.clamp(to) - from) / (to - from);
            if !wish.bounds.contains(to) && blocker.is_none_or(|(_, least)| share < least) {
                blocker = Some((index, share));
            }
        }
        let share = blocker.map_or(1.0, |(_, share)| share);
        for ((step, to), wish) in self.step.iter_mut().zip(&self.candidate).zip(&self.wishes) {
            *step = wish.bounds.clamp(*step + share * (to - *step));
        }
        if let Some((index, _)) = blocker {
            self.step[index] = self.wishes[index].bounds.clamp(self.candidate[index]);
            self.pinned[index] = true;
        }
        blocker.is_some()
    }

    fn release(&mut self) -> bool {
        for index in 0..self.step.len() {
            if std::mem::take(&mut self.pinned[index]) {
                self.find_candidate();
                if self.wishes[index].bounds.clamp(self.candidate[index]) != self.step[index] {
                    return true;
                }
                self.pinned[index] = true;
            }
        }
        false
    }

    /// The best step with the pinned unknowns where they are, and no bound on the others.
    fn find_candidate(&mut self) {
        let last = self.step.len();
        self.unexplained.set_block(0, 0, &self.effects);
        self.unexplained.row_mut(last).copy_from_slice(&self.residual);
        for index in 0..last {
            self.candidate[index] = self.wishes[index].step;
            if self.pinned[index] {
                self.candidate[index] = self.step[index];
                let (effect, residual) = self.unexplained.two_rows_mut(index, last);
                axpy(residual, self.step[index], effect);
                effect.fill(0.0);
            }
        }
        let mut count = 0;
        let rows = ROLES.map(|role| {
            let first = count;
            count = self.extract_equations(role, first);
            (role, first..count)
        });
        for (role, rows) in rows.into_iter().rev() {
            self.satisfy(role, rows);
        }
    }

    /// Pivoted Gram-Schmidt: writes, from row `count` on, the equations that `role` can meet and
    /// no earlier role can. Returns the new count.
    fn extract_equations(&mut self, role: Role, mut count: usize) -> usize {
        let members = || (0..self.wishes.len()).filter(|&index| self.wishes[index].role == role);
        while count < self.equations.rows() {
            let lengths = members().map(|index| (index, norm(self.unexplained.row(index))));
            let strongest = lengths.max_by(|a, b| a.1.total_cmp(&b.1));
            let Some((pivot, length)) = strongest.filter(|pivot| pivot.1 > role.least_effect())
            else {
                break;
            };
            self.direction.fill(0.0);
            axpy(&mut self.direction, length.recip(), self.unexplained.row(pivot));
            for (index, coefficient) in self.equations.row_mut(count).iter_mut().enumerate() {
                *coefficient = dot(&self.direction, self.unexplained.row(index));
                axpy(self.unexplained.row_mut(index), -*coefficient, &self.direction);
            }
            count += 1;
        }
        members().for_each(|index| self.unexplained.row_mut(index).fill(0.0));
        count
    }

    /// Meets these equations with the least departure of `role` from its wishes.
    fn satisfy(&mut self, role: Role, rows: Range<usize>) {
        let last = self.step.len();
        let give = |wish: &Wish| if wish.role == role { wish.give } else { 0.0 };
        for row in rows.clone() {
            let (coefficients, constant) = self.equations.row_mut(row).split_at_mut(last);
            constant[0] += dot(coefficients, &self.candidate);
            coefficients
                .iter_mut()
                .zip(&self.wishes)
                .for_each(|(entry, wish)| *entry *= give(wish));
            // Twice, because very unequal weights make the rows nearly parallel.
            for earlier in (rows.start..row).chain(rows.start..row) {
                let (earlier, equation) = self.equations.two_rows_mut(earlier, row);
                axpy(equation, -dot(&earlier[..last], &equation[..last]), earlier);
            }
            let equation = self.equations.row_mut(row);
            let length = norm(&equation[..last]);
            equation.iter_mut().for_each(|entry| *entry /= length);
        }
        for equation in rows.map(|row| self.equations.row(row)) {
            for (index, wish) in self.wishes.iter().enumerate() {
                self.candidate[index] -= equation[last] * equation[index] * give(wish);
            }
        }
    }
}
