//! Features against their formulas.

use std::assert_matches;

use klift_core::{Lanes, Matrix, Real, Signals};
use klift_lift::*;

fn basis(delays: usize, angles: AngleForm) -> Basis {
    let signals = Signals::new(["p", "a", "v"], ["u"], 0.1);
    let signals = signals.with_angles(["a"]).unwrap().with_invariant(["p"]).unwrap();
    let mut scaling = Scaling::identity(&signals);
    scaling.states[2] = Scale { centre: 10.0, scale: 2.0 };
    Basis::new(signals, scaling, delays, angles).unwrap()
}

fn windows(len: usize) -> Matrix {
    Matrix::from_fn(200, len, |row, col| 10.0 + 3.0 * ((row * row + 7 * col * row) as f64).sin())
}

fn build(spec: &Spec, delays: usize) -> Result<Dictionary, Error> {
    let basis = basis(delays, AngleForm::Turn);
    let windows = windows(basis.window_len());
    Dictionary::new(basis, spec, &windows, 1)
}

fn named(dictionary: &Dictionary, window: &[f64], name: &str) -> f64 {
    let names = dictionary.names();
    let entry = names.iter().position(|known| known == name);
    dictionary.lift(window)[entry.unwrap_or_else(|| panic!("no {name} in {names:?}"))]
}

struct Drag(f64);

impl Features for Drag {
    fn name(&self) -> String {
        "drag".into()
    }

    fn arguments(&self) -> Vec<String> {
        vec!["v".into(), "cos(a)".into()]
    }

    fn features(&self) -> Vec<String> {
        vec!["drag".into()]
    }

    fn evaluate<R: Real>(&self, arguments: &[R], features: &mut [R]) {
        features[0] = arguments[0] * arguments[0].abs() * arguments[1] * self.0;
    }
}

fn with_drag(spec: &str) -> Spec {
    spec.parse::<Spec>().unwrap().with(Family::Function(Function::new(Drag(0.01))))
}

#[test]
fn every_feature_is_what_its_name_says() {
    let dictionary = build(&with_drag("poly:3@0+trig:3+trig:2(v)@0+cross(u)"), 1).unwrap();
    let (a, v) = (3.0_f64, 1.5_f64);
    let window = [5000.25, a, 13.0, 5000.0, -3.0, 8.0, 0.7];
    for (name, expected) in [
        ("v", v),
        ("v[-1]", -1.0),
        ("u[-1]", 0.7),
        ("change(p[-1])", 0.25),
        ("change(a[-1])", 6.0 - std::f64::consts::TAU),
        ("sin(a)^2*v", a.sin().powi(2) * v),
        ("cos(a)*v^2", a.cos() * v * v),
        ("cos(3*a)", (3.0 * a).cos()),
        ("sin(2*v)", (2.0 * v).sin()),
        ("u[-1]*sin(2*a)", 0.7 * (2.0 * a).sin()),
        ("drag", 1.69 * a.cos()),
    ] {
        assert!((named(&dictionary, &window, name) - expected).abs() < 1e-12, "{name}");
    }
    assert!(!dictionary.names().iter().any(|name| name == "p" || name.contains("cos(a)^")));
}

#[test]
fn monomials_are_counted_by_the_binomial_coefficient() {
    let signals = Signals::new(["a", "b", "c", "d", "e", "f"], ["u"], 1.0);
    let spec = "poly:3".parse().unwrap();
    let dictionary =
        Dictionary::new(Basis::unscaled(signals).unwrap(), &spec, &Matrix::default(), 0);
    assert_eq!(dictionary.unwrap().size() + 1, 84);
}

#[test]
fn radial_centres_find_the_clusters() {
    let points = Matrix::from_fn(300, 1, |row, _| (row % 3) as f64 * 10.0 + (row % 2) as f64);
    let basis = Basis::unscaled(Signals::new(["x"], ["u"], 1.0)).unwrap();
    let dictionary = Dictionary::new(basis, &"rbf:3".parse().unwrap(), &points, 5).unwrap();
    let mut features = dictionary.lift(&[0.5]).split_off(1);
    features.sort_by(f64::total_cmp);
    // The centres are 0.5, 10.5 and 20.5, and the width is twice their spacing.
    for (feature, distance) in features.iter().zip([20.0_f64, 10.0, 0.0]) {
        assert!((feature - (-(distance / 20.0).powi(2)).exp()).abs() < 1e-9, "{features:?}");
    }
}

#[test]
fn fourier_features_approximate_a_gaussian_kernel() {
    let basis = Basis::unscaled(Signals::new(["x"], ["u"], 1.0)).unwrap();
    let spec = "rff:8000".parse().unwrap();
    let dictionary = Dictionary::new(basis, &spec, &Matrix::default(), 2).unwrap();
    let kernel =
        klift_core::dense::dot(&dictionary.lift(&[0.0]), &dictionary.lift(&[1.0])) / 4000.0;
    assert!((kernel - (-0.5_f64).exp()).abs() < 0.03, "{kernel}");
}

