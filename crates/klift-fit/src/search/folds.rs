//! Splitting a log into rows to fit and rows to score on.

use klift_core::Episode;

use crate::sample::total_pairs;

/// The log is cut into this many consecutive blocks, and each fold holds one out.
const BLOCKS: usize = 4;
/// A short log is cross-validated: it gets as many folds as cover about this many pairs.
const FOLD_PAIRS: usize = 12_000;

/// One split. No pair is on both sides.
pub(super) struct Fold {
    pub(super) training: Vec<Episode>,
    pub(super) held_out: Vec<Episode>,
}

impl Fold {
    /// The folds that a search can afford, the one that holds out the end first.
    pub(super) fn affordable(episodes: &[Episode], delays: usize) -> Vec<Self> {
        Self::split(episodes, delays, (FOLD_PAIRS / total_pairs(episodes)).max(1))
    }

    /// Folds that hold out every pair once.
    pub(super) fn all(episodes: &[Episode], delays: usize) -> Vec<Self> {
        Self::split(episodes, delays, BLOCKS)
    }

    /// Only a long episode is ever cut, and a held-out piece then keeps `delays` rows of history
    /// from before the cut.
    fn split(episodes: &[Episode], delays: usize, count: usize) -> Vec<Self> {
        let total: usize = episodes.iter().map(|episode| episode.pairs(delays)).sum();
        let fold = |block: usize| {
            let (from, to) = (block * total / BLOCKS, (block + 1) * total / BLOCKS);
            let mut fold = Self { training: Vec::new(), held_out: Vec::new() };
            let mut passed = 0;
            for episode in episodes {
                let pairs = episode.pairs(delays);
                let [start, end] = [from, to].map(|cut| cut.saturating_sub(passed).min(pairs));
                if 2 * pairs > to - from {
                    fold.cut(episode, delays, start..end);
                } else if (from..to).contains(&(passed + pairs / 2)) && pairs > 0 {
                    fold.held_out.push(episode.clone());
                } else {
                    fold.training.push(episode.clone());
                }
                passed += pairs;
            }
            fold
        };
        (0..BLOCKS).rev().map(fold).filter(|fold| !fold.held_out.is_empty()).take(count).collect()
    }

    /// Holds out some of an episode's pairs, which are counted from its first at these `delays`.
    fn cut(&mut self, episode: &Episode, delays: usize, pairs: std::ops::Range<usize>) {
        if pairs.is_empty() {
            return self.training.push(episode.clone());
        }
        self.held_out.push(episode.slice(pairs.start..pairs.end + delays + 1));
        let around = [0..pairs.start + delays + 1, pairs.end + delays..episode.len()];
        let around = around.into_iter().filter(|rows| rows.len() > 1);
        self.training.extend(around.map(|rows| episode.slice(rows)));
    }
}
