//! The first gain, and which modes it leaves alone.
//!
//! Two kinds of mode never decay, and yet should not be fought. A state that nothing is asked of may
//! coast, as a position does under speed control. And a model with delays often learns a slow drift
//! of its log as a mode near 1 that the input all but misses, which only an absurd gain would move.
//! In both cases the design pretends that everything fades a little on each tick, which is the same
//! as discounting the cost.

use klift_linalg::eigenvalues;
use klift_riccati::{Error, Problem, Solution, lqr};

use super::Frame;

/// The leaks per tick that are tried. The first serves a coasting state.
const LEAKS: [f64; 5] = [1e-4, 4e-4, 1.5e-3, 5e-3, 1.5e-2];
/// A mode that decays by less than this many leaks per tick is as good as on the unit circle.
const LASTING: f64 = 3.0;
/// A leak hides nothing that the cost sees if doubling it changes the cost to go by less than this.
const SAME_COST: f64 = 0.02;
/// A leak has got past a spurious mode if doubling it changes the gain by less than this share.
const SAME_GAIN: f64 = 0.25;
/// Leaving an unstable mode alone must cut the gain by this factor.
const ABSURD_GAIN: f64 = 3.0;
/// A closed-loop mode this near the mirror image of an unstable one was moved no more than it had to be.
const MIRRORED: f64 = 0.2;

pub(super) struct Choice {
    pub(super) solution: Solution,
    pub(super) leak: f64,
    /// Of the slowest mode that is not left alone, in ticks.
    pub(super) time_constant: f64,
}

/// Solves `problem` with the least leak that gives a sensible gain, which is usually none.
pub(super) fn choose(problem: &Problem, frame: &Frame) -> Result<Choice, Error> {
    let exact = solve(problem, 0.0);
    let lasts = exact.as_ref().map_or(true, |exact| exact.time_constant * LASTING * LEAKS[0] > 1.0);
    let has_free_state = frame.tracked.len() < frame.states();
    if lasts
        && has_free_state
        && let Some((once, twice)) = solve_twice(problem, LEAKS[0])
    {
        let is_unseen =
            |&at: &usize| twice.p[(at, at)] >= (1.0 - SAME_COST) * once.solution.p[(at, at)];
        if frame.tracked.iter().all(is_unseen) {
            return Ok(once);
        }
    }
    if frame.delays > 0
        && (lasts || exact.as_ref().is_ok_and(|exact| has_mirrored_mode(problem, &exact.solution)))
    {
        for (once, twice) in LEAKS.into_iter().filter_map(|leak| solve_twice(problem, leak)) {
            let gain = &once.solution.k;
            let is_cure = exact
                .as_ref()
                .map_or(true, |exact| exact.solution.k.norm() > ABSURD_GAIN * gain.norm());
            let is_needed = is_cure || lasts && once.leak == LEAKS[0];
            if is_needed && (gain - &twice.k).norm() <= SAME_GAIN * gain.norm() {
                return Ok(once);
            }
        }
    }
    exact
}

fn solve(problem: &Problem, leak: f64) -> Result<Choice, Error> {
    let (a, b) = (&problem.a * (1.0 - leak), &problem.b * (1.0 - leak));
    let solution = lqr(&Problem { a, b, ..problem.clone() })?;
    let least = if leak > 0.0 { LASTING * leak } else { f64::NEG_INFINITY };
    let mut decays = eigenvalues(&solution.closed_loop)?.into_iter().map(|mode| 1.0 - mode.norm());
    let slowest = decays.find(|&decay| decay > least).unwrap_or(1.0);
    Ok(Choice { solution, leak, time_constant: slowest.max(f64::EPSILON).recip() })
}

fn solve_twice(problem: &Problem, leak: f64) -> Option<(Choice, Solution)> {
    Some((solve(problem, leak).ok()?, solve(problem, 2.0 * leak).ok()?.solution))
}

/// Whether the gain only reflects some unstable mode in the unit circle, as it does with one that
/// the input can hardly move.
fn has_mirrored_mode(problem: &Problem, solution: &Solution) -> bool {
    let (Ok(open), Ok(closed)) = (eigenvalues(&problem.a), eigenvalues(&solution.closed_loop))
    else {
        return false;
    };
    open.iter().filter(|mode| mode.norm() > 1.0).any(|mode| {
        let mirror = mode / mode.norm_sqr();
        closed.iter().any(|moved| (moved - mirror).norm() < MIRRORED * (mode.norm() - 1.0))
    })
}
