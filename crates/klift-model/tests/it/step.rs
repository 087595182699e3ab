//! The step in `f64`, in lanes and as matrices.

use klift_core::{Episode, LANES, Lanes, Matrix, Signals, System};
use klift_lift::{Basis, Dictionary, Scaling};
use klift_model::{Form, InputLift, Model, Parts, Simulator};

use crate::{FORMS, rich_model, wobble};

/// A window 5 km from the origin, and many turns round.
fn far_window() -> Vec<f64> {
    let mut window: Vec<f64> = (0..13).map(|slot| 0.3 * wobble(slot, 9)).collect();
    for position in [0, 3, 8] {
        window[position] += 5000.0;
        window[position + 1] += 100.0;
    }
    window
}

#[test]
fn lanes_agree_with_a_plain_f64_rollout_and_do_not_allocate() {
    let drive = |lane: usize, step: usize| [wobble(lane, step), wobble(step, lane + 1)];
    let readings = [[true; 3], [true, false, false], [false, true, false], [false, false, true]];
    for (form, read) in FORMS.into_iter().flat_map(|form| readings.map(|read| (form, read))) {
        let (model, window) = (rich_model(form), far_window());
        let (mut rollout, mut origin) = (model.rollout(), [0.0; 3]);
        rollout.focus(&read, 30);
        let (mut state, mut scratch) = ([Lanes::ZERO; 3], vec![Lanes::ZERO; rollout.scratch_len()]);
        let allocations = allocation_counter::measure(|| {
            rollout.prepare(&window, &mut origin);
            rollout.start(&mut state, &mut scratch);
            for step in 0..30 {
                let drives =
                    [0, 1].map(|index| Lanes::from_fn(|lane| drive(lane, step)[index] as f32));
                rollout.advance(step, &drives, &mut state, &mut scratch);
            }
        });
        assert_eq!(allocations.count_total, 0);
        let mut simulator = Simulator::new(&model);
        for (lane, rolled) in (0..LANES).map(|lane| (lane, state.map(|lanes| lanes[lane]))) {
            simulator.start(&window);
            (0..29).for_each(|step| _ = simulator.step(&drive(lane, step)));
            for (index, exact) in simulator.step(&drive(lane, 29)).iter().enumerate() {
                let error = origin[index] + f64::from(rolled[index]) - exact;
                assert!(error.abs() < 1e-5 || !read[index], "{form}: {error}");
            }
        }
    }
}

/// Where each state of the linear model `x⁺ = Ax + u` is after some steps from `start` under `u = 0`.
fn coast(a: &Matrix, start: &[f64], read: &[bool], steps: usize) -> (Vec<Lanes>, Vec<Lanes>) {
    let signals = Signals::new((0..a.rows()).map(|state| format!("x{state}")), ["u"], 1.0);
    let b = Matrix::from_fn(a.rows(), 1, |_, _| 1.0);
    let mut rollout = Model::from_matrices(signals, a, &b, &[]).unwrap().rollout();
    rollout.focus(read, steps);
    let mut state = vec![Lanes::ZERO; a.rows()];
    let mut scratch = vec![Lanes::ZERO; rollout.scratch_len()];
    rollout.prepare(start, &mut vec![0.0; a.rows()]);
    rollout.start(&mut state, &mut scratch);
    (0..steps).for_each(|step| rollout.advance(step, &[Lanes::ZERO], &mut state, &mut scratch));
    (state, scratch)
}

#[test]
fn a_state_that_is_read_feels_those_that_reach_it_only_through_others() {
    // A chain x₂ → x₁ → x₀, beside an x₃ that would overflow if it were computed.
    let mut a = Matrix::diagonal(&[1.0, 1.0, 1.0, 1e10]);
    (a[(0, 1)], a[(1, 2)]) = (1.0, 1.0);
    let (state, scratch) = coast(&a, &[0.0, 0.0, 1.0, 1.0], &[true, false, false, false], 100);
    assert_eq!(state[0][0], 100.0 * 99.0 / 2.0);
    assert!(scratch.iter().all(|lanes| lanes[0].is_finite()));
}

