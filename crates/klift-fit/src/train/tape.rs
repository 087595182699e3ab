//! A model's rollout along a tile of runs, recorded so that its loss can be pulled back.
//!
//! A run's error is `E = mean over steps of Σ weightᵣ·errorᵣ²`, where `r` goes over the rows of
//! `W`. An increment's error is that of its sum so far, which is the error of its state. A
//! feature's error is against the lift of the measured state, and no gradient goes through that
//! target. The loss is `K·ln(1 + E/K)`, so that a run that goes astray does not drown the others.

use klift_core::lanes::{WeightGradient, vectorize};
use klift_core::{LANES, Lanes};
use klift_lift::LayerUse;
use klift_model::{Model, Step};

use super::windows::{DIVERGED, Tile};

/// `K`. Well under it, as for any run that beats holding still, the loss is `E` itself.
const KNEE: f32 = 10.0;

/// The gradients of `W`, and of each network layer if those are being learned.
pub(super) struct Gradients {
    pub(super) weights: WeightGradient,
    pub(super) layers: Vec<WeightGradient>,
}

pub(super) struct Tape {
    /// The weight of each increment's error, and then of each feature's if those count.
    weights: Vec<f64>,
    sizes: Sizes,
    /// `z` at the start and after every step.
    lifted: Vec<Lanes>,
    /// What `W` added at every step.
    changes: Vec<Lanes>,
    /// Half the slope of `E` along each error, at every step.
    slopes: Vec<Lanes>,
    /// Twice the slope of each run's loss along its `E`.
    gains: Lanes,
    /// Going forward, the measured `z` and the errors. Going back, two adjoints.
    carried: Vec<Lanes>,
    sums: Vec<Lanes>,
    by_changes: Vec<Lanes>,
    work: Vec<Lanes>,
}

#[derive(Clone, Copy)]
struct Sizes {
    lifted: usize,
    variables: usize,
    factors: usize,
    increments: usize,
    rows: usize,
}

impl Tape {
    /// A tape for models of the shape of `model`.
    pub(super) fn new(model: &Model, weights: Vec<f64>) -> Self {
        let basis = model.dictionary().basis();
        let sizes = Sizes {
            lifted: model.dictionary().size(),
            variables: basis.variables().len(),
            factors: model.parts().input_lift.size(basis.signals().drive_len()),
            increments: basis.increments().len(),
            rows: model.parts().weights.rows(),
        };
        Self {
            carried: vec![Lanes::ZERO; sizes.lifted],
            sums: vec![Lanes::ZERO; weights.len()],
            by_changes: vec![Lanes::ZERO; sizes.rows],
            work: vec![Lanes::ZERO; model.work_len()],
            lifted: Vec::new(),
            changes: Vec::new(),
            slopes: Vec::new(),
            gains: Lanes::ZERO,
            weights,
            sizes,
        }
    }

    /// The logarithm of the mean loss of a run.
    pub(super) fn loss(&mut self, model: &Model, tiles: &[Tile]) -> f64 {
        let sum: f64 = tiles.iter().map(|tile| self.record(model, tile)).sum();
        (sum / Tile::count_runs(tiles)).ln()
    }

    /// Rolls `model` along `tile`, and returns the sum of the runs' losses.
    pub(super) fn record(&mut self, model: &Model, tile: &Tile) -> f64 {
        self.lifted.resize((tile.steps() + 1) * self.sizes.lifted, Lanes::ZERO);
        self.changes.resize(tile.steps() * self.sizes.rows, Lanes::ZERO);
        self.slopes.resize(tile.steps() * self.weights.len(), Lanes::ZERO);
        let errors = vectorize(
            #[inline(always)]
            |_| self.roll(model, tile),
        );
        let limit = DIVERGED.powi(2) as f32;
        for lane in 0..LANES {
            self.gains[lane] = if errors[lane] < limit {
                2.0 / (1.0 + errors[lane] / KNEE)
            } else {
                // A diverged run has a fixed loss, and its infinities must not reach the gradient.
                let recorded = [&mut self.lifted, &mut self.changes, &mut self.slopes];
                recorded.into_iter().flatten().for_each(|value| value[lane] = 0.0);
                0.0
            };
        }
        let loss = |error: &f32| f64::from(KNEE) * f64::from(error.min(limit) / KNEE).ln_1p();
        errors.0[..tile.runs].iter().map(loss).sum()
    }

