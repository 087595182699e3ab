//! Ridge least squares on one-step increments.

mod checks;
mod design;
mod factor;
mod qr;

use std::borrow::Cow;

use klift_core::{Episode, Logged, Residual, Signals, System};
use klift_lift::{Basis, Dictionary, Scaling, sample_windows};
use klift_model::{Model, Parts};

use crate::{Error, Fitted, Report, Structure, Warning};
use design::Design;
pub use design::MAX_REGRESSORS;
pub(crate) use factor::Factor;
pub(crate) use qr::StreamingQr;

/// Fits `structure` to `episodes`, minimising the one-step error.
///
/// Episodes too short for the delays are skipped, and constant and redundant regressors are
/// dropped; the report names them. A log that cannot determine the model is refused.
pub fn least_squares(
    signals: &Signals,
    episodes: &[Episode],
    structure: &Structure,
) -> Result<Fitted, Error> {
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
    let factor = design.factorise(&episodes)?;
    let selection = factor.select(1..design.columns.len());
    let pairs = episodes.iter().map(|episode| episode.pairs(structure.delays)).sum();
    checks::identifiable(&design, &factor, &selection, pairs)?;

    let condition = selection.condition();
    let mut warnings = Vec::from_iter(skipped);
    warnings.extend(checks::warnings(&design, &selection, condition, structure.ridge));
    let model = Model::new(Parts {
        weights: design.weights(&selection.kept, &selection.solve(|_| structure.ridge)),
        dictionary: design.dictionary,
        lift: structure.lift.to_string(),
        form: structure.form,
        input_lift: structure.input_lift,
        saturation: None,
        logged: None,
    })?;
    let regressors = selection.kept.len();
    let report = Report { structure: structure.clone(), pairs, regressors, condition, warnings };
    Ok(Fitted { model: with_residuals(&model, logged, &episodes)?, report })
}

/// Checks the episodes, and leaves out those that hold no pair.
fn usable<'a>(
    signals: &Signals,
    episodes: &'a [Episode],
    delays: usize,
) -> Result<(Cow<'a, [Episode]>, Option<Warning>), Error> {
    signals.validate()?;
    episodes.iter().try_for_each(|episode| episode.validate(signals, episode.len()))?;
    let is_short = |episode: &Episode| episode.pairs(delays) == 0;
    if episodes.iter().all(is_short) {
        let longest = episodes.iter().map(Episode::len).max().unwrap_or(0);
        return Err(Error::NoPairs { delays, longest });
    }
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

/// The model with the ranges of `episodes`, which `logged` holds, and its one-step errors on them.
pub(crate) fn with_residuals(
    model: &Model,
    mut logged: Logged,
    episodes: &[Episode],
) -> Result<Model, Error> {
    let (states, mut predictor) = (&model.signals().states, model.predictor());
    let mut window = vec![0.0; model.dictionary().basis().window_len()];
    let mut predicted = vec![0.0; states.len()];
    let (mut squares, mut largest) = (predicted.clone(), predicted.clone());
    let mut pairs = 0_usize;
    for episode in episodes {
        for row in model.delays() + 1..episode.len() {
            episode.window(row - 1, &mut window);
            predictor.predict(&window, episode.drives().row(row - 1), &mut predicted);
            for (index, &measured) in episode.states().row(row).iter().enumerate() {
                let error = states[index].difference(measured, predicted[index]);
                squares[index] += error * error;
                largest[index] = largest[index].max(error.abs());
            }
            pairs += 1;
        }
    }
    let residual = |(sum, max): (f64, f64)| Residual { rms: (sum / pairs as f64).sqrt(), max };
    logged.residuals = squares.into_iter().zip(largest).map(residual).collect();
    Ok(Model::new(Parts { logged: Some(logged), ..model.parts().clone() })?)
}
