//! The matrices of a Riccati equation, and their checks.

use klift_core::dense::Cholesky;

use crate::{Error, Matrix};

/// The asymmetry, or the negative eigenvalue, that rounding may leave in a weight whose diagonal
/// has been scaled to 1.
const WEIGHT_TOLERANCE: f64 = 1e-10;

const STATE_WEIGHT: &str = "the state weight Q";
const INPUT_WEIGHT: &str = "the input weight R";
const CROSS_WEIGHT: &str = "the cross weight S";

/// The system `x⁺ = Ax + Bu` with `n` states and `m` inputs, and the stage cost
/// `xᵀQx + 2xᵀSu + uᵀRu`.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    /// `n×n`. May be singular.
    pub a: Matrix,
    /// `n×m`.
    pub b: Matrix,
    /// `n×n`, symmetric. May be singular.
    pub q: Matrix,
    /// `m×m`, symmetric. May be singular.
    pub r: Matrix,
    /// `n×m`, or none for zero.
    pub s: Option<Matrix>,
}

impl Problem {
    /// A problem with no cross term.
    pub fn new(a: Matrix, b: Matrix, q: Matrix, r: Matrix) -> Self {
        Self { a, b, q, r, s: None }
    }

    /// Sets the cross term.
    pub fn with_cross_term(self, s: Matrix) -> Self {
        Self { s: Some(s), ..self }
    }

    /// Checks the shapes, that every entry is finite, and that the weights are symmetric.
    pub(crate) fn validate(&self) -> Result<(), Error> {
        let (states, inputs) = (self.a.rows(), self.b.cols());
        check("A", &self.a, states, states)?;
        check("B", &self.b, states, inputs)?;
        check_symmetric(STATE_WEIGHT, &self.q, states)?;
        check_symmetric(INPUT_WEIGHT, &self.r, inputs)?;
        self.s.as_ref().map_or(Ok(()), |s| check(CROSS_WEIGHT, s, states, inputs))
    }

    /// Checks that no stage cost is negative.
    pub(crate) fn check_convex(&self) -> Result<(), Error> {
        check_semidefinite(STATE_WEIGHT, &self.q)?;
        check_semidefinite(INPUT_WEIGHT, &self.r)?;
        let Some(s) = &self.s else { return Ok(()) };
        let (states, size) = (s.rows(), s.rows() + s.cols());
        let mut joint = Matrix::zeros(size, size);
        joint.set_block(0, 0, &self.q);
        joint.set_block(states, 0, s.t());
        joint.set_block(states, states, &self.r);
        check_semidefinite(CROSS_WEIGHT, &joint)
    }
}

/// Checks that `matrix` has this shape and is finite.
pub(crate) fn check(
    name: &'static str,
    matrix: &Matrix,
    rows: usize,
    cols: usize,
) -> Result<(), Error> {
    let (expected, found) = ((rows, cols), (matrix.rows(), matrix.cols()));
    if found != expected {
        return Err(Error::Shape { matrix: name, expected, found });
    }
    if matrix.max_abs().is_finite() { Ok(()) } else { Err(Error::NotFinite(name)) }
}

fn check_symmetric(name: &'static str, weight: &Matrix, size: usize) -> Result<(), Error> {
    check(name, weight, size, size)?;
    let roots = diagonal_roots(weight);
    let is_mirrored = |row: usize, col: usize| {
        let (lower, upper) = (weight[(row, col)], weight[(col, row)]);
        (lower - upper).abs() <= WEIGHT_TOLERANCE * (roots[row] * roots[col] + lower.abs())
    };
    let is_symmetric = (0..size).all(|row| (0..row).all(|col| is_mirrored(row, col)));
    if is_symmetric { Ok(()) } else { Err(Error::NotSymmetric(name)) }
}

/// Reads the lower triangle.
fn check_semidefinite(name: &'static str, weight: &Matrix) -> Result<(), Error> {
    let (size, roots) = (weight.rows(), diagonal_roots(weight));
    // Beside a zero on the diagonal, any other entry than zero becomes infinite and is refused.
    let mut scaled = Matrix::from_fn(size, size, |row, col| match weight[(row, col)] {
        0.0 => 0.0,
        entry => entry / roots[row] / roots[col],
    });
    scaled.add_diagonal(WEIGHT_TOLERANCE);
    Cholesky::new(size).factor(&scaled).map_err(|_| Error::Indefinite(name))
}

fn diagonal_roots(weight: &Matrix) -> Vec<f64> {
    (0..weight.rows()).map(|index| weight[(index, index)].abs().sqrt()).collect()
}
