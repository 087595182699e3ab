//! Plain least squares, on cases whose answers are known.

use std::assert_matches;

use klift_core::{Episode, Matrix, Real, Signals, System};
use klift_fit::{Error, Fitted, Structure, Warning, least_squares};
use klift_model::{Form, InputLift, Model, Simulator};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// A run of `x⁺ = 0.5 x + u`.
const STATES: [f64; 5] = [0.0, 1.0, -0.5, 1.75, 0.875];
const INPUTS: [f64; 4] = [1.0, -1.0, 2.0, 0.0];

fn run(states: &[f64], inputs: &[f64]) -> Episode {
    let column = |values: &[f64]| Matrix::from_vec(values.len(), 1, values.to_vec());
    Episode::new(column(states), column(inputs)).unwrap()
}

/// Runs `step` from `state` for `steps` steps, on inputs drawn within ±1.
fn simulate<const N: usize, const M: usize>(
    mut state: [f64; N],
    steps: usize,
    seed: u64,
    step: impl Fn([f64; N], &mut [f64; M]) -> [f64; N],
) -> Episode {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let (mut states, mut inputs) = (Matrix::from_rows(&[state]), Matrix::zeros(0, M));
    for _ in 0..steps {
        let mut input = [0.0; M].map(|_| rng.random_range(-1.0..1.0));
        state = step(state, &mut input);
        states.push_row(&state);
        inputs.push_row(&input);
    }
    Episode::new(states, inputs).unwrap()
}

fn linear(delays: usize) -> Structure {
    Structure { delays, ridge: 0.0, ..Structure::new(Form::Linear) }
}

fn fit_scalar(episodes: &[Episode], delays: usize) -> Result<Fitted, Error> {
    least_squares(&Signals::new(["x"], ["u"], 1.0), episodes, &linear(delays))
}

fn assert_scalar(model: &Model, a: f64, b: f64) {
    let mut simulator = Simulator::new(model);
    for (x, u) in [(0.0, 0.0), (2.0, 0.0), (0.0, 3.0)] {
        simulator.start(&[x]);
        let next = simulator.step(&[u])[0];
        assert!((next - (a * x + b * u)).abs() < 1e-9, "{x}, {u} gave {next}");
    }
}

#[test]
fn a_tiny_exact_log_is_recovered_as_a_run_or_as_shuffled_pairs() {
    let model = fit_scalar(&[run(&STATES, &INPUTS)], 0).unwrap().model;
    assert_scalar(&model, 0.5, 1.0);
    let predicted = model.predict(&run(&[2.0, f64::NAN, f64::NAN], &[1.0, 0.0]), 1).unwrap();
    assert!(predicted.column(0).zip([2.0, 2.0, 1.0]).all(|(a, b)| (a - b).abs() < 1e-9));
    let pairs = [2, 0, 3, 1].map(|k| run(&STATES[k..k + 2], &INPUTS[k..=k]));
    assert_scalar(&fit_scalar(&pairs, 0).unwrap().model, 0.5, 1.0);
}

#[test]
fn no_pair_crosses_episodes_and_an_unexcited_input_is_named() {
    let runs = [run(&[1.0, 0.5, 0.25], &[0.0; 2]), run(&[8.0, 4.0, 2.0], &[0.0; 2])];
    let fitted = fit_scalar(&runs, 0).unwrap();
    assert_scalar(&fitted.model, 0.5, 0.0);
    assert_eq!(fitted.report.warnings, [Warning::Unexcited("u".into())]);
}

#[test]
fn one_delay_finds_the_eigenvalues_of_a_cosine() {
    let cosine: Vec<f64> = (0..50).map(|k| (0.3 * f64::from(k)).cos()).collect();
    let a = fit_scalar(&[run(&cosine, &[0.0; 49])], 1).unwrap().model.lifted_matrices().unwrap().a;
    let (trace, determinant) =
        (a[(0, 0)] + a[(1, 1)], a[(0, 0)] * a[(1, 1)] - a[(0, 1)] * a[(1, 0)]);
    assert!((trace - 2.0 * 0.3_f64.cos()).abs() < 1e-9 && (determinant - 1.0).abs() < 1e-9);
}

