//! The multi-step loss as a function of a plain vector, for an optimiser.

use klift_model::{Model, Parts};

use super::coordinates::Coordinates;
use super::tape::{Gradients, Tape};
use super::windows::Tile;

/// The logarithm of a run's mean loss, for the models around a starting one. The start is the origin.
pub(super) struct Objective {
    start: Model,
    coordinates: Coordinates,
    gradients: Gradients,
    tape: Tape,
    penalties: Vec<f64>,
}

impl Objective {
    /// `weights` are those of the [`Tape`].
    pub(super) fn new(start: &Model, coordinates: Coordinates, weights: Vec<f64>) -> Self {
        Self {
            gradients: Gradients { weights: coordinates.new_gradient(), layers: Vec::new() },
            tape: Tape::new(start, weights),
            penalties: Vec::new(),
            start: start.clone(),
            coordinates,
        }
    }

    /// Adds `Σ penaltyᵢ·weightᵢ²` over the first moving weights. Beside a logarithm, a ridge keeps
    /// its strength however small the loss is.
    pub(super) fn with_penalties(self, penalties: Vec<f64>) -> Self {
        Self { penalties, ..self }
    }

    /// The length of a point.
    pub(super) fn len(&self) -> usize {
        self.coordinates.len()
    }

    /// The model at `point`, unless that is not finite.
    pub(super) fn model(&self, point: &[f64]) -> Option<Model> {
        let weights = self.coordinates.weights(point);
        Model::new(Parts { weights, ..self.start.parts().clone() }).ok()
    }

    /// The logarithm of the mean loss of `model`, with no penalty.
    pub(super) fn loss(&mut self, model: &Model, tiles: &[Tile]) -> f64 {
        (tiles.iter().map(|tile| self.tape.record(model, tile)).sum::<f64>() / runs(tiles)).ln()
    }

    /// Returns the loss at `point` and writes its gradient, unless either is not finite.
    pub(super) fn evaluate(
        &mut self,
        point: &[f64],
        tiles: &[Tile],
        gradient: &mut [f64],
    ) -> Option<f64> {
        let model = self.model(point)?;
        let mut loss = 0.0;
        for tile in tiles {
            loss += self.tape.record(&model, tile);
            self.tape.pull_back(&model, tile, &mut self.gradients);
        }
        self.gradients.weights.take(gradient);
        gradient.iter_mut().for_each(|slope| *slope /= loss);
        let mut value = (loss / runs(tiles)).ln();
        let moving = self.coordinates.moving(&model.parts().weights);
        for ((slope, penalty), weight) in gradient.iter_mut().zip(&self.penalties).zip(moving) {
            value += penalty * weight * weight;
            *slope += 2.0 * penalty * weight;
        }
        self.coordinates.pull_back(gradient);
        (value + gradient.iter().sum::<f64>()).is_finite().then_some(value)
    }
}

fn runs(tiles: &[Tile]) -> f64 {
    tiles.iter().map(|tile| tile.runs).sum::<usize>() as f64
}

/// About how many multiplications one step of `model` takes, and what else it does in like units.
pub(super) fn step_cost(model: &Model, columns: usize) -> usize {
    const PER_ENTRY: usize = 16;
    const PER_STEP: usize = 64;
    let (dictionary, rows) = (model.dictionary(), model.parts().weights.rows());
    let features = if model.form().is_lifted() { 0 } else { dictionary.cost() };
    (rows + 2) * columns + features + PER_ENTRY * dictionary.size() + PER_STEP
}
