//! A part of a long log that stands for all of it.

use klift_core::{Episode, Signals, Summary};

/// The pairs in a sample.
const SAMPLE_PAIRS: usize = 1 << 15;
/// Long episodes give pieces of a few horizons, within these lengths.
const HORIZONS_IN_PIECE: usize = 4;
const SHORTEST_PIECE: usize = SAMPLE_PAIRS / 32;
const LONGEST_PIECE: usize = SAMPLE_PAIRS / 8;

/// The episodes that hold a pair at these `delays`, or if they hold more than 32,768, about so
/// many in pieces of a few `horizon`s, spread evenly over them.
pub fn sample(episodes: &[Episode], delays: usize, horizon: usize) -> Vec<Episode> {
    let usable = || episodes.iter().filter(|episode| episode.pairs(delays) > 0);
    let total: usize = usable().map(|episode| episode.pairs(delays)).sum();
    if total <= SAMPLE_PAIRS {
        return usable().cloned().collect();
    }
    let length = horizon.saturating_mul(HORIZONS_IN_PIECE).clamp(SHORTEST_PIECE, LONGEST_PIECE);
    let (mut pieces, mut passed, mut taken) = (Vec::new(), 0, 0);
    for episode in usable() {
        let pairs = episode.pairs(delays);
        let count = pairs.div_ceil(length);
        for piece in 0..count {
            let (start, end) = (piece * pairs / count, (piece + 1) * pairs / count);
            if taken * total <= passed * SAMPLE_PAIRS {
                pieces.push(episode.slice(start..end + delays + 1));
                taken += end - start;
            }
            passed += end - start;
        }
    }
    pieces
}

/// The pairs of all `episodes`, with no delays.
pub(crate) fn total_pairs(episodes: &[Episode]) -> usize {
    episodes.iter().map(|episode| episode.pairs(0)).sum()
}

/// The pairs of a typical episode: half of all pairs are in episodes at least so long.
pub(crate) fn typical_pairs(episodes: &[Episode]) -> usize {
    let mut lengths: Vec<usize> = episodes.iter().map(|episode| episode.pairs(0)).collect();
    lengths.sort_unstable();
    let (total, mut passed) = (total_pairs(episodes), 0);
    let reaches_half = |&length: &usize| {
        passed += length;
        2 * passed > total
    };
    lengths.into_iter().find(reaches_half).unwrap_or(0)
}

/// The root mean square of what the state at `index` moves in so many `steps`.
pub(crate) fn movement(signals: &Signals, episodes: &[Episode], index: usize, steps: usize) -> f64 {
    let state = &signals.states[index];
    let moves = Summary::of(episodes.iter().flat_map(|episode| {
        let values = episode.states().column(index);
        values.clone().skip(steps).zip(values).map(|(later, now)| state.difference(later, now))
    }));
    moves.mean.hypot(moves.deviation)
}