#[test]
fn lanes_agree_with_f64_and_do_not_allocate() {
    let dictionary = build(&with_drag("poly:2+trig:4+cross+rbf:9+rff:7"), 2).unwrap();
    let exact = dictionary.lift(windows(11).row(17));
    let mut z = vec![Lanes::ZERO; exact.len()];
    (0..dictionary.basis().variables().len()).for_each(|at| z[at] = Lanes::constant(exact[at]));
    let mut scratch = vec![Lanes::ZERO; dictionary.scratch_len()];
    let allocations = allocation_counter::measure(|| dictionary.complete(&mut z, &mut scratch));
    assert_eq!(allocations.count_total, 0);
    for (lanes, exact) in z.iter().zip(exact) {
        assert!((f64::from(lanes[63]) - exact).abs() < 1e-5 * exact.abs().max(1.0));
    }
}

#[test]
fn advancing_by_measured_increments_gives_the_next_windows_variables() {
    for angles in [AngleForm::Point, AngleForm::Turn] {
        let basis = basis(2, angles);
        let (mut window, next, drive) = (windows(11).row(5).to_vec(), [9.0, 11.5, 7.0], [0.3]);
        let (mut advanced, mut encoded) = (vec![0.0; basis.variables().len()], vec![0.0; 20]);
        let (mut increments, mut state) =
            (vec![0.0; basis.increments().len()], window[..3].to_vec());
        basis.encode(&window, &mut advanced);
        basis.measure_increments(&state, &next, &mut increments);
        basis.advance(&increments, &drive, &mut advanced, &mut state);
        basis.signals().shift_window(&mut window, &drive, &next);
        basis.encode(&window, &mut encoded);
        assert!(advanced.iter().zip(&encoded).all(|(a, b)| (a - b).abs() < 1e-12), "{angles:?}");
        assert!(state.iter().zip(next).all(|(a, b)| (a - b).wrap_angle().abs() < 1e-12));
    }
}

#[test]
fn a_stored_function_must_be_supplied_and_unchanged() {
    let original = build(&with_drag("none"), 0).unwrap();
    let reload = |functions: &[Function]| {
        Dictionary::from_terms(original.basis().clone(), original.terms().to_vec(), functions)
    };
    assert!(reload(&[Function::new(Drag(0.01))]).is_ok());
    assert_eq!(reload(&[]), Err(Error::MissingFunction("drag".into())));
    assert_eq!(reload(&[Function::new(Drag(0.0101))]), Err(Error::ChangedFunction("drag".into())));
}

#[test]
fn recipes_read_back_and_wrong_ones_name_their_part() {
    let spec: Spec = " Poly:3 (a+b, c) @1 + cross+RBF:40".parse().unwrap();
    assert_eq!(spec.to_string(), "poly:3(a+b,c)@1+cross+rbf:40");
    for wrong in ["poly", "poly:-1", "spline:3", "rbf:2(x", "poly:2@x"] {
        let message = format!("poly:2+{wrong}").parse::<Spec>().unwrap_err().to_string();
        assert!(message.contains(&format!("`{wrong}`")), "{message}");
    }
    let unknown = build(&"poly:2(w)".parse().unwrap(), 0).unwrap_err().to_string();
    assert!(unknown.contains("no signal named `w`"), "{unknown}");
}

#[test]
fn a_huge_dictionary_is_refused_with_its_size() {
    let signals = Signals::new((0..10_000).map(|index| format!("x{index}")), ["u"], 1.0);
    let (basis, spec) = (Basis::unscaled(signals).unwrap(), "poly:2".parse().unwrap());
    let message = Dictionary::new(basis, &spec, &Matrix::default(), 0).unwrap_err().to_string();
    assert!(message.contains("50015000") && message.contains("transposed"), "{message}");
    for spec in ["poly:999999999999", "trig:999999999999", "rbf:999999999999", "rff:999999999999"] {
        assert_matches!(build(&spec.parse().unwrap(), 0), Err(Error::TooLarge { .. }));
    }
}

#[test]
fn a_few_numbers_cannot_ask_for_gigabytes() {
    let signals = Signals::new(["x"], ["u"], 1.0);
    let scaling = klift_lift::Scaling::identity(&signals);
    let basis = Basis::new(signals, scaling, 5000, klift_lift::AngleForm::Point).unwrap();
    let layers = vec![vec![vec![0.0, 1.0]; 50_000], vec![vec![0.0; 50_001]]];
    let wide = klift_lift::Term::Network { arguments: vec![10_000], layers };
    let refusal = Dictionary::from_terms(basis, vec![wide], &[]).unwrap_err();
    assert!(refusal.to_string().contains("weights; use fewer"), "{refusal}");
}
