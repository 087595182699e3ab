//! How one state moves through the variables of a [`Basis`](crate::Basis).

use std::ops::Range;

use klift_core::Real;

use crate::AngleForm;

/// How one state enters the variables.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    Plain,
    Invariant,
    Angle(AngleForm),
}

/// Where one state's present variables and increments lie, and how the increments move it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Motion {
    pub(crate) role: Role,
    /// Its first variable, and its first increment.
    pub(crate) slot: usize,
    pub(crate) row: usize,
    pub(crate) scale: f64,
}

impl Motion {
    /// The rows of its increments.
    pub fn increments(&self) -> Range<usize> {
        self.row..self.row + self.role.increments()
    }

    /// Moves its present variables, and adds its physical change to `value` if that is wanted.
    #[inline(always)]
    pub fn apply<R: Real>(&self, increments: &[R], variables: &mut [R], value: Option<&mut R>) {
        let Self { role, slot, row, scale } = *self;
        match role {
            Role::Plain => variables[slot] += increments[row],
            Role::Invariant => {}
            Role::Angle(AngleForm::Turn) => {
                let turn = (increments[row] * scale).sin_cos();
                (variables[slot], variables[slot + 1]) =
                    add_angles((variables[slot], variables[slot + 1]), turn);
            }
            Role::Angle(AngleForm::Point) => {
                let (sin, cos) = (variables[slot], variables[slot + 1]);
                let (rise, run) = (increments[row], increments[row + 1]);
                (variables[slot], variables[slot + 1]) = (sin + rise, cos + run);
                if let Some(value) = value {
                    let turn =
                        (rise * cos - run * sin).atan2((sin + rise) * sin + (cos + run) * cos);
                    *value += turn;
                }
                return;
            }
        }
        if let Some(value) = value {
            *value += increments[row] * scale;
        }
    }
}

impl Role {
    /// How many variables without lag the state has.
    #[inline(always)]
    pub(crate) fn present(self) -> usize {
        match self {
            Self::Invariant => 0,
            Self::Plain => 1,
            Self::Angle(_) => 2,
        }
    }

    /// How many increments the state has, and as many variables at each delay.
    #[inline(always)]
    pub(crate) fn increments(self) -> usize {
        if self == Self::Angle(AngleForm::Point) { 2 } else { 1 }
    }

    #[inline(always)]
    pub(crate) fn remembers_change(self) -> bool {
        matches!(self, Self::Invariant | Self::Angle(AngleForm::Turn))
    }
}

/// The sine and cosine of a sum of two angles, from their own.
#[inline(always)]
pub(crate) fn add_angles<R: Real>((sin_a, cos_a): (R, R), (sin_b, cos_b): (R, R)) -> (R, R) {
    (sin_a * cos_b + cos_a * sin_b, cos_a * cos_b - sin_a * sin_b)
}
