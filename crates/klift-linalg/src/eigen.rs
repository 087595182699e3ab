//! Eigenvalues and eigenvectors of a general real matrix.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{ComputeEigenvectors, evd_real, evd_scratch};
use faer::{ColMut, Par};
use klift_core::Matrix;

use crate::{Complex, Error, borrow, borrow_transposed};

/// Balancing goes on while it shrinks a row and column's joint length below this share.
const BALANCING_GAIN: f64 = 0.95;

/// Balancing settles in a few sweeps, except on reducible matrices, where it need not end.
const MAX_BALANCING_SWEEPS: usize = 32;

/// `A·vector = value·vector`. The left eigenvectors of `A` are those of its transpose.
#[derive(Clone, Debug, PartialEq)]
pub struct Eigenpair {
    /// The eigenvalue.
    pub value: Complex,
    /// Its eigenvector, of length 1.
    pub vector: Vec<Complex>,
}

/// The eigenvalues of a square matrix, largest modulus first, and of a conjugate pair the upper.
pub fn eigenvalues(matrix: &Matrix) -> Result<Vec<Complex>, Error> {
    let mut values = decompose(&balance(matrix).0, None)?;
    values.sort_by(largest_first);
    Ok(values)
}

/// The largest modulus of an eigenvalue of a square matrix.
pub fn spectral_radius(matrix: &Matrix) -> Result<f64, Error> {
    Ok(eigenvalues(matrix)?.first().map_or(0.0, |value| value.norm()))
}

/// The eigenvalues of a square matrix with their eigenvectors, ordered as by [`eigenvalues`].
pub fn eigenpairs(matrix: &Matrix) -> Result<Vec<Eigenpair>, Error> {
    let size = matrix.rows();
    let (balanced, scales) = balance(matrix);
    let mut parts = Matrix::zeros(size, size);
    let values = decompose(&balanced, Some(&mut parts))?;
    let mut pairs: Vec<Eigenpair> = Vec::with_capacity(size);
    while let Some(&value) = values.get(pairs.len()) {
        // A conjugate pair shares two rows: the real part, and then the imaginary one.
        let (row, is_complex) = (pairs.len(), value.im != 0.0);
        let imaginary = |col| if is_complex { parts[(row + 1, col)] } else { 0.0 };
        let entry = |col| Complex::new(parts[(row, col)], imaginary(col)) * scales[col];
        let length = (0..size).fold(0.0, |length: f64, col| length.hypot(entry(col).norm()));
        pairs.push(Eigenpair { value, vector: (0..size).map(|col| entry(col) / length).collect() });
        if is_complex {
            let vector = pairs[row].vector.iter().map(Complex::conj).collect();
            pairs.push(Eigenpair { value: value.conj(), vector });
        }
    }
    pairs.sort_by(|a, b| largest_first(&a.value, &b.value));
    Ok(pairs)
}

fn largest_first(a: &Complex, b: &Complex) -> std::cmp::Ordering {
    b.norm().total_cmp(&a.norm()).then(b.im.total_cmp(&a.im))
}

/// `D⁻¹AD` and the diagonal of `D`: powers of two that make each row about as long as its column,
/// so that the accuracy of the eigenvalues does not depend on the units of the coordinates.
fn balance(matrix: &Matrix) -> (Matrix, Vec<f64>) {
    let size = matrix.rows();
    assert_eq!(matrix.cols(), size, "only a square matrix has eigenvalues");
    let (mut balanced, mut scales) = (matrix.clone(), vec![1.0; size]);
    for _ in 0..MAX_BALANCING_SWEEPS {
        let mut settled = true;
        for index in 0..size {
            let row: f64 = balanced.row(index).iter().map(|entry| entry.abs()).sum();
            let col: f64 = balanced.column(index).map(f64::abs).sum();
            let factor = (0.5 * (row / col).log2()).round().exp2();
            if factor.is_normal() && col * factor + row / factor < BALANCING_GAIN * (col + row) {
                balanced.row_mut(index).iter_mut().for_each(|entry| *entry /= factor);
                (0..size).for_each(|other| balanced[(other, index)] *= factor);
                scales[index] *= factor;
                settled = false;
            }
        }
        if settled {
            break;
        }
    }
    (balanced, scales)
}

fn decompose(matrix: &Matrix, vectors: Option<&mut Matrix>) -> Result<Vec<Complex>, Error> {
    let size = matrix.rows();
    let (mut real, mut imaginary) = (vec![0.0; size], vec![0.0; size]);
    let wanted = if vectors.is_some() { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No };
    let scratch =
        evd_scratch::<f64>(size, ComputeEigenvectors::No, wanted, Par::Seq, Default::default());
    evd_real(
        borrow(matrix)?,
        ColMut::from_slice_mut(&mut real).as_diagonal_mut(),
        ColMut::from_slice_mut(&mut imaginary).as_diagonal_mut(),
        None,
        vectors.map(borrow_transposed),
        Par::Seq,
        MemStack::new(&mut MemBuffer::new(scratch)),
        Default::default(),
    )
    .map_err(|_| Error::NoConvergence)?;
    Ok(real.into_iter().zip(imaginary).map(|(re, im)| Complex::new(re, im)).collect())
}
