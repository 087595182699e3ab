//! `lqr`, `mpc` and `tube-mpc`, which are one regulator under three laws.

use klift_core::Controller;
use klift_mpc::{Law, Lifted, Regulator, Settings};

use super::{Kind, Machine, Request};
use crate::Error;

const KEYS: &[&str] = &["horizon", "offset_free", "hard_limits", "remainder", "lifted"];

pub(super) const LQR: Kind = Kind {
    name: "lqr",
    keys: KEYS,
    state_keys: &[],
    input_keys: &[],
    keeps_state_limits: true,
    build: |request| build(request, Law::Lqr),
};

pub(super) const MPC: Kind = Kind { name: "mpc", build: |request| build(request, Law::Mpc), ..LQR };

pub(super) const TUBE_MPC: Kind = Kind {
    name: "tube-mpc",
    state_keys: &["error_bound"],
    build: |request| build(request, Law::TubeMpc),
    ..LQR
};

fn build(request: &mut Request, law: Law) -> Result<Box<dyn Controller>, Error> {
    let (file, defaults) = (request.file, Settings::new(law));
    let settings = Settings {
        law,
        horizon: file.count("horizon")?,
        offset_free: file.flag("offset_free")?.unwrap_or(defaults.offset_free),
        hard_limits: file.flag("hard_limits")?.unwrap_or(defaults.hard_limits),
        remainder: file.flag("remainder")?.unwrap_or(defaults.remainder),
        error_bounds: if law == Law::TubeMpc { error_bounds(request)? } else { Vec::new() },
    };
    if file.flag("lifted")? == Some(true) {
        let Machine::Learned(model) = request.machine else {
            return Err(file.error("lifted", "needs a model from `klift fit --form linear`"));
        };
        let lifted = Lifted::new(model, request.task, &settings);
        return Ok(Box::new(lifted.map_err(|error| file.refused(error))?));
    }
    let regulator = Regulator::new(request.machine.system(), request.task, &settings);
    let regulator = regulator.map_err(|error| file.refused(error))?;
    request.warnings.extend(regulator.warnings().iter().map(ToString::to_string));
    Ok(Box::new(regulator))
}

/// A model with no log, such as a plant's own equations, is taken to have no error unless told.
fn error_bounds(request: &Request) -> Result<Vec<Option<f64>>, Error> {
    let tables = request.file.section("state")?;
    let unstated = request.machine.system().logged().is_none().then_some(0.0);
    let bound = |name| Ok(tables.section(name)?.number("error_bound")?.or(unstated));
    request.task.signals.state_names().map(bound).collect()
}
