//! Ridge least squares on one-step increments.

mod checks;
mod design;
mod factor;
mod pass;
mod pool;
mod qr;
mod residuals;
mod shares;

use std::borrow::Cow;

use klift_core::{Episode, Logged, Signals};
use klift_lift::{Basis, Dictionary, Scaling, sample_windows};
use klift_model::Model;

use crate::{Error, Fitted, Report, Structure, Warning};
pub(crate) use design::Design;
pub use design::MAX_REGRESSORS;
pub(crate) use factor::Factor;
pub(crate) use pool::{Pool, Reduced};
pub(crate) use qr::StreamingQr;
pub(crate) use residuals::with_residuals;

/// Fits `structure` to `episodes`, minimising the one-step error.
///
/// Episodes too short for the delays are skipped, and constant and redundant regressors are
/// dropped; the report names them. A log that cannot determine the model is refused.
pub fn least_squares(
    signals: &Signals,
    episodes: &[Episode],
    structure: &Structure,
) -> Result<Fitted, Error> {
    least_squares_watched(signals, episodes, structure, &|_| Ok(()))
}

/// [`least_squares`], with `progress` told the share of the rows that is done. Its error ends the fit.
pub(crate) fn least_squares_watched(
    signals: &Signals,
    episodes: &[Episode],
    structure: &Structure,
    progress: &dyn Fn(f64) -> Result<(), Error>,
) -> Result<Fitted, Error> {
    let (Fitted { model, report }, logged, episodes) =
        solve(signals, episodes, structure, progress)?;
    Ok(Fitted { model: with_residuals(&model, logged, &episodes)?, report })
}

/// The model of [`least_squares`] with no memory of its log, which spares a pass over that.
pub(crate) fn starting_model(
    signals: &Signals,
    episodes: &[Episode],
    structure: &Structure,
) -> Result<Model, Error> {
    Ok(solve(signals, episodes, structure, &|_| Ok(()))?.0.model)
}

/// A fit whose model has no memory of its log, with the episodes that were used and their ranges.
fn solve<'a>(
    signals: &Signals,
    episodes: &'a [Episode],
    structure: &Structure,
    progress: &dyn Fn(f64) -> Result<(), Error>,
) -> Result<(Fitted, Logged, Cow<'a, [Episode]>), Error> {
    structure.validate()?;
    let (episodes, skipped) = usable(signals, episodes, structure.delays)?;
    let logged = Logged::of(signals, &episodes);
    if logged.states.iter().all(|state| state.mean == 0.0 && state.deviation == 0.0) {
        return Err(Error::NoSignal);
    }
    let scaling = Scaling::standardise(signals, &episodes, &logged);
    let basis = Basis::new(signals.clone(), scaling, structure.delays, structure.form.angles())?;
    let windows = sample_windows(signals, &episodes, structure.delays);
    let dictionary = Dictionary::new(basis, &structure.lift, &windows, structure.seed)?;

    let design = Design::new(dictionary, structure)?;
    let factor = pass::factorise(std::slice::from_ref(&design), &episodes, progress)?;
    let selection = factor.select(1..design.columns.len());
    let pairs = episodes.iter().map(|episode| episode.pairs(structure.delays)).sum();
    checks::identifiable(&design, &factor, &selection, pairs)?;

    let condition = selection.condition();
    let mut warnings = Vec::from_iter(skipped);
    warnings.extend(checks::warnings(&design, &selection, condition, structure.ridge));
    let solution = selection.solve(|column| design.ridge(column, structure));
    let saturation = structure.edge.saturation(design.dictionary.basis(), &episodes);
    let model = design.model(structure, design.weights(&selection.kept, &solution), saturation)?;
    let regressors = selection.kept.len();
    let structure = structure.clone();
    let report =
        Report { structure, pairs, regressors, condition, warnings, choice: None, reduced: None };
    Ok((Fitted { model, report }, logged, episodes))
}

/// Refuses episodes that do not match `signals`, are not finite, or hold no pair at all.
pub(crate) fn check_episodes(
    signals: &Signals,
    episodes: &[Episode],
    delays: usize,
) -> Result<(), Error> {
    signals.validate()?;
    episodes.iter().try_for_each(|episode| episode.validate(signals, episode.len()))?;
    if episodes.iter().all(|episode| episode.pairs(delays) == 0) {
        let longest = episodes.iter().map(Episode::len).max().unwrap_or(0);
        return Err(Error::NoPairs { delays, longest });
    }
    Ok(())
}

/// Checks the episodes, and leaves out those that hold no pair.
fn usable<'a>(
    signals: &Signals,
    episodes: &'a [Episode],
    delays: usize,
) -> Result<(Cow<'a, [Episode]>, Option<Warning>), Error> {
    check_episodes(signals, episodes, delays)?;
    let is_short = |episode: &Episode| episode.pairs(delays) == 0;
    let label = |(episode, number): (&Episode, usize)| match episode.label() {
        "" => format!("episode {number}"),
        label => label.to_owned(),
    };
    let short: Vec<String> =
        episodes.iter().zip(1..).filter(|(e, _)| is_short(e)).map(label).collect();
    if short.is_empty() {
        return Ok((Cow::Borrowed(episodes), None));
    }
    let long = episodes.iter().filter(|episode| !is_short(episode)).cloned().collect();
    Ok((Cow::Owned(long), Some(Warning::ShortEpisodes(short))))
}
