//! Learning each plant, from a wrong prior or from nothing.

use klift_core::Supervisor;
use klift_core::dense::norm;
use klift_plants::{CartPole, Noise, Run, SlowManifold, VanDerPol};

use super::{CART_POLE_RANK, NOISE_NOTE, NOISES, at_most, cost_ratio, seeds, settings};
use crate::Result;
use crate::experiment::statistics::quantile;
use crate::experiment::{Cell, Context, Outcome, Table};
use crate::streaming::{Study, exact_lift_lqr, linearised_lqr};

const PLANAR_RANK: usize = 12;
const ARM_RANK: usize = 22;
/// Every mass and length is half as large again.
pub(super) const WRONG: CartPole =
    CartPole { cart_mass: 1.5, pole_mass: 0.15, length: 0.75, actuator_gain: 1.0 };
const SETTLED: f64 = 0.1;

type Build = fn(&Study, u64) -> Result<Supervisor>;

/// A controller that practises for some episodes, and is then judged beside a reference.
struct Case {
    name: &'static str,
    study: fn(Noise) -> Result<Study>,
    controller: Build,
    reference: Build,
    practice: usize,
    seeds: usize,
    /// The most that the median cost may be, and the percentage of seeds that may fall.
    target: Option<(f64, f64)>,
}

const JUDGED_EPISODES: usize = 3;
const CART_POLE: Case = Case {
    name: "cart-pole, rank 8, cold",
    study: Study::cart_pole,
    controller: |study, seed| study.cold(settings(CART_POLE_RANK, seed)),
    reference: |study, _| linearised_lqr(&*study.plant),
    practice: 1,
    seeds: 100,
    target: Some((1.02, 2.0)),
};
const SLOW_MANIFOLD: Case = Case {
    name: "slow manifold, rank 12, cold",
    study: Study::slow_manifold,
    controller: |study, seed| study.cold(settings(PLANAR_RANK, seed)),
    reference: |_, _| exact_lift_lqr(&SlowManifold::default()),
    practice: 3,
    seeds: 40,
    target: Some((1.1, 2.0)),
};
const CASES: [Case; 7] = [
    Case {
        name: "cart-pole, rank 8, wrong prior",
        controller: |study, seed| study.warm(&WRONG, settings(CART_POLE_RANK, seed)),
        target: Some((1.02, 0.0)),
        ..CART_POLE
    },
    CART_POLE,
    Case {
        name: "cart-pole, LQR on the wrong prior",
        controller: |_, _| linearised_lqr(&WRONG),
        target: None,
        ..CART_POLE
    },
    SLOW_MANIFOLD,
    Case {
        name: "slow manifold, rank 2 (no lift), cold",
        controller: |study, seed| study.cold(settings(2, seed)),
        target: None,
        ..SLOW_MANIFOLD
    },
    Case {
        name: "slow manifold, linearised LQR",
        controller: CART_POLE.reference,
        target: None,
        ..SLOW_MANIFOLD
    },
    Case {
        name: "soft arm, rank 22, cold",
        study: Study::soft_arm,
        controller: |study, seed| study.cold(settings(ARM_RANK, seed)),
        seeds: 20,
        target: Some((1.05, 0.0)),
        ..CART_POLE
    },
];

pub(super) fn run(context: &Context) -> Result<Outcome> {
    let columns =
        ["case", "seeds that fell", "cost", "worst", "first episode", "inputs past limits"];
    let mut outcome = Outcome::default();
    for (level, noise) in NOISES {
        let mut table = Table::new(format!("Cost ÷ that of the reference, {level} noise"), columns);
        for case in &CASES {
            table.row(case.name, measure(context, case, noise)?);
        }
        if noise == Noise::LOW {
            table.note(NOISE_NOTE).note(format!(
                "The reference is saturated LQR on the true linearisation, or for the slow manifold on its \
                 exact lift, from the same starts under the same noise. The cost is the median over seeds \
                 of {JUDGED_EPISODES} episodes that follow one of practice (three on the slow manifold), \
                 and includes dither. The dictionaries have 35, 28 and 156 functions. The wrong prior has \
                 both masses and the length 50% too large."
            ));
        }
        outcome = outcome.table(table);
    }
    Ok(outcome.table(van_der_pol(context)?))
}

fn measure(context: &Context, case: &Case, noise: Noise) -> Result<[Cell; 5]> {
    let (study, count) = ((case.study)(noise)?, context.size(case.seeds, case.seeds / 10));
    let trials = seeds(context, (case.name, count), |seed| {
        let run = |build: Build| {
            study.run(&mut build(&study, seed)?, seed, case.practice + JUDGED_EPISODES)
        };
        let (own, reference) = (run(case.controller)?, run(case.reference)?);
        Ok((
            own.iter().any(Run::failed),
            cost_ratio(&own[case.practice..], &reference[case.practice..]),
            cost_ratio(&own[..1], &reference[..1]),
            own.iter().map(|run| inputs_past_limits(&study, run)).sum::<usize>(),
        ))
    })?;
    let (costs, first): (Vec<_>, Vec<_>) = trials.iter().map(|trial| (trial.1, trial.2)).unzip();
    let falls = Cell::share(trials.iter().filter(|trial| trial.0).count(), count);
    Ok([
        at_most(falls, noise, case.target.map(|target| target.1)),
        at_most(Cell::median(&costs).unit("×"), noise, case.target.map(|target| target.0)),
        Cell::value(quantile(&costs, 1.0)).unit("×"),
        Cell::median(&first).unit("×"),
        at_most(
            Cell::count(trials.iter().map(|trial| trial.3).sum()),
            noise,
            case.target.and(Some(0.0)),
        ),
    ])
}

fn inputs_past_limits(study: &Study, run: &Run) -> usize {
    let inputs = run.drives.iter_rows().flat_map(|drive| drive.iter().zip(&study.task.inputs));
    inputs.filter(|&(&value, input)| !input.limits.contains(value)).count()
}

fn van_der_pol(context: &Context) -> Result<Table> {
    let columns =
        ["noise", "first episode", "third episode", "settled in the third", "linearised LQR"];
    let mut table =
        Table::new("Van der Pol with |u| ≤ 3, rank 12, from cold: settling time", columns);
    let count = context.size(40, 4);
    for (level, noise) in NOISES {
        let study = Study::van_der_pol(VanDerPol::default(), noise)?;
        let trials = seeds(context, ("Van der Pol", count), |seed| {
            let own = study.run(&mut study.cold(settings(PLANAR_RANK, seed))?, seed, 3)?;
            let reference = study.run(&mut linearised_lqr(&*study.plant)?, seed, 3)?;
            let time = |run: &Run| run.settling_time(|state| norm(state) <= SETTLED);
            Ok([&own[0], &own[2], &reference[2]].map(|run| time(run).unwrap_or(f64::INFINITY)))
        })?;
        let [first, third, reference] = [0, 1, 2].map(|column| {
            Cell::median(&trials.iter().map(|times| times[column]).collect::<Vec<_>>()).unit("s")
        });
        let settled =
            Cell::share(trials.iter().filter(|times| times[1].is_finite()).count(), count);
        let [first, third] = [first, third].map(|cell| at_most(cell, noise, Some(4.3)));
        table.row(level, [first, third, settled, reference]);
    }
    table.note(format!(
        "The median time from a random phase of the cycle until ‖x‖ stays within {SETTLED}."
    ));
    Ok(table)
}
