//! From a task and a model to a controller under its supervisor.

use klift_core::{Interval, Signals, Supervisor};
use klift_model::Model;
use klift_plants::Plant;

use super::doubts::doubt_targets;
use super::resolve::{INPUT_KEYS, STATE_KEYS, Usual, check_has_aim, resolve};
use super::{Section, TaskFile};
use crate::controllers::{
    CONSTRAINT_KEYS, CONTROLLERS, Kind, Machine, Request, TUNING_KEYS, adaptive, cold,
    safety_filter,
};
use crate::{Error, load_model};

const TASK_KEYS: [&str; 6] =
    ["controller", "model", "reference", "safety_filter", "state", "input"];

/// The `model` that stands for a simulated plant's own equations.
const ORACLE: &str = "oracle";

/// A controller that is ready to run.
pub struct Setup {
    /// The controller's name in task files.
    pub controller: &'static str,
    /// What runs it. Its task has every default filled in.
    pub supervisor: Supervisor,
    /// What the user should know before it runs.
    pub warnings: Vec<String>,
}

impl TaskFile {
    /// Sets up the controller on the model file that the task names. An adaptive one that is given
    /// none starts cold.
    pub fn set_up(&self) -> Result<Setup, Error> {
        let root = Section::root(self);
        let kind = choose_kind(&root)?;
        if root.text("model")? == Some(ORACLE) {
            let why = "can be \"oracle\" only in a simulation; name a model file from `klift fit`";
            return Err(root.error("model", why));
        }
        if kind.name == adaptive::KIND.name && !root.has("model") {
            return build(&root, kind, Machine::Blank(&cold::blank_model(&root)?));
        }
        let path = root.path("model")?.ok_or_else(|| root.missing("model", "\"robot.json\""))?;
        let model = load_model(&path)?;
        build(&root, kind, Machine::Learned(&model))
    }

    /// Sets up the controller on a model in memory, whatever model the task names.
    pub fn set_up_with(&self, model: &Model) -> Result<Setup, Error> {
        self.set_up_on(Machine::Learned(model))
    }

    /// Sets up the controller on a model or on a plant's equations, whatever model the task names.
    pub fn set_up_on(&self, machine: Machine) -> Result<Setup, Error> {
        let root = Section::root(self);
        build(&root, choose_kind(&root)?, machine)
    }

    /// Sets up the controller for a simulated plant, whose own equations serve if the task's model
    /// is `"oracle"`.
    pub fn set_up_for(&self, plant: &dyn Plant) -> Result<Setup, Error> {
        let root = Section::root(self);
        if root.text("model")? != Some(ORACLE) {
            return self.set_up();
        }
        self.set_up_on(Machine::Oracle(plant))
    }
}

/// Finds the controller, once it is clear that no misspelt key hides it.
fn choose_kind(root: &Section) -> Result<&'static Kind, Error> {
    root.allow("key", &known_keys(&[&TASK_KEYS[..], &TUNING_KEYS].concat(), |kind| kind.keys))?;
    let choices: Vec<_> = CONTROLLERS.iter().map(|kind| (kind.name, kind)).collect();
    root.choice("controller", &choices)?.ok_or_else(|| root.missing("controller", "\"mppi\""))
}

fn build(root: &Section, kind: &Kind, machine: Machine) -> Result<Setup, Error> {
    let system = machine.system();
    let (signals, mut warnings) = (system.describe(), Vec::new());
    check_keys(root, kind, &signals, &mut warnings)?;
    let task = resolve(root, &signals, &Usual::of(machine), &mut warnings)?;
    check_has_aim(root, &task)?;
    let limited = task.states.iter().position(|state| state.limits != Interval::ALL);
    let filter_horizon = safety_filter::horizon(root, system.delays())?;
    if let Some(index) = limited.filter(|_| !kind.keeps_state_limits && filter_horizon.is_none()) {
        let state = root.section("state")?.section(&signals.states[index].name)?;
        return Err(state.error("limits", cannot_honour(kind, |other| other.keeps_state_limits)));
    }
    let mut request = Request { machine, task: &task, file: root, warnings: &mut warnings };
    let mut controller = (kind.build)(&mut request)?;
    if let Some(horizon) = filter_horizon {
        controller = safety_filter::wrap(&request, horizon, controller)?;
    }
    let supervisor =
        Supervisor::new(system, &task, controller).map_err(|error| root.refused(error))?;
    warnings.extend(doubt_targets(system, &task)?);
    Ok(Setup { controller: kind.name, supervisor, warnings })
}

type KeysOf = fn(&Kind) -> &'static [&'static str];

/// Refuses unknown keys and signals, and warns of keys that only other controllers use.
fn check_keys(
    root: &Section,
    kind: &Kind,
    signals: &Signals,
    warnings: &mut Vec<String>,
) -> Result<(), Error> {
    let mut check = |section: &Section, common: &[&str], keys_of: KeysOf| {
        for key in
            section.keys().filter(|key| !common.contains(key) && !keys_of(kind).contains(key))
        {
            if CONSTRAINT_KEYS.contains(&key) {
                return Err(
                    section.error(key, cannot_honour(kind, |other| keys_of(other).contains(&key)))
                );
            }
            warnings.push(format!(
                "`{}` is ignored, since {} does not use it",
                section.name(key),
                kind.name
            ));
        }
        Ok(())
    };
    check(root, &TASK_KEYS, |kind| kind.keys)?;
    let roles: [(_, Vec<_>, &[&str], KeysOf); 2] = [
        ("state", signals.state_names().collect(), &STATE_KEYS, |kind| kind.state_keys),
        ("input", signals.inputs.iter().map(String::as_str).collect(), &INPUT_KEYS, |kind| {
            kind.input_keys
        }),
    ];
    for (role, names, common, keys_of) in roles {
        let (tables, known) = (root.section(role)?, known_keys(common, keys_of));
        tables.allow(role, &names)?;
        for name in tables.keys() {
            let section = tables.section(name)?;
            check_not_misplaced(&section, &known)?;
            section.allow("key", &known)?;
            check(&section, common, keys_of)?;
        }
    }
    Ok(())
}

/// A line added at the end of a file falls into the last table, which is seldom what was meant.
fn check_not_misplaced(section: &Section, known: &[&str]) -> Result<(), Error> {
    let top_level = known_keys(&[&TASK_KEYS[..], &TUNING_KEYS].concat(), |kind| kind.keys);
    let misplaced = section.keys().find(|key| !known.contains(key) && top_level.contains(key));
    misplaced.map_or(Ok(()), |key| {
        Err(section.error(key, "is in the wrong table; move it above the first [table]"))
    })
}

/// The `common` keys, and those of every controller.
fn known_keys<'a>(common: &[&'a str], keys_of: KeysOf) -> Vec<&'a str> {
    let mut known = common.to_vec();
    for key in CONTROLLERS.iter().flat_map(keys_of) {
        if !known.contains(key) {
            known.push(key);
        }
    }
    known
}

fn cannot_honour(kind: &Kind, can: impl Fn(&Kind) -> bool) -> String {
    let able: Vec<_> =
        CONTROLLERS.iter().filter(|other| can(other)).map(|other| other.name).collect();
    format!("cannot be honoured by {}; remove it, or use {}", kind.name, able.join(" or "))
}
