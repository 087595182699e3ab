//! The dense kernels, against their definitions.

use klift_core::dense::{Breakdown, Cholesky, Lu, Matrix, SymmetricEigen};

const SIZES: [usize; 11] = [0, 1, 2, 3, 4, 5, 8, 9, 13, 35, 70];

fn scattered(rows: usize, cols: usize) -> Matrix {
    Matrix::from_fn(rows, cols, |row, col| (((row * cols + col + 1).pow(2) + rows) as f64).sin())
}

#[track_caller]
fn assert_close(found: &Matrix, expected: &Matrix) {
    let error = (found - expected).max_abs();
    assert!(error <= 1e-11 * expected.max_abs(), "off by {error} at {} rows", found.rows());
}

#[test]
fn products_of_every_shape_and_transposition_match_the_definition() {
    for (rows, cols) in SIZES.into_iter().flat_map(|rows| SIZES.map(|cols| (rows, cols))) {
        for inner in [0, 1, 7, 67] {
            let (a, b) = (scattered(rows, inner), scattered(inner, cols));
            let entry = |row, col| (0..inner).map(|k| a[(row, k)] * b[(k, col)]).sum();
            let expected = Matrix::from_fn(rows, cols, entry);
            let (a_t, b_t) = (a.transpose(), b.transpose());
            for product in [&a * &b, a_t.t() * &b, &a * b_t.t(), a_t.t() * b_t.t()] {
                assert_close(&product, &expected);
            }
        }
    }
}

#[test]
fn views_blocks_and_vectors_agree_with_whole_products() {
    let (a, b) = (scattered(9, 11), scattered(12, 7));
    let expected = &a.block(2..9, 1..6) * &b.block(3..12, 2..7).transpose();
    assert_close(&(a.view(2..9, 1..6) * b.view(3..12, 2..7).t()), &expected);

    let mut padded = Matrix::zeros(13, 12);
    padded.set_block(2, 3, a.t());
    assert_eq!(padded.block(2..13, 3..12), a.transpose());

    let (x, mut y, mut z) = (scattered(11, 1), scattered(9, 1), scattered(11, 1));
    a.apply(x.as_slice(), y.as_mut_slice());
    a.apply_transposed(y.as_slice(), z.as_mut_slice());
    assert_close(&z, &(a.t() * &a * &x));
    assert!(((a.t() * &a).quadratic_form(x.as_slice()) / y.norm().powi(2) - 1.0).abs() < 1e-14);
}

#[test]
fn a_symmetric_product_is_exactly_symmetric() {
    for size in SIZES {
        let (a, mut sum) = (scattered(6, size), Matrix::identity(size));
        sum.add_symmetric_product(-2.0, a.t(), &a);
        assert_close(&sum, &(Matrix::identity(size) - &(a.t() * &a * 2.0)));
        assert_eq!(sum, sum.transpose());
    }
}

#[test]
fn factorisations_solve_their_systems() {
    let (mut cholesky, mut lu) = (Cholesky::new(0), Lu::new(0));
    for size in SIZES {
        let (general, x) = (scattered(size, size), scattered(size, 11));
        let definite = general.t() * &general + &Matrix::identity(size);
        cholesky.factor(&definite).unwrap();
        lu.factor(&general).unwrap();
        assert_close(&(cholesky.lower() * cholesky.lower().t()), &definite);

        let (mut first, mut second) = (&definite * &x, &general * &x);
        let (mut column, mut other) = (first.block(0..size, 0..1), second.block(0..size, 0..1));
        cholesky.solve_matrix(&mut first);
        lu.solve_matrix(&mut second);
        cholesky.solve(column.as_mut_slice());
        lu.solve(other.as_mut_slice());
        for solved in [first, second, column, other] {
            assert_close(&solved, &x.block(0..size, 0..solved.cols()));
        }
    }
}

#[test]
fn factorisations_refuse_what_they_cannot_factor() {
    let singular = Matrix::from_rows(&[[1.0, 2.0], [2.0, 4.0]]);
    assert_eq!(Cholesky::new(2).factor(&singular), Err(Breakdown { row: 1 }));
    assert_eq!(Lu::new(2).factor(&singular), Err(Breakdown { row: 1 }));
    let poisoned = Matrix::from_rows(&[[1.0, f64::NAN], [f64::NAN, 4.0]]);
    assert!(Cholesky::new(2).factor(&poisoned).is_err());
    assert!(Lu::new(2).factor(&poisoned).is_err());
    assert!(SymmetricEigen::new(2).factor(&poisoned).is_err());
}

#[test]
fn eigenvectors_are_orthonormal_and_rebuild_the_matrix() {
    let mut eigen = SymmetricEigen::new(0);
    for size in SIZES {
        let (square, thin) = (scattered(size, size), scattered(2, size));
        let (full, repeated) = (&square + &square.transpose(), Matrix::identity(size));
        for matrix in [&full * 1e-200, &full * 0.0, full, thin.t() * &thin, repeated] {
            eigen.factor(&matrix).unwrap();
            let (values, vectors) = (eigen.values().to_vec(), eigen.vectors());
            assert!(values.is_sorted_by(|a, b| a >= b));
            assert_close(&(vectors * vectors.t()), &Matrix::identity(size));
            assert_close(&(vectors.t() * &Matrix::diagonal(&values) * vectors), &matrix);
            eigen.factor_values(&matrix).unwrap();
            assert_eq!(eigen.values(), values);
        }
    }
}

#[test]
fn kernels_never_allocate_within_their_first_size() {
    let (mut cholesky, mut lu) = (Cholesky::new(20), Lu::new(20));
    let (mut eigen, mut gram) = (SymmetricEigen::new(20), Matrix::zeros(20, 20));
    let operands = [scattered(30, 7), scattered(30, 20)];
    let counted = allocation_counter::measure(|| {
        for a in &operands {
            gram.set_product(a.t(), a);
            cholesky.factor(&gram).unwrap();
            lu.factor(&gram).unwrap();
            eigen.factor(&gram).unwrap();
            cholesky.solve_matrix(&mut gram);
            lu.solve_matrix(&mut gram);
        }
    });
    assert_eq!(counted.count_total, 0);
}
