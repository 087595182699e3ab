//! The number trait that user code is generic over.

use std::f64::consts::TAU;
use std::ops::{Add, AddAssign, Div, Mul, MulAssign, Neg, Sub, SubAssign};

use crate::{BilinearMap, Lanes};

/// A number: one `f64`, or [`Lanes`] of `f32` that hold one sample each.
///
/// Write dynamics, costs and dictionaries once against this trait, in plain arithmetic. Constants
/// go on the right (`x * 2.0`) or through [`constant`](Self::constant), and
/// [`select_less`](Self::select_less) takes the place of `if`.
pub trait Real:
    sealed::Sealed
    + Copy
    + Send
    + Sync
    + std::fmt::Debug
    + 'static
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
    + Div<f64, Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
{
    /// The same value in every lane.
    fn constant(value: f64) -> Self;

    /// `if self < bound { then } else { otherwise }`, lane by lane.
    fn select_less(self, bound: Self, then: Self, otherwise: Self) -> Self;

    /// The magnitude.
    fn abs(self) -> Self;

    /// The square root.
    fn sqrt(self) -> Self;

    /// `e` to this power.
    fn exp(self) -> Self;

    /// The natural logarithm.
    fn ln(self) -> Self;

    /// The hyperbolic tangent.
    fn tanh(self) -> Self;

    /// The sine and the cosine.
    fn sin_cos(self) -> (Self, Self);

    /// The angle of the point `(x, self)`, within ±π.
    fn atan2(self, x: Self) -> Self;

    /// The same angle, within ±π.
    fn wrap_angle(self) -> Self;

    /// The sine.
    #[inline(always)]
    fn sin(self) -> Self {
        self.sin_cos().0
    }

    /// The cosine.
    #[inline(always)]
    fn cos(self) -> Self {
        self.sin_cos().1
    }

    /// `self * self`.
    #[inline(always)]
    fn square(self) -> Self {
        self * self
    }

    /// The greater of the two. A NaN in `self` stays, so that a diverged sample is not hidden.
    #[inline(always)]
    fn at_least(self, low: Self) -> Self {
        self.select_less(low, low, self)
    }

    /// The lesser of the two. A NaN in `self` stays.
    #[inline(always)]
    fn at_most(self, high: Self) -> Self {
        high.select_less(self, high, self)
    }

    /// Runs the form of `function` that was compiled for this type.
    #[doc(hidden)]
    fn call(function: &dyn ErasedFunction, arguments: &[Self], results: &mut [Self]);

    /// Runs the kernel of [`BilinearMap::apply`] for this type.
    #[doc(hidden)]
    fn apply(map: &BilinearMap, factors: &[Self], vector: &[Self], out: &mut [Self]);
}

/// A vector function that is generic over [`Real`], in a form that can sit behind a pointer.
pub trait ErasedFunction: Send + Sync {
    /// The function on one sample.
    fn scalar(&self, arguments: &[f64], results: &mut [f64]);

    /// The function on a tile of samples.
    fn lanes(&self, arguments: &[Lanes], results: &mut [Lanes]);
}

impl Real for f64 {
    #[inline(always)]
    fn constant(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn select_less(self, bound: Self, then: Self, otherwise: Self) -> Self {
        if self < bound { then } else { otherwise }
    }

    #[inline(always)]
    fn abs(self) -> Self {
        f64::abs(self)
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        f64::sqrt(self)
    }

    fn exp(self) -> Self {
        f64::exp(self)
    }

    fn ln(self) -> Self {
        f64::ln(self)
    }

    fn tanh(self) -> Self {
        /// From here on the quotient is good to 15 digits, and twice as fast as the library.
        const LEAST: f64 = 0.125;
        if self.abs() < LEAST { f64::tanh(self) } else { 1.0 - 2.0 / ((2.0 * self).exp() + 1.0) }
    }

    #[inline]
    fn sin_cos(self) -> (Self, Self) {
        f64::sin_cos(self)
    }

    fn atan2(self, x: Self) -> Self {
        f64::atan2(self, x)
    }

    #[inline]
    fn wrap_angle(self) -> Self {
        if self.abs() <= TAU / 2.0 {
            return self;
        }
        let within_turn = self % TAU;
        within_turn - TAU * (within_turn / TAU).round()
    }

    fn call(function: &dyn ErasedFunction, arguments: &[Self], results: &mut [Self]) {
        function.scalar(arguments, results);
    }

    fn apply(map: &BilinearMap, factors: &[Self], vector: &[Self], out: &mut [Self]) {
        map.apply_scalar(factors, vector, out);
    }
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for f64 {}
    impl Sealed for crate::Lanes {}
}
