//! The shaped cost for parking a wheeled vehicle.

use klift_core::{Error, Real, Signals};

use super::{Cost, Step};
use crate::settings::require_non_negative;

/// How much more a squared error counts across the goal's heading than along it.
const LATERAL_WEIGHT: f64 = 10.0;
/// The rounding of the cost's tip, in radians, and by default in the position's unit.
const ROUNDING: f64 = 0.01;

/// A cost that parks a wheeled vehicle on its targets quickly and tightly:
///
/// `w_p·√(a² + 10·l² + δ²) + w_h·√(H + 0.01²)`
///
/// `a` and `l` are the position's errors along and across the target heading, and `H` is the
/// squared chord `2 − 2·cos(heading error)`. A square loses its slope near the goal, where a vehicle
/// that cannot move sideways needs it most; this cost keeps it.
#[derive(Clone, Debug, PartialEq)]
pub struct Parking {
    pose: [usize; 3],
    position_weight: f64,
    heading_weight: f64,
    rounding: f64,
}

impl Parking {
    /// The cost on the states named in `pose` (x, y, heading), with `w_p`, `w_h` and `δ = 0.01`.
    pub fn new(
        signals: &Signals,
        pose: [&str; 3],
        position_weight: f64,
        heading_weight: f64,
    ) -> Result<Self, Error> {
        require_non_negative("the parking cost's position weight", position_weight)?;
        require_non_negative("the parking cost's heading weight", heading_weight)?;
        let [x, y, heading] = pose.map(|name| signals.state_index(name));
        Ok(Self { pose: [x?, y?, heading?], position_weight, heading_weight, rounding: ROUNDING })
    }

    /// Sets `δ`, the distance within which the cost turns quadratic. The default suits metres.
    pub fn with_rounding(self, rounding: f64) -> Self {
        Self { rounding, ..self }
    }
}

impl Cost for Parking {
    #[inline(always)]
    fn stage<R: Real>(&self, step: &Step<R>) -> R {
        let [x, y, heading] = self.pose;
        let (sin, cos) = step.target(heading).sin_cos();
        let (dx, dy) = (step.error(x), step.error(y));
        let (along, across) = (dx * cos + dy * sin, dy * cos - dx * sin);
        let position = along.square() + across.square() * LATERAL_WEIGHT + self.rounding.powi(2);
        let chord = (step.error(heading) * 0.5).sin() * 2.0;
        position.sqrt() * self.position_weight
            + (chord.square() + ROUNDING * ROUNDING).sqrt() * self.heading_weight
    }
}
