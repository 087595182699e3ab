//! Where each signal usually is, and how far it usually moves.

use crate::{Interval, Summary, System, Task};

/// A state that the inputs move by some amount in a few ticks is taken to range this much further.
const RANGE_PER_RESPONSE: f64 = 10.0;

/// A centre and a size for every signal, which follow any change of its unit.
///
/// They come from the log of a learned system, and otherwise from the task and the system's response
/// to its inputs. Tolerances and difference steps are relative to them.
#[derive(Clone, Debug, PartialEq)]
pub struct Scales {
    /// A usual value of each state.
    pub state_centres: Vec<f64>,
    /// A usual change of each state. Always positive.
    pub states: Vec<f64>,
    /// A usual value of each input, within its limits, and then of each disturbance.
    pub drive_centres: Vec<f64>,
    /// A usual change of each input, and then of each disturbance. Always positive.
    pub drives: Vec<f64>,
}

impl Scales {
    /// The scales of `system` on a `task` that is valid for it.
    pub fn new(system: &dyn System, task: &Task) -> Self {
        let logged = system.logged();
        let (drive_centres, drives) = (0..task.signals.drive_len())
            .map(|index| drive_scale(task, index, logged.map(|logged| &logged.drives[index])))
            .unzip();
        let centre = |index: usize| {
            let state = &task.states[index];
            let target = state.reference.first().copied().unwrap_or(state.target);
            logged.map_or(state.limits.clamp(target), |logged| logged.states[index].mean)
        };
        let state_centres = (0..task.states.len()).map(centre).collect();
        let mut scales = Self { state_centres, states: Vec::new(), drive_centres, drives };
        for (index, response) in scales.responses(system, task).into_iter().enumerate() {
            let state = &task.states[index];
            let widest = if task.signals.states[index].angle { 1.0 } else { f64::INFINITY };
            scales.states.push(widest.min(first_positive([
                logged.map_or(0.0, |logged| logged.states[index].deviation),
                (RANGE_PER_RESPONSE * response).min(state.limits.half_range()),
                state.limits.half_range(),
                state.weight.sqrt().recip(),
                scales.state_centres[index].abs(),
            ])));
        }
        scales
    }

    /// How far a step in any input moves each state, in as many ticks as it takes to reach them all.
    fn responses(&self, system: &dyn System, task: &Task) -> Vec<f64> {
        let (signals, mut predictor) = (&task.signals, system.predictor());
        let mut responses = vec![0.0_f64; signals.states.len()];
        let mut final_state = |drive: &[f64]| {
            let mut window = vec![0.0; signals.window_len(system.delays())];
            let mut next = self.state_centres.clone();
            signals.fill_window(&mut window, &next, drive);
            for _ in 0..=next.len() {
                predictor.predict(&window, drive, &mut next);
                signals.shift_window(&mut window, drive, &next);
            }
            next
        };
        let unmoved = final_state(&self.drive_centres);
        for input in 0..task.inputs.len() {
            let mut drive = self.drive_centres.clone();
            drive[input] += self.drives[input];
            for (index, moved) in final_state(&drive).into_iter().enumerate() {
                let response = signals.states[index].difference(moved, unmoved[index]);
                responses[index] = responses[index].max(response.abs());
            }
        }
        responses
    }
}

/// An input's centre is 0 where that is strictly inside its range, since 0 then means "off".
fn drive_scale(task: &Task, index: usize, logged: Option<&Summary>) -> (f64, f64) {
    let deviation = logged.map_or(0.0, |logged| logged.deviation);
    let Some(input) = task.inputs.get(index) else {
        let centre = logged.map_or(0.0, |logged| logged.mean);
        return (centre, first_positive([deviation, centre.abs()]));
    };
    let surrounds_zero = |range: Interval| range.low < 0.0 && range.high > 0.0;
    let centre = match logged {
        Some(logged) if !surrounds_zero(logged.range) => logged.mean,
        None if !surrounds_zero(input.limits) => input.limits.middle(),
        _ => 0.0,
    };
    // Limits that are set very wide to mean "none" say less about the size than the weight does.
    let asked = input.limits.half_range().min(input.weight.sqrt().recip());
    (input.limits.clamp(centre), first_positive([deviation, asked, input.limits.high.abs()]))
}

/// A signal of which nothing at all is known is measured in its own unit.
fn first_positive<const N: usize>(candidates: [f64; N]) -> f64 {
    candidates.into_iter().find(|size| size.is_normal() && *size > 0.0).unwrap_or(1.0)
}
