//! Tests of the public interface.

mod file;
mod mutations;
mod pull_back;
mod step;

use klift_core::{Logged, Matrix, Residual, Signals, Summary};
use klift_lift::{Basis, Dictionary, Scale, Scaling};
use klift_model::{Form, InputLift, Model, Parts};

const FORMS: [Form; 3] = [Form::Linear, Form::Bilinear, Form::Relifted];

/// An irregular number within ±1.
fn wobble(a: usize, b: usize) -> f64 {
    ((a * a * 31 + b * b * 17 + a * b + 1) as f64).sin()
}

/// A model with everything in it: an angle, an invariant state, a disturbance, delays and features.
fn rich_model(form: Form) -> Model {
    let signals = Signals::new(["p", "a", "v"], ["u"], 0.1).with_disturbances(["w"]);
    let signals = signals.with_angles(["a"]).unwrap().with_invariant(["p"]).unwrap();
    let scale = |index| Scale { centre: wobble(index, 1), scale: 1.5 + wobble(index, 2) };
    let scaling =
        Scaling { states: (0..3).map(scale).collect(), drives: (3..5).map(scale).collect() };
    let basis = Basis::new(signals, scaling, 2, form.angles()).unwrap();
    let (windows, lift) =
        (Matrix::from_fn(50, basis.window_len(), wobble), "poly:2@0+trig:2+rbf:3+rff:2+deep:3");
    let dictionary = Dictionary::new(basis, &lift.parse().unwrap(), &windows, 0).unwrap();
    let (size, basis) = (dictionary.size(), dictionary.basis());
    let features = if form.is_lifted() { size - basis.variables().len() } else { 0 };
    let input_lift = if form == Form::Linear { InputLift::None } else { InputLift::Quadratic };
    let columns = (1 + input_lift.size(2)) * (1 + size);
    let weights = Matrix::from_fn(basis.increments().len() + features, columns, |row, col| {
        let masked = form == Form::Linear && col > size && col % (1 + size) > 0;
        if masked { 0.0 } else { 0.003 * wobble(row, col) }
    });
    let summary = Summary::of(windows.column(0));
    let residuals = vec![Residual { rms: 0.1, max: 0.3 }; 3];
    let logged = Some(Logged { states: vec![summary; 3], drives: vec![summary; 2], residuals });
    Model::new(Parts {
        dictionary,
        lift: lift.into(),
        form,
        input_lift,
        weights,
        saturation: None,
        logged,
    })
    .unwrap()
}
