//! Which of two candidates is preferred: the more accurate, or of near-equal ones the simpler.

use klift_model::Form;

use super::space::Shape;
use super::trial::Outcome;

/// An error under this share of the hold-still one, for each regressor, is no use to a controller.
const USELESS_ERROR: f64 = 2e-5;
/// A model `e` times as large must lower the error by this share, and by what chance could.
const LEAST_GAIN: f64 = 0.01;
/// Each degree past the second must lower it by this share, since high powers extrapolate badly.
const DEGREE_GAIN: f64 = 0.02;
/// Where a model without delays scores under this, the state is all there, and delays would only
/// stand in for missing features. They must then divide the error by this over that score...
const MEASURED_STATE_SCORE: f64 = 0.08;
/// ...but by no more than this, so that a real hidden state is still found.
const MAX_DELAY_HANDICAP: f64 = 4.0;

/// A candidate with its score.
#[derive(Clone)]
pub(super) struct Entry {
    pub(super) shape: Shape,
    pub(super) outcome: Outcome,
    pub(super) regressors: usize,
    /// What a step costs, in regressors.
    pub(super) size: f64,
}

impl Entry {
    /// Whether it is linear with no dictionary, as the baseline is.
    pub(super) fn is_plain_linear(&self) -> bool {
        let structure = &self.outcome.structure;
        structure.form == Form::Linear && structure.lift.parts.is_empty()
    }
}

/// The order of preference among the entries of one search.
#[derive(Clone, Copy)]
pub(super) struct Preference {
    size_exponent: f64,
    delay_handicap: f64,
}

impl Preference {
    pub(super) fn new(entries: &[Entry], held_out_pairs: usize) -> Self {
        let undelayed = entries.iter().filter(|entry| entry.outcome.structure.delays == 0);
        let undelayed = undelayed.map(|entry| entry.outcome.score).fold(f64::INFINITY, f64::min);
        Self {
            size_exponent: LEAST_GAIN + (held_out_pairs as f64).sqrt().recip(),
            delay_handicap: (MEASURED_STATE_SCORE / undelayed).clamp(1.0, MAX_DELAY_HANDICAP),
        }
    }

    /// An entry's score with its handicaps. The least is preferred.
    pub(super) fn demerit(self, entry: &Entry) -> f64 {
        let Outcome { score, structure, .. } = &entry.outcome;
        let degree = 1.0 + DEGREE_GAIN * entry.shape.degree().saturating_sub(2) as f64;
        degree * self.handicapped(*score, entry.size, structure.delays)
    }

    /// The least demerit that a model of this size could have.
    pub(super) fn bound(self, size: f64, delays: usize) -> f64 {
        self.handicapped(0.0, size, delays)
    }

    fn handicapped(self, score: f64, size: f64, delays: usize) -> f64 {
        let delays = if delays > 0 { self.delay_handicap } else { 1.0 };
        delays * score.hypot(USELESS_ERROR * size) * size.powf(self.size_exponent)
    }

    /// The most preferred of `entries`. If all diverge, it is the smallest.
    pub(super) fn best<'a>(
        self,
        entries: impl IntoIterator<Item = &'a Entry>,
    ) -> Option<&'a Entry> {
        entries.into_iter().min_by(|a, b| self.compare(a, b))
    }

    pub(super) fn compare(self, a: &Entry, b: &Entry) -> std::cmp::Ordering {
        self.demerit(a).total_cmp(&self.demerit(b)).then(a.size.total_cmp(&b.size))
    }
}
