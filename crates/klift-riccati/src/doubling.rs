//! The structure-preserving doubling algorithm.

use klift_core::dense::{Breakdown, Lu};

use crate::{Error, Matrix, Problem};

/// The longest horizon is 2 to this power. A mode that has not decayed by then is as good as on the
/// unit circle, and much later rounding alone would move it off.
pub(crate) const MAX_DOUBLINGS: usize = 36;

/// On an unweighted mode of the unit circle a shift fades only linearly, and rounding takes over near
/// the square root of the precision. The quietest step then stands, if it changed less than this.
const STALLED_CHANGE: f64 = 1e-6;

/// Where value iteration ends.
pub(crate) struct Limit {
    pub(crate) p: Matrix,
    /// Whether the closed loop was seen to decay.
    pub(crate) decays: bool,
    pub(crate) doublings: usize,
}

/// The limit of value iteration from `P = shift·I`, with the horizon doubled at each step.
///
/// A positive shift makes a singular `R` harmless, and reveals unstable modes that `Q` does not see.
pub(crate) fn double(problem: &Problem, shift: f64) -> Result<Limit, Error> {
    let mut horizon = Horizon::first_step(problem, shift)?;
    let (mut was_settled, mut least_change, mut best) = (false, STALLED_CHANGE, None);
    for doublings in 1..=MAX_DOUBLINGS {
        let Some(change) = horizon.double() else { break };
        let size = horizon.h.norm() + shift;
        let decays = horizon.a.norm().powi(2) <= f64::EPSILON;
        let is_settled = change <= f64::EPSILON * size;
        let limit = || {
            let mut p = horizon.h.clone();
            p.add_diagonal(shift);
            Limit { p, decays, doublings }
        };
        // Settling means little while the horizon is shorter than a chain of delays.
        if decays || (is_settled && was_settled && 1 << doublings > 2 * problem.a.rows() as u64) {
            return Ok(limit());
        }
        if shift > 0.0 && change < least_change * size {
            (least_change, best) = (change / size, Some(limit()));
        }
        was_settled = is_settled;
    }
    best.ok_or(Error::NoSolution)
}

/// The map `Y ↦ H + AᵀY(I + GY)⁻¹A` from a terminal cost to the cost to go, with `Y = P − shift·I`.
struct Horizon {
    a: Matrix,
    g: Reach,
    h: Matrix,
    lu: Lu,
    /// `W⁻¹A`, where `W = I + GH`.
    closed: Matrix,
    product: Matrix,
    spare: Matrix,
}

/// `G`: how cheaply the inputs move the state within the horizon.
enum Reach {
    /// `G = UV`. Its rank starts at the number of inputs and doubles, and while it is low a step
    /// takes a third of the work.
    Thin {
        u: Matrix,
        v: Matrix,
    },
    Full(Matrix),
}

impl Horizon {
    fn first_step(problem: &Problem, shift: f64) -> Result<Self, Error> {
        let (mut a, b) = (problem.a.clone(), &problem.b);
        let (mut h, mut r) = (problem.q.clone(), problem.r.clone());
        let mut s = problem.s.clone().unwrap_or_else(|| Matrix::zeros(b.rows(), b.cols()));
        if shift > 0.0 {
            h.add_symmetric_product(shift, a.t(), &a);
            h.add_diagonal(-shift);
            r.add_symmetric_product(shift, b.t(), b);
            s.add_product(shift, a.t(), b);
        }
        // Completing the square in the input removes the cross term.
        let mut lu = Lu::new(b.cols());
        lu.factor(&r).map_err(|_| Error::SingularInput)?;
        let (mut gain, mut reach) = (s.transpose(), b.transpose());
        lu.solve_matrix(&mut gain);
        lu.solve_matrix(&mut reach);
        a.add_product(-1.0, b, &gain);
        h.add_symmetric_product(-1.0, &s, &gain);
        let [closed, product, spare] = Default::default();
        Ok(Self { a, g: Reach::Thin { u: b.clone(), v: reach }, h, lu, closed, product, spare })
    }

    /// Composes the map with itself, and returns how far `H` moved:
    /// `G += AW⁻¹GAᵀ`, `H += AᵀHW⁻¹A` and `A = AW⁻¹A`.
    fn double(&mut self) -> Option<f64> {
        self.double_reach().ok()?;
        let Self { a, h, closed, product, spare, .. } = self;
        product.set_product(&*h, &*closed);
        spare.set_zeros(a.rows(), a.rows());
        spare.add_symmetric_product(1.0, a.t(), &*product);
        *h += spare;
        product.set_product(&*a, &*closed);
        std::mem::swap(a, product);
        Some(spare.norm()).filter(|change| change.is_finite())
    }

    /// Updates `G`, and finds `W⁻¹A` on the way.
    fn double_reach(&mut self) -> Result<(), Breakdown> {
        let Self { a, g, h, lu, closed, product, spare } = self;
        if let Reach::Thin { u, v } = g
            && 2 * u.cols() > u.rows()
        {
            let mut full = Matrix::zeros(u.rows(), u.rows());
            full.add_symmetric_product(1.0, &*u, &*v);
            *g = Reach::Full(full);
        }
        closed.copy_from(&*a);
        match g {
            Reach::Full(g) => {
                product.set_product(&*g, &*h);
                product.add_diagonal(1.0);
                lu.factor(&*product)?;
                lu.solve_matrix(closed);
                spare.copy_from(&*g);
                lu.solve_matrix(spare);
                product.set_product(&*a, &*spare);
                g.add_symmetric_product(1.0, &*product, a.t());
            }
            Reach::Thin { u, v } => {
                // By Woodbury's identity, W⁻¹G = UZ and W⁻¹ = I − UZH, for Z = (I + VHU)⁻¹V.
                product.set_product(&*v, &(&*h * &*u));
                product.add_diagonal(1.0);
                lu.factor(&*product)?;
                let mut z = v.clone();
                lu.solve_matrix(&mut z);
                closed.add_product(-1.0, &*u, &(&z * &*h * &*a));
                let mut wider = Matrix::zeros(u.rows(), 2 * u.cols());
                wider.set_block(0, 0, &*u);
                wider.set_block(0, u.cols(), &(&*a * &*u));
                *u = wider;
                (&z * a.t()).iter_rows().for_each(|row| v.push_row(row));
            }
        }
        Ok(())
    }
}
