//! What the default fit chooses, on machines whose equations are known.

use std::assert_matches;
use std::cell::RefCell;
use std::ops::ControlFlow;

use klift_core::{Episode, Matrix, Signals, System};
use klift_fit::{
    Error, Fitted, Settings, Stage, Structure, fit, fit_with_progress, least_squares, spectrum,
    validate,
};
use klift_model::{Form, InputLift};
use klift_plants::{CartPole, Pendulum, Plant, Unicycle};

use crate::logs::*;

fn auto(signals: &Signals, log: &[Episode]) -> Fitted {
    fit(signals, log, &Settings::default()).unwrap()
}

/// A nonlinear spring of which only the position is logged.
fn spring(rows: usize, noise: f64) -> [Episode; 1] {
    let mut previous = 0.0;
    driven(rows, noise, |x, u| {
        1.4 * x - 0.7 * std::mem::replace(&mut previous, x) - 0.3 * x.powi(3) + 0.15 * u
    })
}

#[test]
fn five_rows_are_enough_as_a_run_or_as_separate_pairs() {
    let whole = five_rows();
    let pairs = [2, 0, 3, 1].map(|row| whole.slice(row..row + 2));
    for log in [&[whole][..], &pairs] {
        let Fitted { model, report } = auto(&scalar(), log);
        assert_eq!(
            (model.form(), model.delays(), &report.warnings[..]),
            (Form::Linear, 0, &[][..])
        );
        assert_near(coefficients(&model), [0.5, 1.0], 1e-9);
    }
}

#[test]
fn a_linear_machine_gets_the_linear_model_from_a_log_of_any_length() {
    let [long] = driven(400, 0.0, |x, u| 0.5 * x + u);
    let runs = (5..40).chain([400]).map(|rows| vec![long.slice(0..rows)]);
    let pieces =
        (2..7).map(|rows| Vec::from_iter((0..30).map(|i| long.slice(i * rows..(i + 1) * rows))));
    for log in runs.chain(pieces) {
        let Fitted { model, report } = auto(&scalar(), &log);
        assert_eq!(
            (report.regressors, &report.warnings[..]),
            (3, &[][..]),
            "{} rows",
            log[0].len()
        );
        assert_near(coefficients(&model), [0.5, 1.0], 1e-8);
    }
}

#[test]
fn a_cosine_gets_one_delay_and_its_eigenvalues() {
    let (signals, log) = cosine();
    let Fitted { model, report } = auto(&signals, &log);
    assert_eq!((model.delays(), &report.warnings[..]), (1, &[][..]));
    let eigenvalue = spectrum(&model, &log).unwrap()[0].eigenvalue;
    assert_near([eigenvalue.norm(), eigenvalue.arg()], [1.0, 0.3], 1e-7);
}

#[test]
fn a_hidden_state_and_a_cubic_force_are_found_together() {
    let log = spring(2000, 0.0);
    let Fitted { model, report } = auto(&scalar(), &log);
    assert_eq!((model.delays(), model.is_coupled(), report.regressors), (1, false, 7));
    assert!(validate(&model, &spring(4000, 0.0), None).unwrap().score() < 1e-4);
}

#[test]
fn a_measured_state_gets_no_delay_and_a_right_gain_on_every_tick() {
    let plants: [&dyn Plant; 3] = [&Unicycle, &Pendulum::default(), &CartPole::default()];
    for plant in plants {
        let excitation = plant.excitation().episodes(300);
        let Fitted { model, report } =
            auto(&plant.describe(), &excitation.clone().hold(0.9).record(plant, 1).unwrap());
        assert_eq!((model.delays(), &report.warnings[..]), (0, &[][..]));
        assert!(report.regressors < 50, "{}", report.structure);
        let restless = excitation.hold(0.0).record(plant, 2).unwrap();
        assert!(validate(&model, &restless, None).unwrap().score() < 0.005, "{}", report.structure);
    }
}

#[test]
fn sensor_noise_biases_least_squares_but_not_the_default_fit() {
    let log = driven(100_000, 1.0, |x, u| 0.9 * x + u);
    let plain = least_squares(&scalar(), &log, &Structure::new(Form::Linear)).unwrap().model;
    assert_near([coefficients(&plain)[0]], [0.756], 0.01);
    let Fitted { model, report } = auto(&scalar(), &log);
    assert_eq!(report.warnings, []);
    for (found, step) in step_response(&model, 100).into_iter().zip(1..) {
        assert_near([found / (10.0 * (1.0 - 0.9_f64.powi(step)))], [1.0], 0.03);
    }
}

