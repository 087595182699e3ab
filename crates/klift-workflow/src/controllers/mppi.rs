//! `controller = "mppi"`.

use klift_core::{Controller, Task};
use klift_model::{Recursion, WithTube};
use klift_mppi::{Mppi, Noise, Parking, Settings, Temperature, Terminal, Update};

use super::obstacles::read_obstacles;
use super::{Kind, Machine, Request};
use crate::Error;
use crate::task::Section;

pub(super) const KIND: Kind = Kind {
    name: "mppi",
    keys: &[
        "horizon",
        "samples",
        "threads",
        "seed",
        "discount",
        "terminal_weight",
        "correlation",
        "smallest_scale",
        "temperature",
        "effective_samples",
        "update",
        "parking",
        "obstacle",
        "plane",
        "clearance",
        "tube",
        "tube_weight",
        "tube_margin",
    ],
    state_keys: &[],
    input_keys: &["spread"],
    keeps_state_limits: true,
    build,
};

const UPDATES: [(&str, Update); 2] =
    [("checked", Update::Checked), ("unclamped", Update::Unclamped)];

fn build(request: &mut Request) -> Result<Box<dyn Controller>, Error> {
    let Request { machine, task, file, .. } = *request;
    let settings = read_settings(file, task)?;
    if settings.obstacles.is_none() && file.has("clearance") {
        request.warnings.push("`clearance` is ignored, since there is no obstacle".to_owned());
    }
    let with_tube = read_tube(file, machine)?;
    let system = with_tube.as_ref().map_or(machine.system(), |model| model);
    let asked = settings.horizon;
    let mppi = Mppi::new(system, task, settings).map_err(|error| file.refused(error))?;
    if file.has("horizon") && mppi.horizon() < asked {
        request.warnings.push(format!(
            "`horizon` is cut from {asked} to {} steps, since the target is so unstable that longer \
             samples all fall over; set `terminal_weight` to keep it",
            mppi.horizon()
        ));
    }
    Ok(Box::new(match read_parking(file, task)? {
        Some(parking) => mppi.with_state_cost("parking", parking),
        None => mppi,
    }))
}

fn read_settings(file: &Section, task: &Task) -> Result<Settings, Error> {
    let default = Settings::default();
    let temperature = match (file.number("temperature")?, file.number("effective_samples")?) {
        (Some(_), Some(_)) => {
            return Err(
                file.error("temperature", "and `effective_samples` set the same thing; remove one")
            );
        }
        (Some(fixed), None) => Temperature::Fixed(fixed),
        (None, count) => count.map_or(default.temperature, Temperature::EffectiveSamples),
    };
    Ok(Settings {
        horizon: file.count("horizon")?.unwrap_or(default.horizon),
        samples: file.count("samples")?.unwrap_or(default.samples),
        threads: file.count("threads")?.unwrap_or(default.threads),
        seed: file.count("seed")?.unwrap_or(default.seed),
        discount: file.number("discount")?.unwrap_or(default.discount),
        terminal: file.number("terminal_weight")?.map_or(default.terminal, Terminal::Weight),
        noise: Noise {
            spread: read_spreads(file, task)?,
            correlation: file.number("correlation")?.unwrap_or(default.noise.correlation),
            smallest_scale: file.number("smallest_scale")?.unwrap_or(default.noise.smallest_scale),
        },
        temperature,
        update: file.choice("update", &UPDATES)?.unwrap_or(default.update),
        obstacles: read_obstacles(file, &task.signals)?,
        tube_weight: file.number("tube_weight")?.unwrap_or(default.tube_weight),
        tube_margin: file.flag("tube_margin")?.unwrap_or(default.tube_margin),
    })
}

/// The model with its error tube, if any key asks for that.
fn read_tube(file: &Section, machine: Machine) -> Result<Option<WithTube>, Error> {
    let Some(key) = ["tube", "tube_weight", "tube_margin"].into_iter().find(|key| file.has(key))
    else {
        return Ok(None);
    };
    let Machine::Learned(model) = machine else {
        return Err(file.error(key, "needs a model from `klift fit`; an oracle has no error"));
    };
    let recursion = file.text("tube")?.map_or(Ok(Recursion::Conformal), str::parse);
    let with_tube = model.carrying_tube(recursion.map_err(|error| file.refused(error))?);
    with_tube.map(Some).map_err(|error| file.refused(error))
}

/// Every input's spread, or none of them.
fn read_spreads(file: &Section, task: &Task) -> Result<Option<Vec<f64>>, Error> {
    let tables = file.section("input")?;
    let inputs: Vec<_> =
        task.signals.inputs.iter().map(|name| tables.section(name)).collect::<Result<_, _>>()?;
    let spread = |input: &Section| {
        input
            .number("spread")?
            .ok_or_else(|| input.error("spread", "is required, since another input has one"))
    };
    inputs
        .iter()
        .any(|input| input.has("spread"))
        .then(|| inputs.iter().map(spread).collect())
        .transpose()
}

/// The shaped parking cost. Its weights default to those of the pose's states.
fn read_parking(file: &Section, task: &Task) -> Result<Option<Parking>, Error> {
    if !file.has("parking") {
        return Ok(None);
    }
    let section = file.section("parking")?;
    section.allow("key", &["pose", "position_weight", "heading_weight", "rounding"])?;
    let pose = section.get("pose", "the names of x, y and the heading", Section::as_names)?;
    let pose @ [x, _, heading] =
        pose.ok_or_else(|| section.missing("pose", r#"["x", "y", "yaw"]"#))?;
    let weight = |key, state| {
        let index = task.signals.state_index(state).map_err(|error| file.refused(error))?;
        Ok::<_, Error>(section.number(key)?.unwrap_or(task.states[index].weight))
    };
    let mut states = task.signals.state_names().zip(&task.states);
    if let Some((name, _)) = states.find(|(name, state)| state.weight > 0.0 && !pose.contains(name))
    {
        let why = format!(
            "replaces the states' weights, so the one on `{name}` would be lost; remove one of them"
        );
        return Err(file.error("parking", why));
    }
    let parking = Parking::new(
        &task.signals,
        pose,
        weight("position_weight", x)?,
        weight("heading_weight", heading)?,
    );
    let parking = parking.map_err(|error| file.refused(error))?;
    Ok(Some(
        match section.get("rounding", "a distance above 0", |value| {
            Section::as_number(value).filter(|&rounding| rounding > 0.0)
        })? {
            Some(rounding) => parking.with_rounding(rounding),
            None => parking,
        },
    ))
}
