//! The multi-step loss as a function of a plain vector, for an optimiser.

use klift_core::dense::axpy;
use klift_core::lanes::WeightGradient;
use klift_lift::Term;
use klift_model::{Model, Parts};

use super::coordinates::{Column, Coordinates, Samples, is_linear};
use super::tape::{Gradients, Tape};
use super::windows::{Errors, Tile};

/// Enough to keep a short log from being fitted by large weights that cancel.
pub(super) const DEFAULT_RIDGE: f64 = 0.1;

/// The logarithm of a run's mean loss, for the models around a starting one.
///
/// A point holds the [`Coordinates`] of `W`, and then how far each network weight has moved, if
/// those are being learned. The start is the origin.
pub(super) struct Objective {
    start: Model,
    coordinates: Coordinates,
    /// The networks' weights at the start, layer after layer.
    networks: Vec<f64>,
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
            networks: Vec::new(),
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

    /// Lets the weights of the dictionary's networks move too.
    pub(super) fn with_networks(mut self) -> Self {
        for term in self.start.dictionary().terms() {
            let Term::Network { arguments, layers } = term else { continue };
            let mut inputs = arguments.clone();
            for layer in layers {
                let entries = std::iter::once(0).chain(inputs.iter().map(|entry| 1 + entry));
                let columns = entries.map(|entry| (0, entry)).collect();
                self.gradients.layers.push(WeightGradient::new(layer.len(), columns));
                self.networks.extend(layer.iter().flatten());
                inputs = (0..layer.len()).collect();
            }
        }
        self
    }

    /// The length of a point.
    pub(super) fn len(&self) -> usize {
        self.coordinates.len() + self.networks.len()
    }

    /// The model at `point`, unless that is not finite.
    pub(super) fn model(&self, point: &[f64]) -> Option<Model> {
        let (of_weights, of_networks) = point.split_at(self.coordinates.len());
        let Parts { dictionary, lift, saturation, logged, .. } = self.start.parts();
        let dictionary = if of_networks.is_empty() {
            dictionary.clone()
        } else {
            let mut networks = self.networks.clone();
            axpy(&mut networks, 1.0, of_networks);
            dictionary.with_network_weights(&networks).ok()?
        };
        let (lift, saturation, logged) = (lift.clone(), saturation.clone(), logged.clone());
        let weights = self.coordinates.weights(of_weights);
        Model::new(Parts { dictionary, lift, weights, saturation, logged, ..*self.start.parts() })
            .ok()
    }

    /// Returns the value at `point` and writes its gradient, unless either is not finite.
    pub(super) fn evaluate(
        &mut self,
        point: &[f64],
        tiles: &[Tile],
        gradient: &mut [f64],
    ) -> Option<f64> {
        let model = self.model(point)?;
        let mut loss = f64::MIN_POSITIVE;
        for tile in tiles {
            loss += self.tape.record(&model, tile);
            self.tape.pull_back(&model, tile, &mut self.gradients);
        }
        let mut rest = &mut *gradient;
        for part in std::iter::once(&mut self.gradients.weights).chain(&mut self.gradients.layers) {
            rest = part.take(rest);
        }
        gradient.iter_mut().for_each(|slope| *slope /= loss);
        let mut value = (loss / Tile::count_runs(tiles)).ln();
        let moving = self.coordinates.moving(&model.parts().weights);
        for ((slope, penalty), weight) in gradient.iter_mut().zip(&self.penalties).zip(moving) {
            value += penalty * weight * weight;
            *slope += 2.0 * penalty * weight;
        }
        self.coordinates.pull_back(&mut gradient[..self.coordinates.len()]);
        (value + gradient.iter().sum::<f64>()).is_finite().then_some(value)
    }
}

