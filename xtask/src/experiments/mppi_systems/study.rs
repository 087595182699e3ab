//! What the six systems share: the pair of deep models, the two samplers, and the tables' rows.

use klift_core::{Episode, Supervisor, System, Task};
use klift_fit::fit;
use klift_model::{Form, Model};
use klift_mppi::{Mppi, Settings};
use klift_plants::{ClosedLoop, Excitation, Plant, Run};

use crate::Result;
use crate::experiment::{Cell, Context, Table};
use crate::experiments::learning::Logs;
use crate::experiments::prediction::error_ahead;

/// The seed of the logs and the networks. Those of the trials count from 0.
const TRAINING_SEED: u64 = 1000;

/// The logs that a system's models are learned from and tested on.
pub(super) fn record<'a>(
    context: &Context,
    plant: &'a dyn Plant,
    excitation: &Excitation,
) -> Result<Logs<'a>> {
    Logs::record(context, plant, excitation, TRAINING_SEED)
}

/// A linear and a bilinear model that share their network's shape and start, their log and their loss.
pub(super) struct Pair<'a> {
    pub(super) logs: Logs<'a>,
    pub(super) linear: Model,
    pub(super) bilinear: Model,
}

impl<'a> Pair<'a> {
    /// Trains both with `size` lifted entries.
    pub(super) fn train(logs: Logs<'a>, size: usize) -> Result<Self> {
        let (linear, bilinear) =
            rayon::join(|| logs.deep(Form::Linear, size), || logs.deep(Form::Bilinear, size));
        Ok(Self { linear: linear?, bilinear: bilinear?, logs })
    }

    /// The error of each in the plant's output, at the end of these episodes.
    pub(super) fn errors(&self, episodes: &[Episode], steps: usize) -> Result<[f64; 2]> {
        let error = |model| error_ahead(self.logs.plant, model, episodes, steps);
        Ok([error(&self.linear)?, error(&self.bilinear)?])
    }
}

/// The models that close a system's loop.
pub(super) struct Study<'a> {
    pub(super) pair: Pair<'a>,
    /// What `klift fit` makes of the same log.
    default_fit: Model,
}

impl<'a> Study<'a> {
    pub(super) fn train(logs: Logs<'a>, size: usize) -> Result<Self> {
        let pair = Pair::train(logs, size)?;
        let default_fit =
            fit(&pair.logs.plant.describe(), &pair.logs.training, &Default::default())?.model;
        Ok(Self { pair, default_fit })
    }

    /// The paper's three rollouts under its sampler and under klift's, and then klift's defaults.
    pub(super) fn cases(&self) -> Vec<Case<'_>> {
        let rollouts: [(_, &dyn System); 3] = [
            (Rollout::Oracle, self.pair.logs.plant),
            (Rollout::Linear, &self.pair.linear),
            (Rollout::Bilinear, &self.pair.bilinear),
        ];
        let under = |sampler| rollouts.map(|(rollout, system)| Case { sampler, rollout, system });
        let defaults = Case {
            sampler: Sampler::Default,
            rollout: Rollout::DefaultFit,
            system: &self.default_fit,
        };
        [&under(Sampler::Paper)[..], &under(Sampler::Default), &[defaults]].concat()
    }
}

/// Whose MPPI runs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sampler {
    Paper,
    Default,
}

/// What it rolls out.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rollout {
    Oracle,
    Linear,
    Bilinear,
    /// The drone's linear model in its own frame.
    BodyFrame,
    /// The default fit, which runs with no setting at all.
    DefaultFit,
}

impl Rollout {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Oracle => "oracle",
            Self::Linear => "linear",
            Self::Bilinear => "bilinear",
            Self::BodyFrame => "linear, body frame",
            Self::DefaultFit => "all defaults",
        }
    }
}

