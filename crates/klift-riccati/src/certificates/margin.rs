//! How wrong a model may be before its closed loop can turn unstable.

use klift_linalg::{Svd, eigenpairs};

use crate::problem::check;
use crate::{Error, Matrix};

/// `(1 − ρ)/κ(V)`, for the spectral radius `ρ` and the unit eigenvectors `V` of `C`. By the
/// Bauer-Fike theorem, `C + Δ` is stable for every constant `Δ` of smaller 2-norm.
///
/// It is 0, to rounding, if `C` has too few eigenvectors, and an error if `C` is not stable.
pub fn bauer_fike_margin(closed_loop: &Matrix) -> Result<f64, Error> {
    let size = closed_loop.rows();
    check("the closed loop", closed_loop, size, size)?;
    let pairs = eigenpairs(closed_loop)?;
    let Some(radius) = pairs.first().map(|pair| pair.value.norm()) else {
        return Ok(f64::INFINITY);
    };
    if radius >= 1.0 {
        return Err(Error::Unstable);
    }
    // A unitary map turns the conjugate columns (v, v̄) into the real ones √2·(Re v, −Im v).
    let vectors = Matrix::from_fn(size, size, |row, col| {
        let (value, entry) = (pairs[col].value, pairs[col].vector[row]);
        match value.im {
            0.0 => entry.re,
            upper if upper > 0.0 => std::f64::consts::SQRT_2 * entry.re,
            _ => std::f64::consts::SQRT_2 * entry.im,
        }
    });
    let values = Svd::new(&vectors)?.values;
    Ok((1.0 - radius) * values[size - 1] / values[0])
}
