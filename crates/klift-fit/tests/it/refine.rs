//! Refinement on multi-step error.

use std::assert_matches;

use klift_core::{Episode, Matrix, Signals, System};
use klift_fit::{Error, Refinement, Structure, least_squares, refine, validate};
use klift_model::{Form, Model, Saturation};
use klift_plants::{Noise, Pendulum, Plant, Unicycle};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

/// One run of `x⁺ = step(x, u)` under unit white input, held for `hold` rows, with sensor noise.
pub(crate) fn scalar_log(
    step: impl Fn(f64, f64) -> f64,
    (rows, hold, noise): (usize, usize, f64),
    seed: u64,
) -> [Episode; 1] {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let (mut states, mut drives) = (Matrix::zeros(0, 1), Matrix::zeros(0, 1));
    let (mut x, mut u) = (0.0, 0.0);
    for row in 0..rows {
        if row % hold == 0 {
            u = rng.sample(StandardNormal);
        }
        states.push_row(&[x + noise * rng.sample::<f64, _>(StandardNormal)]);
        drives.push_row(&[u]);
        x = step(x, u);
    }
    [Episode::new(states, drives).unwrap()]
}

fn fitted(episodes: &[Episode], structure: &Structure) -> Model {
    least_squares(&Signals::new(["x"], ["u"], 1.0), episodes, structure).unwrap().model
}

#[test]
fn refining_removes_the_bias_of_sensor_noise() {
    let log = |rows, seed| scalar_log(|x, u| 0.9 * x + u, (rows, 1, 1.0), seed);
    let (training, held_out) = (log(80_000, 0), log(20_000, 1));
    let biased = fitted(&training, &Structure::new(Form::Linear));
    let refined = refine(&biased, &training, &held_out, &Refinement::new(100)).unwrap();
    let step = Episode::new(Matrix::zeros(61, 1), Matrix::from_fn(60, 1, |_, _| 1.0)).unwrap();
    let worst = |model: &Model| {
        let response = model.predict(&step, 1).unwrap();
        let error = |k: i32| response[(k as usize, 0)] / (10.0 * (1.0 - 0.9_f64.powi(k))) - 1.0;
        (1..=60).map(|k| error(k).abs()).fold(0.0, f64::max)
    };
    assert!(worst(&biased) > 0.5 && worst(&refined.model) < 0.03, "{}", worst(&refined.model));
    // Least squares has the least one-step error, so the new residuals must be larger.
    let residual = |model: &Model| model.logged().unwrap().residuals[0].rms;
    assert!(residual(&refined.model) > 1.01 * residual(&biased));
}

#[test]
fn every_form_gains_on_fresh_data_keeps_its_mask_and_repeats_its_bits() {
    let plants: [(&dyn Plant, &str); 2] = [(&Pendulum::default(), "cross"), (&Unicycle, "none")];
    for (plant, lift) in plants {
        let mut excitation = plant.excitation().episodes(400).steps(20);
        excitation.noise = Noise { sensor: 0.05, ..excitation.noise };
        let [training, held_out, fresh] =
            [0, 1, 2].map(|seed| excitation.record(plant, seed).unwrap());
        for form in [Form::Linear, Form::Bilinear, Form::Relifted] {
            let structure =
                Structure { lift: lift.parse().unwrap(), delays: 1, ..Structure::new(form) };
            let model = least_squares(&plant.describe(), &training, &structure).unwrap().model;
            let settings = Refinement { budget: 1_000_000_000, ..Refinement::new(16) };
            let run = || refine(&model, &training, &held_out, &settings).unwrap();
            let refined = run();
            assert!(refined.after <= refined.before && refined.model == run().model);
            let score = |model| validate(model, &fresh, Some(16)).unwrap().score();
            // No linear model can steer a unicycle, so there is nothing to gain.
            let most = if lift == "none" && form == Form::Linear { 1.01 } else { 0.99 };
            assert!(score(&refined.model) < most * score(&model), "{form} {lift}");
            let zeros = |model: &Model| {
                let weights = &model.parts().weights;
                (0..weights.cols())
                    .map(|col| weights.column(col).all(|w| w == 0.0))
                    .collect::<Vec<_>>()
            };
            assert_eq!(zeros(&refined.model), zeros(&model));
        }
    }
}

#[test]
fn a_model_that_cannot_be_bettered_on_the_held_out_log_comes_back_unchanged() {
    let log = |pole: f64| scalar_log(|x, u| pole * x + u, (500, 1, 0.0), 0);
    let model = fitted(&log(0.5), &Structure::new(Form::Linear));
    for training in [log(0.5), log(0.9)] {
        let refined = refine(&model, &training, &log(0.5), &Refinement::new(20)).unwrap();
        assert_eq!((&refined.model, refined.after), (&model, refined.before));
    }
    let short = [log(0.5)[0].slice(0..1)];
    let refused = refine(&model, &log(0.5), &short, &Refinement::new(20));
    assert_matches!(refused, Err(Error::NoPairs { .. }));
}

#[test]
fn refining_sees_a_stop_and_finds_the_dynamics_under_it() {
    let log = |seed| scalar_log(|x, u| (0.9 * x + 0.3 * u).min(1.0), (2000, 10, 0.0), seed);
    let (training, held_out) = (log(0), log(1));
    let model = fitted(&training, &Structure { coupled: false, ..Structure::new(Form::Relifted) });
    let basis = model.dictionary().basis();
    let stops = Saturation::of_features(basis, &training).with_stops(basis, &training);
    let model = model.with_saturation(stops).unwrap();
    let refined = refine(&model, &training, &held_out, &Refinement::new(30)).unwrap();
    assert!(refined.before > 0.05 && refined.after < 1e-3, "{refined:?}");
}
