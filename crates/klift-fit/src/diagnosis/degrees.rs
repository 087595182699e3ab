//! Telling degrees from radians by what the machine does.
//!
//! An angle that changes slowly looks the same in both units. But a machine repeats itself every
//! turn, so only the right unit gives a sine and a cosine that explain its steps.

use std::f64::consts::TAU;
use std::ops::Range;

use klift_core::{Episode, Signals, Summary};
use klift_lift::{AngleForm, Basis, Scaling, Source};

use crate::regression::{Factor, StreamingQr};
use crate::{Error, Warning};

/// Over a narrower span, the two readings can stand in for each other.
const LEAST_SPAN: f64 = 1.1 * TAU;
/// With fewer pairs for each column, chance alone would explain the steps.
const PAIRS_PER_COLUMN: usize = 20;
const MAX_COLUMNS: usize = 512;
/// Degrees must explain this share of some state's unexplained variance, and so many times what
/// radians explain of any.
const LEAST_GAIN: f64 = 0.3;
const LEAD: f64 = 4.0;
/// An angle shows no unit if radians explain under this share, and it stays within a turn of degrees.
const NO_GAIN: f64 = 0.03;
const TURN_DEGREES: f64 = 360.0;
/// Where less than this share of a step is left to explain, gains only measure rounding.
const NEGLIGIBLE_SHARE: f64 = 1e-5;

/// Refuses an angle that explains the log when read as degrees, and not when read as radians.
/// Warns of one that explains nothing, and has the range of degrees.
pub(crate) fn check_radians(
    signals: &Signals,
    scaling: &Scaling,
    episodes: &[Episode],
) -> Result<Vec<Warning>, Error> {
    let mut warnings = Vec::new();
    let angles = signals.states.iter().enumerate().filter(|(_, s)| s.angle && !s.invariant);
    for (angle, state) in angles {
        let range = Summary::of(episodes.iter().flat_map(|e| e.states().column(angle))).range;
        if range.high - range.low < LEAST_SPAN {
            continue;
        }
        let basis = Basis::new(signals.clone(), scaling.clone(), 1, AngleForm::Turn)?;
        let Some([radians, degrees]) = gains(&basis, episodes, angle) else { continue };
        if degrees > LEAST_GAIN.max(LEAD * radians) {
            return Err(Error::Degrees(state.name.clone()));
        }
        if radians < NO_GAIN && range.high.max(-range.low) <= TURN_DEGREES {
            warnings.push(Warning::MaybeDegrees(state.name.clone()));
        }
    }
    Ok(warnings)
}

/// For radians and then degrees, the most that the angle's sine and cosine, alone and times the
/// other signals, explain of what a linear model leaves of a state's step.
fn gains(basis: &Basis, episodes: &[Episode], angle: usize) -> Option<[f64; 2]> {
    let is_own = |source| source == Source::Sine(angle) || source == Source::Cosine(angle);
    let others = (0..basis.variables().len()).filter(|&at| !is_own(basis.variables()[at].source));
    let (others, scales): (Vec<usize>, _) = (others.collect(), &basis.scaling().drives);
    let present = others.partition_point(|&at| basis.variables()[at].lag == 0);
    let (linear, factors) = (1 + scales.len() + others.len(), 1 + scales.len() + present);
    let reading = |index: usize| linear + 2 * factors * index..linear + 2 * factors * (index + 1);
    let steps = reading(1).end..reading(1).end + basis.increments().len();
    let pairs: usize = episodes.iter().map(|episode| episode.pairs(1)).sum();
    if steps.end > MAX_COLUMNS.min(pairs / PAIRS_PER_COLUMN) {
        return None;
    }
    let mut qr = StreamingQr::new(steps.end, 0);
    let (mut window, mut variables) =
        (vec![0.0; basis.window_len()], vec![0.0; basis.variables().len()]);
    let mut values = Vec::new();
    for (episode, row) in episodes.iter().flat_map(|e| (1..e.pairs(0)).map(move |row| (e, row))) {
        episode.window(row, &mut window);
        basis.encode(&window, &mut variables);
        values.clear();
        values.push(1.0);
        values.extend(scales.iter().zip(episode.drives().row(row)).map(|(s, &v)| s.apply(v)));
        values.extend(others.iter().map(|&at| variables[at]));
        for (sin, cos) in [window[angle], window[angle].to_radians()].map(f64::sin_cos) {
            (0..factors).for_each(|at| values.extend([values[at] * sin, values[at] * cos]));
        }
        values.resize(steps.end, 0.0);
        let (now, next) = (episode.states().row(row), episode.states().row(row + 1));
        basis.measure_increments(now, next, &mut values[steps.clone()]);
        qr.push(&values, &[]);
    }
    let factor = Factor::new(qr.finish());
    let gain = |added: Range<usize>, step: usize| {
        let before = factor.unexplained(step, 1..linear).filter(|&left| left > NEGLIGIBLE_SHARE)?;
        Some(1.0 - (factor.unexplained(step, (1..linear).chain(added))? / before).powi(2))
    };
    let most = |index| steps.clone().filter_map(|s| gain(reading(index), s)).fold(0.0, f64::max);
    Some([0, 1].map(most))
}
