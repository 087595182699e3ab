//! Bringing a plant's output to a goal: the table and the figure of the quadrotor and the arms.

use klift_plants::Run;
use klift_report::{Axis, Figure, Panel, Series, number};

use super::study::{Case, Study, each, successes};
use crate::Result;
use crate::experiment::statistics::median;
use crate::experiment::{Cell, Context, Outcome, Table};
use crate::experiments::prediction::distance;

/// Distances below this share of [`Reach::near`] are drawn at it.
const NEGLIGIBLE_SHARE: f64 = 0.01;
/// What is left of a distance after arrival is sampling noise, and may drift by this share of it.
const DRIFT_SHARE: f64 = 0.25;

/// A set of trials.
pub(super) struct Reach {
    /// The name of the figure's file.
    pub(super) name: &'static str,
    pub(super) title: &'static str,
    pub(super) trials: usize,
    /// The distance in metres that counts as having arrived.
    pub(super) near: f64,
    pub(super) note: &'static str,
}

/// The distance to the goal on every tick of one trial.
struct Approach {
    distances: Vec<f64>,
    /// Infinite if it ended further than [`Reach::near`].
    seconds: f64,
}

impl Reach {
    /// Runs every case. A `trial` returns its run and the output's goal, and `judge` sees the
    /// median of the final distances.
    pub(super) fn compare(
        &self,
        context: &Context,
        study: &Study,
        trial: impl Fn(&Case, u64) -> Result<(Run, Vec<f64>)> + Sync,
        judge: impl Fn(&Case, Cell) -> Cell,
    ) -> Result<Outcome> {
        let (plant, negligible) = (study.pair.logs.plant, NEGLIGIBLE_SHARE * self.near);
        let arrived = format!("ends within {} m", self.near);
        let mut table = Table::new(
            self.title,
            ["sampler and rollout", "median final distance", &arrived, "median time"],
        );
        let mut panels = ["the paper's sampler", "klift's sampler"].map(|title| {
            Panel::new(Axis::new("time", "s"), Axis::new("median distance to the goal", "m").log())
                .title(title)
        });
        for case in study.cases() {
            let approaches = context.seeds(&case.label(), self.trials, |seed| {
                let (run, goal) = trial(&case, seed)?;
                let left = |state: &[f64]| distance(&plant.output(state), &goal);
                let seconds =
                    run.settling_time(|state| left(state) < self.near).unwrap_or(f64::INFINITY);
                Ok(Approach { distances: run.states.iter_rows().map(left).collect(), seconds })
            })?;
            let ends = distances_at(&approaches, usize::MAX);
            let last = Cell::median(&ends).unit("m");
            let last = if median(&ends) < self.near {
                last.tolerance(DRIFT_SHARE * self.near)
            } else {
                last
            };
            let [arrived, time] = successes(&each(&approaches, |approach| approach.seconds));
            table.row(case.label(), [judge(&case, last), arrived, time]);
            let medians = (0..=plant.episode_steps())
                .map(|tick| median(&distances_at(&approaches, tick)).max(negligible));
            let line = Series::sampled(case.rollout.name(), plant.describe().dt, medians);
            let panel = &mut panels[case.sampler as usize];
            *panel = panel.clone().with(line);
        }
        table.note(self.note);
        let caption = format!("Distances under {} m are drawn at that level.", number(negligible));
        let figure = Figure::new(self.title).caption(caption).with_all(panels);
        Ok(Outcome::default().table(table).figure(self.name, figure))
    }
}

/// Each trial's distance on this tick, or on its last.
fn distances_at(approaches: &[Approach], tick: usize) -> Vec<f64> {
    each(approaches, |Approach { distances, .. }| distances[tick.min(distances.len() - 1)])
}
