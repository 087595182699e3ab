//! Small logs of machines whose equations are known.

use klift_core::{Episode, Matrix, Signals};
use klift_model::{Model, Simulator};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

/// One state `x` and one input `u`.
pub(crate) fn scalar() -> Signals {
    Signals::new(["x"], ["u"], 1.0)
}

/// The model `x⁺ = a x + b u`.
pub(crate) fn scalar_model(a: f64, b: f64) -> Model {
    let [a, b] = [a, b].map(|value| Matrix::from_rows(&[[value]]));
    Model::from_matrices(scalar(), &a, &b, &[]).unwrap()
}

/// A run of one state and one input.
pub(crate) fn run(states: &[f64], inputs: &[f64]) -> Episode {
    let column = |values: &[f64]| Matrix::from_vec(values.len(), 1, values.to_vec());
    Episode::new(column(states), column(inputs)).unwrap()
}

/// Five rows of `x⁺ = 0.5 x + u`.
pub(crate) fn five_rows() -> Episode {
    run(&[0.0, 1.0, -0.5, 1.75, 0.875], &[1.0, -1.0, 2.0, 0.0])
}

/// `cos(0.3 k)`, with no input.
pub(crate) fn cosine() -> (Signals, [Episode; 1]) {
    let states = Matrix::from_fn(200, 1, |row, _| (0.3 * row as f64).cos());
    (Signals::new(["y"], [""; 0], 1.0), [Episode::new(states, Matrix::zeros(200, 0)).unwrap()])
}

/// Standard normal numbers.
pub(crate) fn normals(seed: u64) -> impl FnMut() -> f64 {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    move || rng.sample(StandardNormal)
}

/// A run whose rows `row` gives in turn, each as its measured state and its input.
pub(crate) fn record(rows: usize, row: impl FnMut(usize) -> (f64, f64)) -> [Episode; 1] {
    let (states, inputs): (Vec<f64>, Vec<f64>) = (0..rows).map(row).unzip();
    [run(&states, &inputs)]
}

/// A run of `x⁺ = step(x, u)` from 0 under white inputs, with sensor noise of this deviation.
pub(crate) fn driven(
    rows: usize,
    noise: f64,
    mut step: impl FnMut(f64, f64) -> f64,
) -> [Episode; 1] {
    let (mut normal, mut x) = (normals(1), 0.0);
    record(rows, |_| {
        let (measured, u) = (x + noise * normal(), normal());
        x = step(x, u);
        (measured, u)
    })
}

/// What a scalar model predicts from rest at 0, under an input of 1.
pub(crate) fn step_response(model: &Model, steps: usize) -> Vec<f64> {
    let mut simulator = Simulator::new(model);
    simulator.start(&vec![0.0; model.dictionary().basis().window_len()]);
    (0..steps).map(|_| simulator.step(&[1.0])[0]).collect()
}

/// `a` and `b` of a model that is `x⁺ = a x + b u`.
pub(crate) fn coefficients(model: &Model) -> [f64; 2] {
    let response = step_response(model, 2);
    [response[1] / response[0] - 1.0, response[0]]
}

#[track_caller]
pub(crate) fn assert_near<const N: usize>(found: [f64; N], expected: [f64; N], tolerance: f64) {
    let near =
        found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() <= tolerance);
    assert!(near, "found {found:?}, expected {expected:?}");
}
