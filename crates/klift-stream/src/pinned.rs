//! Least squares on pinned regressors and a tracked subspace of features.

use klift_core::dense::dot;
use klift_core::{Archive, Error, Matrix};

use crate::succession::Succession;
use crate::{LeastSquares, Rank, RankChange, RankRule, Subspace, Turn, is_usable};

/// The sizes and priors of a [`PinnedLearner`].
#[derive(Clone, Debug, PartialEq)]
pub struct PinnedSettings {
    /// The length of a target.
    pub outputs: usize,
    /// Per pinned regressor, 1 over the prior variance of its coefficients.
    pub pinned_precision: Vec<f64>,
    /// How many of the last pinned regressors are features too, and so have rows in `F`.
    pub pinned_features: usize,
    /// The number `q` of features.
    pub features: usize,
    /// 1 over the prior variance of a tracked direction's coefficients.
    pub feature_precision: f64,
    /// The number `k` of tracked directions.
    pub rank: Rank,
    /// The factor by which the subspace's energy fades per update.
    pub memory: f64,
}

/// The regressors and features at one instant.
#[derive(Clone, Copy, Debug)]
pub struct Point<'a> {
    /// `p`: what is never reduced, such as the state and the input.
    pub pinned: &'a [f64],
    /// `ψ`: what is reduced to its strongest directions.
    pub features: &'a [f64],
}

/// Learns the block-triangular model
///
/// ```text
/// target = Θ·[p; y]        y⁺ = F·y        y = Vᵀψ
/// ```
///
/// in `O(q k + (p + k)³)` time per sample and `O(q k)` memory. `V` is a [`Subspace`], and `Θ` is a
/// [`LeastSquares`] that follows its turns. Sizes are those of the maximum rank, with zeros in
/// the places that are not in use.
#[derive(Clone, Debug)]
pub struct PinnedLearner {
    subspace: Subspace,
    fit: LeastSquares,
    rule: Option<RankRule>,
    /// Where the features, and among them the tracked ones, start in the regressor.
    first_feature: usize,
    first_tracked: usize,
    succession: Succession,
    regressor: Vec<f64>,
    successor: Vec<f64>,
}

impl PinnedLearner {
    /// Starts at `Θ = 0` and `F = 0`.
    pub fn new(settings: PinnedSettings) -> Result<Self, Error> {
        let (first_tracked, max_rank) = (settings.pinned_precision.len(), settings.rank.max());
        let Some(first_feature) = first_tracked.checked_sub(settings.pinned_features) else {
            return Err(Error::invalid("the pinned features", "outnumber the pinned regressors"));
        };
        let subspace =
            Subspace::new(settings.features, settings.rank.start(), max_rank, settings.memory)?;
        let mut precision = settings.pinned_precision;
        precision.resize(first_tracked + max_rank, settings.feature_precision);
        let (size, succession) = (precision.len(), Succession::new(&precision[first_feature..]));
        Ok(Self {
            subspace,
            fit: LeastSquares::new(settings.outputs, precision)?,
            rule: RankRule::new(settings.rank)?,
            first_feature,
            first_tracked,
            succession,
            regressor: vec![0.0; size],
            successor: vec![0.0; size],
        })
    }

    /// `V`.
    pub fn subspace(&self) -> &Subspace {
        &self.subspace
    }

    /// `Θ`, and the evidence for it.
    pub fn fit(&self) -> &LeastSquares {
        &self.fit
    }

    /// `Θ`, to give it a prior value, to ask for a leverage or to move its origin.
    pub fn fit_mut(&mut self) -> &mut LeastSquares {
        &mut self.fit
    }

    /// `F`, on the pinned features followed by the tracked ones.
    pub fn transition(&self) -> &Matrix {
        self.succession.map()
    }

