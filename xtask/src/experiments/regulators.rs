//! LQR and MPC on a default fit, against LQR on the true linearisation.

use klift_core::{Supervisor, System};
use klift_model::Model;
use klift_mpc::{Regulator, Settings};
use klift_plants::{CartPole, ClosedLoop, Noise, Plant, Run, VanDerPol};
use klift_report::{Axis, Figure, Panel, Series};

use crate::Result;
use crate::experiment::statistics::quantile;
use crate::experiment::{Cell, Context, Experiment, Outcome, Table};

pub(super) const EXPERIMENT: Experiment =
    Experiment::new("regulators", "LQR, MPC and tube MPC from a log of random inputs", run);

const SEEDS: usize = 20;
const HORIZON: usize = 20;
const BASELINE: &str = "LQR, true linearisation";
const LAWS: [&str; 3] = ["LQR", "MPC", "tube MPC"];

/// One seed's episode under the baseline, and then under each law.
type Trial = Vec<Run>;

fn run(context: &Context) -> Result<Outcome> {
    let seeds = context.size(SEEDS, 2);
    let columns = ["plant and controller", "falls", "cost ÷ baseline", "worst"];
    let mut table =
        Table::new("Closed-loop cost, with a default fit to each seed's own log", columns);
    let mut figure = Figure::new("The first seed's episode").columns(2);
    let (cart_pole, van_der_pol) = (CartPole::default(), VanDerPol::default());
    let cases: [(_, &dyn Plant, _, _); 2] = [
        ("cart-pole", &cart_pole, (2, "rad"), Some(1.02)),
        ("Van der Pol", &van_der_pol, (0, ""), None),
    ];
    for (name, plant, shown, target) in cases {
        let trials = context.seeds(name, seeds, |seed| trial(plant, seed))?;
        for (index, law) in (1..).zip(LAWS) {
            table.row(format!("{name}: {law}"), cells(&trials, index, target));
        }
        figure = figure.with(panel(&trials[0], shown).title(name));
    }
    table.note(format!(
        "{seeds} seeds, with slight process noise in the log and in the loop. The baseline is saturated \
         LQR on the true linearisation, from the same start under the same noise. The horizon of MPC is \
         {HORIZON}. A cost below 1 comes from feeding the nonlinear remainder forward."
    ));
    Ok(Outcome::default().table(table).figure("episode", figure))
}

fn fit(plant: &dyn Plant, seed: u64) -> Result<Model> {
    let mut excitation = plant.excitation();
    excitation.noise = Noise::LOW;
    let log = excitation.record(plant, seed)?;
    Ok(klift_fit::fit(&plant.describe(), &log, &klift_fit::Settings::default())?.model)
}

fn trial(plant: &dyn Plant, seed: u64) -> Result<Trial> {
    let (model, task) = (fit(plant, seed)?, plant.task());
    let close = |(system, settings): (&dyn System, Settings)| {
        let regulator = Regulator::new(system, &task, &settings)?;
        let mut supervisor = Supervisor::new(system, &task, Box::new(regulator))?;
        Ok(ClosedLoop::new(plant).seed(seed).noise(Noise::LOW).run(&mut supervisor)?)
    };
    let controllers: [(&dyn System, _); 4] = [
        (plant, Settings { remainder: false, ..Settings::lqr() }),
        (&model, Settings::lqr()),
        (&model, Settings::mpc().horizon(HORIZON)),
        (&model, Settings::tube_mpc().horizon(HORIZON)),
    ];
    controllers.into_iter().map(close).collect()
}

fn cells(trials: &[Trial], index: usize, target: Option<f64>) -> [Cell; 3] {
    let ratio = |runs: &Trial| {
        if runs[index].failed() { f64::INFINITY } else { runs[index].cost() / runs[0].cost() }
    };
    let ratios: Vec<_> = trials.iter().map(ratio).collect();
    let (falls, median) = (
        trials.iter().filter(|runs| runs[index].failed()).count(),
        Cell::median(&ratios).unit("×"),
    );
    [
        Cell::count(falls).at_most(0.0),
        match target {
            Some(target) => median.at_most(target),
            None => median,
        },
        Cell::value(quantile(&ratios, 1.0)).unit("×"),
    ]
}

fn panel(runs: &Trial, (state, unit): (usize, &str)) -> Panel {
    let signals = &runs[0].signals;
    let line = |label: &str, run: &Run| {
        Series::line(
            label,
            run.states
                .column(state)
                .enumerate()
                .map(|(tick, value)| (tick as f64 * signals.dt, value)),
        )
    };
    Panel::new(Axis::new("time", "s"), Axis::new(&signals.states[state].name, unit))
        .with(line("MPC, fitted model", &runs[2]))
        .with(line(BASELINE, &runs[0]).dashed())
}
