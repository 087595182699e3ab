//! Training deep dictionaries.

use std::cell::Cell;
use std::ops::ControlFlow;

use klift_core::{Episode, Matrix, Signals, System};
use klift_fit::{Error, Settings, Structure, Training, fit, least_squares, train, validate};
use klift_lift::Centred;
use klift_model::{Form, Model};
use klift_plants::{Pendulum, Plant};

use crate::refine::scalar_log;

const HORIZON: usize = 12;

fn log(seed: u64) -> Vec<Episode> {
    let plant = Pendulum::default();
    plant.excitation().episodes(400).record(&plant, seed).unwrap()
}

fn deep(form: Form, seed: u64) -> Structure {
    Structure { lift: "deep:8".parse().unwrap(), seed, ..Structure::new(form) }
}

fn trained(structure: &Structure, settings: Training) -> Result<Model, Error> {
    let signals = Pendulum::default().describe();
    train(&signals, [&log(0), &log(1)], structure, &settings, &|_| ControlFlow::Continue(()))
}

fn steps(steps: usize) -> Training {
    Training { steps, ..Training::new(HORIZON) }
}

#[test]
fn learned_features_predict_far_better_than_random_ones() {
    let score = |model: &Model| validate(model, &log(2), Some(HORIZON)).unwrap().score();
    for form in [Form::Linear, Form::Bilinear] {
        let random = least_squares(&Pendulum::default().describe(), &log(0), &deep(form, 0));
        let (random, learned) =
            (random.unwrap().model, trained(&deep(form, 0), steps(800)).unwrap());
        assert_eq!((learned.form(), learned.is_coupled()), (form, form == Form::Bilinear));
        assert!(
            score(&learned) < 0.6 * score(&random),
            "{form}: {} {}",
            score(&learned),
            score(&random)
        );
    }
}

#[test]
fn a_wide_dictionary_is_not_thrown_off_by_its_first_steps() {
    let structure = Structure { lift: "deep:80".parse().unwrap(), ..deep(Form::Linear, 0) };
    let model = trained(&structure, steps(200)).unwrap();
    let score = validate(&model, &log(2), Some(HORIZON)).unwrap().score();
    assert!(score < 0.2, "{score}");
}

#[test]
fn a_relifted_network_learns_a_nonlinear_plant_from_one_long_noisy_run_in_any_unit() {
    let step = |x: f64, u: f64| 0.5 * x + 0.5 * (2.0 * x).cos() + 0.5 * u;
    let (signals, fresh) = (Signals::new(["x"], ["u"], 1.0), scalar_log(step, (2000, 1, 0.0), 2));
    let structure = Structure { coupled: false, delays: 1, ..deep(Form::Relifted, 0) };
    let score = |gain: f64, offset: f64| {
        let convert = |[episode]: [Episode; 1]| {
            let map =
                |m: &Matrix| Matrix::from_fn(m.rows(), 1, |row, _| gain * m[(row, 0)] + offset);
            [Episode::new(map(episode.states()), map(episode.drives())).unwrap()]
        };
        let [training, held_out] =
            [0, 1].map(|seed| convert(scalar_log(step, (3000, 1, 0.02), seed)));
        let go_on = |_| ControlFlow::Continue(());
        let model =
            train(&signals, [&training, &held_out], &structure, &steps(600), &go_on).unwrap();
        validate(&model, &convert(fresh.clone()), Some(HORIZON)).unwrap().score()
    };
    let scores = [score(1.0, 0.0), score(1e-4, 1e3)];
    assert!(scores.iter().all(|&score| score < 0.05), "{scores:?}");
}

#[test]
fn a_fit_trains_the_network_that_it_is_asked_for() {
    let (signals, structure) = (Pendulum::default().describe(), deep(Form::Bilinear, 0));
    let (form, lift) = (Some(structure.form), Some(structure.lift.clone()));
    let settings = Settings { form, lift, delays: Some(0), one_step: true, ..Settings::default() };
    let score = |model: &Model| validate(model, &log(2), Some(HORIZON)).unwrap().score();
    let random = least_squares(&signals, &log(0), &structure).unwrap().model;
    assert!(score(&fit(&signals, &log(0), &settings).unwrap().model) < 0.6 * score(&random));
}

#[test]
fn a_seed_fixes_the_model_which_reloads_and_can_be_centred() {
    let [first, again, other] =
        [0, 0, 1].map(|seed| trained(&deep(Form::Bilinear, seed), steps(40)).unwrap());
    assert!(first == again && first != other);
    let mut file = Vec::new();
    first.write(&mut file).unwrap();
    assert_eq!(Model::read(file.as_slice()).unwrap(), first);
    // The sine, the cosine and the learned features have remainders, and the speed has none.
    assert_eq!(
        Centred::new(first.dictionary().clone(), &[0.1, 0.0], &[1.0, 4.0]).unwrap().size(),
        10
    );
}

#[test]
fn training_that_diverges_is_an_error() {
    for rate in [10.0, 1e30] {
        let error = trained(&deep(Form::Bilinear, 0), Training { rate, ..steps(40) }).unwrap_err();
        assert!(error.to_string().starts_with("training diverged"), "{error}");
    }
}

#[test]
fn progress_rises_and_can_stop_the_training() {
    let (signals, heard) = (Pendulum::default().describe(), Cell::new(0.0));
    let hook = |done: f64| {
        assert!(done > heard.replace(done));
        if done < 0.5 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let stopped = train(&signals, [&log(0), &log(1)], &deep(Form::Linear, 0), &steps(80), &hook);
    assert!(matches!(stopped, Err(Error::Interrupted)) && heard.get() == 0.5);
}
