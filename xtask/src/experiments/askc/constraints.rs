//! Section 7.5.2: how often the constraints hold.

use klift_plants::{Noise, Run, VanDerPol};

use super::margin::PAPER_GAMMA;
use super::method::{CART_POLE_RANK, Method};
use super::reasons::GAMMA;
use super::trials::{PRACTICE, Protocol, Trial, history};
use crate::Result;
use crate::experiment::statistics::mean;
use crate::experiment::{Context, Experiment, Judge, Outcome, Table};
use crate::streaming::Study;

pub(crate) const EXPERIMENT: Experiment =
    Experiment::new("askc-constraints", "Section 7.5.2: how often the constraints hold", run);

fn run(context: &Context) -> Result<Outcome> {
    let cases = [
        ("cart-pole", Study::cart_pole(Noise::LOW)?, CART_POLE_RANK),
        ("Van der Pol", Study::van_der_pol(VanDerPol::default(), Noise::LOW)?, 12),
        ("soft arm", Study::soft_arm(Noise::LOW)?, 22),
    ];
    let columns =
        ["plant and loop", "input in limits", "γ ≤ 0.75", "γ < 1", "error beyond its bound"];
    let mut table = Table::new("The share of ticks on which each condition holds", columns);
    let (ticks, seeds) = context.size((10_000, 4), (1200, 1));
    for (plant, study, rank) in &cases {
        let judged = ticks / study.plant.episode_steps() - PRACTICE;
        let protocol = Protocol { seeds, judged, ..Protocol::new(context, study) };
        for method in [Method::published(*rank), Method::klift(*rank)] {
            let trials = protocol.run(context, &method)?;
            let share = |name: &'static str, holds: fn(f64) -> bool| {
                let percent =
                    |trial: &Trial| percent(history(&trial.runs, name).into_iter().map(holds));
                trials.mean(percent, "%")
            };
            let inputs = trials.mean(|trial| inputs_in_limits(study, &trial.runs), "%");
            let cells = [
                inputs.paper(100.0, Judge::Higher).at_least(100.0),
                share("gamma", |gamma| gamma <= PAPER_GAMMA).tolerance(5.0).paper(100.0, GAMMA),
                share("gamma", |gamma| gamma < 1.0),
                share("covered", |covered| covered == 0.0).paper(0.2, Judge::Lower),
            ];
            table.row(format!("{plant}: {}", method.name), cells);
        }
    }
    table.note(format!(
        "{seeds} seeds of {ticks} ticks, from the first tick on. The published bound on the one-step \
         error is its running root mean square. klift's is conformal, and aims at 1% of misses."
    ));
    Ok(Outcome::default().table(table))
}

fn percent(holds: impl Iterator<Item = bool>) -> f64 {
    100.0 * mean(&holds.map(f64::from).collect::<Vec<_>>())
}

fn inputs_in_limits(study: &Study, runs: &[Run]) -> f64 {
    let is_allowed = |row: &[f64]| {
        row.iter().zip(&study.task.inputs).all(|(&value, input)| input.limits.clamp(value) == value)
    };
    percent(runs.iter().flat_map(|run| run.drives.iter_rows().map(is_allowed)))
}
