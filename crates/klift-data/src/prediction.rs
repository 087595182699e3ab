//! Logs to predict from.

use crate::degrees::check_angles;
use crate::samples::{Purpose, Samples};
use crate::sampling::Sampling;
use crate::warnings::Kind;
use crate::{Error, Layout, Log, Place, Source, Warnings};

/// Reads a table whose states are needed only on each episode's first `known` rows.
///
/// Every row of the table is in exactly one episode, and later states may be NaN. The layout must
/// give `dt`; its time and episode columns are used if the table has them. An episode starts where
/// the episode column changes or the time goes back. A gap only draws a warning.
pub fn read_for_prediction<'a>(
    source: &str,
    reader: impl Into<Source<'a>>,
    layout: &Layout,
    known: usize,
) -> Result<Log, Error> {
    let signals = layout.signals(layout.dt.unwrap_or(f64::NAN))?;
    let mut warnings = Warnings::default();
    let mut samples =
        Samples::read(source, reader.into(), layout, Purpose::Predict(known), &mut warnings)?;
    let consequence = "which the prediction takes as one step";
    let (sampling, breaks) = Sampling::measure(&samples, consequence, &mut warnings)?;
    samples.split_at(breaks.restarts);
    check_angles(&samples)?;
    if let Some(own) = sampling.contradicts(signals.dt) {
        let message =
            format!("its rows are {own} s apart, but the model steps by {} s", signals.dt);
        warnings.add(Kind::Sampling, || (Place::new(source), message));
    }
    let runs = samples.runs();
    for run in &runs {
        samples.shift_inputs(run);
        if let Some(place) = run.clone().take(known).find_map(|row| samples.missing_state(row)) {
            return Err(place.error(format!(
                "the value is missing, but the first {known} rows of an episode start its \
                 prediction; fill it in"
            )));
        }
        if let Some(place) =
            (run.start..run.end - 1).find_map(|row| samples.missing_drive(row, run))
        {
            let problem = "the value is missing, but the prediction runs on it; fill it in";
            return Err(place.error(problem));
        }
    }
    Ok(Log { signals, episodes: samples.into_episodes(&runs)?, warnings })
}
