//! A log without its units.
//!
//! A search and a refinement both amplify the last bit of their data, which a change of units or
//! of origin alters. So they see each signal standardised and rounded to a grid far below its
//! movements, on which such logs are the very same numbers.

use klift_core::{Episode, Logged, Matrix, Real, Signals};
use klift_lift::{Basis, Dictionary, Family, Scale, Scaling, Spec};
use klift_model::{Model, Parts};

use crate::sample::movement;
use crate::{Error, Errors};

/// The grid, in deviations or radians, unless a state moves less in a tick than this many of it.
const GRID: f64 = 1.0 / (1 << 18) as f64;
const GRID_STEPS_IN_TICK: f64 = 4096.0;

/// A sample of a log, as the search sees it.
pub(super) struct Standard {
    pub(super) signals: Signals,
    pub(super) episodes: Vec<Episode>,
    pub(super) logged: Logged,
    /// The scaling of a model of these episodes.
    pub(super) scaling: Scaling,
    /// That of the same model in physical units, unless the episodes have kept theirs.
    physical: Option<Scaling>,
}

impl Standard {
    /// Standardises `episodes` by `physical`, unless `lift` has a user's function, which needs units.
    pub(super) fn new(
        signals: &Signals,
        episodes: &[Episode],
        mut physical: Scaling,
        lift: Option<&Spec>,
    ) -> Self {
        let of = |episodes: Vec<Episode>, scaling, physical| {
            let logged = Logged::of(signals, &episodes);
            Self { signals: signals.clone(), episodes, logged, scaling, physical }
        };
        if lift
            .iter()
            .flat_map(|lift| &lift.parts)
            .any(|part| matches!(part.family, Family::Function(_)))
        {
            return of(episodes.to_vec(), physical, None);
        }
        let mut scaling = Scaling::identity(signals);
        for index in (0..signals.states.len()).filter(|&index| signals.states[index].angle) {
            let scale = f64::from(physical.states[index].scale as f32);
            scaling.states[index] = Scale { centre: 0.0, scale };
            physical.states[index] = scaling.states[index];
        }
        let grid = |index| grid(signals, episodes, index, physical.states[index]);
        let grids: Vec<f64> = (0..signals.states.len()).map(grid).collect();
        let standardise = |episode: &Episode| {
            let (states, drives) = (episode.states(), episode.drives());
            let states = Matrix::from_fn(states.rows(), states.cols(), |row, col| {
                let (value, state) = (states[(row, col)], &signals.states[col]);
                let origin = if state.invariant { states[(0, col)] } else { 0.0 };
                let value = if state.angle {
                    value.wrap_angle()
                } else {
                    physical.states[col].apply(value - origin)
                };
                snap(value, grids[col])
            });
            let drives = Matrix::from_fn(drives.rows(), drives.cols(), |row, col| {
                snap(physical.drives[col].apply(drives[(row, col)]), GRID)
            });
            Episode::new(states, drives).map(|standard| standard.with_label(episode.label()))
        };
        of(episodes.iter().flat_map(standardise).collect(), scaling, Some(physical))
    }

    /// A model of these episodes, in physical units.
    pub(super) fn restore_model(&self, model: Model) -> Result<Model, Error> {
        let Some(physical) = self.physical.clone() else { return Ok(model) };
        let (basis, terms) = (model.dictionary().basis(), model.dictionary().terms().to_vec());
        let basis = Basis::new(self.signals.clone(), physical, basis.delays(), basis.angles())?;
        let dictionary = Dictionary::from_terms(basis, terms, &[])?;
        Ok(Model::new(Parts { dictionary, logged: None, ..model.parts().clone() })?)
    }

    /// Errors on these episodes, in physical units.
    pub(super) fn restore_errors(&self, mut errors: Errors) -> Errors {
        let Some(physical) = &self.physical else { return errors };
        let units =
            physical.states.iter().zip(&self.scaling.states).map(|(a, b)| a.scale / b.scale);
        for values in [&mut errors.overall[..], errors.by_step.as_mut_slice()] {
            values.iter_mut().zip(units.clone().cycle()).for_each(|(value, unit)| *value *= unit);
        }
        errors
    }
}

/// The grid of one state. It is a power of two, so that its own last bit does not matter.
fn grid(signals: &Signals, episodes: &[Episode], index: usize, physical: Scale) -> f64 {
    let state = &signals.states[index];
    let tick =
        movement(signals, episodes, index, 1) / if state.angle { 1.0 } else { physical.scale };
    let fine = (tick / GRID_STEPS_IN_TICK).log2().floor().exp2();
    if fine.is_normal() { fine.min(GRID) } else { GRID }
}

fn snap(value: f64, grid: f64) -> f64 {
    (value / grid).round() * grid
}
