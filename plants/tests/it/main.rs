//! The plants against independent answers, and the runner against closed forms.

mod catalogue;
mod closed_loop;
mod excitation;
mod physics;
mod tank;

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    let close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(close, "{found:?} is not within {tolerance} of {expected:?}");
}

/// The state after `steps` steps under a constant drive.
fn hold(plant: &dyn klift_plants::Plant, state: &[f64], drive: &[f64], steps: usize) -> Vec<f64> {
    let (mut predictor, mut state) = (plant.predictor(), state.to_vec());
    for _ in 0..steps {
        predictor.predict(&state.clone(), drive, &mut state);
    }
    state
}
