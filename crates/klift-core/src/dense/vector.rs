//! Kernels on slices. They inline, and so take the instruction set of their caller.

/// The inner product of two slices of equal length.
#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    // Separate partial sums let the compiler use vectors without reordering any addition.
    const PARTS: usize = 8;
    debug_assert_eq!(a.len(), b.len());
    let ((a, a_tail), (b, b_tail)) = (a.as_chunks::<PARTS>(), b.as_chunks::<PARTS>());
    let tail = a_tail.iter().zip(b_tail).fold(0.0, |sum, (a, b)| sum + a * b);
    if a.is_empty() {
        return tail;
    }
    let mut parts = [0.0; PARTS];
    for (a, b) in a.iter().zip(b) {
        for part in 0..PARTS {
            parts[part] += a[part] * b[part];
        }
    }
    let half = |part: usize| parts[part] + parts[part + PARTS / 2];
    (half(0) + half(2)) + (half(1) + half(3)) + tail
}

/// `y += scale * x`.
#[inline(always)]
pub fn axpy(y: &mut [f64], scale: f64, x: &[f64]) {
    debug_assert_eq!(x.len(), y.len());
    for (y, x) in y.iter_mut().zip(x) {
        *y += scale * x;
    }
}

/// The Euclidean length.
#[inline(always)]
pub fn norm(x: &[f64]) -> f64 {
    dot(x, x).sqrt()
}

/// The largest magnitude: 0 for an empty slice, and NaN if any entry is.
#[inline(always)]
pub fn max_abs(x: &[f64]) -> f64 {
    // Magnitudes are ordered as their bits are, with NaN on top.
    f64::from_bits(x.iter().fold(0, |largest, x| largest.max(x.abs().to_bits())))
}

/// Turns the pair of vectors `(x, y)` into `(cos·x − sin·y, sin·x + cos·y)`.
#[inline(always)]
pub(crate) fn rotate(x: &mut [f64], y: &mut [f64], cos: f64, sin: f64) {
    for (x, y) in x.iter_mut().zip(y) {
        (*x, *y) = (cos * *x - sin * *y, sin * *x + cos * *y);
    }
}
