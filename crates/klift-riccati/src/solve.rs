//! The whole solution: balance, double, refine, and name the cause of any failure.

use crate::balance::Balanced;
use crate::doubling::{Limit, double};
use crate::modes::{CIRCLE_WIDTH, culprit, harmless_lasting_modes};
use crate::{
    Error, Iteration, Lyapunov, Matrix, Mode, Problem, spectral_radius, undetectable_mode,
    unstabilisable_mode,
};

/// A relative residual this small is not worth a Newton step.
const REFINED_RESIDUAL: f64 = 1e-14;

/// A relative residual above this, after refinement, is no solution.
const ACCEPTED_RESIDUAL: f64 = 1e-8;

/// Newton's method needs one or two steps after doubling, and more only after a poor start.
const MAX_NEWTON_STEPS: usize = 12;

/// A Newton correction is itself tiny, so it needs only this relative accuracy.
const CORRECTION_TOLERANCE: f64 = 1e-4;

/// Rounding acts as an input of about `1e-8`, which shows only after some `2²⁶` ticks.
const TRUSTED_DOUBLINGS: usize = 20;

/// A solution of the Riccati equation.
#[derive(Clone, Debug, PartialEq)]
pub struct Solution {
    /// The cost to go is `xᵀPx`. Exactly symmetric.
    pub p: Matrix,
    /// The best input is `u = −Kx`.
    pub k: Matrix,
    /// `A − BK`.
    pub closed_loop: Matrix,
    /// Whether every mode of the closed loop decays. Only [`lqr`] ever returns `false`.
    pub stabilising: bool,
    /// The Frobenius norm of the equation's residual, over that of `P`.
    pub residual: f64,
    /// How often the horizon was doubled.
    pub doublings: usize,
}

/// The stabilising solution, for any symmetric weights, indefinite ones included.
pub fn solve(problem: &Problem) -> Result<Solution, Error> {
    problem.validate()?;
    let solution = maximal_solution(problem)?;
    if solution.stabilising {
        return Ok(solution);
    }
    Err(match unstabilisable_mode(&problem.a, &problem.b)? {
        Some(mode) => Error::NotStabilisable(mode),
        None => undetectable_mode(&problem.a, &problem.q)?
            .map_or(Error::NoSolution, Error::NotDetectable),
    })
}

/// The linear-quadratic regulator: like [`solve`], but for a controller.
///
/// It refuses weights that make any cost negative. A mode on the unit circle that the cost does not
/// see, such as an unweighted position, is left to drift, and [`Solution::stabilising`] is false.
pub fn lqr(problem: &Problem) -> Result<Solution, Error> {
    problem.validate()?;
    problem.check_convex()?;
    maximal_solution(problem)
}

/// The regulator of `(A/γ, B/γ)`, whose closed loop satisfies `(A − BK)ᵀP(A − BK) ⪯ γ²P`.
///
/// For a decay `rate` per second, `γ = exp(−rate·dt)`.
pub fn lqr_with_decay(problem: &Problem, gamma: f64) -> Result<Solution, Error> {
    if !(gamma > 0.0 && gamma <= 1.0) {
        return Err(Error::NotContractive(gamma));
    }
    let (a, b) = (&problem.a * gamma.recip(), &problem.b * gamma.recip());
    match lqr(&Problem { a, b, ..problem.clone() }) {
        Ok(solution) => Ok(Solution {
            stabilising: solution.stabilising || gamma < 1.0 - CIRCLE_WIDTH,
            closed_loop: solution.closed_loop * gamma,
            ..solution
        }),
        Err(Error::NotStabilisable(mode)) => {
            Err(Error::NotStabilisable(Mode { eigenvalue: mode.eigenvalue * gamma, ..mode }))
        }
        Err(error) => Err(error),
    }
}

/// The solution whose closed loop has no mode outside the unit circle.
fn maximal_solution(problem: &Problem) -> Result<Solution, Error> {
    let balanced = Balanced::new(problem);
    let attempt = |shift| finish(problem, &balanced, double(&balanced.problem, shift)?);
    // Unshifted doubling is the more accurate where it works. In balanced units, 1 is a fair cost.
    attempt(0.0).or_else(|_| attempt(balanced.problem.q.max_abs().max(1.0))).map_err(|error| {
        match culprit(&balanced) {
            Some(mode) => Error::NotStabilisable(mode),
            _ if error == Error::SingularInput => error,
            _ => Error::NoSolution,
        }
    })
}

/// Refines and checks a limit, and puts it in the original units.
fn finish(problem: &Problem, balanced: &Balanced, limit: Limit) -> Result<Solution, Error> {
    let guess = refine(&balanced.problem, limit.p)?;
    let lasting = if is_stabilising(&guess.closed_loop, limit.decays, limit.doublings)? {
        Some(0)
    } else {
        harmless_lasting_modes(&guess.closed_loop, &balanced.problem.q)
    };
    let is_solved = guess.relative_residual() <= ACCEPTED_RESIDUAL;
    let lasting = lasting.filter(|_| is_solved).ok_or(Error::NoSolution)?;
    let (p, k) = (balanced.restore_form(&guess.p), balanced.restore_gain(&guess.k));
    Ok(Solution {
        closed_loop: &problem.a - &(&problem.b * &k),
        stabilising: lasting == 0,
        residual: relative(&balanced.restore_form(&guess.residual), &p),
        doublings: limit.doublings,
        p,
        k,
    })
}

/// Whether the decay that doubling saw is real. Over a very long horizon, rounding can pass for an
/// input, and the eigenvalues must bear it out: the slowest mode has to halve, at least.
fn is_stabilising(closed_loop: &Matrix, decays: bool, doublings: usize) -> Result<bool, Error> {
    if !decays || doublings <= TRUSTED_DOUBLINGS {
        return Ok(decays);
    }
    Ok(spectral_radius(closed_loop)?.powf((doublings as f64).exp2()) < 0.5)
}

/// Newton's method, for as long as it halves the residual.
fn refine(problem: &Problem, p: Matrix) -> Result<Guess, Error> {
    let (mut iteration, mut lyapunov) = (Iteration::new(0, 0), Lyapunov::new(0));
    let mut best = Guess::new(problem, &mut iteration, p)?;
    for _ in 0..MAX_NEWTON_STEPS {
        if best.relative_residual() <= REFINED_RESIDUAL {
            break;
        }
        let correction =
            lyapunov.solve_within(CORRECTION_TOLERANCE, &best.closed_loop, &best.residual);
        match correction.and_then(|change| Guess::new(problem, &mut iteration, &best.p + change)) {
            Ok(next) if next.residual.norm() < best.residual.norm() / 2.0 => best = next,
            _ => break,
        }
    }
    Ok(best)
}

/// A candidate `P`, with its best gain.
struct Guess {
    p: Matrix,
    k: Matrix,
    closed_loop: Matrix,
    /// What a step of value iteration adds to `P`.
    residual: Matrix,
}

impl Guess {
    fn new(problem: &Problem, iteration: &mut Iteration, p: Matrix) -> Result<Self, Error> {
        let (mut next, mut k) = (p.clone(), Matrix::default());
        iteration.value_step(problem, &mut next, &mut k)?;
        Ok(Self { residual: next - &p, closed_loop: iteration.closed_loop().clone(), p, k })
    }

    fn relative_residual(&self) -> f64 {
        relative(&self.residual, &self.p)
    }
}

fn relative(residual: &Matrix, p: &Matrix) -> f64 {
    residual.norm() / p.norm().max(f64::MIN_POSITIVE)
}
