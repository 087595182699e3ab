//! The matrices of the dense workloads: the peers' own, or drawn like them.

use klift_core::{Matrix, Signals};
use klift_riccati::spectral_radius;
use rand::{RngExt, SeedableRng};
use rand_distr::{Distribution, StandardNormal};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::Value;

use crate::{Result, Sources};

impl Sources {
    /// The matrix or row under `key` in a workload's file, if there is a folder of them.
    pub(crate) fn stored(&self, workload: &str, key: &str) -> Result<Option<Matrix>> {
        let Some(folder) = &self.problems else { return Ok(None) };
        let path = folder.join(format!("{workload}.json"));
        let named = |error: &dyn std::error::Error| format!("{}: {error}", path.display());
        let text = std::fs::read_to_string(&path).map_err(|error| named(&error))?;
        let file: Value = serde_json::from_str(&text).map_err(|error| named(&error))?;
        let rows =
            if file[key][0].is_array() { file[key].clone() } else { [file[key].clone()].into() };
        let rows: Vec<Vec<f64>> = serde_json::from_value(rows).map_err(|error| named(&error))?;
        Ok(Some(Matrix::from_rows(&rows)))
    }

    /// `A` and `B` of a system that moves little in one tick, with this spectral `radius`.
    pub(crate) fn system(
        &self,
        workload: &str,
        [states, inputs]: [usize; 2],
        radius: f64,
    ) -> Result<[Matrix; 2]> {
        if let (Some(a), Some(b)) = (self.stored(workload, "a")?, self.stored(workload, "b")?) {
            return Ok([a, b]);
        }
        let mut a = normal(states, states) * (0.1 / (states as f64).sqrt());
        a.add_diagonal(1.0);
        a *= radius / spectral_radius(&a)?;
        Ok([a, normal(states, inputs) * 0.1])
    }
}

/// Standard normal entries, seeded by the shape.
pub(crate) fn normal(rows: usize, cols: usize) -> Matrix {
    let mut random = generator(rows, cols);
    Matrix::from_fn(rows, cols, |_, _| StandardNormal.sample(&mut random))
}

/// Entries that are uniform within ±1, seeded by the shape.
pub(crate) fn uniform(rows: usize, cols: usize) -> Matrix {
    let mut random = generator(rows, cols);
    Matrix::from_fn(rows, cols, |_, _| random.random_range(-1.0..1.0))
}

fn generator(rows: usize, cols: usize) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64((rows + cols) as u64)
}

/// States `z0, z1, …` and inputs `u0, u1, …`.
pub(crate) fn numbered_signals(states: usize, inputs: usize) -> Signals {
    let names = |letter: char, count| (0..count).map(move |index| format!("{letter}{index}"));
    Signals::new(names('z', states), names('u', inputs), 1.0)
}