#[test]
fn pure_feedback_is_refused_and_with_dither_the_unstable_plant_is_found() {
    let under_feedback = |dither: f64, gusts: f64| {
        let (mut normal, mut x) = (normals(3), 1.0);
        let log = record(3000, |_| {
            let (measured, u) = (x, -0.5 * x + dither * normal());
            x = 1.1 * x + u + gusts * normal();
            (measured, u)
        });
        fit(&scalar(), &log, &Settings::default())
    };
    for gusts in [0.0, 0.1] {
        assert_matches!(under_feedback(0.0, gusts), Err(Error::Unidentifiable { .. }));
    }
    for (gusts, tolerance) in [(0.0, 1e-8), (0.01, 0.002), (0.3, 0.03), (1.0, 0.06)] {
        let model = under_feedback(1.0, gusts).unwrap().model;
        assert_near(coefficients(&model), [1.1, 1.0], tolerance);
    }
}

#[test]
fn units_and_offsets_change_neither_the_choice_nor_a_prediction() {
    for noise in [0.0, 0.02] {
        let [log] = spring(600, noise);
        let Fitted { model, report } = auto(&scalar(), std::slice::from_ref(&log));
        let expected = model.predict(&log, 30).unwrap();
        for (unit, offset, input_unit) in [(1e6, 0.0, 1e-6), (1e-6, 0.0, 1e6), (1.0, 1e4, 3.0)] {
            let states = Vec::from_iter(log.states().column(0).map(|x| x * unit + offset));
            let other = run(
                &states,
                &Vec::from_iter(log.drives().column(0).map(|u| u * input_unit - offset)),
            );
            let fitted = auto(&scalar(), std::slice::from_ref(&other));
            assert_eq!(fitted.report.structure, report.structure);
            let predicted = fitted.model.predict(&other, 30).unwrap();
            for (found, expected) in predicted.column(0).zip(expected.column(0)) {
                assert_near([(found - offset) / unit], [expected], 1e-6);
            }
        }
    }
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    let excitation = Unicycle.excitation().episodes(5000);
    let logs = [
        (scalar(), spring(500, 0.05).to_vec()),
        (Unicycle.describe(), excitation.record(&Unicycle, 0).unwrap()),
    ];
    for (signals, log) in logs {
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| auto(&signals, &log))
        });
        assert!(one.model == three.model && one.report == three.report);
    }
}

#[test]
fn what_is_given_stays_and_the_rest_is_still_chosen() {
    let log = spring(1000, 0.0);
    let with = |settings| fit(&scalar(), &log, &settings).unwrap().report.structure;
    let linear = with(Settings {
        form: Some(Form::Linear),
        lift: Some("none".parse().unwrap()),
        ..Settings::default()
    });
    assert!(linear.form == Form::Linear && linear.lift.parts.is_empty() && linear.delays > 0);
    let delayed = with(Settings { delays: Some(4), ridge: Some(1e-7), ..Settings::default() });
    assert_eq!((delayed.delays, delayed.ridge, delayed.nonlinear_ridge), (4, 1e-7, 0.0));
    assert!(!delayed.lift.parts.is_empty());
    let quadratic = with(Settings {
        input_lift: Some(InputLift::Quadratic),
        max_delays: Some(0),
        ..Settings::default()
    });
    assert_eq!((quadratic.input_lift, quadratic.delays), (InputLift::Quadratic, 0));
}

#[test]
fn the_choice_never_scores_worse_than_the_linear_baseline() {
    for (rows, noise) in [(30, 0.1), (80, 0.3), (300, 1.0), (300, 0.01)] {
        let choice = auto(&scalar(), &spring(rows, noise)).report.choice.unwrap();
        let validation = choice.validation;
        assert!(
            validation.score() <= validation.linear.as_ref().unwrap().score(&validation.hold_still)
        );
        assert_near([choice.candidates[0].score], [validation.score()], 1e-12);
    }
}

#[test]
fn a_transposed_log_is_refused_with_its_size() {
    let signals = Signals::new((0..10_000).map(|column| format!("x{column}")), [""; 0], 1.0);
    let states = Matrix::from_fn(20, 10_000, |row, col| ((row * col) as f64).sin());
    let log = [Episode::new(states, Matrix::zeros(20, 0)).unwrap()];
    for (lift, size) in [(Some("poly:2".parse().unwrap()), "50015000"), (None, "10001")] {
        let message =
            fit(&signals, &log, &Settings { lift, ..Settings::default() }).unwrap_err().to_string();
        assert!(message.contains(size) && message.contains("transposed"), "{message}");
    }
}

#[test]
fn a_long_log_reports_its_progress_and_can_be_interrupted() {
    let (log, heard) = (driven(300_000, 0.0, |x, u| 0.5 * x + u), RefCell::new(Vec::new()));
    let fitted = fit_with_progress(&scalar(), &log, &Settings::default(), &|progress| {
        heard.borrow_mut().push((progress.stage, progress.done));
        ControlFlow::Continue(())
    });
    assert_eq!(fitted.unwrap().report.pairs, 299_999);
    let heard = heard.into_inner();
    assert!(
        heard.is_sorted()
            && heard[0].0 == Stage::Searching
            && heard.ends_with(&[(Stage::Fitting, 1.0)])
    );
    let stopped =
        fit_with_progress(&scalar(), &log, &Settings::default(), &|_| ControlFlow::Break(()));
    assert_matches!(stopped, Err(Error::Interrupted));
}
