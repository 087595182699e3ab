//! A log's pairs of rows, cut into shares for threads.
//!
//! The cut depends on the log alone, and results are merged in order, so any number of threads
//! gives the same bits.

use std::ops::Range;

use klift_core::Episode;

const LARGEST_SHARE: usize = 1 << 15;

/// Some rows of an episode, each of which begins a pair.
pub(super) type Span<'a> = (&'a Episode, Range<usize>);

/// At least one share, and all of near-equal size.
pub(super) fn shares(episodes: &[Episode], delays: usize) -> Vec<Vec<Span<'_>>> {
    let pairs: usize = episodes.iter().map(|episode| episode.pairs(delays)).sum();
    let size = pairs.div_ceil(pairs.div_ceil(LARGEST_SHARE).max(1));
    let (mut shares, mut share, mut room) = (Vec::new(), Vec::new(), size);
    for episode in episodes {
        let mut rows = delays..episode.pairs(0);
        while !rows.is_empty() {
            if room == 0 {
                shares.push(std::mem::take(&mut share));
                room = size;
            }
            let taken = rows.len().min(room);
            share.push((episode, rows.start..rows.start + taken));
            (rows.start, room) = (rows.start + taken, room - taken);
        }
    }
    shares.push(share);
    shares
}
