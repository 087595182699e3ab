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

/// The modes of a closed loop that do not decay, if a regulator may leave them all: each is on the
/// unit circle, and the weight `q` does not see it.
pub(crate) fn harmless_lasting_modes(closed_loop: &Matrix, q: &Matrix) -> Option<usize> {
    let pairs = eigenpairs(closed_loop).ok()?;
    let lasting = pairs.iter().take_while(|pair| pair.value.norm() >= 1.0 - CIRCLE_WIDTH);
    let is_harmless =
        |pair: &Eigenpair| pair.value.norm() <= 1.0 + CIRCLE_WIDTH && !is_weighted(&pair.vector, q);
    lasting.clone().all(is_harmless).then(|| lasting.count())
}

/// Whether a unit vector lies mostly in weighted states, whose weights do not cancel along it. The
/// size of a weight cannot tell, since balancing shrinks that of a state that is hard to reach.
fn is_weighted(vector: &[Complex], q: &Matrix) -> bool {
    let weighted = || (0..vector.len()).filter(|&state| q[(state, state)] != 0.0);
    let share: f64 = weighted().map(|state| vector[state].norm_sqr()).sum();
    let apart: f64 = weighted().map(|at| q[(at, at)].abs() * vector[at].norm_sqr()).sum();
    let (real, imaginary): (Vec<f64>, Vec<f64>) = vector.iter().map(|x| (x.re, x.im)).unzip();
    let together = q.quadratic_form(&real) + q.quadratic_form(&imaginary);
    share > 0.5 && together.abs() > LEAST_COUPLING * apart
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
