//! Modes that no input reaches, or that no weight sees.

use klift_core::dense::{axpy, dot, norm};
use klift_linalg::{Complex, Eigenpair, eigenpairs};

use crate::balance::Balanced;
use crate::problem::check;
use crate::{Error, Matrix, Problem};

/// A coupling below this share of the largest, in balanced units, counts as none.
const LEAST_COUPLING: f64 = 1e-10;

/// Balancing splits a coupling of that size evenly between a state's way in and its weight.
const FAINT_COUPLING: f64 = 1e-5;

/// An eigenvalue this near the unit circle counts as on it. Rounding moves the double eigenvalue of
/// two integrators in series by the square root of the precision.
pub(crate) const CIRCLE_WIDTH: f64 = 1e-7;

/// A way in which a system moves by itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mode {
    /// The factor by which it changes in one step.
    pub eigenvalue: Complex,
    /// The index of the state that takes most part in it.
    pub state: usize,
}

impl std::fmt::Display for Mode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let modulus = self.eigenvalue.norm();
        write!(f, "a mode of modulus {modulus:.6}, mostly in the state at index {}", self.state)
    }
}

/// The largest mode of `x⁺ = Ax + Bu` that neither decays nor feels any input, or none if the pair is
/// stabilisable.
pub fn unstabilisable_mode(a: &Matrix, b: &Matrix) -> Result<Option<Mode>, Error> {
    let (states, inputs) = (a.rows(), b.cols());
    check("A", a, states, states)?;
    check("B", b, states, inputs)?;
    let (q, r) = (Matrix::zeros(states, states), Matrix::identity(inputs));
    hidden_mode(&Balanced::new(&Problem::new(a.clone(), b.clone(), q, r)), LEAST_COUPLING)
}

/// The mode to blame when a solve has failed: one that no input reaches, or else one so faintly
/// reached that no finite precision can make use of it.
pub(crate) fn culprit(balanced: &Balanced) -> Option<Mode> {
    [LEAST_COUPLING, FAINT_COUPLING]
        .into_iter()
        .find_map(|least| hidden_mode(balanced, least).ok()?)
}

fn hidden_mode(balanced: &Balanced, least: f64) -> Result<Option<Mode>, Error> {
    let Problem { a, b, .. } = &balanced.problem;
    let states = a.rows();
    let hidden = complement(&reachable(a, b, least));
    let pairs = eigenpairs(&(&(&hidden * a.t()) * hidden.t()))?;
    let lasting = pairs.first().filter(|pair| pair.value.norm() >= 1.0 - CIRCLE_WIDTH);
    Ok(lasting.and_then(|Eigenpair { value, vector }| {
        let part = |state| hidden.column(state).zip(vector).map(|(a, b)| a * b).sum::<Complex>();
        let state = (0..states).max_by(|&a, &b| part(a).norm().total_cmp(&part(b).norm()))?;
        Some(Mode { eigenvalue: *value, state })
    }))
}

/// The largest mode of `x⁺ = Ax` that neither decays nor shows in `Cx`, or none if the pair is
/// detectable. A weight `Q` serves as `C`.
pub fn undetectable_mode(a: &Matrix, c: &Matrix) -> Result<Option<Mode>, Error> {
    check("C", c, c.rows(), a.cols())?;
    unstabilisable_mode(&a.transpose(), &c.transpose())
}

/// Orthonormal rows that span `B, AB, A²B, ...`.
fn reachable(a: &Matrix, b: &Matrix, least_coupling: f64) -> Matrix {
    let mut basis = Matrix::zeros(0, a.rows());
    for mut column in (0..b.cols()).map(|input| b.column(input).collect::<Vec<_>>()) {
        let least = least_coupling * norm(&column);
        extend(&mut basis, &mut column, least);
    }
    let (mut image, least) = (vec![0.0; a.rows()], least_coupling * a.max_abs());
    for row in 0..a.rows() {
        if row < basis.rows() {
            a.apply(basis.row(row), &mut image);
            extend(&mut basis, &mut image, least);
        }
    }
    basis
}

/// Orthonormal rows that span what `basis` does not.
fn complement(basis: &Matrix) -> Matrix {
    let (size, mut whole) = (basis.cols(), basis.clone());
    // While anything is missing, more than this is left of some axis.
    let least = 0.5 / (size as f64).sqrt();
    let mut axes = Matrix::identity(size);
    (0..size).for_each(|axis| extend(&mut whole, axes.row_mut(axis), least));
    whole.block(basis.rows()..whole.rows(), 0..size)
}

/// Adds the part of `vector` that is new to `basis`, if that is longer than `least`.
fn extend(basis: &mut Matrix, vector: &mut [f64], least: f64) {
    // The second pass removes what rounding left in the first.
    for row in basis.iter_rows().chain(basis.iter_rows()) {
        axpy(vector, -dot(row, vector), row);
    }
    let length = norm(vector);
    if length > least {
        vector.iter_mut().for_each(|entry| *entry /= length);
        basis.push_row(vector);
    }
}
