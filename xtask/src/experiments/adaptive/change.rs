//! The cart-pole changes under a running controller.

use klift_core::Supervisor;
use klift_plants::{CartPole, Noise, Plant, Run};
use klift_report::{Axis, Figure, Panel, Series};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::regulation::WRONG;
use super::{CART_POLE_RANK, NOISES, at_most, cost_ratio, seeds, settings};
use crate::Result;
use crate::experiment::statistics::quantile;
use crate::experiment::{Cell, Context, Outcome, Table};
use crate::streaming::{Study, linearised_lqr};

const EPISODES: usize = 4;
/// The change comes on this tick of the second episode.
const CHANGE_TICK: usize = 25;
/// The share of the usual box of starts, from all of which each changed plant can be saved.
const START_SHARE: f64 = 0.4;

/// One seed's episodes under the adaptive loop, the frozen LQR, and the LQR that is told.
type Trial = [Vec<Run>; 3];

pub(super) fn run(context: &Context) -> Result<Outcome> {
    let nominal = CartPole::default();
    let changes = [
        ("cart's mass triples", CartPole { cart_mass: 3.0, ..nominal }, true),
        ("actuator's sign flips", CartPole { actuator_gain: -1.0, ..nominal }, true),
        ("pole's length triples", CartPole { length: 1.5, ..nominal }, false),
    ];
    let columns =
        ["change and noise", "seeds that fell", "cost", "worst", "frozen LQR: seeds that fell"];
    let mut table = Table::new("After a change of the cart-pole, at rank 8", columns);
    let mut figure = Figure::new("The episode in which the cart's mass triples").columns(2);
    for (index, (name, changed, has_target)) in changes.into_iter().enumerate() {
        for (level, noise) in NOISES {
            let study = Study::cart_pole(noise)?;
            let trials = seeds(context, (name, context.size(40, 4)), |seed| {
                let adaptive = study.warm(&WRONG, settings(CART_POLE_RANK, seed))?;
                let run = |supervisor| episodes(&study, &changed, seed, supervisor);
                Ok([
                    run(adaptive)?,
                    run(linearised_lqr(&nominal)?)?,
                    run(linearised_lqr(&changed)?)?,
                ])
            })?;
            table.row(format!("{name}, {level}"), cells(&trials, noise, has_target));
            if index == 0 && noise == Noise::LOW {
                figure = figure.with_all(panels(&trials[0]));
            }
        }
    }
    table.note(format!(
        "The loop starts from the wrong prior, and the change comes {CHANGE_TICK} ticks into the second \
         of {EPISODES} episodes. Falls count from that episode on. The cost is that of the last two, over \
         that of an LQR that is told of the change. The frozen LQR is exact before the change."
    ));
    Ok(Outcome::default().table(table).figure("change", figure))
}

/// The episodes from that of the change on.
fn episodes(
    study: &Study,
    changed: &CartPole,
    seed: u64,
    mut supervisor: Supervisor,
) -> Result<Vec<Run>> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let run = |episode| {
        let start: Vec<f64> = changed
            .start()
            .bounds
            .iter()
            .map(|it| START_SHARE * random.random_range(it.low..it.high))
            .collect();
        let closed_loop = match episode {
            0 => study.episode(&*study.plant, seed, episode),
            1 => study.episode(&*study.plant, seed, episode).change(CHANGE_TICK, changed),
            _ => study.episode(changed, seed, episode),
        };
        Ok(closed_loop.start(&start).run(&mut supervisor)?)
    };
    Ok((0..EPISODES).map(run).collect::<Result<Vec<_>>>()?.split_off(1))
}

fn cells(trials: &[Trial], noise: Noise, has_target: bool) -> [Cell; 4] {
    let falls = |controller: usize| {
        let fallen = trials.iter().filter(|trial| trial[controller].iter().any(Run::failed));
        Cell::share(fallen.count(), trials.len())
    };
    let costs: Vec<_> =
        trials.iter().map(|[own, _, told]| cost_ratio(&own[1..], &told[1..])).collect();
    [
        at_most(falls(0), noise, has_target.then_some(0.0)),
        at_most(Cell::median(&costs).unit("×"), noise, has_target.then_some(1.05)),
        Cell::value(quantile(&costs, 1.0)).unit("×"),
        falls(1),
    ]
}

fn panels([own, frozen, _]: &Trial) -> [Panel; 2] {
    let (own, frozen, dt) = (&own[0], &frozen[0], own[0].signals.dt);
    let line = |label: &str, values: Vec<f64>| {
        Series::line(
            label,
            values.into_iter().enumerate().map(|(tick, value)| (tick as f64 * dt, value)),
        )
    };
    let panel = |axis| {
        Panel::new(Axis::new("time", "s"), axis)
            .with(Series::vertical("change", CHANGE_TICK as f64 * dt))
    };
    let diagnostic = |name| line(name, own.diagnostic(name).unwrap_or_default().to_vec());
    [
        panel(Axis::new("pole's angle", "rad"))
            .with(line("adaptive", own.states.column(2).collect()))
            .with(line("frozen LQR", frozen.states.column(2).collect()).dashed()),
        panel(Axis::new("one-step error", "half-ranges").log())
            .with(diagnostic("residual"))
            .with(diagnostic("radius")),
    ]
}
