//! Single steps towards the solution, for loops whose model keeps changing.

use klift_core::dense::Lu;

use crate::problem::check;
use crate::{Error, Lyapunov, Matrix, Problem};

/// Storage for steps of value iteration and of Kleinman's method, which never allocate.
///
/// A step that fails leaves `p` and `k` as they were. The weights are taken to be symmetric, and a
/// problem whose shapes do not agree panics.
///
/// ```
/// use klift_riccati::{Iteration, Matrix, Problem};
///
/// let one = || Matrix::identity(1);
/// let problem = Problem::new(one(), one(), one(), one());
/// let (mut iteration, mut p, mut k) = (Iteration::new(1, 1), one(), one());
/// for _ in 0..5 {
///     iteration.kleinman_step(&problem, &mut p, &mut k)?;
/// }
/// assert!((k[(0, 0)] - 0.618_033_989).abs() < 1e-9);
/// # Ok::<(), klift_riccati::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Iteration {
    greedy: Greedy,
    closed_loop: Matrix,
    cost: Matrix,
    product: Matrix,
    lyapunov: Lyapunov,
}

impl Iteration {
    /// Storage for up to this many states and inputs.
    pub fn new(states: usize, inputs: usize) -> Self {
        Self {
            greedy: Greedy {
                gain: Matrix::zeros(inputs, states),
                sensitivity: Matrix::zeros(inputs, states),
                curvature: Matrix::zeros(inputs, inputs),
                factors: Lu::new(inputs),
            },
            closed_loop: Matrix::zeros(states, states),
            cost: Matrix::zeros(states, states),
            product: Matrix::zeros(states.max(inputs), states),
            lyapunov: Lyapunov::new(states),
        }
    }

    /// Sets `K` to the best gain for `P`, and then `P` to the cost of one more tick under that gain.
    ///
    /// It converges linearly, from any positive definite `P`, and needs no stabilising gain. This
    /// form, `P = Q + KᵀRK − SK − KᵀSᵀ + (A − BK)ᵀP(A − BK)`, keeps `P` positive under rounding.
    pub fn value_step(
        &mut self,
        problem: &Problem,
        p: &mut Matrix,
        k: &mut Matrix,
    ) -> Result<(), Error> {
        self.greedy.improve(problem, p)?;
        close(problem, &self.greedy.gain, &mut self.closed_loop);
        stage_cost(problem, &self.greedy.gain, &mut self.product, &mut self.cost);
        self.product.set_product(&*p, &self.closed_loop);
        self.cost.add_symmetric_product(1.0, self.closed_loop.t(), &self.product);
        check("P", &self.cost, p.rows(), p.cols())?;
        p.copy_from(&self.cost);
        k.copy_from(&self.greedy.gain);
        Ok(())
    }

    /// Sets `P` to the cost of following `K` for ever, and then `K` to the best gain for that `P`.
    ///
    /// It converges quadratically, but fails with [`Error::Unstable`] unless `K` is stabilising.
    pub fn kleinman_step(
        &mut self,
        problem: &Problem,
        p: &mut Matrix,
        k: &mut Matrix,
    ) -> Result<(), Error> {
        close(problem, k, &mut self.closed_loop);
        stage_cost(problem, k, &mut self.product, &mut self.cost);
        let cost_to_go = self.lyapunov.solve(&self.closed_loop, &self.cost)?;
        self.greedy.improve(problem, cost_to_go)?;
        close(problem, &self.greedy.gain, &mut self.closed_loop);
        p.copy_from(cost_to_go);
        k.copy_from(&self.greedy.gain);
        Ok(())
    }

    /// `A − BK`, after a step that succeeded.
    pub fn closed_loop(&self) -> &Matrix {
        &self.closed_loop
    }

    /// `R + BᵀPB` in factors, for the `P` from which a step that succeeded found its gain. Gains on
    /// other signals, such as feed-forward terms, are solved with it too.
    pub fn curvature(&self) -> &Lu {
        &self.greedy.factors
    }
}

/// The gain that minimises one stage cost plus a given cost to go.
#[derive(Clone, Debug)]
struct Greedy {
    gain: Matrix,
    /// `BᵀP`.
    sensitivity: Matrix,
    curvature: Matrix,
    factors: Lu,
}

impl Greedy {
    /// `K = (R + BᵀPB)⁻¹(BᵀPA + Sᵀ)`.
    fn improve(&mut self, Problem { a, b, r, s, .. }: &Problem, p: &Matrix) -> Result<(), Error> {
        self.sensitivity.set_product(b.t(), p);
        self.curvature.copy_from(r);
        self.curvature.add_symmetric_product(1.0, &self.sensitivity, b);
        check("R + BᵀPB", &self.curvature, b.cols(), b.cols())?;
        self.factors.factor(&self.curvature).map_err(|_| Error::SingularInput)?;
        match s {
            Some(s) => self.gain.copy_from(s.t()),
            None => self.gain.set_zeros(b.cols(), b.rows()),
        }
        self.gain.add_product(1.0, &self.sensitivity, a);
        self.factors.solve_matrix(&mut self.gain);
        check("K", &self.gain, b.cols(), b.rows())
    }
}

/// `A − BK`.
fn close(problem: &Problem, k: &Matrix, closed_loop: &mut Matrix) {
    closed_loop.copy_from(&problem.a);
    closed_loop.add_product(-1.0, &problem.b, k);
}

/// `Q + KᵀRK − SK − KᵀSᵀ`.
fn stage_cost(problem: &Problem, k: &Matrix, product: &mut Matrix, cost: &mut Matrix) {
    cost.copy_from(&problem.q);
    if let Some(s) = &problem.s {
        cost.add_product(-2.0, s, k);
        cost.symmetrise();
    }
    product.set_product(&problem.r, k);
    cost.add_symmetric_product(1.0, k.t(), &*product);
}
