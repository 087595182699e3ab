//! Whether the inputs of a learned model really reach every weighted state.
//!
//! A fit is never exactly unstabilisable: a unicycle's sideways position always seems to answer some
//! input a little. So effects are compared with how fast each state moves elsewhere in the data.

use super::{LocalModel, Scales};
use crate::dense::{SymmetricEigen, axpy, dot};
use crate::{Matrix, System, Task};

/// An effect below this share of a state's usual motion is a flaw of the fit.
const FAINT: f64 = 0.03;
/// How many ticks past the delays an input's effect is followed for.
const FOLLOWED_TICKS: usize = 50;

impl LocalModel {
    /// For a learned `system`, a state that leads a combination of the weighted ones which neither
    /// settles by itself here nor answers any input. A gain that tried to move it would be absurd.
    ///
    /// `motions` are those of the [`SteadySolver`](super::SteadySolver). This allocates.
    pub fn stranded_state(
        &self,
        system: &dyn System,
        task: &Task,
        motions: &[f64],
    ) -> Option<usize> {
        system.logged()?;
        let scales = Scales::new(system, task);
        let weighted: Vec<usize> =
            (0..task.states.len()).filter(|&state| task.states[state].weight > 0.0).collect();
        let drift = self.drift_at_rest(task, &scales);
        let drift = Matrix::from_fn(weighted.len(), drift.rows(), |at, unknown| {
            drift[(unknown, weighted[at])] / motions[weighted[at]]
        });
        let mut eigen = SymmetricEigen::new(weighted.len());
        eigen.factor(&(&drift * drift.t())).ok()?;
        let modes = eigen.values().iter().zip(eigen.vectors().iter_rows());
        modes.filter(|(square, _)| **square < FAINT * FAINT).find_map(|(_, direction)| {
            let shares = weighted.iter().zip(direction);
            let mut combination = vec![0.0; self.a().rows()];
            shares.clone().for_each(|(&state, share)| combination[state] = share / motions[state]);
            let (&leader, _) = shares.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))?;
            let ticks = system.delays() + FOLLOWED_TICKS;
            let answers = |(_, pulse)| self.answers(pulse, &combination, ticks);
            (!self.pulses(task, &scales).any(answers)).then_some(leader)
        })
    }

    /// Each input that can move, and the window that follows one scale of it.
    fn pulses(&self, task: &Task, scales: &Scales) -> impl Iterator<Item = (usize, Vec<f64>)> {
        let free = (0..task.inputs.len()).filter(|&at| task.inputs[at].limits.half_range() > 0.0);
        free.map(|at| (at, self.b().column(at).map(|entry| entry * scales.drives[at]).collect()))
    }

    /// A row for each state and each input that can move: the change per tick after long rest at one
    /// scale of it.
    fn drift_at_rest(&self, task: &Task, scales: &Scales) -> Matrix {
        let size = self.a().rows();
        let (mut drift, mut window) = (Matrix::zeros(0, size), vec![0.0; size]);
        let unit = |sizes: &[f64], chosen: Option<usize>| -> Vec<f64> {
            (0..sizes.len()).map(|at| if Some(at) == chosen { sizes[at] } else { 0.0 }).collect()
        };
        let states = (0..task.states.len()).map(|state| (Some(state), None, vec![0.0; size]));
        let inputs = self.pulses(task, scales).map(|(input, pulse)| (None, Some(input), pulse));
        for (state, input, mut change) in states.chain(inputs) {
            let (state, drive) = (unit(&scales.states, state), unit(&scales.drives, input));
            task.signals.fill_window(&mut window, &state, &drive);
            self.a().add_applied(1.0, &window, &mut change);
            axpy(&mut change, -1.0, &window);
            drift.push_row(&change);
        }
        drift
    }

    /// Whether a pulse moves this combination of the states within so many ticks. With delays it can
    /// do so although no constant input does.
    fn answers(&self, mut response: Vec<f64>, combination: &[f64], ticks: usize) -> bool {
        let mut next = response.clone();
        (0..ticks).any(|tick| {
            // A faint coupling to another state adds up over time.
            let answer = dot(&response, combination).abs();
            self.a().apply(&response, &mut next);
            std::mem::swap(&mut response, &mut next);
            answer > FAINT * (1.0 + (tick as f64).sqrt())
        })
    }
}
