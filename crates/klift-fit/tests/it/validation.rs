//! Validation, on models whose errors are known.

use std::assert_matches;

use klift_core::{Episode, Matrix, Signals};
use klift_fit::{Error, Structure, Warning, least_squares, spectrum, validate};
use klift_model::Form;

use crate::logs::*;

#[test]
fn an_exact_model_scores_zero_until_the_input_is_negated() {
    let (model, log) = (scalar_model(0.5, 1.0), five_rows());
    let exact = validate(&model, std::slice::from_ref(&log), None).unwrap();
    assert_eq!((exact.score(), exact.horizon(), &exact.warnings[..]), (0.0, 4, &[][..]));
    assert_eq!(exact.model.by_step.as_slice(), [0.0; 4]);
    assert_eq!(exact.hold_still.by_step.as_slice(), [1.0, 0.5, 1.75, 0.875]);
    assert!(exact.linear.unwrap().overall[0] < 1e-9);

    // The error is then twice the state.
    let negated = Episode::new(log.states().clone(), -log.drives().clone()).unwrap();
    let wrong = validate(&model, &[negated], None).unwrap();
    assert_eq!(wrong.model.by_step.as_slice(), [2.0, 1.0, 3.5, 1.75]);
    assert_near([wrong.score()], [2.0], 1e-12);
}

#[test]
fn no_run_crosses_an_episode_and_angles_err_the_short_way_round() {
    let runs = [run(&[1.0, 0.5, 0.25], &[0.0; 2]), run(&[8.0, 4.0, 2.0], &[0.0; 2])];
    assert_eq!(validate(&scalar_model(0.5, 1.0), &runs, Some(9)).unwrap().score(), 0.0);

    let signals = scalar().with_angles(["x"]).unwrap();
    let log = driven(300, 0.0, |x, u| klift_core::Real::wrap_angle(x + 0.5 + 0.1 * u));
    let model = least_squares(&signals, &log, &Structure::new(Form::Relifted)).unwrap().model;
    assert!(validate(&model, &log, None).unwrap().model.overall[0] < 1e-6);
}

#[test]
fn a_wild_prediction_is_reported_as_diverged_with_no_nan() {
    let ones = [run(&[1.0; 4], &[0.0; 3])];
    let validation = validate(&scalar_model(1e250, 0.0), &ones, None).unwrap();
    assert_eq!(validation.score(), f64::INFINITY);
    assert_eq!(validation.model.by_step.as_slice(), [f64::INFINITY; 3]);
    assert_eq!(validation.model.overall, [f64::INFINITY]);
    assert_matches!(validation.warnings[..], [Warning::Diverged(_)]);
    assert!(!format!("{validation:?}").contains("NaN"));
}

#[test]
fn a_diverging_model_ranks_last_and_says_where() {
    let log = driven(51, 0.0, |x, u| 0.5 * x + u).map(|episode| episode.with_label("trial"));
    let [right, poor, wild] =
        [0.5, -0.9, 1e10].map(|a| validate(&scalar_model(a, 1.0), &log, Some(50)).unwrap());
    assert!(right.score() < poor.score() && poor.score() < wild.score());
    // The run starts at 0, so its first step is right whatever the pole.
    assert!(wild.model.by_step[(0, 0)] < 1e-12);
    let place = wild.model.divergence.unwrap().to_string();
    assert_eq!(place, "at step 2 of the run from row 1 of trial");
}

#[test]
fn a_missing_delay_shows_as_correlated_residuals() {
    let (signals, log) = cosine();
    let with = |delays| {
        let structure = Structure { delays, ..Structure::new(Form::Linear) };
        validate(&least_squares(&signals, &log, &structure).unwrap().model, &log, None).unwrap()
    };
    assert_near([with(0).residuals.autocorrelation[(0, 0)]], [0.3_f64.cos()], 0.01);
    assert!(with(0).warnings.contains(&Warning::CorrelatedResiduals(vec!["y".to_owned()])));
    assert_eq!(with(1).warnings, []);
}

#[test]
fn the_data_residual_tells_a_true_eigenvalue_from_a_spurious_one() {
    // The second state is white noise, which has no mode.
    let (mut normal, mut x) = (normals(2), 0.0);
    let (mut states, mut inputs) = (Matrix::zeros(0, 2), Matrix::zeros(0, 1));
    for _ in 0..3000 {
        let u = normal();
        states.push_row(&[x, normal()]);
        inputs.push_row(&[u]);
        x = 0.8 * x + u;
    }
    let (signals, log) =
        (Signals::new(["x", "noise"], ["u"], 1.0), [Episode::new(states, inputs).unwrap()]);
    for form in [Form::Linear, Form::Relifted] {
        let model = least_squares(&signals, &log, &Structure::new(form)).unwrap().model;
        let [real, spurious] = spectrum(&model, &log).unwrap()[..] else { panic!("two modes") };
        assert_near([real.eigenvalue.re, real.residual.unwrap()], [0.8, 0.0], 1e-6);
        assert_near([spurious.residual.unwrap()], [1.0], 0.05);
    }
}

#[test]
fn a_horizon_of_zero_and_a_log_without_a_pair_are_refused() {
    let model = scalar_model(0.5, 1.0);
    assert!(validate(&model, &[five_rows()], Some(0)).unwrap_err().to_string().contains("horizon"));
    assert_matches!(validate(&model, &[run(&[1.0], &[])], None), Err(Error::NoPairs { .. }));
    assert_eq!(validate(&model, &[five_rows()], Some(usize::MAX)).unwrap().horizon(), 4);
}
