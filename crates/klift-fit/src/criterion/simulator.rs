//! The gain criterion of a simulator, by central differences.

use klift_core::{Error, Interval, Matrix, System};
use klift_model::GainVariation;

use super::{Gains, summarise};

/// The central difference's step, in half-ranges.
const DIFFERENCE_STEP: f64 = 1e-3;

/// How much the gain from the inputs of `system` to `output` varies over the states in `anchors`.
///
/// `drives` gives the range of each input and disturbance, and the gain is taken about their
/// middles. `output` picks what is to be tracked, such as a position; keep to one unit, and judge
/// positions and velocities apart. A few hundred anchors from the operating region are enough.
pub fn gain_variation(
    system: &dyn System,
    drives: &[Interval],
    anchors: &[Vec<f64>],
    name: &str,
    output: &dyn Fn(&[f64]) -> Vec<f64>,
) -> Result<GainVariation, Error> {
    let signals = system.describe();
    Error::check_size("ranges of inputs and disturbances", signals.drive_len(), drives.len())?;
    if anchors.is_empty() || signals.inputs.is_empty() {
        return Err(Error::invalid("the gain criterion", "needs an input and an anchor state"));
    }
    let trim: Vec<f64> = drives.iter().map(|range| range.middle()).collect();
    let (mut predictor, mut next) = (system.predictor(), vec![0.0; signals.states.len()]);
    let mut window = vec![0.0; signals.window_len(system.delays())];
    let mut outputs = |anchor: &[f64], input: usize, step: f64| {
        let mut drive = trim.clone();
        drive[input] += step * drives[input].half_range();
        signals.fill_window(&mut window, anchor, &trim);
        [(); 2].map(|()| {
            predictor.predict(&window, &drive, &mut next);
            signals.shift_window(&mut window, &drive, &next);
            output(&next)
        })
    };
    let mut gains = [Gains(Vec::new()), Gains(Vec::new())];
    for anchor in anchors {
        Error::check_size("states in an anchor", signals.states.len(), anchor.len())?;
        let probe =
            |input| [DIFFERENCE_STEP, -DIFFERENCE_STEP].map(|step| outputs(anchor, input, step));
        let probes: Vec<_> = (0..signals.inputs.len()).map(probe).collect();
        for (steps, gains) in gains.iter_mut().enumerate() {
            gains.0.push(Matrix::from_fn(probes[0][0][steps].len(), probes.len(), |row, input| {
                let [ahead, behind] = &probes[input];
                (ahead[steps][row] - behind[steps][row]) / (2.0 * DIFFERENCE_STEP)
            }));
        }
    }
    Ok(summarise(name.to_owned(), &gains[0], &gains[1], 0.0))
}