/// A `ridge` on the increments' weights in the `columns` that are not linear. A weight counts as 1
/// if its term alone is as large as the state's change in one of the `ticks`.
pub(super) fn penalties(
    model: &Model,
    columns: &[Column],
    samples: &Samples,
    ticks: &Errors,
    ridge: f64,
) -> Vec<f64> {
    let movements = ticks.movements(model);
    let size =
        |&column: &Column| if is_linear(model, column) { 0.0 } else { samples.mean_square(column) };
    let sizes: Vec<f64> = columns.iter().map(size).collect();
    let row = |&moved: &f64| {
        let factor = if moved > 0.0 { ridge / (moved * movements.len() as f64) } else { 0.0 };
        sizes.iter().map(move |size| factor * size)
    };
    movements.iter().flat_map(row).collect()
}

/// About how many multiplications one step of `model` takes, and what else it does in like units.
pub(super) fn step_cost(model: &Model, columns: usize) -> usize {
    const PER_ENTRY: usize = 16;
    const PER_STEP: usize = 64;
    let (dictionary, rows) = (model.dictionary(), model.parts().weights.rows());
    let features = if model.form().is_lifted() { 0 } else { dictionary.cost() };
    (rows + 2) * columns + features + PER_ENTRY * dictionary.size() + PER_STEP
}

#[cfg(test)]
mod tests {
    use klift_core::System;
    use klift_core::dense::{dot, norm};
    use klift_model::Form;
    use klift_plants::{Pendulum, Plant};

    use super::super::coordinates::used_columns;
    use super::super::windows::Windows;
    use super::*;
    use crate::{Structure, least_squares};

    /// Compares the gradient with a central difference, along the gradient's own part in `W` and in
    /// each network layer. With `latent` errors only `W` is compared, since their target is frozen.
    fn check(form: Form, latent: bool) {
        let plant = Pendulum::default();
        let mut excitation = plant.excitation().episodes(30).steps(8);
        excitation.noise.sensor = 0.1;
        let log = excitation.record(&plant, 0).unwrap();
        let lift = "deep:3(omega)+poly:2@0+deep:2".parse().unwrap();
        let structure = Structure { lift, delays: 1, nonlinear_ridge: 0.1, ..Structure::new(form) };
        let model = least_squares(&plant.describe(), &log, &structure).unwrap().model;
        let windows = Windows::new(&log, 1, 6, 100);
        let (errors, samples) = (windows.errors(&model), Samples::new(&model, &log));
        let (mut weights, rows) = (errors.even_weights(&model), model.parts().weights.rows());
        weights.resize(if latent { rows } else { weights.len() }, 0.1);
        let columns = used_columns(&model);
        let penalties = penalties(&model, &columns, &samples, &errors, 1.0);
        let coordinates = Coordinates::new(&model, columns, &samples, |_| 0.1, vec![0.1; rows]);
        let mut lengths = vec![coordinates.len()];
        for term in model.dictionary().terms().iter().filter(|_| !latent) {
            if let Term::Network { layers, .. } = term {
                lengths.extend(layers.iter().map(|layer| layer.len() * layer[0].len()));
            }
        }
        let objective = Objective::new(&model, coordinates, weights);
        let mut objective = objective.with_penalties(penalties).with_networks();
        let (tiles, origin) = (windows.tiles(&model), vec![0.0; objective.len()]);
        let (mut gradient, mut unused, mut first) = (origin.clone(), origin.clone(), 0);
        objective.evaluate(&origin, &tiles, &mut gradient).unwrap();
        for len in lengths {
            let part = &gradient[first..first + len];
            let step = 1e-3 / norm(part).max(0.1) / norm(part);
            let [ahead, behind] = [step, -step].map(|step| {
                let mut point = origin.clone();
                axpy(&mut point[first..first + len], step, part);
                objective.evaluate(&point, &tiles, &mut unused).unwrap()
            });
            let ratio = (ahead - behind) / (2.0 * step * dot(part, part));
            assert!((ratio - 1.0).abs() < 0.01, "{form}, from {first}: {ratio}");
            first += len;
        }
    }

    #[test]
    fn the_gradient_of_weights_and_networks_matches_finite_differences() {
        for form in [Form::Linear, Form::Bilinear, Form::Relifted] {
            check(form, false);
            check(form, true);
        }
    }
}
