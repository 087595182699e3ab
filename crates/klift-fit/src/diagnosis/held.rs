//! States that were logged faster than they were measured.

use klift_core::{Episode, Signals};

use crate::Warning;
use crate::sample::total_pairs;

/// A longer run of one value is a machine at rest.
const LONGEST_HOLD: usize = 20;
/// A hold ends in a jump of more than this many of the signal's finest steps. A smaller one is
/// only a sensor's resolution.
const LEAST_JUMP: f64 = 4.5;
/// The share of held rows that is worth a warning.
const NOTABLE_SHARE: f64 = 0.2;

/// Names the states that often repeat their last value and then jump.
pub(crate) fn held_rows(signals: &Signals, episodes: &[Episode]) -> Option<Warning> {
    let shares = (0..signals.states.len()).map(|state| held_share(episodes, state));
    let held = signals.state_names().zip(shares).filter(|&(_, share)| share > NOTABLE_SHARE);
    let (states, shares): (Vec<String>, Vec<f64>) =
        held.map(|(name, share)| (name.to_owned(), share)).unzip();
    shares.into_iter().reduce(f64::max).map(|share| Warning::HeldRows { states, share })
}

fn held_share(episodes: &[Episode], state: usize) -> f64 {
    let steps = |episode: &Episode| {
        let values = episode.states().column(state);
        Vec::from_iter(values.clone().skip(1).zip(values).map(|(next, now)| (next - now).abs()))
    };
    let steps: Vec<Vec<f64>> = episodes.iter().map(steps).collect();
    let finest =
        steps.iter().flatten().copied().filter(|&step| step > 0.0).fold(f64::MAX, f64::min);
    let runs = steps.iter().flat_map(|steps| steps.split_inclusive(|&step| step > 0.0));
    let holds = runs.filter_map(|run| {
        let (&jump, repeats) = run.split_last()?;
        (jump > LEAST_JUMP * finest && repeats.len() <= LONGEST_HOLD).then_some(repeats.len())
    });
    holds.sum::<usize>() as f64 / total_pairs(episodes).max(1) as f64
}
