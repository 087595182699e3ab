//! Contraction in the norm of a cost to go.

use klift_core::dense::{Cholesky, SymmetricEigen};

use crate::problem::check;
use crate::{Error, Matrix};

/// Measures closed loops in the norm `‖x‖_P = √(xᵀPx)`, without allocating.
#[derive(Clone, Debug)]
pub struct Contraction {
    cholesky: Cholesky,
    eigen: SymmetricEigen,
    whitened: Matrix,
    gram: Matrix,
}

impl Contraction {
    /// Storage for up to `states` states.
    pub fn new(states: usize) -> Self {
        Self {
            cholesky: Cholesky::new(states),
            eigen: SymmetricEigen::new(states),
            whitened: Matrix::zeros(states, states),
            gram: Matrix::zeros(states, states),
        }
    }

    /// The least `γ` with `CᵀPC ⪯ γ²P`, so that `‖Cx‖_P ≤ γ‖x‖_P` for every `x`.
    ///
    /// It is never below the spectral radius, and certifies nothing unless it is below 1.
    pub fn factor(&mut self, closed_loop: &Matrix, p: &Matrix) -> Result<f64, Error> {
        let states = p.rows();
        check("P", p, states, states)?;
        check("the closed loop", closed_loop, states, states)?;
        // With P = LLᵀ, γ is the 2-norm of L⁻¹CᵀL.
        self.cholesky.factor(p).map_err(|_| Error::NotANorm)?;
        self.whitened.set_product(closed_loop.t(), self.cholesky.lower());
        self.cholesky.solve_lower_matrix(&mut self.whitened);
        self.gram.set_zeros(states, states);
        self.gram.add_symmetric_product(1.0, self.whitened.t(), &self.whitened);
        root_of_largest_eigenvalue(&mut self.eigen, &self.gram)
    }

    /// `√λmax(P)`: the largest `‖w‖_P` of a vector `w` of Euclidean length 1.
    pub fn stretch(&mut self, p: &Matrix) -> Result<f64, Error> {
        check("P", p, p.rows(), p.rows())?;
        root_of_largest_eigenvalue(&mut self.eigen, p)
    }

    /// `P` in factors, after [`factor`](Self::factor) has succeeded.
    pub(super) fn into_cholesky(self) -> Cholesky {
        self.cholesky
    }
}

fn root_of_largest_eigenvalue(eigen: &mut SymmetricEigen, matrix: &Matrix) -> Result<f64, Error> {
    eigen.factor_values(matrix).map_err(|_| Error::NotANorm)?;
    Ok(eigen.values().first().map_or(0.0, |largest| largest.max(0.0).sqrt()))
}