    /// Returns each run's `E`.
    #[inline(always)]
    fn roll(&mut self, model: &Model, tile: &Tile) -> Lanes {
        let Sizes { lifted, variables, factors, increments, rows } = self.sizes;
        let (basis, counted) = (model.dictionary().basis(), self.weights.len());
        let (measured, errors) = (&mut self.carried, &mut self.sums);
        measured[..variables].copy_from_slice(&tile.variables);
        complete(model, measured, &mut self.work);
        self.lifted[..lifted].copy_from_slice(measured);
        errors.fill(Lanes::ZERO);
        let mut total = Lanes::ZERO;
        for (step, &share) in tile.shares.iter().enumerate() {
            let factors = &tile.factors[step * factors..][..factors];
            let truth = &tile.increments[step * increments..][..increments];
            self.lifted.copy_within(step * lifted..(step + 1) * lifted, (step + 1) * lifted);
            let z = &mut self.lifted[(step + 1) * lifted..][..lifted];
            let changes = &mut self.changes[step * rows..][..rows];
            model.advance(factors, z, changes, &mut self.work);
            for row in 0..increments {
                errors[row] += changes[row] - truth[row];
            }
            if counted > increments {
                let drive = &factors[..basis.signals().drive_len()];
                basis.advance(truth, drive, measured, &mut self.work);
                complete(model, measured, &mut self.work);
                for (error, entry) in errors[increments..].iter_mut().zip(variables..) {
                    *error = z[entry] - measured[entry];
                }
            }
            let slopes = self.slopes[step * counted..].iter_mut();
            for ((slope, &error), &weight) in slopes.zip(&*errors).zip(&self.weights) {
                *slope = error * share * weight;
                total += *slope * error;
            }
        }
        total
    }

    /// Adds the gradient of the loss that was last [recorded](Self::record).
    pub(super) fn pull_back(&mut self, model: &Model, tile: &Tile, gradients: &mut Gradients) {
        vectorize(
            #[inline(always)]
            |_| self.unroll(model, tile, gradients),
        );
    }

    #[inline(always)]
    fn unroll(&mut self, model: &Model, tile: &Tile, gradients: &mut Gradients) {
        let Sizes { lifted, variables, factors, increments, rows } = self.sizes;
        let (counted, learns_layers) = (self.weights.len(), !gradients.layers.is_empty());
        let mut visit = |used: LayerUse<Lanes>| {
            if let Some(gradient) = gradients.layers.get_mut(used.layer) {
                gradient.add(&[], used.inputs, used.adjoint);
            }
        };
        let (adjoint, later) = (&mut self.carried, &mut self.sums);
        adjoint.fill(Lanes::ZERO);
        later.fill(Lanes::ZERO);
        for index in (0..tile.steps()).rev() {
            let slopes = &self.slopes[index * counted..][..counted];
            // An increment is in its own step's error, and in that of every later step.
            for (later, &slope) in later[..increments].iter_mut().zip(slopes) {
                *later += slope * self.gains;
            }
            self.by_changes[..increments].copy_from_slice(&later[..increments]);
            self.by_changes[increments..].fill(Lanes::ZERO);
            for (adjoint, &slope) in adjoint[variables..].iter_mut().zip(&slopes[increments..]) {
                *adjoint += slope * self.gains;
            }
            let step = Step {
                factors: &tile.factors[index * factors..][..factors],
                before: &self.lifted[index * lifted..][..lifted],
                changes: &self.changes[index * rows..][..rows],
                after: &self.lifted[(index + 1) * lifted..][..lifted],
            };
            model.pull_back(step, adjoint, &mut self.by_changes, &mut self.work, &mut visit);
            gradients.weights.add(step.factors, step.before, &self.by_changes);
        }
        if learns_layers {
            model.pull_back_features(&self.lifted[..lifted], adjoint, &mut self.work, &mut visit);
        }
    }
}

/// Compiled once for each instruction set, and not at each use.
#[inline(never)]
fn complete(model: &Model, z: &mut [Lanes], work: &mut [Lanes]) {
    vectorize(
        #[inline(always)]
        |_| model.complete(z, work),
    );
}
