//! The controllers that the tables compare.

use klift_adaptive::{Learner, OjaSettings, Rank, Settings};
use klift_core::{Controller, Episode, Supervisor};
use klift_fit::{RankRule, Reduction, Structure, least_squares, reduce};
use klift_model::{Form, Model};
use klift_mpc::{Lifted, Regulator};

use crate::Result;
use crate::baselines::{LiftedLqr, Linear, Neural, NonlinearMpc, dithered_log};
use crate::experiment::Context;
use crate::streaming::{Study, linearised_lqr};

/// The horizon of MPC on a linear or a lifted model.
pub(super) const HORIZON: usize = 20;
/// The paper's rank on the cart-pole.
pub(super) const CART_POLE_RANK: usize = 8;
/// The paper's thresholds for growing and shrinking the rank, and how long we let it deliberate.
const GROW_ABOVE: f64 = 0.1;
const SHRINK_BELOW: f64 = 0.01;
const PATIENCE: usize = 40;

/// Of the ridges from 1e-10 to 1e-3, this served batch EDMD best on seeds that no table uses.
const BATCH_RIDGE: f64 = 1e-5;

type Build = dyn Fn(&Study, u64) -> Result<Option<Supervisor>> + Sync;

/// A named way to control a [`Study`].
pub(super) struct Method {
    pub(super) name: String,
    /// Whether it carries anything from one episode to the next.
    pub(super) learns: bool,
    build: Box<Build>,
}

/// What batch EDMD is fitted to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Log {
    /// The plant's standard log of uniform random inputs, as in the paper.
    Random,
    /// A stabilised plant under dither.
    ClosedLoop,
}

/// How much of a batch model is kept.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cut {
    Full,
    /// The paper's truncated singular value decomposition.
    Truncated(usize),
    /// klift's, which keeps the state.
    Pinned(usize),
}

/// A rank that adapts within this range by the paper's thresholds.
pub(super) fn adapting(min: usize, max: usize) -> Rank {
    let (grow_above, shrink_below) = (GROW_ABOVE, SHRINK_BELOW);
    Rank::Adaptive { min, max, grow_above, shrink_below, patience: PATIENCE }
}

/// The published loop with other steps, or another rate of its running mean and variance.
pub(super) fn with_oja(rank: usize, steps: OjaSettings, is_normalised: bool) -> Settings {
    let mut settings = Settings::published(Rank::Fixed(rank));
    if let Learner::Oja { normalization, .. } = settings.learner {
        let normalization = normalization.filter(|_| is_normalised);
        settings.learner = Learner::Oja { steps, normalization };
    }
    settings
}

/// klift's default loop at this rank.
pub(super) fn default_at(rank: Rank) -> Settings {
    Settings { rank: Some(rank), ..Settings::default() }
}

impl Log {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Random => "random inputs",
            Self::ClosedLoop => "closed-loop log",
        }
    }

    pub(super) fn record(self, study: &Study, seed: u64) -> Result<Vec<Episode>> {
        let mut excitation = study.plant.excitation();
        excitation.noise = study.noise;
        match self {
            Self::Random => Ok(excitation.record(&*study.plant, seed)?),
            Self::ClosedLoop => dithered_log(&*study.plant, study.noise, seed),
        }
    }

    /// Batch EDMD on the study's dictionary.
    pub(super) fn fit(self, study: &Study, cut: Cut, seed: u64) -> Result<Model> {
        let structure = Structure {
            lift: study.lift().clone(),
            ridge: BATCH_RIDGE,
            ..Structure::new(Form::Linear)
        };
        let log = self.record(study, seed)?;
        let full = least_squares(&study.task.signals, &log, &structure)?.model;
        Ok(match cut {
            Cut::Full => full,
            Cut::Truncated(rank) => {
                reduce(&full, &log, Reduction::Truncated(RankRule::Fixed(rank)))?.0
            }
            Cut::Pinned(rank) => reduce(&full, &log, Reduction::Pinned(rank))?.0,
        })
    }
}

impl Method {
    /// The controller for a seed, or `None` if it refuses the seed's model as not stabilisable.
    pub(super) fn build(&self, study: &Study, seed: u64) -> Result<Option<Supervisor>> {
        (self.build)(study, seed)
    }