#[test]
fn pairs_are_counted_exactly_and_none_is_an_error_with_the_minimum() {
    let noise = |len: usize, seed| {
        simulate([0.0], 100, seed, |[x], &mut [u]| [(9.0 * (x + u)).sin()]).slice(0..len)
    };
    for (delays, len) in (0..=5).flat_map(|delays| (0..=20).map(move |len| (delays, len))) {
        let fitted = fit_scalar(&[noise(100, 0), noise(len, 1)], delays).unwrap();
        assert_eq!(fitted.report.pairs, 99 - delays + len.saturating_sub(delays + 1));
    }
    let message = fit_scalar(&[noise(4, 0)], 3).unwrap_err().to_string();
    assert!(message.contains("at least 5 rows"), "{message}");
    assert_matches!(fit_scalar(&[noise(3, 0)], 0), Err(Error::TooFewPairs { pairs: 2, needed: 3 }));
}

#[test]
fn constant_data_predicts_itself_and_zero_data_is_an_error() {
    let signals = Signals::new(["a", "b", "c"], [""; 0], 1.0);
    let flat = |value| {
        [Episode::new(Matrix::from_fn(100, 3, |_, _| value), Matrix::zeros(100, 0)).unwrap()]
    };
    let fitted = least_squares(&signals, &flat(1.0), &linear(1)).unwrap();
    assert_eq!(fitted.model.predict(&flat(1.0)[0], 2).unwrap(), *flat(1.0)[0].states());
    assert_matches!(&fitted.report.warnings[..], [Warning::Constant(names)] if names.len() == 6);
    assert_matches!(least_squares(&signals, &flat(0.0), &linear(1)), Err(Error::NoSignal));
}

#[test]
fn constant_and_repeated_columns_are_reported_and_change_nothing() {
    let episode =
        simulate([0.0, 0.1, 1.0], 30, 0, |[x, c, _], &mut [u]| [0.5 * x + u, c, x + 2.0 * u + 1.0]);
    let signals = Signals::new(["x", "c", "twice"], ["u"], 1.0);
    let Fitted { model, report } =
        least_squares(&signals, std::slice::from_ref(&episode), &linear(0)).unwrap();
    assert_eq!(
        report.warnings,
        [Warning::Constant(vec!["c".into()]), Warning::Redundant(vec!["twice".into()])]
    );
    assert!((&model.predict(&episode, 1).unwrap() - episode.states()).max_abs() < 1e-9);
}

#[test]
fn pure_feedback_is_refused_and_dither_cures_it() {
    let feedback = |dither: f64| {
        [simulate([1.0], 30, 0, |[x], [u]| {
            *u = -0.5 * x + dither * *u;
            [1.1 * x + *u]
        })]
    };
    assert_matches!(fit_scalar(&feedback(0.0), 0), Err(Error::Unidentifiable { .. }));
    assert_scalar(&fit_scalar(&feedback(0.05), 0).unwrap().model, 1.1, 1.0);
}

#[test]
fn feedback_through_a_delay_is_refused_but_held_steps_are_not() {
    let (mut states, mut inputs) = (vec![0.0, 1.0], vec![0.0]);
    for k in 1..200 {
        inputs.push(-0.6 * states[k] + 0.3 * states[k - 1]);
        states.push(states[k] + inputs[k] + ((k * k) as f64).sin());
    }
    assert_matches!(fit_scalar(&[run(&states, &inputs)], 1), Err(Error::Unidentifiable { .. }));
    let step = |level: f64| {
        simulate([0.0], 10, 0, |[x], [u]| {
            *u = level;
            [0.5 * x + level]
        })
    };
    assert!(fit_scalar(&[step(1.0), step(-2.0), step(0.5)], 1).is_ok());
}

