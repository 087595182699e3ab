//! Recursive least squares whose uncertainty cannot wind up.

use klift_core::dense::{Cholesky, axpy, dot};
use klift_core::{Archive, Error, Matrix};

use crate::{Turn, check_positive, is_usable};

/// Fits `target ≈ Θ·regressor`, one weighted sample at a time.
///
/// ```text
/// S += w f fᵀ        Θ += w (target − Θf) ((S + H₀)⁻¹ f)ᵀ
/// ```
///
/// Until something is [forgotten](Self::forget), `Θ` is exactly the weighted ridge solution with
/// the diagonal penalty `H₀` about its initial value. Forgetting shrinks `S` and never `H₀`, so the
/// gain stays bounded however long a direction goes unexcited, and `Θ` keeps its value there.
#[derive(Clone, Debug)]
pub struct LeastSquares {
    belief: Belief,
    /// The belief at the mark, if it `is_marked`.
    marked: Belief,
    is_marked: bool,
    /// Of `S + H₀`, unless `stale`.
    factor: Cholesky,
    stale: bool,
    floored: Matrix,
    gain: Vec<f64>,
}

/// `Θ`, `S` and `H₀`.
#[derive(Clone, Debug)]
struct Belief {
    coefficients: Matrix,
    information: Matrix,
    floor: Vec<f64>,
    /// By how much `H₀` has been divided.
    looseness: f64,
}

impl Belief {
    fn copy_from(&mut self, other: &Self) {
        self.coefficients.copy_from(&other.coefficients);
        self.information.copy_from(&other.information);
        self.floor.copy_from_slice(&other.floor);
        self.looseness = other.looseness;
    }

    fn subtract(&mut self, index: usize, weights: &[f64]) {
        for output in 0..self.coefficients.rows() {
            let row = self.coefficients.row_mut(output);
            let coefficient = row[index];
            axpy(&mut row[..weights.len()], coefficient, weights);
        }
        for (earlier, weight) in weights.iter().enumerate() {
            let (earlier, row) = self.information.two_rows_mut(earlier, index);
            axpy(row, -weight, earlier);
        }
        for row in 0..self.floor.len() {
            let row = self.information.row_mut(row);
            row[index] -= dot(&row[..weights.len()], weights);
        }
    }

    fn archive(&mut self, archive: &mut Archive) {
        archive.numbers("coefficients", self.coefficients.as_mut_slice());
        archive.numbers("information", self.information.as_mut_slice());
        archive.numbers("prior precision", &mut self.floor);
        archive.number("prior looseness", &mut self.looseness);
    }
}

impl LeastSquares {
    /// Starts at `Θ = 0`. `precision` is the diagonal of `H₀`, one entry per regressor: when a
    /// sample's weight is 1 over its variance, it is 1 over a coefficient's prior variance.
    pub fn new(outputs: usize, precision: Vec<f64>) -> Result<Self, Error> {
        precision.iter().try_for_each(|&entry| check_positive("a prior precision", entry))?;
        let size = precision.len();
        let belief = Belief {
            coefficients: Matrix::zeros(outputs, size),
            information: Matrix::zeros(size, size),
            floor: precision,
            looseness: 1.0,
        };
        Ok(Self {
            marked: belief.clone(),
            belief,
            is_marked: false,
            factor: Cholesky::new(size),
            stale: true,
            floored: Matrix::zeros(size, size),
            gain: vec![0.0; size],
        })
    }

    /// `Θ`, with a row per output.
    pub fn coefficients(&self) -> &Matrix {
        &self.belief.coefficients
    }

    /// One output's row of `Θ`, to give it a prior value.
    pub fn coefficients_mut(&mut self, output: usize) -> &mut [f64] {
        self.belief.coefficients.row_mut(output)
    }

    /// `fᵀ(S + H₀)⁻¹f`: the variance of a prediction at `regressor` that is due to doubt about `Θ`.
    pub fn leverage(&mut self, regressor: &[f64]) -> f64 {
        self.refresh();
        self.gain.copy_from_slice(regressor);
        self.factor.solve_lower(&mut self.gain);
        dot(&self.gain, &self.gain)
    }

    /// The part of the [leverage](Self::leverage) that is due to the prior, and not to past noise.
    pub fn prior_leverage(&mut self, regressor: &[f64]) -> f64 {
        self.refresh();
        self.gain.copy_from_slice(regressor);
        self.factor.solve(&mut self.gain);
        self.gain.iter().zip(&self.belief.floor).map(|(gain, floor)| gain * floor * gain).sum()
    }