    pub(super) fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// The adaptive loop. The published learner asks for a stabilising first gain, and is given the
    /// true linearisation. klift's starts with no model at all.
    pub(super) fn adaptive(settings: Settings) -> Self {
        let is_published = matches!(settings.learner, Learner::Oja { .. });
        let rank = match settings.rank {
            Some(Rank::Fixed(rank)) => format!(", r = {rank}"),
            Some(Rank::Adaptive { min, max, .. }) => format!(", r from {min} to {max}"),
            None => String::new(),
        };
        let name = format!("{} loop{rank}", if is_published { "published" } else { "klift's" });
        let build = move |study: &Study, seed| {
            let settings = Settings { seed, ..settings };
            if is_published { study.warm(&*study.plant, settings) } else { study.cold(settings) }
                .map(Some)
        };
        Self { learns: true, ..Self::new(name, build) }
    }

    pub(super) fn published(rank: usize) -> Self {
        Self::adaptive(Settings::published(Rank::Fixed(rank)))
    }

    pub(super) fn klift(rank: usize) -> Self {
        Self::adaptive(default_at(Rank::Fixed(rank)))
    }

    pub(super) fn true_lqr() -> Self {
        Self::new("LQR, true linearisation", |study, _| linearised_lqr(&*study.plant).map(Some))
    }

    /// LQR on the lifted matrices of batch EDMD.
    pub(super) fn batch_lqr(log: Log, cut: Cut) -> Self {
        let model = match cut {
            Cut::Full => "full EDMD".to_owned(),
            Cut::Truncated(rank) => format!("truncated, r = {rank}"),
            Cut::Pinned(rank) => format!("pinned, r = {rank}"),
        };
        Self::new(format!("{model}, {}", log.name()), move |study, seed| {
            let model = log.fit(study, cut, seed)?;
            supervise(study, LiftedLqr::new(model, &study.task, study.plant.steady_input())?)
                .map(Some)
        })
    }

    /// MPC on the lifted matrices of full batch EDMD.
    pub(super) fn batch_mpc(log: Log) -> Self {
        Self::new(format!("EDMD with MPC, {}", log.name()), move |study, seed| {
            let settings = klift_mpc::Settings::mpc().horizon(HORIZON);
            let mpc = Lifted::new(&log.fit(study, Cut::Full, seed)?, &study.task, &settings);
            mpc.ok().map(|mpc| supervise(study, mpc)).transpose()
        })
    }

    /// klift's LQR on a batch model: the Jacobian at the goal, with the remainder fed forward.
    pub(super) fn klift_lqr(log: Log, cut: Cut) -> Self {
        let name = format!("klift's LQR on {}", Self::batch_lqr(log, cut).name);
        Self::new(name, move |study, seed| {
            let model = log.fit(study, cut, seed)?;
            let lqr = Regulator::new(&model, &study.task, &klift_mpc::Settings::lqr());
            lqr.ok().map(|lqr| supervise(study, lqr)).transpose()
        })
    }

    pub(super) fn linear_mpc() -> Self {
        Self::new("linear MPC", |study, _| {
            let linear = Linear::new(&*study.plant, study.task.signals.clone())?;
            let settings = klift_mpc::Settings::mpc().horizon(HORIZON);
            supervise(study, Regulator::new(&linear, &study.task, &settings)?).map(Some)
        })
    }

    pub(super) fn nonlinear_mpc(horizon: usize) -> Self {
        Self::new("nonlinear MPC", move |study, _| {
            supervise(study, NonlinearMpc::new(&*study.plant, horizon)?).map(Some)
        })
    }

    /// One network for all seeds, trained here to imitate `teacher`.
    pub(super) fn neural(context: &Context, study: &Study, teacher: &Self) -> Result<Self> {
        let (episodes, iterations) = context.size((20, 400), (4, 60));
        let mut teacher = teacher.build(study, 0)?.ok_or("the teacher has no gain")?;
        let network = Neural::imitate(&*study.plant, &mut teacher, episodes, iterations)?;
        Ok(Self::new("neural network", move |study, _| supervise(study, network.clone()).map(Some)))
    }

    fn new(
        name: impl Into<String>,
        build: impl Fn(&Study, u64) -> Result<Option<Supervisor>> + Sync + 'static,
    ) -> Self {
        Self { name: name.into(), learns: false, build: Box::new(build) }
    }
}

fn supervise(study: &Study, controller: impl Controller + 'static) -> Result<Supervisor> {
    Ok(Supervisor::new(&study.model, &study.task, Box::new(controller))?)
}
