use klift_core::Matrix;
use klift_core::dense::{axpy, dot};
use klift_stream::{Oja, OjaSettings, PinnedLearner, PinnedSettings, Point, Rank};

use crate::{Random, times};

const LEN: usize = 40;

fn learner(rank: Rank, memory: f64) -> PinnedLearner {
    PinnedLearner::new(PinnedSettings {
        outputs: 1,
        pinned_precision: vec![],
        pinned_features: 0,
        features: LEN,
        feature_precision: 1e-6,
        rank,
        memory,
    })
    .unwrap()
}

fn feed(learner: &mut PinnedLearner, features: &[f64], target: f64) {
    let point = Point { pinned: &[], features };
    learner.update((point, point), &[target], 1.0, |_| {});
}

fn noisy_sample(random: &mut Random, directions: &Matrix, noise: f64) -> Vec<f64> {
    let mut sample = times(directions, &random.vector(directions.cols()));
    axpy(&mut sample, noise, &random.vector(LEN));
    sample
}

#[test]
fn the_tracked_subspace_stays_orthonormal_and_carries_the_fit() {
    let mut random = Random::new(4);
    let (directions, truth) = (random.matrix(LEN, 5), random.vector(LEN));
    let mut learner = learner(Rank::Fixed(5), 0.99);
    for _ in 0..50_000 {
        let sample = noisy_sample(&mut random, &directions, 1e-6);
        feed(&mut learner, &sample, dot(&truth, &sample));
    }
    let basis: Vec<_> = (0..5).map(|index| learner.subspace().direction(index)).collect();
    let basis = Matrix::from_rows(&basis);
    assert!((&basis * basis.t() - &Matrix::identity(5)).max_abs() < 1e-12);
    let (sample, mut regressor) = (noisy_sample(&mut random, &directions, 0.0), [0.0; 5]);
    learner.regressor(Point { pinned: &[], features: &sample }, &mut regressor);
    let predicted = dot(learner.fit().coefficients().row(0), &regressor);
    assert!((predicted - dot(&truth, &sample)).abs() < 1e-4);
}

#[test]
fn the_rank_finds_the_truth_and_follows_it() {
    // With a long memory, the directions of the old system linger and must be dropped on the way up.
    for (seed, memory) in (0..12).zip([0.99, 0.999].into_iter().cycle()) {
        let (mut random, mut learner) = (Random::new(seed), learner(Rank::between(1, 12), memory));
        for rank in [4, 7, 2] {
            let directions = random.matrix(LEN, rank);
            for step in 0..6000 {
                feed(&mut learner, &noisy_sample(&mut random, &directions, 0.01), 0.0);
                let found = learner.subspace().rank();
                assert!(step < 5000 || found == rank, "seed {seed}: {found} for {rank} at {step}");
            }
        }
    }
}

#[test]
fn noise_above_the_growth_threshold_does_not_make_the_rank_oscillate() {
    let mut random = Random::new(6);
    let directions = random.matrix(LEN, 3);
    let mut learner = learner(Rank::between(1, 12), 0.99);
    let mut changes = 0;
    for step in 0..20_000 {
        let before = learner.subspace().rank();
        feed(&mut learner, &noisy_sample(&mut random, &directions, 0.13), 0.0);
        changes += usize::from(step > 3000 && learner.subspace().rank() != before);
    }
    assert_eq!((changes, learner.subspace().rank()), (0, 3));
}

#[test]
fn nor_does_noise_that_passes_the_threshold_now_and_then() {
    for seed in 0..10 {
        let (mut random, mut learner) = (Random::new(seed), learner(Rank::between(2, 12), 0.999));
        let directions = random.matrix(LEN, 2);
        for step in 0..4000 {
            // Every seventh block of samples is weak, so that the noise is over 1% of it.
            let strength = if step / 100 % 7 == 6 { 0.5 } else { 1.0 };
            let sample = noisy_sample(&mut random, &(&directions * strength), 0.055);
            feed(&mut learner, &sample, 0.0);
            assert_eq!(learner.subspace().rank(), 2, "seed {seed}, step {step}");
        }
    }
}

#[test]
fn oja_learns_a_low_rank_map_and_its_rank() {
    let mut random = Random::new(7);
    let left = random.matrix(LEN, 3) * 0.2;
    let (a, b) = (&left * &(random.matrix(3, LEN) * 0.3), &left * &random.matrix(3, 2));
    let mut oja = Oja::new(LEN, 2, Rank::between(1, 8), OjaSettings::default()).unwrap();
    let mut residual = f64::NAN;
    for step in 0..20_000 {
        let (z, input) = (random.vector(LEN), random.vector(2));
        let mut next = times(&a, &z);
        axpy(&mut next, 1.0, &times(&b, &input));
        residual = oja.update(&z, &input, &next).unwrap();
        assert!(step < 10_000 || oja.rank() == 3, "rank {} at {step}", oja.rank());
    }
    assert!(residual < 1e-6, "{residual}");
    let [u, v, _] = oja.factors();
    assert!((u.t() * v - &a).max_abs() < 1e-6);
    assert!(((u * u.t()).block(0..3, 0..3) - &Matrix::identity(3)).max_abs() < 1e-12);
    assert_eq!(oja.update(&[f64::NAN; LEN], &[0.0; 2], &[0.0; LEN]), None);
}

#[test]
fn learning_does_not_allocate() {
    let mut random = Random::new(8);
    let directions = [random.matrix(LEN, 6), random.matrix(LEN, 2)];
    let samples: Vec<_> =
        (0..4000).map(|step| noisy_sample(&mut random, &directions[step / 2000], 0.0)).collect();
    let mut pinned = learner(Rank::between(1, 8), 0.99);
    let mut oja = Oja::new(LEN, 1, Rank::between(1, 8), OjaSettings::default()).unwrap();
    let allocations = allocation_counter::measure(|| {
        for sample in &samples {
            feed(&mut pinned, sample, 1.0);
            oja.update(sample, &[1.0], sample);
        }
    });
    assert_eq!(allocations.count_total, 0);
}
