use klift_stream::{ChangeDetector, ConformalRadius, Normalizer, RestGate};

use crate::Random;

#[test]
fn the_conformal_miss_rate_obeys_its_identity() {
    let (mut random, steps) = (Random::new(9), 20_000);
    let mut radius = ConformalRadius::new(1.0, 0.01).unwrap();
    let residual = |step: usize| random.number().powi(4) * (1 + step / 5000) as f64;
    let misses = (0..steps).map(residual).filter(|&residual| !radius.update(residual)).count();
    let excess = misses as f64 / steps as f64 - 0.01;
    assert!((excess - radius.radius().ln() / (0.5 * steps as f64)).abs() < 1e-12);
    assert!(excess.abs() < 1e-3);
}

#[test]
fn the_detector_ignores_noise_and_catches_a_lasting_rise() {
    let (mut random, mut detector) = (Random::new(10), ChangeDetector::default());
    assert!(!(0..100_000).any(|_| detector.update(3.0 * random.number().powi(2))));
    assert!(!detector.update(f64::NAN));
    assert!((0..4).any(|_| detector.update(5.0)));
}

#[test]
fn the_normalizer_standardises_and_shrugs_off_a_wild_sample() {
    let (mut random, mut normalizer) = (Random::new(11), Normalizer::new(1, 1e-3).unwrap());
    (0..20_000).for_each(|_| normalizer.update(&[5.0 + 3f64.sqrt() * 2.0 * random.number()]));
    normalizer.update(&[1e12]);
    normalizer.update(&[f64::NAN]);
    let mut value = [9.0];
    normalizer.apply(&mut value);
    assert!((value[0] - 2.0).abs() < 0.25, "{value:?}");
}

#[test]
fn rest_is_recognised_wherever_it_is() {
    let mut gate = RestGate::new(2, 0.9).unwrap();
    assert_eq!(gate.update(&[3.0, 4.0]), 5.0);
    assert!((0..200).map(|_| gate.update(&[3.0, 4.0])).last().unwrap() < 1e-6);
}