#[test]
fn a_short_episode_is_named_and_changes_nothing() {
    let wavy = |seed| simulate([0.0], 20, seed, |[x], &mut [u]| [(3.0 * x).sin() + u]);
    let mut episodes: Vec<Episode> = (0..20).map(wavy).collect();
    let clean = fit_scalar(&episodes, 3).unwrap();
    episodes.insert(7, run(&[50.0, 60.0], &[9.0]));
    let fitted = fit_scalar(&episodes, 3).unwrap();
    assert_eq!(fitted.model, clean.model);
    assert_eq!(fitted.report.warnings, [Warning::ShortEpisodes(vec!["episode 8".into()])]);
}

#[test]
fn units_and_offsets_change_no_prediction() {
    let swing = |[x, v]: [f64; 2], &mut [u]: &mut [f64; 1]| {
        [x + 0.1 * v, 0.9 * v - 0.3 * x.sin() + 0.3 * u]
    };
    let episode = simulate([0.0, 0.0], 700, 0, swing);
    let structure =
        Structure { lift: "poly:2+rbf:5+rff:5".parse().unwrap(), ..Structure::new(Form::Relifted) };
    let predict = |x_unit: f64, u_unit: f64, offset: f64| {
        let states = Matrix::from_fn(701, 2, |row, col| {
            episode.states()[(row, col)] * [x_unit, 1.0][col] + offset * col as f64
        });
        let episodes = [Episode::new(states, episode.drives() * u_unit).unwrap()];
        let model = least_squares(&Signals::new(["x", "v"], ["u"], 0.1), &episodes, &structure)
            .unwrap()
            .model;
        model.predict(&episodes[0], 1).unwrap()[(50, 0)] / x_unit
    };
    let reference = predict(1.0, 1.0, 0.0);
    for other in [predict(1e6, 1e-6, 0.0), predict(1e-6, 1e6, 0.0), predict(1.0, 1.0, 1e5)] {
        assert!((other / reference - 1.0).abs() < 1e-6, "{other} against {reference}");
    }
}

#[test]
fn ill_conditioning_keeps_digits_that_normal_equations_would_lose() {
    // The two states differ by 1e-7, and only that difference moves the first.
    let step = |[a, b]: [f64; 2], &mut [u, w]: &mut [f64; 2]| {
        let next = 1e6 * (b - a) + u;
        [next, next + 1e-7 * w]
    };
    let episodes = [simulate([0.0, 0.0], 1000, 0, step)];
    let fitted =
        least_squares(&Signals::new(["a", "b"], ["u", "w"], 1.0), &episodes, &linear(0)).unwrap();
    assert!((1e6..1e8).contains(&fitted.report.condition), "{}", fitted.report.condition);
    assert!(fitted.model.logged().unwrap().residuals[0].max < 1e-8);
}

#[test]
fn the_ridge_shrinks_a_weight_by_its_closed_form() {
    let pairs = [(1.0, 3.0), (-1.0, -3.0)].map(|(x, next)| run(&[x, next], &[0.0]));
    let structure = Structure { ridge: 0.25, ..linear(0) };
    let model = least_squares(&Signals::new(["x"], ["u"], 1.0), &pairs, &structure).unwrap().model;
    assert_scalar(&model, 1.0 + 2.0 / 1.25, 0.0);
}

#[test]
fn a_vehicle_with_a_disturbance_is_exact_anywhere_once_its_position_is_invariant() {
    let drive = |[x, heading]: [f64; 2], &mut [speed, wind]: &mut [f64; 2]| {
        [
            x + 0.1 * speed * heading.cos() + 0.02 * wind * speed,
            (heading + 0.5 * speed).wrap_angle(),
        ]
    };
    let signals = Signals::new(["x", "heading"], ["speed"], 0.1).with_disturbances(["wind"]);
    let signals = signals.with_angles(["heading"]).unwrap().with_invariant(["x"]).unwrap();
    let structure =
        Structure { input_lift: InputLift::Quadratic, ..Structure::new(Form::Relifted) };
    let model =
        least_squares(&signals, &[simulate([0.0, 0.0], 600, 0, drive)], &structure).unwrap().model;
    let far = simulate([5000.0, 2.0], 40, 1, drive);
    assert!((model.predict(&far, 1).unwrap()[(40, 0)] - far.states()[(40, 0)]).abs() < 1e-6);
}