#[test]
fn decaying_states_do_not_linger_among_subnormal_numbers() {
    for (pole, start, steps) in [(0.6, 1.0, 400), (0.9, 1e-30, 200), (0.999, 1e-40, 5)] {
        let (_, scratch) = coast(&Matrix::diagonal(&[pole]), &[start], &[true], steps);
        assert!(!scratch.iter().any(|lanes| lanes[0].is_subnormal()), "pole {pole}");
    }
}

#[test]
fn the_matrices_take_the_same_steps() {
    for form in [Form::Linear, Form::Bilinear] {
        let (model, window) = (rich_model(form), far_window());
        let matrices = model.lifted_matrices().unwrap();
        let scaling = model.dictionary().basis().scaling();
        let (mut z, mut simulator) = (model.lift(&window), Simulator::new(&model));
        simulator.start(&window);
        for step in 0..5 {
            let (drive, mut factors) = ([wobble(step, 0), 0.4], vec![0.0; matrices.b.cols()]);
            model.parts().input_lift.evaluate(&scaling.drives, &drive, &mut factors);
            let mut next = matrices.constant.clone();
            matrices.a.add_applied(1.0, &z, &mut next);
            matrices.b.add_applied(1.0, &factors, &mut next);
            matrices
                .couplings
                .iter()
                .zip(factors)
                .for_each(|(b, u)| b.add_applied(u, &z, &mut next));
            z = next;
            let position = simulator.step(&drive)[0] / scaling.states[0].scale;
            let expected = simulator.lifted().iter().chain([&position]);
            assert!(z.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-10), "{form}");
        }
    }
}

#[test]
fn a_relifted_run_is_its_one_step_map_repeated() {
    let (model, mut window) = (rich_model(Form::Relifted), far_window());
    let (mut simulator, mut predictor, mut next) =
        (Simulator::new(&model), model.predictor(), [0.0; 3]);
    simulator.start(&window);
    for step in 0..20 {
        let drive = [wobble(step, 3), wobble(step, 4)];
        predictor.predict(&window, &drive, &mut next);
        model.signals().shift_window(&mut window, &drive, &next);
        assert!(simulator.step(&drive).iter().zip(next).all(|(a, b)| (a - b).abs() < 1e-9));
    }
}

#[test]
fn lifting_once_and_lifting_again_are_different_models() {
    // On (x, y, x²): x⁺ = 0.5 x and y⁺ = 0.3 x², and the lifted form also takes (x²)⁺ = 0.3 x².
    let y_after_two_steps = |form: Form, weights: &[[f64; 4]]| {
        let signals = Signals::new(["x", "y"], [""; 0], 1.0);
        let basis = Basis::new(signals.clone(), Scaling::identity(&signals), 0, form.angles());
        let (lift, input_lift) = ("poly:2(x)".to_owned(), InputLift::None);
        let dictionary =
            Dictionary::new(basis.unwrap(), &lift.parse().unwrap(), &Matrix::default(), 0).unwrap();
        let weights = Matrix::from_rows(weights);
        let model = Model::new(Parts {
            dictionary,
            lift,
            form,
            input_lift,
            weights,
            saturation: None,
            logged: None,
        });
        let mut simulator = Simulator::new(&model.unwrap());
        simulator.start(&[1.0, 1.0]);
        simulator.step(&[]);
        simulator.step(&[])[1]
    };
    let rows = [[0.0, -0.5, 0.0, 0.0], [0.0, 0.0, -1.0, 0.3], [0.0, 0.0, 0.0, -0.7]];
    assert!((y_after_two_steps(Form::Linear, &rows) - 0.09).abs() < 1e-12);
    assert!((y_after_two_steps(Form::Relifted, &rows[..2]) - 0.075).abs() < 1e-12);
}

#[test]
fn prediction_refuses_a_short_or_broken_warm_up() {
    let model = rich_model(Form::Linear);
    let states =
        Matrix::from_fn(6, 3, |row, col| if row < 3 { wobble(row, col) } else { f64::NAN });
    let episode = Episode::new(states, Matrix::zeros(5, 2)).unwrap().with_label("run.csv");
    assert!(model.predict(&episode, 3).unwrap().is_finite());
    assert!(model.predict(&episode, 2).unwrap_err().to_string().contains("needs 3"));
    assert!(
        model.predict(&episode, 4).unwrap_err().to_string().contains("`p` in row 4 of run.csv")
    );
}
