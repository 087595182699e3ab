//! The decompositions, against their definitions and closed forms.

use klift_core::Matrix;
use klift_linalg::{Complex, Eigenpair, Error, Svd, eigenpairs, eigenvalues, spectral_radius};

fn scattered(rows: usize, cols: usize) -> Matrix {
    Matrix::from_fn(rows, cols, |row, col| ((row * cols + col + 1).pow(2) as f64).sin())
}

#[test]
fn eigenpairs_satisfy_their_equation() {
    let delay_line = Matrix::from_fn(6, 6, |row, col| f64::from(row == col + 1));
    let cycle = Matrix::from_fn(6, 6, |row, col| f64::from(row == (col + 1) % 6));
    let special = [delay_line, cycle, Matrix::zeros(3, 3), Matrix::identity(3)];
    for matrix in [0, 1, 2, 7, 90].map(|size| scattered(size, size)).into_iter().chain(special) {
        let pairs = eigenpairs(&matrix).unwrap();
        assert_eq!(pairs.len(), matrix.rows());
        for Eigenpair { value, vector } in pairs {
            assert!((vector.iter().map(Complex::norm_sqr).sum::<f64>() - 1.0).abs() < 1e-12);
            for (row, entry) in matrix.iter_rows().zip(&vector) {
                let image: Complex = row.iter().zip(&vector).map(|(a, x)| a * x).sum();
                assert!((image - value * entry).norm() < 1e-11, "{} rows", matrix.rows());
            }
        }
    }
}

#[test]
fn eigenvalues_do_not_depend_on_units() {
    let (matrix, units) = (scattered(5, 5), [1e-9, 1.0, 1e9, 1e4, 1e-6]);
    let scaled = Matrix::from_fn(5, 5, |row, col| matrix[(row, col)] * units[row] / units[col]);
    for (a, b) in eigenvalues(&matrix).unwrap().iter().zip(eigenvalues(&scaled).unwrap()) {
        assert!((a - b).norm() < 1e-12);
    }
    let triangular = Matrix::from_rows(&[[0.5, 100.0], [0.0, -0.9]]);
    assert!((spectral_radius(&triangular).unwrap() - 0.9).abs() < 1e-15);
}

#[test]
fn singular_vectors_rebuild_the_matrix_and_reveal_its_rank() {
    for (rows, cols, rank) in [(0, 3, 0), (1, 1, 1), (9, 4, 4), (4, 9, 2), (60, 50, 7), (3, 3, 0)] {
        let matrix = scattered(rows, rank) * &scattered(rank, cols);
        let svd = Svd::new(&matrix).unwrap();
        let rebuilt = &(&svd.u * &Matrix::diagonal(&svd.values)) * svd.v.t();
        assert!((rebuilt - &matrix).max_abs() < 1e-12);
        assert_eq!(svd.rank(1e-12), rank);
        assert!((&matrix * &svd.pseudo_inverse(1e-12) * &matrix - &matrix).max_abs() < 1e-11);
    }
}

#[test]
fn entries_that_are_not_finite_are_refused() {
    let matrix = Matrix::diagonal(&[1.0, f64::NAN]);
    assert_eq!(eigenvalues(&matrix), Err(Error::NotFinite));
    assert_eq!(Svd::new(&matrix), Err(Error::NotFinite));
}