    /// Writes `[p; y]`.
    pub fn regressor(&self, point: Point, regressor: &mut [f64]) {
        let (pinned, tracked) = regressor.split_at_mut(self.first_tracked);
        pinned.copy_from_slice(point.pinned);
        self.subspace.project(point.features, tracked);
    }

    /// Takes the step from `now` to `next`. Returns false, and changes nothing, if it is not finite
    /// or has no weight. Of `next`, only the features count.
    ///
    /// `follow` is told of each turn of the tracked coordinates, for whatever else is kept in them.
    pub fn update(
        &mut self,
        (now, next): (Point, Point),
        target: &[f64],
        weight: f64,
        follow: impl FnMut(&Turn),
    ) -> bool {
        self.subspace.project(now.features, &mut self.regressor[self.first_tracked..]);
        self.learn((now, next), target, weight, follow)
    }

    /// [`update`](Self::update), for a caller that has the `coordinates` `y` of `now` already.
    /// Returns those of `next` in the basis as it then stands, which saves projecting either again.
    pub fn update_from(
        &mut self,
        (now, next): (Point, Point),
        coordinates: &[f64],
        (target, weight): (&[f64], f64),
        follow: impl FnMut(&Turn),
    ) -> Option<&[f64]> {
        self.regressor[self.first_tracked..].copy_from_slice(coordinates);
        let taken = self.learn((now, next), target, weight, follow);
        taken.then(|| &self.successor[self.first_tracked..])
    }

    /// Keeps this share, from 0 to 1, of the weight of all past samples.
    pub fn forget(&mut self, kept: f64) {
        self.fit.forget(kept);
        self.succession.forget(kept);
    }

    /// Shows the state to a checkpoint.
    pub fn archive(&mut self, archive: &mut Archive) {
        self.subspace.archive(archive);
        self.fit.archive(archive);
        self.succession.archive(archive);
        if let Some(rule) = &mut self.rule {
            rule.archive(archive);
        }
    }

    /// Takes a step whose coordinates are in the regressor.
    fn learn(
        &mut self,
        (now, next): (Point, Point),
        target: &[f64],
        weight: f64,
        mut follow: impl FnMut(&Turn),
    ) -> bool {
        let parts = [now.pinned, now.features, next.pinned, next.features, target];
        if !(weight > 0.0 && weight.is_finite() && parts.into_iter().all(is_usable)) {
            return false;
        }
        self.adapt_rank(now.features, weight, &mut follow);
        let (pinned, tracked) = self.regressor.split_at_mut(self.first_tracked);
        pinned.copy_from_slice(now.pinned);
        if let Some(turn) = self.subspace.update(now.features, tracked, weight) {
            self.fit.turn(turn, self.first_tracked);
            self.succession.turn(turn, self.first_tracked - self.first_feature);
            follow(turn);
        }
        let taken = self.fit.update(&self.regressor, target, weight);
        if taken {
            let (pinned, tracked) = self.successor.split_at_mut(self.first_tracked);
            pinned.copy_from_slice(next.pinned);
            self.subspace.project(next.features, tracked);
            let first = self.first_feature;
            self.succession.update(&self.regressor[first..], &self.successor[first..], weight);
        }
        taken
    }

    fn adapt_rank(&mut self, features: &[f64], weight: f64, follow: &mut impl FnMut(&Turn)) {
        let Some(rule) = &mut self.rule else { return };
        let tracked = &self.regressor[self.first_tracked..][..self.subspace.rank()];
        let missed = (dot(features, features) - dot(tracked, tracked)).max(0.0);
        match rule.observe(tracked, missed, weight) {
            RankChange::Keep => return,
            RankChange::Grow => _ = self.subspace.grow(features, tracked),
            RankChange::Shrink(direction) => {
                let turn = self.subspace.shrink(direction);
                self.fit.turn(turn, self.first_tracked);
                self.succession.turn(turn, self.first_tracked - self.first_feature);
                follow(turn);
            }
        }
        self.subspace.project(features, &mut self.regressor[self.first_tracked..]);
    }
}
