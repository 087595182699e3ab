//! `klift.StreamingLearner`.

use klift_core::Matrix;
use klift_stream::{PinnedLearner, PinnedSettings, Point, Rank};
use numpy::PyArray1;
use pyo3::prelude::*;

use crate::arguments::{Given, count};
use crate::arrays::{Array1, Array2, to_array, vector};
use crate::error::value_error;
use crate::job;

/// The most entries in any one of the learner's matrices.
const MAX_ENTRIES: usize = 25_000_000;

/// Learns `target = coefficients · [regressor; y]` and `y⁺ = transition · y`, one sample at a time.
///
/// `y = basisᵀ · features` are the `rank` strongest directions of a feature vector that may be far
/// longer. With no features this is recursive least squares. `rank` is a number, or a pair
/// `(least, most)` to adapt within. `ridge` pulls the coefficients to 0, and is never forgotten.
/// Each update keeps the share `forgetting` of the weight of past samples.
#[pyclass(module = "klift")]
pub(crate) struct StreamingLearner {
    learner: PinnedLearner,
    regressors: usize,
    features: usize,
    forgetting: f64,
}

#[pymethods]
impl StreamingLearner {
    #[new]
    #[pyo3(signature = (regressors, outputs, *, features=None, rank=None, ridge=1e-6, forgetting=1.0))]
    fn new(
        regressors: Given,
        outputs: Given,
        features: Given,
        rank: Given,
        ridge: f64,
        forgetting: f64,
    ) -> PyResult<Self> {
        let size = |name, given| count::<usize>(name, given).map(Option::unwrap_or_default);
        let (regressors, outputs) = (size("regressors", regressors)?, size("outputs", outputs)?);
        let features = size("features", features)?;
        let rank = match rank.and_then(|rank| rank.extract::<[usize; 2]>().ok()) {
            Some([least, most]) => Rank::between(least, most),
            None => Rank::Fixed(count("rank", rank)?.unwrap_or(features)),
        };
        let width = regressors.saturating_add(rank.max()).max(1);
        if width.saturating_mul(width.max(outputs).max(features)) > MAX_ENTRIES {
            let why = "entries in a matrix; use fewer regressors or a lower rank";
            return Err(value_error(format!("the learner would have over {MAX_ENTRIES} {why}")));
        }
        if !(forgetting > 0.0 && forgetting <= 1.0 && ridge > 0.0) {
            return Err(value_error("`forgetting` must lie in (0, 1], and `ridge` above 0"));
        }
        let settings = PinnedSettings {
            outputs,
            pinned_precision: vec![ridge; regressors],
            pinned_features: 0,
            features,
            feature_precision: ridge,
            rank,
            memory: forgetting,
        };
        let learner = PinnedLearner::new(settings).map_err(value_error)?;
        Ok(Self { learner, regressors, features, forgetting })
    }

    /// Takes one sample. A learner with features needs them now and one step later.
    ///
    /// Returns False, and changes nothing, if the sample is not finite or has no weight.
    #[pyo3(signature = (regressor, target, *, features=None, next_features=None, weight=1.0))]
    fn update(
        &mut self,
        regressor: &Bound<PyAny>,
        target: &Bound<PyAny>,
        features: Given,
        next_features: Given,
        weight: f64,
    ) -> PyResult<bool> {
        let pinned = &vector("regressor", regressor, self.regressors)?;
        let target = vector("target", target, self.learner.fit().coefficients().rows())?;
        let now = Point { pinned, features: &self.read("features", features)? };
        let next = Point { pinned, features: &self.read("next_features", next_features)? };
        job::brief(regressor.py(), || {
            let taken = self.learner.update((now, next), &target, weight, |_| {});
            if taken && self.forgetting < 1.0 {
                self.learner.forget(self.forgetting);
            }
            taken
        })
    }

    /// The target that it expects.
    #[pyo3(signature = (regressor, *, features=None))]
    fn predict<'py>(
        &self,
        regressor: &Bound<'py, PyAny>,
        features: Given,
    ) -> PyResult<Array1<'py>> {
        let pinned = &vector("regressor", regressor, self.regressors)?;
        let coefficients = self.learner.fit().coefficients();
        let (mut full, mut target) =
            (vec![0.0; coefficients.cols()], vec![0.0; coefficients.rows()]);
        self.learner
            .regressor(Point { pinned, features: &self.read("features", features)? }, &mut full);
        coefficients.apply(&full, &mut target);
        Ok(PyArray1::from_vec(regressor.py(), target))
    }

    /// How many directions it tracks now.
    #[getter]
    fn rank(&self) -> usize {
        self.learner.subspace().rank()
    }

    /// A row per output, and a column per regressor and then per tracked direction.
    #[getter]
    fn coefficients<'py>(&self, py: Python<'py>) -> PyResult<Array2<'py>> {
        let all = self.learner.fit().coefficients();
        to_array(py, &all.block(0..all.rows(), 0..self.regressors + self.rank()))
    }

    /// The tracked directions, as orthonormal columns.
    #[getter]
    fn basis<'py>(&self, py: Python<'py>) -> PyResult<Array2<'py>> {
        let entry = |feature: usize, index| self.learner.subspace().direction(index)[feature];
        to_array(py, &Matrix::from_fn(self.features, self.rank(), entry))
    }

    /// The map from `y` to its next value.
    #[getter]
    fn transition<'py>(&self, py: Python<'py>) -> PyResult<Array2<'py>> {
        to_array(py, &self.learner.transition().block(0..self.rank(), 0..self.rank()))
    }
}

impl StreamingLearner {
    fn read(&self, name: &str, features: Given) -> PyResult<Vec<f64>> {
        match features {
            Some(features) => vector(name, features, self.features),
            None if self.features == 0 => Ok(Vec::new()),
            None => {
                Err(value_error(format!("`{name}` is required, of shape ({},)", self.features)))
            }
        }
    }
}
