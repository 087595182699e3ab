//! `controller = "adaptive"`.

use klift_adaptive::{Adaptive, ContractionTarget, Dither, Rank, Settings};
use klift_core::{Controller, Interval, Task};

use super::{Kind, Machine, Request, cold};
use crate::Error;
use crate::task::Section;

pub(crate) const KIND: Kind = Kind {
    name: "adaptive",
    keys: &[
        "horizon",
        "seed",
        "rank",
        "dither",
        "decay_rate",
        "tube_filter",
        "published",
        "lift",
        "dt",
        "disturbance",
    ],
    state_keys: &cold::STATE_KEYS,
    input_keys: &[],
    keeps_state_limits: false,
    build,
};

fn build(request: &mut Request) -> Result<Box<dyn Controller>, Error> {
    let Request { machine, file, .. } = *request;
    cold::warn_of_unused_keys(request)?;
    let (task, settings) = (without_state_limits(request)?, read_settings(file)?);
    let adaptive = match machine {
        Machine::Learned(model) | Machine::Blank(model) => Adaptive::new(model, &task, settings),
        Machine::Oracle(plant) => {
            Adaptive::with_prior(&cold::plant_model(file, plant, &task)?, plant, &task, settings)
        }
    };
    Ok(Box::new(adaptive.map_err(|error| match error {
        klift_adaptive::Error::RankBelowState { .. }
        | klift_adaptive::Error::RankTooLarge { .. } => {
            file.error("rank", format!("is refused: {error}"))
        }
        _ => file.refused(error),
    })?))
}

/// State limits come this far only with a safety filter, which keeps them in the loop's place.
fn without_state_limits(request: &mut Request) -> Result<Task, Error> {
    let mut task = request.task.clone();
    if task.states.iter().any(|state| state.limits != Interval::ALL) {
        if let Machine::Blank(_) = request.machine {
            let why = "needs a model to predict with, so a cold start cannot keep state limits";
            return Err(request.file.error("safety_filter", why));
        }
        request.warnings.push(
            "the safety filter keeps the state limits by the task's `model`, which does not adapt"
                .to_owned(),
        );
    }
    task.states.iter_mut().for_each(|state| state.limits = Interval::ALL);
    Ok(task)
}

fn read_settings(file: &Section) -> Result<Settings, Error> {
    let mut default = Settings::default();
    if file.flag("published")? == Some(true) {
        default = Settings { rank: None, ..Settings::published(Rank::Fixed(0)) };
    }
    let mut dither = default.dither;
    let (Dither::Bursts { amplitude, .. } | Dither::Fading { amplitude, .. }) = &mut dither;
    *amplitude = file.number("dither")?.unwrap_or(*amplitude);
    let decay_rate = file.number("decay_rate")?;
    Ok(Settings {
        rank: read_rank(file)?,
        contraction: decay_rate.map_or(default.contraction, ContractionTarget::Rate),
        dither,
        filter: file.flag("tube_filter")?.unwrap_or(default.filter),
        preview: file.count("horizon")?.unwrap_or(default.preview),
        seed: file.count("seed")?.unwrap_or(default.seed),
        ..default
    })
}

fn read_rank(file: &Section) -> Result<Option<Rank>, Error> {
    file.get("rank", "a whole number above 0, or [least, most]", |value| {
        let rank = |value| Section::as_count(value).filter(|&rank: &usize| rank > 0);
        match value.as_array().map(Vec::as_slice) {
            Some([least, most]) => {
                let (least, most) = (rank(least)?, rank(most)?);
                (least <= most).then(|| Rank::between(least, most))
            }
            _ => rank(value).map(Rank::Fixed),
        }
    })
}
