//! A long rest, in which there is nothing to learn but noise.

use klift_core::Supervisor;
use klift_core::dense::norm;
use klift_plants::{Noise, Run};

use super::regulation::WRONG;
use super::{CART_POLE_RANK, NOISES, at_most, cost_ratio, seeds, settings};
use crate::Result;
use crate::experiment::statistics::{mean, quantile};
use crate::experiment::{Cell, Context, Outcome, Table};
use crate::streaming::{Study, linearised_lqr};

const PRACTICE: usize = 3;

/// What one seed's rest came to. Shares are in percent.
struct Rested {
    fell: bool,
    drift: f64,
    alarms: f64,
    /// Of the steps at rest, and of those in the episodes before it.
    covered: [f64; 2],
    kick: f64,
}

pub(super) fn run(context: &Context) -> Result<Outcome> {
    let (count, steps) = (context.size(20, 2), context.size(100_000, 20_000));
    let columns = [
        "noise",
        "seeds that fell",
        "gain's drift",
        "worst drift",
        "alarms",
        "radius covers",
        "before the rest",
        "cost of a kick",
    ];
    let mut table = Table::new(format!("The cart-pole at rest for {steps} steps"), columns);
    for (level, noise) in NOISES {
        let study = Study::cart_pole(noise)?;
        let trials = seeds(context, ("rest", count), |seed| rest(&study, seed, steps))?;
        let all = |field: fn(&Rested) -> f64| trials.iter().map(field).collect::<Vec<_>>();
        let falls = Cell::share(trials.iter().filter(|trial| trial.fell).count(), count);
        let covered = Cell::median(&all(|it| it.covered[0])).unit("%");
        table.row(
            level,
            [
                at_most(falls, noise, Some(0.0)),
                at_most(
                    Cell::median(&all(|it| it.drift)).unit("%").tolerance(0.1),
                    noise,
                    Some(1.0),
                ),
                Cell::value(quantile(&all(|it| it.drift), 1.0)).unit("%").tolerance(0.1),
                Cell::count(all(|it| it.alarms).iter().sum::<f64>() as usize),
                if noise == Noise::LOW { covered.between(98.5, 99.5) } else { covered },
                Cell::median(&all(|it| it.covered[1])).unit("%"),
                Cell::median(&all(|it| it.kick)).unit("×"),
            ],
        );
    }
    table.note(format!(
        "The rest follows {PRACTICE} episodes from the wrong prior, whose coverage is given too: the radius \
         aims at 99% in the long run, and lags where an episode starts. The kick is one more episode after \
         the rest, and its cost is over that of LQR on the true linearisation."
    ));
    Ok(Outcome::default().table(table))
}

fn rest(study: &Study, seed: u64, steps: usize) -> Result<Rested> {
    let mut supervisor = study.warm(&WRONG, settings(CART_POLE_RANK, seed))?;
    let practice = study.run(&mut supervisor, seed, PRACTICE)?;
    let episode = |number| study.episode(&*study.plant, seed, number);
    let before = gain(&mut supervisor)?;
    let rest = episode(PRACTICE).start(&[0.0; 4]).steps(steps).run(&mut supervisor)?;
    let moved: Vec<f64> = gain(&mut supervisor)?.iter().zip(&before).map(|(a, b)| a - b).collect();
    let kick = episode(PRACTICE + 1);
    let kicked = [kick.run(&mut supervisor)?, kick.run(&mut linearised_lqr(&*study.plant)?)?];
    let values = |runs: &[Run], name| -> Vec<f64> {
        runs.iter().flat_map(|run| run.diagnostic(name)).flatten().copied().collect()
    };
    let rest = [rest];
    let alarms = values(&rest, "alarms");
    Ok(Rested {
        fell: rest[0].failed(),
        drift: 100.0 * norm(&moved) / norm(&before),
        alarms: alarms[steps - 1] - alarms[0],
        covered: [&rest[..], &practice].map(|runs| 100.0 * mean(&values(runs, "covered"))),
        kick: cost_ratio(&kicked[..1], &kicked[1..]),
    })
}

fn gain(supervisor: &mut Supervisor) -> Result<Vec<f64>> {
    let mut parts = supervisor.checkpoint()?.parts.into_iter();
    let (_, words) = parts.find(|(name, _)| name == "gain").ok_or("the checkpoint has no gain")?;
    Ok(words.into_iter().map(f64::from_bits).collect())
}
