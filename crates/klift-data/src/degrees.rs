//! Telling degrees from radians.

use std::f64::consts::{FRAC_PI_2, TAU};
use std::ops::Range;

use klift_core::Real;

use crate::samples::Samples;
use crate::{Error, Place};

const DEGREE_UNITS: [&str; 4] = ["deg", "degree", "degrees", "°"];
const RADIAN_UNITS: [&str; 3] = ["rad", "radian", "radians"];

/// Steps of this size are an angle in degrees wrapping round.
const DEGREE_WRAP: Range<f64> = 330.0..361.0;

/// A usable log turns by over a quarter turn in no more than this share of its steps.
const WILD_STEP_SHARE: f64 = 0.05;

/// Refuses an angle column that its header or its values show to be in degrees.
pub(crate) fn check_angles(samples: &Samples) -> Result<(), Error> {
    let states = samples.layout.states.iter().enumerate();
    for (column, name) in states.filter(|(_, name)| samples.layout.angles.contains(name)) {
        let unit = samples.units[column].as_str();
        let evidence = if DEGREE_UNITS.contains(&unit) {
            Some("its header says so")
        } else if RADIAN_UNITS.contains(&unit) {
            None
        } else {
            evidence_in_values(samples, column)
        };
        if let Some(evidence) = evidence {
            return Err(Place::new(samples.source).column(name).error(format!(
                "this angle looks like degrees, since {evidence}; convert it to radians (if it is \
                 in radians, head it `{name} [rad]`)"
            )));
        }
    }
    Ok(())
}

/// Radians may be unwrapped, so large values alone prove nothing. Large steps do.
fn evidence_in_values(samples: &Samples, column: usize) -> Option<&'static str> {
    if !samples.states.column(column).any(|angle| angle.is_finite() && angle.abs() > TAU) {
        return None;
    }
    let rows = samples.runs().into_iter().flat_map(|run| run.start + 1..run.end);
    let steps = rows.map(|row| samples.states[(row, column)] - samples.states[(row - 1, column)]);
    let (mut moves, mut wild, mut wraps) = (0_usize, 0_usize, false);
    for step in steps.filter(|step| step.is_finite() && *step != 0.0) {
        moves += 1;
        wild += usize::from(step.wrap_angle().abs() > FRAC_PI_2);
        wraps |= DEGREE_WRAP.contains(&step.abs());
    }
    if wraps {
        return Some("it jumps by about 360");
    }
    (wild as f64 > WILD_STEP_SHARE * moves as f64)
        .then_some("as radians it would often turn by over a quarter turn in one row")
}
