//! Choosing what the settings leave open, by multi-step error on held-out rows.

mod climb;
mod edge;
mod folds;
mod learn;
mod merit;
mod polish;
mod space;
mod standard;
mod survey;
mod trial;
mod verdict;
mod work;

use std::ops::ControlFlow;

use klift_core::{Episode, Logged, Signals, System};
use klift_model::Model;

use crate::diagnosis::held_rows;
use crate::regression::{check_episodes, least_squares_watched, with_residuals};
use crate::sample::total_pairs;
use crate::validation::check_horizon;
use crate::{
    Choice, Edge, Error, Fitted, InputOrigin, Progress, Settings, Stage, Structure, Validation,
    Warning, examine, validate,
};
use climb::Climb;
use folds::Fold;
use space::{Shape, Space};
use survey::Survey;
use trial::Trial;
use verdict::Verdict;

/// Hears a stage and the share of it that is done, and may end the fit.
type Watcher<'a> = &'a dyn Fn(Stage, f64) -> Result<(), Error>;

/// With fewer pairs none is held out, and the simplest shape is taken.
const LEAST_PAIRS: usize = 12;

/// Fits a model to `episodes`, and chooses whatever `settings` leave open.
///
/// Candidates are fitted to a part of the log and scored on the rest, in the rollout that will be
/// used. The most accurate wins, or of near-equal ones the simplest, and never one that scores
/// worse than the linear baseline. It is then fitted to every row. The work is bounded by a count,
/// and the result has the same bits on any number of threads.
pub fn fit(signals: &Signals, episodes: &[Episode], settings: &Settings) -> Result<Fitted, Error> {
    fit_with_progress(signals, episodes, settings, &|_| ControlFlow::Continue(()))
}

/// [`fit`], which tells `hook` how far it has come, on this thread, and stops if it says so.
pub fn fit_with_progress(
    signals: &Signals,
    episodes: &[Episode],
    settings: &Settings,
    hook: &dyn Fn(Progress) -> ControlFlow<()>,
) -> Result<Fitted, Error> {
    if let Some(reduction) = settings.rank {
        return crate::rank::fit_reduced(signals, episodes, (settings, reduction), hook);
    }
    check_horizon(settings.horizon)?;
    check_episodes(signals, episodes, settings.delays.unwrap_or(0))?;
    let survey = Survey::new(signals, episodes, settings)?;
    let space =
        Space { signals, settings, max_delays: survey.max_delays, has_stops: survey.has_stops() };
    let progress =
        |stage, done| hook(Progress { stage, done }).continue_value().ok_or(Error::Interrupted);
    let verdict = search(&survey, space, total_pairs(episodes), &progress)?;

    let structure = match &verdict {
        Some(verdict) => verdict.entries[0].outcome.structure.clone(),
        None => Structure { edge: Edge::Open, ..space.structure(&Shape::LINEAR) },
    };
    progress(Stage::Fitting, 0.0)?;
    let fitting = |done| progress(Stage::Fitting, done);
    let mut fitted = least_squares_watched(signals, episodes, &structure, &fitting)?;
    if let Some(refined) = beyond_least_squares(verdict.as_ref(), &structure, &survey, &progress)? {
        let logged =
            fitted.model.logged().cloned().unwrap_or_else(|| Logged::of(signals, episodes));
        fitted.model = with_residuals(&refined, logged, episodes)?;
    }
    explain(&mut fitted, &survey, verdict, settings)?;
    let model = examine(fitted.model, &survey.sample, survey.horizon)?;
    Ok(Fitted { model, ..fitted })
}

/// The model that takes the place of the least-squares one, where training or refinement did better.
fn beyond_least_squares(
    verdict: Option<&Verdict>,
    structure: &Structure,
    survey: &Survey,
    progress: Watcher,
) -> Result<Option<Model>, Error> {
    let model = match verdict.map(|verdict| (&verdict.entries[0], verdict.learned)) {
        Some((winner, true)) => survey.standard.restore_model(winner.outcome.models[0].clone()),
        Some((winner, false)) if winner.outcome.refined => polish::finish(winner, survey),
        None if structure.lift.is_deep() => learn::learn_unscored(structure, survey, progress),
        _ => return Ok(None),
    };
    model.map(Some)
}