    /// Divides `H₀` by `factor`, for when the coefficients prove larger than it allowed for. It never
    /// falls below a millionth of what it was at the start.
    pub fn loosen(&mut self, factor: f64) {
        const MAX_LOOSENESS: f64 = 1e6;
        let factor = factor.max(1.0).min(MAX_LOOSENESS / self.belief.looseness);
        self.belief.looseness *= factor;
        self.belief.floor.iter_mut().for_each(|floor| *floor /= factor);
        self.stale = true;
    }

    /// Takes a sample. Returns false, and changes nothing, if it is not finite or has no weight.
    pub fn update(&mut self, regressor: &[f64], target: &[f64], weight: f64) -> bool {
        assert_eq!(
            target.len(),
            self.belief.coefficients.rows(),
            "a target needs one entry per output"
        );
        if !(weight > 0.0 && (weight * dot(regressor, regressor)).is_finite() && is_usable(target))
        {
            return false;
        }
        for (row, entry) in regressor.iter().enumerate() {
            axpy(self.belief.information.row_mut(row), weight * entry, regressor);
        }
        self.stale = true;
        self.refresh();
        self.gain.copy_from_slice(regressor);
        self.factor.solve(&mut self.gain);
        for (output, target) in target.iter().enumerate() {
            let row = self.belief.coefficients.row_mut(output);
            axpy(row, weight * (target - dot(row, regressor)), &self.gain);
        }
        true
    }

    /// Keeps this share, from 0 to 1, of the weight of all past samples.
    pub fn forget(&mut self, kept: f64) {
        self.belief.information *= kept;
        self.stale = true;
    }

    /// Keeps a copy of all that is known now, which follows every change of the regressors.
    pub fn mark(&mut self) {
        self.marked.copy_from(&self.belief);
        self.is_marked = true;
    }

    /// `Θ` as it was at the [mark](Self::mark), if there is one.
    pub fn marked(&self) -> Option<&Matrix> {
        self.is_marked.then_some(&self.marked.coefficients)
    }

    /// Drops the mark.
    pub fn unmark(&mut self) {
        self.is_marked = false;
    }

    /// Undoes all learning, forgetting and loosening since the mark, if there is one, and drops it.
    pub fn revert(&mut self) {
        if std::mem::take(&mut self.is_marked) {
            self.belief.copy_from(&self.marked);
            self.stale = true;
        }
    }

    /// Follows a [`Subspace`](crate::Subspace) whose coordinates are the regressors from `first` on.
    pub fn turn(&mut self, turn: &Turn, first: usize) {
        for belief in self.held() {
            turn.apply_to_columns(&mut belief.coefficients, first);
            turn.apply_to_both(&mut belief.information, first);
        }
        self.stale = true;
    }

    /// Replaces the regressor at `index` by itself minus `Σ weights[j]·regressor[j]` over earlier
    /// ones. No prediction changes, and nothing that was learned is lost.
    pub fn subtract(&mut self, index: usize, weights: &[f64]) {
        assert!(weights.len() <= index, "only earlier regressors can be subtracted");
        self.held().for_each(|belief| belief.subtract(index, weights));
        self.stale = true;
    }

    /// Shows the state to a checkpoint.
    pub fn archive(&mut self, archive: &mut Archive) {
        archive.flag("marked", &mut self.is_marked);
        self.belief.archive(archive);
        self.marked.archive(archive);
        self.stale = true;
    }

    fn held(&mut self) -> impl Iterator<Item = &mut Belief> {
        std::iter::once(&mut self.belief).chain(self.is_marked.then_some(&mut self.marked))
    }

    fn refresh(&mut self) {
        // Once S dwarfs H₀ by the precision of f64, rounding can make the sum indefinite. Then the
        // old evidence fades until H₀ counts again.
        const FADE: f64 = 1e-3;
        // Enough to take the largest number to the smallest.
        const MAX_FADES: usize = 220;
        for _ in 0..MAX_FADES {
            if !self.stale {
                break;
            }
            self.floored.as_mut_slice().copy_from_slice(self.belief.information.as_slice());
            for (index, floor) in self.belief.floor.iter().enumerate() {
                self.floored[(index, index)] += floor;
            }
            self.stale = self.factor.factor(&self.floored).is_err();
            if self.stale {
                let faded = |entry: f64| if entry.is_finite() { entry * FADE } else { 0.0 };
                self.belief
                    .information
                    .as_mut_slice()
                    .iter_mut()
                    .for_each(|entry| *entry = faded(*entry));
            }
        }
    }
}
