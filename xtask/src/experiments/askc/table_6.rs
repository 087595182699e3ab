//! Table 6: batch models and nonlinear MPC on Van der Pol's oscillator.

use klift_plants::Run;
use klift_report::{Axis, Figure, Panel, Series};

use super::footprint::{self, Footprint, or_blank};
use super::method::{Cut, Log, Method};
use super::reasons::{FROZEN_GAIN, MINIMUM_TIME};
use super::table_2::{SETTLING_COLUMNS, SETTLING_NOTE, studies};
use super::trials::{Protocol, Trial};
use crate::Result;
use crate::experiment::statistics::mean;
use crate::experiment::{Cell, Context, Experiment, Judge, Outcome, Table};

pub(crate) const EXPERIMENT: Experiment =
    Experiment::new("askc-6", "Table 6: batch models and nonlinear MPC on Van der Pol", run);

/// Nonlinear MPC looks 4 s ahead, which is half a cycle.
const LONG_HORIZON: usize = 80;
/// Seconds to settle, effort and speed-up.
const FULL: [f64; 3] = [3.2, 1.0, 1.0];
const RANKS: [(usize, [f64; 3]); 2] = [(12, [3.4, 1.03, 5.4]), (8, [4.1, 1.15, 12.3])];
const NONLINEAR: [f64; 3] = [2.9, 0.95, 0.1];

fn run(context: &Context) -> Result<Outcome> {
    let [weak, strong] = &studies()?;
    let full = || Method::batch_lqr(Log::Random, Cut::Full);
    let truncated = |rank| Method::batch_lqr(Log::Random, Cut::Truncated(rank));
    let pinned = |rank| Method::klift_lqr(Log::Random, Cut::Pinned(rank));
    let mut methods = vec![(full(), FULL, true), (Method::batch_mpc(Log::Random), FULL, false)];
    methods.extend(RANKS.map(|(rank, paper)| (truncated(rank), paper, false)));
    methods.push((Method::batch_lqr(Log::ClosedLoop, Cut::Full), FULL, false));
    methods.push((Method::nonlinear_mpc(LONG_HORIZON), NONLINEAR, true));
    methods.push((Method::klift_lqr(Log::Random, Cut::Full), FULL, true));
    methods.extend(RANKS.map(|(rank, paper)| (pinned(rank), paper, false)));

    let columns = ["method"].into_iter().chain(SETTLING_COLUMNS).chain(["effort", "speed-up"]);
    let mut table = Table::new("Van der Pol, with 28 functions", columns);
    let unit_effort =
        mean(&Protocol::new(context, weak).run(context, &full())?.each(Trial::effort));
    let unit = Footprint::of(context, weak, &full())?.ok_or("batch EDMD has no gain")?;
    let mut panels = ["|u| ≤ 1", "|u| ≤ 3"]
        .map(|title| Panel::new(Axis::new("time", "s"), Axis::new("position x₁", "")).title(title));
    for (method, [settling, effort, speed_up], is_drawn) in methods {
        let [weakly, strongly] =
            [weak, strong].map(|study| Protocol::new(context, study).run(context, &method));
        let (weakly, strongly) = (weakly?, strongly?);
        let [settled, time] = weakly.settling();
        let mut costs = [Cell::blank(), Cell::blank()];
        if method.name != full().name {
            let footprint = Footprint::of(context, weak, &method)?;
            costs = [
                weakly.mean(|trial| trial.effort() / unit_effort, "×").paper(effort, Judge::Lower),
                or_blank(footprint.as_ref(), |it| it.speed_up(&unit).paper(speed_up, FROZEN_GAIN)),
            ];
        }
        let cells: [Cell; 2] = [settled, time.paper(settling, MINIMUM_TIME)];
        table.row(&method.name, cells.into_iter().chain(strongly.settling()).chain(costs));
        for (panel, trials) in panels.iter_mut().zip([weakly, strongly]).filter(|_| is_drawn) {
            let first = trials.trials.first().map(|trial| path(&method.name, &trial.judged()[0]));
            *panel = panel.clone().with_all(first);
        }
    }
    table.note(SETTLING_NOTE).note(format!(
        "Each seed has its own log. Effort is the sum of u² under the paper's bound. \
         It and the speed-up are ratios to the first row, which is LQR on the lifted matrices. \
         Nonlinear MPC has the true equations and a horizon of {LONG_HORIZON}."
    ));
    table.note(footprint::NOTE);
    let figure = Figure::new("Van der Pol: the first seed's episode").columns(2).with_all(panels);
    Ok(Outcome::default().table(table).figure("episode", figure))
}

fn path(label: &str, run: &Run) -> Series {
    Series::sampled(label, run.signals.dt, run.states.column(0))
}
