//! The discrete Lyapunov equation.

use crate::doubling::MAX_DOUBLINGS;
use crate::problem::check;
use crate::{Error, Matrix};

/// Solves `P = AᵀPA + Q` for a stable `A`, by summing `Σ (Aᵀ)ᵏQAᵏ` over a horizon that doubles.
#[derive(Clone, Debug)]
pub struct Lyapunov {
    sum: Matrix,
    power: Matrix,
    product: Matrix,
}

impl Lyapunov {
    /// Storage for up to `states` states. Within that size, no method allocates.
    pub fn new(states: usize) -> Self {
        let square = || Matrix::zeros(states, states);
        Self { sum: square(), power: square(), product: square() }
    }

    /// `P`, for a symmetric `q`. Fails with [`Error::Unstable`] unless the powers of `a` vanish.
    pub fn solve(&mut self, a: &Matrix, q: &Matrix) -> Result<&Matrix, Error> {
        self.solve_within(f64::EPSILON, a, q)
    }

    /// Stops when what is left of the sum is below `tolerance` times the whole.
    pub(crate) fn solve_within(
        &mut self,
        tolerance: f64,
        a: &Matrix,
        q: &Matrix,
    ) -> Result<&Matrix, Error> {
        let Self { sum, power, product } = self;
        check("A", a, a.rows(), a.rows())?;
        check("Q", q, a.rows(), a.rows())?;
        sum.copy_from(q);
        power.copy_from(a);
        for _ in 0..MAX_DOUBLINGS {
            product.set_product(&*sum, &*power);
            sum.add_symmetric_product(1.0, power.t(), &*product);
            product.set_product(&*power, &*power);
            std::mem::swap(power, product);
            match power.norm().powi(2) {
                left if left <= tolerance && sum.is_finite() => return Ok(sum),
                left if !left.is_finite() => break,
                _ => {}
            }
        }
        Err(Error::Unstable)
    }
}
