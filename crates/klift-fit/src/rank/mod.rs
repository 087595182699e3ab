//! Lowering the rank of a fitted model.

mod pinned;
mod truncated;

use std::ops::ControlFlow;
use std::str::FromStr;

use klift_core::{Episode, Logged, Matrix, Signals, System};
use klift_lift::{AngleForm, Basis, Scaling};
use klift_model::{Form, Model, Parts};

use crate::regression::{check_episodes, with_residuals};
use crate::{
    DEFAULT_MAX_DELAYS, Error, Fitted, Progress, Settings, Warning, examine, fit_with_progress,
    sample, validate,
};
pub use truncated::{RankRule, TruncatedSvd};

/// A reduction is reported as harmful if it multiplies the model's score by more than this...
const HARMFUL_FACTOR: f64 = 1.5;
/// ...and adds more than this to it.
const HARMFUL_SCORE: f64 = 0.01;

/// How a model's rank is lowered. The rank counts entries of the lifted vector, and no constant.
///
/// As text it is `8`, or for the truncated SVD `svd:8`, `svd:tolerance=0.01`, `svd:stable=0.01` or
/// `svd:margin=0.8`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reduction {
    /// Keeps the state and its delays whole, and fills this rank with the combinations of features
    /// that move the predicted states most on the log. It suits every form.
    Pinned(usize),
    /// The paper's [`TruncatedSvd`], of a linear model without delays. It weighs every entry of the
    /// lifted vector alike, and so readily drops the state itself.
    Truncated(RankRule),
}

/// What a [`Reduction`] came to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reduced {
    /// The rank that the model is held to.
    pub rank: usize,
    /// The length of its lifted vector.
    pub size: usize,
}

/// The model at a lower rank, with its residuals measured again on `episodes`, and no evidence.
///
/// It keeps its dictionary and the shape of its weights, so it runs wherever a model does.
pub fn reduce(
    model: &Model,
    episodes: &[Episode],
    reduction: Reduction,
) -> Result<(Model, Reduced), Error> {
    check_episodes(model.signals(), episodes, model.delays())?;
    let (weights, rank) = match reduction {
        Reduction::Pinned(rank) => pinned::reduce(model, episodes, rank)?,
        Reduction::Truncated(rule) => truncated::reduce(model, episodes, rule)?,
    };
    let reduced = Model::new(Parts { weights, ..model.parts().clone() })?;
    let logged = model.logged().cloned().unwrap_or_else(|| Logged::of(model.signals(), episodes));
    let reduced = with_residuals(&reduced, logged, episodes)?;
    Ok((reduced.with_columns(model.columns().clone()), Reduced { rank, size: model.lifted_size() }))
}

/// Fits among the shapes that `reduction` suits, reduces the winner, and validates the result.
pub(crate) fn fit_reduced(
    signals: &Signals,
    episodes: &[Episode],
    (settings, reduction): (&Settings, Reduction),
    hook: &dyn Fn(Progress) -> ControlFlow<()>,
) -> Result<Fitted, Error> {
    let settings = suitable(signals, settings, reduction)?;
    let Fitted { model: full, mut report } = fit_with_progress(signals, episodes, &settings, hook)?;
    let (model, reduced) = reduce(&full, episodes, reduction)?;
    let choice = report.choice.as_mut().expect("`fit` always gives its reasons");
    let horizon = choice.validation.horizon();
    let sample = sample(episodes, model.delays(), horizon);
    let before = validate(&full, &sample, Some(horizon))?.score();
    let after = validate(&model, &sample, Some(horizon))?;
    report.warnings.retain(|warning| !choice.validation.warnings.contains(warning));
    report.warnings.extend_from_slice(&after.warnings);
    if after.score() > (HARMFUL_FACTOR * before).max(before + HARMFUL_SCORE) {
        report.warnings.push(Warning::LowRank { rank: reduced.rank, before, after: after.score() });
    }
    (choice.validation, report.reduced) = (after, Some(reduced));
    Ok(Fitted { model: examine(model, &sample, horizon)?, report })
}

/// The settings without the reduction, and narrowed to what it can take. What it cannot is refused
/// before the search starts.
fn suitable(signals: &Signals, given: &Settings, reduction: Reduction) -> Result<Settings, Error> {
    let mut settings = Settings { rank: None, ..given.clone() };
    match reduction {
        Reduction::Pinned(rank) => {
            let angles = given.form.map_or(AngleForm::Point, Form::angles);
            let pinned = |delays| {
                let basis = Basis::new(signals.clone(), Scaling::identity(signals), delays, angles);
                basis.map(|basis| pinned::pinned_size(&basis))
            };
            pinned::check_rank(rank, pinned(given.delays.unwrap_or(0))?)?;
            let room = (rank - pinned(0)?) / (pinned(1)? - pinned(0)?);
            settings.max_delays = Some(given.max_delays.unwrap_or(DEFAULT_MAX_DELAYS).min(room));
        }
        Reduction::Truncated(rule) => {
            let form = *settings.form.get_or_insert(Form::Linear);
            truncated::check_shape(form, *settings.delays.get_or_insert(0))?;
            rule.validate()?;
        }
    }
    Ok(settings)
}

/// Shows `visit` the lifted vector of every row that begins a pair.
fn for_each_lifted(model: &Model, episodes: &[Episode], mut visit: impl FnMut(&[f64])) {
    let dictionary = model.dictionary();
    let mut window = vec![0.0; dictionary.basis().window_len()];
    let (mut z, mut scratch) = (vec![0.0; dictionary.size()], vec![0.0; dictionary.scratch_len()]);
    for episode in episodes {
        for row in model.delays()..episode.pairs(0) {
            episode.window(row, &mut window);
            dictionary.lift_into(&window, &mut z, &mut scratch);
            visit(&z);
        }
    }
}

fn decompose(matrix: &Matrix) -> Result<klift_linalg::Svd, Error> {
    klift_linalg::Svd::new(matrix).map_err(|_| Error::Overflow)
}

impl FromStr for Reduction {
    type Err = klift_core::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let rule = |text: &str| {
            let Some((name, value)) = text.split_once('=') else {
                return text.parse().ok().map(RankRule::Fixed);
            };
            let value = value.parse().ok()?;
            match name {
                "tolerance" => Some(RankRule::Tolerance(value)),
                "stable" => Some(RankRule::Stable(value)),
                "margin" => Some(RankRule::Margin { gamma: value, gain: f64::INFINITY }),
                _ => None,
            }
        };
        let bare = text.to_lowercase().replace(' ', "");
        let reduction = match bare.strip_prefix("svd:") {
            Some(text) => rule(text).map(Self::Truncated),
            None => bare.parse().ok().map(Self::Pinned),
        };
        reduction.ok_or_else(|| {
            let why = "is not a whole number, nor one of svd:RANK, svd:tolerance=ERROR, \
                       svd:stable=ERROR and svd:margin=GAMMA";
            klift_core::Error::invalid(format!("the rank `{text}`"), why)
        })
    }
}
