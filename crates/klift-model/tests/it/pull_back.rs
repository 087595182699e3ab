//! The step's derivative against finite differences, and saturation.

use klift_core::dense::dot;
use klift_core::{Episode, Lanes, Matrix, Real, Signals, System};
use klift_lift::{Basis, Dictionary, Family, Features, Function, Scaling, Spec};
use klift_model::{Form, InputLift, Model, Parts, Saturation, Simulator, Step};

use crate::{FORMS, rich_model, wobble};

/// A loss that weighs everything that a step from these variables gives, and its gradient.
fn loss_and_gradient(model: &Model, variables: &[f64]) -> (f64, Vec<f64>) {
    let (size, rows) = (model.dictionary().size(), model.parts().weights.rows());
    let factors = model.parts().input_lift.size(model.signals().drive_len());
    let series = |len, seed| (0..len).map(|at| wobble(at, seed)).collect::<Vec<_>>();
    let (factors, mut work) = (series(factors, 3), vec![0.0; model.work_len()]);
    let (mut before, mut changes) = (variables.to_vec(), vec![0.0; rows]);
    before.resize(size, 0.0);
    model.complete(&mut before, &mut work);
    let mut after = before.clone();
    model.advance(&factors, &mut after, &mut changes, &mut work);
    let (mut adjoint, mut by_changes) = (series(size, 4), series(rows, 5));
    let loss = dot(&adjoint, &after) + dot(&by_changes, &changes);
    let step = Step { factors: &factors, before: &before, changes: &changes, after: &after };
    model.pull_back(step, &mut adjoint, &mut by_changes, &mut work, &mut |_| {});
    model.pull_back_features(&before, &mut adjoint, &mut work, &mut |_| {});
    (loss, adjoint)
}

fn check_gradient(model: &Model, variables: &[f64], tolerance: f64) {
    let gradient = loss_and_gradient(model, variables).1;
    for at in 0..variables.len() {
        let moved = |step: f64| {
            let mut variables = variables.to_vec();
            variables[at] += step;
            loss_and_gradient(model, &variables).0
        };
        let slope = (moved(1e-6) - moved(-1e-6)) / 2e-6;
        assert!((gradient[at] - slope).abs() < tolerance, "{at}: {} for {slope}", gradient[at]);
    }
}

#[test]
fn the_pull_back_of_every_form_matches_finite_differences() {
    for model in FORMS.map(rich_model) {
        let count = model.dictionary().basis().variables().len();
        check_gradient(&model, &(0..count).map(|at| wobble(at, 7)).collect::<Vec<_>>(), 1e-7);
    }
}

struct Bump;

impl Features for Bump {
    fn name(&self) -> String {
        "bump".into()
    }
    fn arguments(&self) -> Vec<String> {
        vec!["x".into()]
    }
    fn features(&self) -> Vec<String> {
        vec!["bump".into()]
    }
    fn evaluate<R: Real>(&self, arguments: &[R], features: &mut [R]) {
        features[0] = (-arguments[0].square()).exp();
    }
}

/// x⁺ = x + u + 0.1·(each feature), with a log that rises from 0 and then rests at 2.
fn tank(lift: &Spec) -> (Model, Saturation, Saturation) {
    let signals = Signals::new(["x"], ["u"], 1.0);
    let levels = Matrix::from_fn(60, 1, |row, _| (row as f64 / 20.0).min(2.0));
    let log = [Episode::new(levels, Matrix::zeros(60, 1)).unwrap()];
    let scaling = Scaling::identity(&signals);
    let basis = Basis::new(signals, scaling, 0, Form::Relifted.angles()).unwrap();
    let features = Saturation::of_features(&basis, &log);
    let stops = features.clone().with_stops(&basis, &log);
    let dictionary = Dictionary::new(basis, lift, &Matrix::default(), 0).unwrap();
    let width = 1 + dictionary.size();
    let weight = |_, col| if (2..width).contains(&col) { 0.1 } else { f64::from(col == width) };
    let parts = Parts {
        weights: Matrix::from_fn(1, 2 * width, weight),
        dictionary,
        lift: lift.to_string(),
        form: Form::Relifted,
        input_lift: InputLift::None,
        saturation: None,
        logged: None,
    };
    (Model::new(parts).unwrap(), features, stops)
}

#[test]
fn the_pull_back_sees_saturation_waves_and_a_users_function() {
    let lift = "poly:3+trig:2(x)".parse::<Spec>().unwrap();
    let (model, features, stops) = tank(&lift.with(Family::Function(Function::new(Bump))));
    for saturation in [features, stops] {
        let model = model.with_saturation(saturation).unwrap();
        for x in [-1.0, 0.5, 1.99, 2.05, 3.0] {
            check_gradient(&model, &[x], 1e-4);
        }
    }
}

#[test]
fn features_saturate_for_everyone_and_stops_act_in_prediction_alone() {
    let (model, _, stops) = tank(&"poly:2".parse().unwrap());
    let mut file = Vec::new();
    model.with_saturation(stops).unwrap().write(&mut file).unwrap();
    let model = Model::read(file.as_slice()).unwrap();
    // The state, the input, what prediction gives and what a controller sees. x² holds from 2.1 on.
    let cases = [(1.0, 0.5, 1.6, 1.6), (1.0, 2.0, 2.0, 3.1), (5.0, 1.0, 5.0, 6.441)];
    for (x, u, predicted, planned) in cases.into_iter().chain([(0.0, -1.0, -1.0, -1.0)]) {
        let (mut simulator, mut next) = (Simulator::new(&model), [0.0]);
        simulator.start(&[x]);
        assert!((simulator.step(&[u])[0] - predicted).abs() < 1e-12);
        model.predictor().predict(&[x], &[u], &mut next);
        assert!((next[0] - planned).abs() < 1e-12);
        let (mut rollout, mut state) = (model.rollout(), [Lanes::ZERO]);
        let mut scratch = vec![Lanes::ZERO; rollout.scratch_len()];
        rollout.prepare(&[x], &mut next);
        rollout.start(&mut state, &mut scratch);
        rollout.advance(0, &[Lanes::constant(u)], &mut state, &mut scratch);
        assert!((next[0] + f64::from(state[0][0]) - planned).abs() < 1e-5);
    }
}
