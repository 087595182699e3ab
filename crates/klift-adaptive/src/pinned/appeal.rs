//! Telling a noisier machine from a changed one.

use klift_core::Archive;

use super::noise::Noise;
use super::smooth;

/// The fresh models get this many steps to show that they predict better.
const MIN_STEPS: usize = 6;
/// An alarm is final after this many steps, or once they leave only this share of the mean square.
const MAX_STEPS: usize = 50;
const EXPLAINED: f64 = 0.02;
/// Residuals that are correlated by more than this from step to step are no noise, but a load or a
/// change that is still being learned.
const MAX_CORRELATION: f64 = 0.7;
/// The noise has risen if it is this many times the variance that was allowed for.
const RISEN: f64 = 2.0;

/// What has become of an alarm.
#[derive(Clone, Copy, Debug)]
pub(super) enum Verdict {
    Pending,
    Upheld,
    /// It was noise, of this mean square.
    Overturned(f64),
}

/// An alarm cannot wait to learn whether the machine has changed or has only become noisier. So it
/// acts at once, while the *former* model goes on predicting beside those that start afresh. If its
/// residuals stay large and erratic, and yet no fresh model does better, no change explains them.
#[derive(Clone, Debug)]
pub(super) struct Appeal {
    steps: usize,
    /// Smoothed from zero: 1; the former model's residual times its previous one, and times itself;
    /// and the squared residual of each fresh model.
    means: [f64; 5],
    previous: Vec<f64>,
}

impl Appeal {
    pub(super) fn new(states: usize) -> Self {
        Self { steps: 0, means: [0.0; 5], previous: vec![0.0; states] }
    }

    pub(super) fn open(&mut self) {
        self.steps = 0;
        self.means.fill(0.0);
        self.previous.fill(0.0);
    }

    /// Takes a step's residuals: the former model's, and those of the two fresh ones.
    pub(super) fn hear(&mut self, former: &[f64], fresh: [&[f64]; 2], noise: &Noise) -> Verdict {
        let [own, learned, fallback] =
            [former, fresh[0], fresh[1]].map(|residual| noise.product(residual, residual));
        let lagged = noise.product(former, &self.previous);
        smooth(&mut self.means, &[1.0, lagged, own, learned, fallback]);
        self.previous.copy_from_slice(former);
        self.steps = MAX_STEPS.min(self.steps + 1);

        let [passed, lagged, own, learned, fallback] = self.means;
        let best = learned.min(fallback);
        let is_noise =
            own <= best && lagged < MAX_CORRELATION * own && own > RISEN * noise.marked_variance();
        if is_noise && self.steps >= MIN_STEPS {
            Verdict::Overturned(own / passed)
        } else if self.steps == MAX_STEPS || best < EXPLAINED * own {
            Verdict::Upheld
        } else {
            Verdict::Pending
        }
    }

    pub(super) fn archive(&mut self, archive: &mut Archive) {
        archive.count("appeal steps", &mut self.steps, MAX_STEPS);
        archive.numbers("appeal means", &mut self.means);
        archive.numbers("appeal residual", &mut self.previous);
    }
}
