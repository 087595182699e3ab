//! A tile of samples as one number.

use std::f32::consts::FRAC_PI_4;
use std::hint::select_unpredictable;
use std::ops::{Add, AddAssign, Div, Mul, MulAssign, Neg, Sub, SubAssign};

use super::{BilinearMap, math, vectorize};
use crate::{ErasedFunction, Real};

/// The samples in a tile. It is the same on every processor, and a multiple of every vector width.
pub const LANES: usize = 64;

/// One `f32` for each sample of a tile.
///
/// It is a plain array, so code that uses it stays fast even where it is not inlined. The
/// elementary functions choose their instruction set themselves.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, align(64))]
pub struct Lanes(pub [f32; LANES]);

impl Lanes {
    /// 0 in every lane.
    pub const ZERO: Self = Self([0.0; LANES]);

    /// `value(lane)` in each lane. A whole formula in one call runs as one pass over the lanes.
    #[inline(always)]
    pub fn from_fn(mut value: impl FnMut(usize) -> f32) -> Self {
        let mut result = Self::ZERO;
        for (lane, slot) in result.0.iter_mut().enumerate() {
            *slot = value(lane);
        }
        result
    }
}

/// `sums += terms`, entry by entry, as far as the shorter goes.
#[inline(always)]
pub fn add<R: Real>(sums: &mut [R], terms: &[R]) {
    for (sum, &term) in sums.iter_mut().zip(terms) {
        *sum += term;
    }
}

impl std::ops::Index<usize> for Lanes {
    type Output = f32;

    #[inline(always)]
    fn index(&self, lane: usize) -> &f32 {
        &self.0[lane]
    }
}

impl std::ops::IndexMut<usize> for Lanes {
    #[inline(always)]
    fn index_mut(&mut self, lane: usize) -> &mut f32 {
        &mut self.0[lane]
    }
}

macro_rules! operator {
    ($trait:ident $method:ident $(, $assign_trait:ident $assign:ident)?) => {
        impl $trait for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::from_fn(#[inline(always)] |lane| self[lane].$method(other[lane]))
            }
        }

        impl $trait<f64> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                Self::from_fn(#[inline(always)] |lane| self[lane].$method(other as f32))
            }
        }

        $(impl $assign_trait for Lanes {
            #[inline(always)]
            fn $assign(&mut self, other: Self) {
                for lane in 0..LANES {
                    self[lane].$assign(other[lane]);
                }
            }
        })?
    };
}

operator!(Add add, AddAssign add_assign);
operator!(Sub sub, SubAssign sub_assign);
operator!(Mul mul, MulAssign mul_assign);
operator!(Div div);

impl Neg for Lanes {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self::from_fn(|lane| -self[lane])
    }
}

/// A function of [`math`] on every lane, compiled once for each instruction set.
macro_rules! on_every_lane {
    ($function:ident($($argument:ident),+)) => {
        vectorize(#[inline(always)] |cpu| {
            Lanes::from_fn(#[inline(always)] |lane| math::$function(cpu, $($argument[lane]),+))
        })
    };
}

impl Real for Lanes {
    #[inline(always)]
    fn constant(value: f64) -> Self {
        Self([value as f32; LANES])
    }

    #[inline(always)]
    fn select_less(self, bound: Self, then: Self, otherwise: Self) -> Self {
        // An `if` compiles to a choice between addresses, and so to slow gathers.
        Self::from_fn(
            #[inline(always)]
            |lane| select_unpredictable(self[lane] < bound[lane], then[lane], otherwise[lane]),
        )
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self::from_fn(|lane| self[lane].abs())
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self::from_fn(|lane| self[lane].sqrt())
    }

    fn exp(self) -> Self {
        on_every_lane!(exp(self))
    }

    fn ln(self) -> Self {
        on_every_lane!(ln(self))
    }

    fn tanh(self) -> Self {
        on_every_lane!(tanh(self))
    }

    #[inline]
    fn sin_cos(self) -> (Self, Self) {
        vectorize(
            #[inline(always)]
            |cpu| {
                let (mut sin, mut cos) = (Self::ZERO, Self::ZERO);
                // A tick's turn is nearly always small, and then needs no reduction.
                if self.0.iter().fold(true, |small, x| small & (x.abs() < FRAC_PI_4)) {
                    for lane in 0..LANES {
                        (sin[lane], cos[lane]) = math::sin_cos_in_quadrant(cpu, self[lane], 0);
                    }
                } else {
                    for lane in 0..LANES {
                        (sin[lane], cos[lane]) = math::sin_cos(cpu, self[lane]);
                    }
                }
                (sin, cos)
            },
        )
    }

    fn atan2(self, x: Self) -> Self {
        on_every_lane!(atan2(self, x))
    }

    #[inline(always)]
    fn wrap_angle(self) -> Self {
        Self::from_fn(|lane| math::wrap_angle(self[lane]))
    }

    fn call(function: &dyn ErasedFunction, arguments: &[Self], results: &mut [Self]) {
        function.lanes(arguments, results);
    }

    #[inline]
    fn apply(map: &BilinearMap, factors: &[Self], vector: &[Self], out: &mut [Self]) {
        map.apply_lanes(factors, vector, out);
    }
}