/// The ranked candidates, or `None` if the log is too short, or the shape too large, to score any.
fn search(
    survey: &Survey,
    mut space: Space,
    log_pairs: usize,
    progress: Watcher,
) -> Result<Option<Verdict>, Error> {
    let Survey { standard, max_delays, .. } = survey;
    let folds = Fold::affordable(&standard.episodes, *max_delays);
    if log_pairs < LEAST_PAIRS || folds.is_empty() {
        return Ok(None);
    }
    // With delays, a late input is a function of the past states, and no model is identifiable.
    let late = survey.inputs.iter().any(|input| input.seems_late && input.is_determined());
    if late && space.settings.delays.is_none() {
        space.max_delays = 0;
    }
    let trial = Trial::new(standard, &folds, *max_delays, survey.scored_horizon());
    let tune = space.settings.ridge.is_none() && !survey.closed_loop;
    let mut climb = Climb::new(&trial, tune, log_pairs, progress);
    climb.explore(space)?;
    let multi_step = !(survey.closed_loop || space.settings.one_step);
    if multi_step {
        let preference = climb.preference();
        polish::polish(&mut climb.entries, &trial, preference, progress)?;
    }
    let mut verdict = Verdict::of(climb, space);
    if let Some(verdict) = &mut verdict {
        let winner = &mut verdict.entries[0].outcome;
        if winner.structure.lift.is_deep() {
            verdict.learned = learn::learn(winner, &trial, multi_step, progress)?;
        }
        edge::open_if_safe(winner, &trial)?;
    }
    Ok(verdict)
}

/// Adds to a fit's report the evidence for its shape, and every warning.
fn explain(
    fitted: &mut Fitted,
    survey: &Survey,
    verdict: Option<Verdict>,
    settings: &Settings,
) -> Result<(), Error> {
    let Fitted { model, report } = fitted;
    let warnings = &mut report.warnings;
    keep_users_own(warnings, survey.signals, &report.structure, settings);
    warnings.extend_from_slice(&survey.warnings);
    warnings.extend(survey.inputs.iter().filter_map(InputOrigin::warning));
    warnings.extend(held_rows(survey.signals, &survey.sample));
    let candidates = verdict.as_ref().map(Verdict::candidates).unwrap_or_default();
    let validation = match verdict {
        Some(Verdict { mut entries, baseline, runs, hold_still, warnings: found, .. }) => {
            warnings.extend(found);
            let physical = |errors| survey.standard.restore_errors(errors);
            let errors = physical(entries.swap_remove(0).outcome.errors);
            let linear = baseline.map(|baseline| physical(baseline.outcome.errors));
            Validation::new((model, &survey.sample), runs, errors, linear, physical(hold_still))
        }
        None => validate(model, &survey.sample, Some(survey.scored_horizon()))?,
    };
    warnings.extend_from_slice(&validation.warnings);
    if !survey.closed_loop && validation.model.divergence.is_none() {
        warnings.extend(survey.free_run_divergence(model).map(Warning::Unstable));
    }
    let (inputs, closed_loop) = (survey.inputs.clone(), survey.closed_loop);
    report.choice = Some(Choice { validation, candidates, inputs, closed_loop });
    Ok(())
}

/// Columns that the search proposed and then dropped are no concern of the user's. Unless the
/// whole shape was given, only the signals themselves are named as dropped.
fn keep_users_own(
    warnings: &mut Vec<Warning>,
    signals: &Signals,
    structure: &Structure,
    settings: &Settings,
) {
    let given_lift = settings.lift.is_some() || structure.lift.parts.is_empty();
    let given_delays = settings.delays.is_some() || structure.delays == 0;
    if given_lift && given_delays && (settings.form.is_some() || !structure.is_coupled()) {
        return;
    }
    let is_signal =
        |name: &String| signals.state_names().chain(signals.drive_names()).any(|s| s == name);
    warnings.retain_mut(|warning| match warning {
        Warning::Constant(names) | Warning::Redundant(names) => {
            names.retain(is_signal);
            !names.is_empty()
        }
        _ => true,
    });
}
