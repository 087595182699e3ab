//! Whether the inputs of a learned model really reach every weighted state.
//!
//! A fit is never exactly unstabilisable: a unicycle's sideways position always seems to answer some
//! input a little. So effects are compared with how fast each state moves elsewhere in the data.

use klift_core::Matrix;
use klift_core::dense::{SymmetricEigen, dot};

use super::Design;

/// An effect below this share of a state's usual motion is a flaw of the fit.
const FAINT: f64 = 0.03;
/// How many ticks past the delays an input's effect is followed for.
const FOLLOWED_TICKS: usize = 50;

/// A weighted state that leads a combination which neither settles by itself nor answers any input.
/// `motions` are the states' usual changes per tick, in their units.
pub(super) fn stranded_state(design: &Design, motions: &[f64]) -> Option<usize> {
    let (frame, states) = (&design.frame, design.frame.states());
    let per_motion = |state: usize| frame.scales[state] / motions[state];
    let mut drift = drift_at_rest(design);
    for state in 0..states {
        drift.row_mut(state).iter_mut().for_each(|entry| *entry *= per_motion(state));
    }
    let mut eigen = SymmetricEigen::new(states);
    eigen.factor(&(&drift * drift.t())).ok()?;
    let faint = eigen
        .values()
        .iter()
        .zip(eigen.vectors().iter_rows())
        .filter(|(square, _)| **square < FAINT * FAINT);
    faint.into_iter().find_map(|(_, direction)| {
        let leader =
            (0..states).max_by(|&a, &b| direction[a].abs().total_cmp(&direction[b].abs()))?;
        let combination: Vec<f64> =
            (0..states).map(|state| direction[state] * per_motion(state)).collect();
        (frame.tracked.contains(&leader) && !answers(design, &combination)).then_some(leader)
    })
}

/// How each state's change per tick depends on the states and inputs that it has rested at.
fn drift_at_rest(design: &Design) -> Matrix {
    let (frame, signals) = (&design.frame, &design.frame.task.signals);
    let (states, inputs) = (frame.states(), frame.inputs());
    let (mut window, none) = (vec![0.0; frame.size()], vec![0.0; states]);
    let mut transposed = Matrix::zeros(states + inputs, states);
    for unknown in 0..states + inputs {
        let unit: Vec<f64> =
            (0..states + signals.drive_len()).map(|at| f64::from(at == unknown)).collect();
        let (state, drive) = unit.split_at(states);
        signals.fill_window(&mut window[..frame.window_len()], state, drive);
        design.advance(&window, &drive[..inputs], &none, transposed.row_mut(unknown));
    }
    transposed.add_diagonal(-1.0);
    transposed.transpose()
}

/// Whether a pulse of some input moves this combination of the states at any time. With delays it
/// can do so although no constant input does.
fn answers(design: &Design, combination: &[f64]) -> bool {
    let frame = &design.frame;
    design.b_t.iter_rows().any(|pulse| {
        let (mut response, mut next) = (pulse.to_vec(), pulse.to_vec());
        (0..frame.delays + FOLLOWED_TICKS).any(|tick| {
            // A faint coupling to another state adds up over time.
            let answer = dot(&response[..combination.len()], combination).abs();
            design.a.dense().apply(&response, &mut next);
            std::mem::swap(&mut response, &mut next);
            answer > FAINT * (1.0 + (tick as f64).sqrt())
        })
    })
}
