//! How far ahead sampling can see on an unstable system.

use klift_core::local::{LocalModel, SteadySolver};
use klift_core::{Error, Matrix, System, Task};

use crate::{Settings, Terminal};

/// The most that an error may grow over the horizon. The finest samples are a hundredth of the
/// coarsest, so past this even they fall over, and a plan's tail says nothing about its head.
const MAX_GROWTH: f64 = 500.0;
/// A plan of more steps than this has so many ways to fall over that it bears less growth.
const LONG_PLAN: usize = 40;
const MAX_GROWTH_OF_LONG_PLANS: f64 = 50.0;
/// After this many squarings, a matrix power's norm gives the spectral radius to about 0.1%.
const SQUARINGS: i32 = 14;
/// However unstable a model claims to be, plans keep this many steps.
const SHORTEST_HORIZON: usize = 10;

/// The horizon of `settings`, shortened under [`Terminal::Auto`] if the target is very unstable.
pub(crate) fn useful_horizon(
    system: &dyn System,
    task: &Task,
    settings: &Settings,
) -> Result<usize, Error> {
    if settings.terminal != Terminal::Auto {
        return Ok(settings.horizon);
    }
    let (mut solver, mut local) =
        (SteadySolver::new(system, task)?, LocalModel::new(system, task)?);
    let steady = solver.solve_first(system, task);
    if !local.linearise(steady.window(), steady.drive()) {
        return Ok(settings.horizon);
    }
    let rate = growth_rate(local.a()) + settings.discount.ln() / 2.0;
    let steps = |growth: f64| if rate > 0.0 { (growth.ln() / rate) as usize } else { usize::MAX };
    let reach = steps(MAX_GROWTH).min(steps(MAX_GROWTH_OF_LONG_PLANS).max(LONG_PLAN));
    Ok(settings.horizon.min(reach.max(SHORTEST_HORIZON)))
}

/// The logarithm of the spectral radius, by Gelfand's formula.
fn growth_rate(a: &Matrix) -> f64 {
    let (mut power, mut rate) = (a.clone(), 0.0);
    for squaring in 0..SQUARINGS {
        let size = power.max_abs().max(f64::MIN_POSITIVE);
        rate += size.ln() * 0.5_f64.powi(squaring);
        power *= size.recip();
        power = &power * &power;
    }
    rate
}
