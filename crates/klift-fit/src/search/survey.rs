//! A first look at a log: how many delays and steps it allows, and how it was driven.

use klift_core::{Episode, Logged, Signals, State, System};
use klift_lift::{AngleForm, Basis, Scaling};
use klift_model::{Form, Model};

use super::standard::Standard;
use crate::diagnosis::check_radians;
use crate::sample::{movement, sample, total_pairs, typical_pairs};
use crate::validation::{Runs, Tally};
use crate::{
    DEFAULT_HORIZON, DEFAULT_MAX_DELAYS, Divergence, Edge, Error, InputOrigin, Settings, Structure,
    Warning, least_squares,
};

/// Delays may take up one part in this many of a typical episode, and of all the pairs.
const EPISODE_PER_DELAY: usize = 4;
const PAIRS_PER_DELAY: usize = 12;
/// The default horizon doubles up to this, until it is so many times what a state takes to move.
const LONGEST_DEFAULT_HORIZON: usize = 8 * DEFAULT_HORIZON;
const MOVES_IN_HORIZON: usize = 4;
/// The horizon over which candidates for a closed-loop log are scored, at most.
const CLOSED_LOOP_HORIZON: usize = 3;
/// The delays of the linear model whose divergence shows a machine that is unstable by itself.
const PROBE_DELAYS: usize = 3;
/// A free run is this long at most, and says nothing about stability unless it can be this long.
const FREE_RUN_STEPS: usize = 1000;
const LEAST_FREE_RUN_STEPS: usize = 50;
const FREE_RUNS: usize = 8;

/// What is known of a log before the search.
pub(super) struct Survey<'a> {
    pub(super) signals: &'a Signals,
    /// The log, or a part of it if it is long.
    pub(super) sample: Vec<Episode>,
    logged: Logged,
    /// The sample without its units.
    pub(super) standard: Standard,
    /// The delays that were fixed, or else the most that may be tried.
    pub(super) max_delays: usize,
    /// The horizon that was asked for, or else the default for this log.
    pub(super) horizon: usize,
    pub(super) inputs: Vec<InputOrigin>,
    /// Doubts about the angles.
    pub(super) warnings: Vec<Warning>,
    /// Whether a controller acted while the log was taken. The inputs then answer the noise, and
    /// an error that is measured without that answer is least for a wrong model.
    pub(super) closed_loop: bool,
}

impl<'a> Survey<'a> {
    /// Surveys valid `episodes`, of which at least one holds a pair.
    pub(super) fn new(
        signals: &'a Signals,
        episodes: &[Episode],
        settings: &Settings,
    ) -> Result<Self, Error> {
        let allowed = (typical_pairs(episodes) + 1) / EPISODE_PER_DELAY;
        let allowed = allowed.min(total_pairs(episodes) / PAIRS_PER_DELAY);
        let cap = settings.max_delays.unwrap_or(DEFAULT_MAX_DELAYS);
        let max_delays = settings.delays.unwrap_or(cap.min(allowed));
        let longest = settings.horizon.unwrap_or(LONGEST_DEFAULT_HORIZON);
        let sample = sample(episodes, settings.delays.unwrap_or(0), longest);
        let max_delays = max_delays.min(sample.iter().map(|e| e.pairs(1)).max().unwrap_or(0));
        let logged = Logged::of(signals, &sample);
        let horizon =
            settings.horizon.unwrap_or_else(|| default_horizon(signals, &sample, &logged));
        let scaling = Scaling::standardise(signals, &sample, &logged);
        let warnings = check_radians(signals, &scaling, &sample)?;
        let inputs = InputOrigin::of(signals, &scaling, &sample);
        let standard = Standard::new(signals, &sample, scaling, settings.lift.as_ref());
        let closed_loop = inputs.iter().any(|input| input.fed_back);
        let mut survey = Self {
            signals,
            sample,
            logged,
            standard,
            max_delays,
            horizon,
            inputs,
            warnings,
            closed_loop,
        };
        survey.closed_loop = closed_loop || survey.was_stabilised();
        Ok(survey)
    }

    /// Whether the log dwells at an end of some state's range.
    pub(super) fn has_stops(&self) -> bool {
        let Standard { signals, episodes, scaling, .. } = &self.standard;
        let basis = Basis::new(signals.clone(), scaling.clone(), 0, AngleForm::Turn).ok();
        let saturation = basis.and_then(|basis| Edge::Stopped.saturation(&basis, episodes));
        saturation.is_some_and(|saturation| saturation.has_stops())
    }

    /// The horizon over which candidates are scored.
    pub(super) fn scored_horizon(&self) -> usize {
        if self.closed_loop { self.horizon.min(CLOSED_LOOP_HORIZON) } else { self.horizon }
    }

    /// Where `model` diverges when it runs freely along episodes that are long enough to tell.
    pub(super) fn free_run_divergence(&self, model: &Model) -> Option<Divergence> {
        let steps = typical_pairs(&self.sample).saturating_sub(model.delays()).min(FREE_RUN_STEPS);
        if steps < LEAST_FREE_RUN_STEPS {
            return None;
        }
        let runs =
            Runs::new((self.signals, &self.logged), &self.sample, model.delays(), steps, FREE_RUNS);
        Tally::errors((self.signals.states.len(), steps), [(&runs, Some(model))]).divergence
    }

    /// Whether the machine seems unstable, and so must have been held by its inputs.
    fn was_stabilised(&self) -> bool {
        let delays = PROBE_DELAYS.min(self.max_delays);
        let structure = Structure { delays, ..Structure::new(Form::Linear) };
        !self.inputs.is_empty()
            && typical_pairs(&self.sample) >= LEAST_FREE_RUN_STEPS
            && least_squares(self.signals, &self.sample, &structure)
                .is_ok_and(|probe| self.free_run_divergence(&probe.model).is_some())
    }
}

/// A horizon in which each state moves by its deviation a few times over, as far as the episodes
/// can show that. A slow machine that is sampled fast shows its gain over no shorter one.
fn default_horizon(signals: &Signals, episodes: &[Episode], logged: &Logged) -> usize {
    let is_slow = |steps: usize, (index, state): (usize, &State)| {
        !state.invariant
            && movement(signals, episodes, index, steps) < logged.states[index].deviation
    };
    let (mut horizon, typical) = (DEFAULT_HORIZON, typical_pairs(episodes));
    while horizon < LONGEST_DEFAULT_HORIZON.min(typical)
        && signals.states.iter().enumerate().any(|state| is_slow(horizon / MOVES_IN_HORIZON, state))
    {
        horizon *= 2;
    }
    horizon
}
