//! The keys that stand in for a model when the adaptive controller starts cold.

use klift_adaptive::ColdStart;
use klift_core::{Interval, Signals, State, Task};
use klift_lift::Spec;
use klift_model::Model;
use klift_plants::Plant;

use super::{Machine, Request};
use crate::Error;
use crate::task::Section;

pub(super) const STATE_KEYS: [&str; 4] = ["range", "noise", "angle", "invariant"];
const DEFAULT_LIFT: &str = "poly:2";
/// Far more than can be learned from cold, and few enough to set up at once.
const MAX_SIGNALS: usize = 100;

/// The blank model of a task that names none. Its signals are the task's tables, in their order.
pub(crate) fn blank_model(file: &Section) -> Result<Model, Error> {
    let dt = file.number("dt")?.ok_or_else(|| {
        let why = "is required, as in model = \"robot.json\"; or start cold, with the sample time \
                   `dt` and each state's `range` and `noise`";
        file.error("model", why)
    })?;
    let mut start = ColdStart {
        signals: Signals::new([""; 0], [""; 0], dt),
        lift: read_lift(file)?,
        ranges: Vec::new(),
        noise: Vec::new(),
    };
    for (name, table) in tables(file, "state")? {
        let flag = |key| table.flag(key).map(Option::unwrap_or_default);
        let (angle, invariant) = (flag("angle")?, flag("invariant")?);
        start.signals.states.push(State { name, angle, invariant });
        start.ranges.push(range(&table, "range")?);
        start.noise.push(table.number("noise")?.ok_or_else(|| table.missing("noise", "0.001"))?);
    }
    for (name, table) in tables(file, "input")? {
        start.signals.inputs.push(name);
        start.ranges.push(range(&table, "limits")?);
    }
    for (name, table) in tables(file, "disturbance")? {
        table.allow("key", &["range"])?;
        start.signals.disturbances.push(name);
        start.ranges.push(range(&table, "range")?);
    }
    start.model().map_err(|error| file.refused(error))
}

/// The blank model of a simulated plant, which works in its box about the targets, without noise.
pub(super) fn plant_model(file: &Section, plant: &dyn Plant, task: &Task) -> Result<Model, Error> {
    let states = task.states.iter().zip(plant.scales());
    let states =
        states.map(|(state, scale)| Interval::new(state.target - scale, state.target + scale));
    let start = ColdStart {
        signals: task.signals.clone(),
        lift: read_lift(file)?,
        ranges: states.chain(plant.excitation().drives).collect(),
        noise: vec![0.0; task.states.len()],
    };
    start.model().map_err(|error| file.refused(error))
}

/// Warns of each of these keys that a model overrules.
pub(super) fn warn_of_unused_keys(request: &mut Request) -> Result<(), Error> {
    let top_level: &[&str] = match request.machine {
        Machine::Blank(_) => return Ok(()),
        Machine::Learned(_) => &["lift", "dt", "disturbance"],
        Machine::Oracle(_) => &["dt", "disturbance"],
    };
    let mut warn = |table: &Section, keys: &[&str]| {
        let names = keys.iter().filter(|key| table.has(key)).map(|key| table.name(key));
        request
            .warnings
            .extend(names.map(|name| format!("`{name}` is ignored, since the model gives it")));
    };
    warn(request.file, top_level);
    let states = request.file.section("state")?;
    for name in states.keys() {
        warn(&states.section(name)?, &STATE_KEYS);
    }
    Ok(())
}

fn read_lift(file: &Section) -> Result<Spec, Error> {
    let lift = file.text("lift")?.unwrap_or(DEFAULT_LIFT).parse();
    lift.map_err(|error| file.error("lift", format!("is refused: {error}")))
}

fn tables<'a>(file: &Section<'a>, role: &str) -> Result<Vec<(String, Section<'a>)>, Error> {
    let tables = file.section(role)?;
    if tables.keys().count() > MAX_SIGNALS {
        let why = format!("has more than the {MAX_SIGNALS} signals that a cold start allows");
        return Err(file.error(role, why));
    }
    tables.keys().map(|name| Ok((name.to_owned(), tables.section(name)?))).collect()
}

fn range(table: &Section, key: &str) -> Result<Interval, Error> {
    table.interval(key)?.ok_or_else(|| table.missing(key, "[-1.0, 1.0]"))
}
