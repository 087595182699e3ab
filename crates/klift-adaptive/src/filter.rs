//! Keeping the model's next state on a contracting path, or in the tube.

use klift_core::{Error, Interval};
use klift_qp::{Ellipsoid, Filter, Safety};

use crate::regulator::Regulator;
use crate::surrogate::{Design, Situation};
use crate::tube::Certificate;

/// Finds the input nearest the request with `‖s⁺‖ ≤ γ·max(‖s‖, tube)`, in the norm of `P`.
pub(crate) struct TubeFilter {
    filter: Filter,
    drift: Vec<f64>,
    /// Where the scaled input must lie on this tick.
    pub(crate) bounds: Vec<Interval>,
}

impl TubeFilter {
    pub(crate) fn new(design: &Design) -> Result<Self, Error> {
        let (states, inputs) = (design.b.rows(), design.b.cols());
        Ok(Self {
            filter: Filter::new(&vec![1.0; states], &vec![1.0; inputs])?,
            drift: vec![0.0; states],
            bounds: vec![Interval::ALL; inputs],
        })
    }

    /// Returns whether the input was changed. Without a contraction there is nothing to keep.
    pub(crate) fn apply(
        &mut self,
        (design, regulator): (&Design, &Regulator),
        situation: &Situation,
        certificate: Certificate,
        input: &mut [f64],
    ) -> bool {
        if certificate.gamma >= 1.0 {
            return false;
        }
        design.a.apply(&situation.state, &mut self.drift);
        design.g.add_applied(1.0, &situation.features, &mut self.drift);
        input
            .iter_mut()
            .zip(&self.bounds)
            .for_each(|(input, bounds)| *input = bounds.clamp(*input));
        let distance = regulator.cost().quadratic_form(&situation.state).sqrt();
        let radius = certificate.gamma * distance.max(certificate.tube);
        let safety = Safety {
            drift: &self.drift,
            gain: &design.b,
            input_bounds: &self.bounds,
            state_limits: &[],
            ellipsoid: Some(Ellipsoid { shape: regulator.cost(), radius }),
        };
        self.filter.apply(&safety, input).change > 0.0
    }
}
