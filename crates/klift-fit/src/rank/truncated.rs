//! The paper's reduction: the truncated singular value decomposition.

use klift_core::dense::axpy;
use klift_core::{Episode, Matrix, System};
use klift_linalg::{Svd, spectral_radius};
use klift_model::{Form, Model};

use super::{decompose, for_each_lifted};
use crate::Error;

/// How the rank of a [`TruncatedSvd`] is chosen. Each rule takes the least rank that meets it, with
/// `δ_K = ‖K − K_r‖₂` and `δ_B = ‖B − B_r‖₂`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RankRule {
    /// This one, or the full rank if that is lower.
    Fixed(usize),
    /// `δ_K` and `δ_B` are at most this.
    Tolerance(f64),
    /// They are at most this, and `K_r` is stable: the paper's Proposition 2.
    Stable(f64),
    /// `δ_K + δ_B·gain < (1 − γ)/2`: the paper's section 5.4.
    Margin {
        /// The contraction `γ` that the closed loop is designed for.
        gamma: f64,
        /// The 2-norm of the feedback gain. If it is infinite, `B` is kept whole.
        gain: f64,
    },
}

impl RankRule {
    pub(super) fn validate(self) -> Result<(), klift_core::Error> {
        let (what, why) = match self {
            Self::Fixed(0) => ("the rank", "must be at least 1"),
            Self::Tolerance(error) | Self::Stable(error) if error.is_nan() || error < 0.0 => {
                ("the rank's tolerance", "must be 0 or more")
            }
            Self::Margin { gamma, gain } if !((0.0..1.0).contains(&gamma) && gain >= 0.0) => (
                "the rank's margin",
                "needs a contraction from 0 to below 1, and a gain of 0 or more",
            ),
            _ => return Ok(()),
        };
        Err(klift_core::Error::invalid(what, why))
    }
}

/// The nearest matrices of each rank to those of `z⁺ = K z + B u`, in the 2-norm.
#[derive(Clone, Debug)]
pub struct TruncatedSvd {
    k: Svd,
    b: Svd,
}

impl TruncatedSvd {
    /// Decomposes the square `k`, and `b`, which has as many rows.
    pub fn new(k: &Matrix, b: &Matrix) -> Result<Self, Error> {
        klift_core::Error::check_size("columns of K", k.rows(), k.cols())?;
        klift_core::Error::check_size("rows of B", k.rows(), b.rows())?;
        Ok(Self { k: decompose(k)?, b: decompose(b)? })
    }

    /// `K_r` and `B_r`.
    pub fn truncate(&self, rank: usize) -> [Matrix; 2] {
        [&self.k, &self.b].map(|svd| {
            let rank = rank.min(svd.values.len());
            let left =
                Matrix::from_fn(svd.u.rows(), rank, |row, col| svd.u[(row, col)] * svd.values[col]);
            &left * svd.v.view(0..svd.v.rows(), 0..rank).t()
        })
    }

    /// `δ_K` and `δ_B`, which are the first singular values that this rank drops.
    pub fn errors(&self, rank: usize) -> [f64; 2] {
        [&self.k, &self.b].map(|svd| svd.values.get(rank).copied().unwrap_or(0.0))
    }

    /// The rank that `rule` chooses. Only [`RankRule::Stable`] can find none.
    pub fn rank(&self, rule: RankRule) -> Result<usize, Error> {
        rule.validate()?;
        let full = self.k.values.len();
        let is_stable = |rank| spectral_radius(&self.truncate(rank)[0]).is_ok_and(|rho| rho < 1.0);
        let meets = |&rank: &usize| {
            let [of_k, of_b] = self.errors(rank);
            match rule {
                RankRule::Fixed(fixed) => rank == fixed.min(full),
                RankRule::Tolerance(error) => of_k.max(of_b) <= error,
                RankRule::Stable(error) => of_k.max(of_b) <= error && is_stable(rank),
                RankRule::Margin { gamma, gain } => {
                    of_k + if of_b > 0.0 { of_b * gain } else { 0.0 } < (1.0 - gamma) / 2.0
                }
            }
        };
        (1..=full).find(meets).ok_or_else(|| {
            let why = "within that tolerance is stable, not even the full one; use \
                       svd:tolerance=ERROR, or a plain rank";
            klift_core::Error::invalid("no rank", why).into()
        })
    }
}

pub(super) fn check_shape(form: Form, delays: usize) -> Result<(), klift_core::Error> {
    if form == Form::Linear && delays == 0 {
        return Ok(());
    }
    let why = "is for the linear form without delays; a plain rank, as in 8, suits every model";
    Err(klift_core::Error::invalid("the truncated SVD", why))
}

/// The weights of the truncated model, and its rank. `K` acts on the distance from the log's mean,
/// where the prediction is kept. Invariant states only add up their changes, and are no part of it.
pub(super) fn reduce(
    model: &Model,
    episodes: &[Episode],
    rule: RankRule,
) -> Result<(Matrix, usize), Error> {
    check_shape(model.form(), model.delays())?;
    let (size, mut weights) = (model.dictionary().size(), model.parts().weights.clone());
    let matrices = model.lifted_matrices().expect("a linear model has matrices");
    let (k, b) =
        (matrices.a.block(0..size, 0..size), matrices.b.block(0..size, 0..matrices.b.cols()));
    let svd = TruncatedSvd::new(&k, &b)?;
    let rank = svd.rank(rule)?;
    let [low_k, low_b] = svd.truncate(rank);
    let (mut mean, change) = (vec![0.0; size], &low_k - &k);
    let pairs: usize = episodes.iter().map(|episode| episode.pairs(0)).sum();
    for_each_lifted(model, episodes, |z| axpy(&mut mean, 1.0 / pairs as f64, z));
    for (entry, row) in weight_rows(model).enumerate() {
        let row = weights.row_mut(row);
        row[0] -= klift_core::dense::dot(change.row(entry), &mean);
        axpy(&mut row[1..=size], 1.0, change.row(entry));
        for (drive, &value) in low_b.row(entry).iter().enumerate() {
            row[(1 + drive) * (1 + size)] = value;
        }
    }
    Ok((weights, rank + model.lifted_size() - size))
}

/// Without delays, the row of `W` that moves each entry of the lifted vector.
fn weight_rows(model: &Model) -> impl Iterator<Item = usize> {
    let increments = model.dictionary().basis().increments();
    let is_invariant =
        move |row| matches!(increments.get(row), Some(klift_lift::Source::Change(_)));
    (0..model.parts().weights.rows()).filter(move |&row| !is_invariant(row))
}
