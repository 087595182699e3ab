//! The estimate of a constant load that the model does not know of.
//!
//! Every state is measured, so the load is the average error of the one-step prediction. Once that
//! has settled the model is exact at the operating point, whatever else is wrong with it.

use klift_core::Transition;
use klift_core::dense::axpy;

use crate::design::Design;
use crate::remainder::Probe;
use crate::situation::Situation;

/// The estimate follows as fast as the closed loop does, so that it lets in no more noise than the
/// feedback, but its time constant stays within these many ticks.
const FASTEST: f64 = 8.0;
const SLOWEST: f64 = 32.0;

/// One error counts for at most this many of its state's scales, so that a wild reading is soon
/// forgotten.
const LARGEST_ERROR: f64 = 1.0;

#[derive(Clone, Debug)]
pub(crate) struct Offset {
    /// Per state, what is added on each tick.
    pub(crate) estimate: Vec<f64>,
    rate: f64,
    input: Vec<f64>,
    forcing: Vec<f64>,
    predicted: Vec<f64>,
}

impl Offset {
    pub(crate) fn new(design: &Design, time_constant: f64) -> Self {
        let zeros = vec![0.0; design.frame.states()];
        Self {
            estimate: zeros.clone(),
            rate: time_constant.clamp(FASTEST, SLOWEST).recip(),
            input: vec![0.0; design.frame.inputs()],
            forcing: zeros.clone(),
            predicted: zeros,
        }
    }

    /// Learns from the step that left the situation `before`.
    pub(crate) fn learn(
        &mut self,
        design: &Design,
        before: &Situation,
        probe: Option<&mut Probe>,
        step: &Transition,
    ) {
        let frame = &design.frame;
        for (index, input) in self.input.iter_mut().enumerate() {
            *input = frame.encode_drive(index, step.drive[index]);
        }
        match probe {
            Some(probe) => probe.evaluate(design, before.state(), &self.input, &mut self.forcing),
            None => self.forcing.fill(0.0),
        }
        design.add_measured_forcing(before.load(), &mut self.forcing);
        axpy(&mut self.forcing, 1.0, &self.estimate);
        design.advance(before.state(), &self.input, &self.forcing, &mut self.predicted);
        for (index, signal) in frame.task.signals.states.iter().enumerate() {
            let moved =
                signal.difference(step.next[index], step.window[index]) / frame.scales[index];
            let error = before.state()[index] + moved - self.predicted[index];
            if error.is_finite() {
                self.estimate[index] += self.rate * error.clamp(-LARGEST_ERROR, LARGEST_ERROR);
            }
        }
    }
}
