//! From the `[state]` and `[input]` tables to a [`Task`], with every default filled in.

use std::fs::File;

use klift_core::{Fallback, Initial, Interval, Signals, StateTask, Task};
use klift_data::{Column, Frame, read_reference};
use toml::Value;

use super::Section;
use crate::Error;
use crate::controllers::Machine;

pub(super) const STATE_KEYS: [&str; 3] = ["target", "weight", "limits"];
pub(super) const INPUT_KEYS: [&str; 6] =
    ["limits", "weight", "change_weight", "max_rate", "initial", "fallback"];

/// What is known of how the machine usually runs. Defaults come from it.
pub(super) struct Usual {
    /// Per state, its standard deviation.
    deviations: Option<Vec<f64>>,
    /// Per input, its range.
    ranges: Option<Vec<Interval>>,
}

impl Usual {
    pub(super) fn of(machine: Machine) -> Self {
        if let Machine::Oracle(plant) = machine {
            // The deviation of a state that is spread evenly over the plant's working box.
            let deviations =
                plant.scales().iter().map(|half_width| half_width / 3.0_f64.sqrt()).collect();
            return Self { deviations: Some(deviations), ranges: Some(plant.excitation().drives) };
        }
        let logged = machine.system().logged();
        Self {
            deviations: logged.map(|log| log.states.iter().map(|state| state.deviation).collect()),
            ranges: logged.map(|log| log.drives.iter().map(|drive| drive.range).collect()),
        }
    }
}

pub(super) fn resolve(
    root: &Section,
    signals: &Signals,
    usual: &Usual,
    warnings: &mut Vec<String>,
) -> Result<Task, Error> {
    let mut task = Task::new(signals.clone());
    read_targets(root, &mut task, warnings)?;
    let (states, inputs) = (root.section("state")?, root.section("input")?);
    for (index, (state, name)) in task.states.iter_mut().zip(signals.state_names()).enumerate() {
        let deviation = usual.deviations.as_ref().map(|deviations| deviations[index]);
        read_state(&states.section(name)?, state, deviation, warnings)?;
    }
    for (index, name) in signals.inputs.iter().enumerate() {
        let range = usual.ranges.as_ref().map(|ranges| ranges[index]);
        read_input(&inputs.section(name)?, &mut task, index, range, warnings)?;
    }
    task.validate(signals).map_err(|error| root.refused(error))?;
    Ok(task)
}

pub(super) fn check_has_aim(root: &Section, task: &Task) -> Result<(), Error> {
    if task.states.iter().all(|state| state.weight == 0.0) {
        let first = &task.signals.states[0].name;
        return Err(root.refused(format!(
            "no state has a target or a weight above 0, so there is nothing to do; add one, as in \
             [state.{first}] target = 0"
        )));
    }
    Ok(())
}

fn read_targets(root: &Section, task: &mut Task, warnings: &mut Vec<String>) -> Result<(), Error> {
    let (name, reference) = if let Ok(Some(columns)) = root.get("reference", "", Value::as_table) {
        let (name, section) = ("the reference".to_owned(), root.section("reference")?);
        let column = |key: &String| Ok((key.clone(), target_column(&section, key)?));
        let frame = Frame { columns: columns.keys().map(column).collect::<Result<_, Error>>()? };
        let reference = read_reference(&name, &frame, &task.signals)?;
        (name, reference)
    } else if let Some(path) = root.path("reference")? {
        let file = File::open(&path).map_err(|error| Error::reading(&path, error))?;
        let name = path.display().to_string();
        let reference = read_reference(&name, file, &task.signals)?;
        (name, reference)
    } else {
        return Ok(());
    };
    if !reference.ignored.is_empty() {
        let names = reference.ignored.join(", ");
        warnings.push(format!("{name}: these columns name no state, and are ignored: {names}"));
    }
    for (state, targets) in task.states.iter_mut().zip(reference.targets) {
        state.reference = targets;
    }
    Ok(())
}

/// One list of a reference that the task itself holds. NaN is an empty cell.
fn target_column(reference: &Section, key: &str) -> Result<Column, Error> {
    let targets = reference.get(key, "a list of numbers, one per tick", |list| {
        list.as_array()?
            .iter()
            .map(|value| value.as_float().or(Section::as_number(value)))
            .collect()
    });
    Ok(Column::Numbers(targets?.unwrap_or_default()))
}

fn read_state(
    section: &Section,
    state: &mut StateTask,
    deviation: Option<f64>,
    warnings: &mut Vec<String>,
) -> Result<(), Error> {
    let target = section.number("target")?;
    if target.is_some() && !state.reference.is_empty() {
        warnings.push(format!(
            "`{}` is ignored, since the reference gives this state's targets",
            section.name("target")
        ));
    }
    state.target = state.reference.last().copied().or(target).unwrap_or(0.0);
    state.limits = section.interval("limits")?.unwrap_or(Interval::ALL);
    state.weight = match section.number("weight")? {
        Some(weight) => weight,
        None if target.is_none() && state.reference.is_empty() => 0.0,
        None => deviation
            .map(|deviation| deviation.powi(-2))
            .filter(|weight| weight.is_finite())
            .ok_or_else(|| {
            section.error("weight", "is required, since no log shows how much this state varies")
        })?,
    };
    Ok(())
}

fn read_input(
    section: &Section,
    task: &mut Task,
    index: usize,
    range: Option<Interval>,
    warnings: &mut Vec<String>,
) -> Result<(), Error> {
    let limits =
        section.interval("limits")?.ok_or_else(|| section.missing("limits", "[-1.0, 1.0]"))?;
    task.limit_input(&task.signals.inputs[index].clone(), limits.low, limits.high)?;
    let input = &mut task.inputs[index];
    input.weight = section.number("weight")?.unwrap_or(input.weight);
    input.change_weight = section.number("change_weight")?.unwrap_or(input.change_weight);
    input.rate = read_rate(section)?.unwrap_or(input.rate);

    let range = range.unwrap_or(limits);
    if !(range.low < 0.0 && 0.0 < range.high) {
        (input.initial, input.fallback) = (Initial::Steady, Fallback::Hold);
    }
    let initial = section.get("initial", "a number or \"steady\"", |value| {
        let steady = (value.as_str() == Some("steady")).then_some(Initial::Steady);
        steady.or(Section::as_number(value).map(Initial::Value))
    })?;
    let fallback = section.get("fallback", "a number or \"hold\"", |value| {
        let hold = (value.as_str() == Some("hold")).then_some(Fallback::Hold);
        hold.or(Section::as_number(value).map(Fallback::Value))
    })?;
    (input.initial, input.fallback) =
        (initial.unwrap_or(input.initial), fallback.unwrap_or(input.fallback));
    for key in ["initial", "fallback"] {
        if let Ok(Some(value)) = section.number(key)
            && !limits.contains(value)
        {
            let (name, nearest) = (section.name(key), limits.clamp(value));
            warnings
                .push(format!("`{name}` lies outside the limits {limits}, so {nearest} is used"));
        }
    }
    Ok(())
}

/// One rate for both directions, or `[fall, rise]`. The fall may be written with or without its sign.
fn read_rate(section: &Section) -> Result<Option<Interval>, Error> {
    section.get("max_rate", "a positive rate per second, or [fall, rise]", |value| {
        let [fall, rise] =
            Section::as_number(value).map(|rate| [rate; 2]).or(Section::as_numbers(value))?;
        (rise >= 0.0 && (fall != 0.0 || rise != 0.0)).then(|| Interval::new(-fall.abs(), rise))
    })
}