/// A system's sizes, which both samplers use, and the tuning of the paper's.
pub(super) struct Tuning {
    pub(super) samples: usize,
    pub(super) horizon: usize,
    pub(super) spread: &'static [f64],
    pub(super) temperature: f64,
}

/// One row of a closed-loop table.
#[derive(Clone, Copy)]
pub(super) struct Case<'a> {
    pub(super) sampler: Sampler,
    pub(super) rollout: Rollout,
    pub(super) system: &'a dyn System,
}

impl Case<'_> {
    pub(super) fn label(&self) -> String {
        let owner = if self.sampler == Sampler::Paper { "paper" } else { "klift" };
        format!("{owner}, {}", self.rollout.name())
    }

    /// Whether the figures of paths show it.
    pub(super) fn is_drawn(&self) -> bool {
        self.sampler == Sampler::Default && self.rollout != Rollout::DefaultFit
    }

    pub(super) fn settings(&self, tuning: &Tuning, seed: u64) -> Settings {
        let sampler = match self.sampler {
            _ if self.rollout == Rollout::DefaultFit => {
                return Settings { seed, ..Settings::default() };
            }
            Sampler::Paper => Settings::paper(tuning.spread.to_vec(), tuning.temperature),
            Sampler::Default => Settings::default(),
        };
        Settings { samples: tuning.samples, horizon: tuning.horizon, seed, ..sampler }
    }

    /// Runs `episode` on the task's own cost.
    pub(super) fn control(
        &self,
        episode: &ClosedLoop,
        task: &Task,
        settings: Settings,
    ) -> Result<Run> {
        self.supervise(episode, task, Mppi::new(self.system, task, settings)?)
    }

    pub(super) fn supervise(&self, episode: &ClosedLoop, task: &Task, mppi: Mppi) -> Result<Run> {
        Ok(episode.run(&mut Supervisor::new(self.system, task, Box::new(mppi))?)?)
    }
}

/// One figure of each trial.
pub(super) fn each<T>(trials: &[T], figure: impl Fn(&T) -> f64) -> Vec<f64> {
    trials.iter().map(figure).collect()
}

/// How many trials reached their goal, and the median time if most did. One that never did has an
/// infinite time.
pub(super) fn successes(seconds: &[f64]) -> [Cell; 2] {
    let count = seconds.iter().filter(|time| time.is_finite()).count();
    let median = Cell::median(seconds).unit("s");
    [
        Cell::share(count, seconds.len()),
        if 2 * count > seconds.len() { median } else { Cell::blank() },
    ]
}

/// The table of open-loop errors, to which every system adds.
pub(super) struct Predictions(Table);

impl Predictions {
    pub(super) fn new() -> Self {
        let columns = ["output and dictionary", "steps", "linear", "bilinear", "linear ÷ bilinear"];
        Self(Table::new("Prediction error", columns))
    }

    /// Adds the linear and the bilinear error of each training run, and their ratio as `judge` leaves it.
    pub(super) fn row(
        &mut self,
        label: &str,
        steps: usize,
        (errors, unit): (&[[f64; 2]], &str),
        judge: impl FnOnce(Cell) -> Cell,
    ) {
        let error = |model: usize| Cell::mean(&each(errors, |run| run[model])).unit(unit);
        let ratio = Cell::mean(&each(errors, |[linear, bilinear]| linear / bilinear)).unit("×");
        self.0.row(label, [Cell::count(steps), error(0), error(1), judge(ratio)]);
    }

    pub(super) fn into_table(mut self) -> Table {
        self.0.note(
            "Mean distances on fresh runs under random inputs, from one training run where no \
             spread is given; `mppi-capacity` makes ten for the drone. The deep models of a row share the \
             network's shape and start, the log and the multi-step loss. They are the linear and \
             bilinear rollouts of the tables below, where \"paper\" is the paper's sampler and \
             \"klift\" the default one, at the same sizes. \"All defaults\" is the default fit of \
             the same log, under the default settings and the plant's quadratic cost.",
        );
        self.0
    }
}
