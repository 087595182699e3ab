//! The error tube, on held-out runs of the unicycle.

use klift_core::{Episode, Lanes, System};
use klift_fit::*;
use klift_model::{Envelope, Form, Model, Recursion};
use klift_plants::{Plant, Unicycle};

const STEPS: usize = 20;

fn log(episodes: usize, seed: u64) -> Vec<Episode> {
    let plant = Unicycle;
    plant.excitation().episodes(episodes).steps(STEPS).record(&plant, seed).unwrap()
}

fn calibrated(form: Form) -> Model {
    let fitted = least_squares(&Unicycle.describe(), &log(300, 0), &Structure::new(form));
    examine(fitted.unwrap().model, &log(1000, 1), STEPS).unwrap()
}

fn held_out(model: &Model, recursion: Recursion) -> Vec<Vec<TubeError>> {
    let envelope =
        Envelope::new(model, model.evidence().tube.as_ref().unwrap(), recursion).unwrap();
    log(1000, 2).iter().map(|episode| tube_errors(model, &envelope, episode, 0, STEPS)).collect()
}

#[test]
fn both_recursions_contain_every_held_out_error_and_the_tight_one_is_narrower() {
    let model = calibrated(Form::Bilinear);
    let reach =
        model.carrying_tube(Recursion::Tight).unwrap().rollout().tube_reach().unwrap().to_vec();
    let (paper, tight) = (held_out(&model, Recursion::Paper), held_out(&model, Recursion::Tight));
    for (paper, tight) in paper.iter().flatten().zip(tight.iter().flatten()) {
        assert!(tight.lifted <= tight.radius && tight.radius <= paper.radius);
        assert!(
            tight
                .states
                .iter()
                .zip(&reach)
                .all(|(error, reach)| error.abs() <= reach * tight.radius)
        );
    }
    assert!(tight[0][STEPS - 1].radius < 0.8 * paper[0][STEPS - 1].radius);
}

#[test]
fn the_conformal_tube_misses_about_one_run_in_a_hundred_on_any_form() {
    for form in [Form::Linear, Form::Bilinear, Form::Relifted] {
        let runs = held_out(&calibrated(form), Recursion::Conformal);
        let missed =
            runs.iter().filter(|run| run.iter().any(|step| step.lifted > step.radius)).count();
        assert!((2..=25).contains(&missed), "{form}: {missed}");
    }
    let refusal = calibrated(Form::Relifted).carrying_tube(Recursion::Tight).unwrap_err();
    assert!(refusal.to_string().contains("use the conformal tube"));
}

#[test]
fn least_squares_constants_leave_many_residuals_uncovered() {
    let model = calibrated(Form::Bilinear);
    let mut tube = model.evidence().tube.clone().unwrap();
    tube.bound = least_squares_bound(&model, &log(300, 1));
    let envelope = Envelope::new(&model, &tube, Recursion::Tight).unwrap();
    let first_steps =
        log(500, 2).into_iter().flat_map(|episode| tube_errors(&model, &envelope, &episode, 0, 1));
    assert!((100..400).contains(&first_steps.filter(|step| step.lifted > step.radius).count()));
}

#[test]
fn lanes_carry_the_same_radius_and_the_file_keeps_it() {
    let mut file = Vec::new();
    calibrated(Form::Bilinear).write(&mut file).unwrap();
    let (model, episode) = (Model::read(file.as_slice()).unwrap(), &log(1, 3)[0]);
    for recursion in [Recursion::Paper, Recursion::Tight, Recursion::Conformal] {
        let envelope =
            Envelope::new(&model, model.evidence().tube.as_ref().unwrap(), recursion).unwrap();
        let mut rollout = model.carrying_tube(recursion).unwrap().rollout();
        let (mut state, mut scratch) = ([Lanes::ZERO; 3], vec![Lanes::ZERO; rollout.scratch_len()]);
        rollout.prepare(episode.states().row(0), &mut [0.0; 3]);
        rollout.start(&mut state, &mut scratch);
        for (row, step) in tube_errors(&model, &envelope, episode, 0, STEPS).iter().enumerate() {
            let drive =
                [0, 1].map(|input| Lanes::from_fn(|_| episode.drives()[(row, input)] as f32));
            rollout.advance(row, &drive, &mut state, &mut scratch);
            assert!((f64::from(rollout.tube_radius(&scratch)[9]) / step.radius - 1.0).abs() < 1e-4);
        }
    }
}
