use klift_core::dense::{Lu, dot};
use klift_core::{Checkpoint, Matrix};
use klift_stream::{LeastSquares, PinnedLearner, PinnedSettings, Point, Rank};

use crate::Random;

/// The weighted ridge solution, with a row per output.
fn batch(regressors: &Matrix, targets: &Matrix, weights: &[f64], ridge: f64) -> Matrix {
    let weighted = regressors.t() * &Matrix::diagonal(weights);
    let (mut normal, mut solution) = (&weighted * regressors, &weighted * targets);
    normal.add_diagonal(ridge);
    let mut lu = Lu::new(normal.rows());
    lu.factor(&normal).unwrap();
    lu.solve_matrix(&mut solution);
    solution.transpose()
}

#[test]
fn at_full_rank_streaming_equals_batch() {
    let (samples, pinned, features, ridge) = (300, 5, 30, 0.5);
    let mut random = Random::new(1);
    let points = random.matrix(samples + 1, pinned + features);
    let targets = random.matrix(samples, 4);
    let weights: Vec<f64> = random.vector(samples).iter().map(|value| value + 1.5).collect();
    let mut learner = PinnedLearner::new(PinnedSettings {
        outputs: 4,
        pinned_precision: vec![ridge; pinned],
        pinned_features: 0,
        features,
        feature_precision: ridge,
        rank: Rank::Fixed(features),
        memory: 0.999,
    })
    .unwrap();
    let point =
        |row| Point { pinned: &points.row(row)[..pinned], features: &points.row(row)[pinned..] };
    for (row, &weight) in weights.iter().enumerate() {
        assert!(learner.update((point(row), point(row + 1)), targets.row(row), weight, |_| {}));
    }
    let theta = batch(&points.block(0..samples, 0..pinned + features), &targets, &weights, ridge);
    let lifted = |rows| points.block(rows, pinned..pinned + features);
    let transition = batch(&lifted(0..samples), &lifted(1..samples + 1), &weights, ridge);
    assert!((learner.fit().coefficients() - &theta).norm() < 1e-10 * theta.norm());
    assert!((learner.transition() - &transition).norm() < 1e-10 * transition.norm());
}

#[test]
fn a_million_identical_samples_wind_nothing_up() {
    let mut random = Random::new(2);
    let mut learner = LeastSquares::new(1, vec![1e-3; 2]).unwrap();
    let mut feed = |regressor: &[f64], truth: [f64; 2]| {
        learner.forget(0.95);
        learner.update(regressor, &[dot(&truth, regressor)], 1.0);
        (learner.coefficients() - &Matrix::from_rows(&[truth])).max_abs()
    };
    (0..500).for_each(|_| _ = feed(&random.vector(2), [0.5, 1.0]));
    let rested = (0..1_000_000).map(|_| feed(&[2.0, 1.0], [0.5, 1.0])).last().unwrap();
    assert!(rested < 1e-9, "{rested}");
    let adapted = (0..500).map(|_| feed(&random.vector(2), [0.9, -1.0])).last().unwrap();
    assert!(adapted < 1e-9, "{adapted}");
}

#[test]
fn moving_the_origin_changes_no_prediction_and_no_confidence() {
    let mut random = Random::new(3);
    let mut learner = LeastSquares::new(2, vec![1e-12; 3]).unwrap();
    (0..20).for_each(|_| _ = learner.update(&random.vector(3), &random.vector(2), 1.0));
    let mut moved = learner.clone();
    moved.subtract(2, &[0.7, -2.0]);
    let old = random.vector(3);
    let new = [old[0], old[1], old[2] - 0.7 * old[0] + 2.0 * old[1]];
    assert!((learner.leverage(&old) - moved.leverage(&new)).abs() < 1e-9);
    let predict = |fit: &LeastSquares, regressor: &[f64]| dot(fit.coefficients().row(1), regressor);
    assert!((predict(&learner, &old) - predict(&moved, &new)).abs() < 1e-12);
}

#[test]
fn samples_that_are_not_finite_change_nothing() {
    let mut learner = LeastSquares::new(1, vec![1.0; 2]).unwrap();
    learner.update(&[1.0, 2.0], &[3.0], 1.0);
    let before = Checkpoint::capture(|archive| learner.archive(archive));
    for bad in [f64::NAN, f64::INFINITY, 1e300] {
        assert!(!learner.update(&[bad, 1.0], &[1.0], 1.0));
        assert!(!learner.update(&[1.0, 1.0], &[bad], 1.0));
    }
    assert_eq!(Checkpoint::capture(|archive| learner.archive(archive)), before);
}

#[test]
fn reverting_undoes_all_since_the_mark_but_a_change_of_regressors() {
    let mut fit = LeastSquares::new(1, vec![1.0; 2]).unwrap();
    fit.update(&[1.0, 2.0], &[3.0], 1.0);
    let mut undisturbed = fit.clone();
    fit.mark();
    fit.forget(0.01);
    fit.loosen(10.0);
    fit.update(&[1.0, -1.0], &[50.0], 1.0);
    for fit in [&mut fit, &mut undisturbed] {
        fit.subtract(1, &[0.5]);
        fit.revert();
        fit.update(&[1.0, 0.3], &[1.0], 1.0);
    }
    assert_eq!(fit.coefficients().as_slice(), undisturbed.coefficients().as_slice());
    assert!(fit.marked().is_none());
}
