//! The reduction that keeps the state whole, and weighs the features by the log.
//!
//! With `z = [v; ψ]`, let `C·[1; v]` be the best linear guess of the features from the variables,
//! and `e` what it misses. `O·e` is how that moves the predicted states. The model is given
//!
//! ```text
//! ψ̂ = C·[1; v] + L·M·e
//! ```
//!
//! in place of `ψ`, where `M·e` are the `k` combinations that leave the least of `O·e` out, over the
//! log, and `L` is the best linear guess of `e` from them. For `O·Tᵀ = UΣVᵀ`, with `TᵀT` the
//! covariance of `e`, they are `M = Σ⁻¹UᵀO` and `L = TᵀV`, cut to `k` singular values.

use klift_core::{Episode, Matrix};
use klift_lift::Basis;
use klift_model::Model;

use super::{decompose, for_each_lifted};
use crate::Error;
use crate::regression::StreamingQr;

/// The steps over which a lifted model's features are followed into its states, unless the rank is
/// higher. A relifted model forgets them after one.
const HORIZON: usize = 32;
/// Singular values below this share of the largest are rounding.
const NEGLIGIBLE: f64 = 1e-10;

/// The entries that are kept whole: the variables, and the invariant states.
pub(super) fn pinned_size(basis: &Basis) -> usize {
    basis.variables().len() + basis.signals().states.iter().filter(|state| state.invariant).count()
}

pub(super) fn check_rank(rank: usize, pinned: usize) -> Result<(), klift_core::Error> {
    if rank >= pinned {
        return Ok(());
    }
    let why = format!(
        "is below the {pinned} numbers of the state and its delays (an angle has two), which are \
         kept whole because a model that drops one cannot feed it back; ask for {pinned} or more"
    );
    Err(klift_core::Error::invalid(format!("a rank of {rank}"), why))
}

/// The weights of the reduced model, and its rank.
pub(super) fn reduce(
    model: &Model,
    episodes: &[Episode],
    rank: usize,
) -> Result<(Matrix, usize), Error> {
    let pinned = pinned_size(model.dictionary().basis());
    check_rank(rank, pinned)?;
    if rank >= model.lifted_size() {
        return Ok((model.parts().weights.clone(), model.lifted_size()));
    }
    let (guess, spread) = split_features(model, episodes)?;
    let effects = effects(model, &spread, HORIZON.max(rank - pinned));
    let svd = decompose(&(&effects * spread.t()))?;
    let kept = svd.rank(NEGLIGIBLE).min(rank - pinned);
    let whitening =
        Matrix::from_fn(kept, effects.rows(), |row, col| svd.u[(col, row)] / svd.values[row]);
    let expansion = spread.t() * &svd.v.block(0..svd.v.rows(), 0..kept);
    let projection = &expansion * &(&whitening * &effects);
    Ok((substitute(model, &(&guess - &(&projection * &guess)), &projection), rank))
}

/// `C` and `T`.
fn split_features(model: &Model, episodes: &[Episode]) -> Result<(Matrix, Matrix), Error> {
    let (first, width) = (first_feature(model), 1 + model.dictionary().size());
    let (mut qr, mut row) = (StreamingQr::new(width, 0), vec![1.0; width]);
    for_each_lifted(model, episodes, |z| {
        row[1..].copy_from_slice(z);
        qr.push(&row, &[]);
    });
    let triangle = qr.finish();
    let (known, features) =
        (triangle.block(0..width, 0..first), triangle.block(0..width, first..width));
    let guess = &decompose(&known)?.pseudo_inverse(NEGLIGIBLE) * &features;
    Ok((guess.transpose(), &features - &(&known * &guess)))
}

/// `O`: the slopes of the states by the features, at each step and under each input feature.
///
/// Each step's rows have the same size over the log, so that neither the first steps nor an unstable
/// model's last ones decide alone.
fn effects(model: &Model, spread: &Matrix, horizon: usize) -> Matrix {
    let (first, size) = (first_feature(model), model.dictionary().size());
    let mut effects = Matrix::zeros(0, 1 + size - first);
    let mut append = |blocks: Vec<Matrix>| {
        let length = blocks.iter().map(|block| (block * spread.t()).norm()).fold(0.0, f64::hypot);
        for block in blocks.into_iter().filter(|block| block.max_abs() > 0.0 && length.is_normal())
        {
            (block * length.recip()).iter_rows().for_each(|row| effects.push_row(row));
        }
    };
    let Some(matrices) = model.lifted_matrices() else {
        let weights = &model.parts().weights;
        let block = |start| weights.block(0..weights.rows(), start + first..start + 1 + size);
        append((0..weights.cols()).step_by(1 + size).map(block).collect());
        return effects;
    };
    let mut readout = state_readout(model);
    for _ in 0..horizon {
        let maps = std::iter::once(&matrices.a).chain(&matrices.couplings);
        let slopes = |map: &Matrix| &readout * map.view(0..map.rows(), first - 1..size);
        append(maps.map(slopes).collect());
        readout = &readout * &matrices.a;
        readout *= readout.max_abs().max(f64::MIN_POSITIVE).recip();
    }
    effects
}

/// Picks the present states from the vector of the lifted matrices.
fn state_readout(model: &Model) -> Matrix {
    let variables = model.dictionary().basis().variables();
    let present = variables.partition_point(|variable| variable.lag == 0);
    let entries: Vec<usize> =
        (0..present).chain(model.dictionary().size()..model.lifted_size()).collect();
    Matrix::from_fn(entries.len(), model.lifted_size(), |row, col| f64::from(col == entries[row]))
}

/// The weights that read `ψ̂ = by_variables·[1; v] + by_features·ψ` wherever they read `ψ`.
fn substitute(model: &Model, by_variables: &Matrix, by_features: &Matrix) -> Matrix {
    let (first, width) = (first_feature(model), 1 + model.dictionary().size());
    let (increments, mut weights) =
        (model.dictionary().basis().increments().len(), model.parts().weights.clone());
    for row in 0..weights.rows() {
        // A feature's row is a change, so the feature itself is carried over beside the weights.
        let carried = row.checked_sub(increments).map(|feature| first + feature);
        carried.inspect(|&col| weights[(row, col)] += 1.0);
        for block in weights.row_mut(row).chunks_exact_mut(width) {
            let (of_variables, of_features) = block.split_at_mut(first);
            let slopes = of_features.to_vec();
            by_variables.add_applied_transposed(1.0, &slopes, of_variables);
            by_features.apply_transposed(&slopes, of_features);
        }
        carried.inspect(|&col| weights[(row, col)] -= 1.0);
    }
    weights
}

/// Where the features start in `[1; z]`.
fn first_feature(model: &Model) -> usize {
    1 + model.dictionary().basis().variables().len()
}
