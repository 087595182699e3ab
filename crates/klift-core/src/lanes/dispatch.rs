//! Choosing the instruction set at run time.

use std::sync::atomic::{AtomicBool, Ordering};

use pulp::{Arch, Simd, WithSimd};

static FORGOES_AVX512: AtomicBool = AtomicBool::new(false);

/// Makes this whole process use AVX2 where it could use AVX-512, to see how a lesser processor fares.
/// Call it before any other work.
pub fn forgo_avx512() {
    FORGOES_AVX512.store(true, Ordering::Relaxed);
}

/// The instruction set in use.
#[inline]
pub(crate) fn arch() -> Arch {
    match Arch::new() {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Arch::V4(wide) if FORGOES_AVX512.load(Ordering::Relaxed) => Arch::V3(*wide),
        widest => widest,
    }
}

/// The instruction set that a [`vectorize`]d closure is being compiled for.
#[derive(Clone, Copy, Debug)]
pub struct Cpu {
    fused: bool,
}

impl Cpu {
    /// `a * b + c`: one fused instruction where there is one, and never a slow emulation of it.
    #[inline(always)]
    pub fn mul_add(self, a: f32, b: f32, c: f32) -> f32 {
        if self.fused { a.mul_add(b, c) } else { a * b + c }
    }

    /// The polynomial with these coefficients, lowest power first, by Horner's rule.
    #[inline(always)]
    pub fn polynomial<const N: usize>(self, x: f32, coefficients: [f32; N]) -> f32 {
        let mut sum = coefficients[N - 1];
        for power in (0..N - 1).rev() {
            sum = self.mul_add(sum, x, coefficients[power]);
        }
        sum
    }
}

/// Runs `kernel`, compiled for the widest vectors of this processor.
///
/// Only what is inlined gains, so mark the closure and what it calls `#[inline(always)]`.
#[inline(always)]
pub fn vectorize<T>(kernel: impl FnOnce(Cpu) -> T) -> T {
    struct Kernel<F>(F);

    impl<T, F: FnOnce(Cpu) -> T> WithSimd for Kernel<F> {
        type Output = T;

        #[inline(always)]
        fn with_simd<S: Simd>(self, _: S) -> T {
            // Every vector instruction set that `Arch` picks has a fused multiply-add.
            self.0(Cpu { fused: S::F32_LANES > 1 })
        }
    }

    arch().dispatch(Kernel(kernel))
}

/// The name of the instruction set that [`vectorize`] picks on this processor.
pub fn instruction_set() -> &'static str {
    struct Width;

    impl WithSimd for Width {
        type Output = usize;

        fn with_simd<S: Simd>(self, _: S) -> usize {
            S::F32_LANES
        }
    }

    match arch().dispatch(Width) {
        16 => "AVX-512",
        8 => "AVX2",
        4 if cfg!(target_arch = "aarch64") => "NEON",
        _ => "portable",
    }
}
