//! Connecting a controller's signals to a plant's, by name.

use klift_core::{Error, Signals};

/// How far two sample times may differ, relatively. A model's comes from a log's rounded clock.
const SAMPLE_TIME_TOLERANCE: f64 = 1e-3;

/// For each signal of the controller, its position among the plant's signals of the same role.
pub(super) struct Wiring {
    pub(super) states: Vec<usize>,
    pub(super) inputs: Vec<usize>,
    pub(super) disturbances: Vec<usize>,
}

impl Wiring {
    pub(super) fn new(controller: &Signals, plant: &Signals) -> Result<Self, Error> {
        if (controller.dt / plant.dt - 1.0).abs() > SAMPLE_TIME_TOLERANCE {
            let why = format!(
                "is {} s, but the plant's is {} s; use a model of this plant",
                controller.dt, plant.dt
            );
            return Err(Error::invalid("the controller's sample time", why));
        }
        let states = |signals: &Signals| signals.state_names().map(str::to_owned).collect();
        let (wanted, known): (Vec<_>, Vec<_>) = (states(controller), states(plant));
        Ok(Self {
            states: positions("state of the plant", &wanted, &known)?,
            inputs: positions("input of the plant", &controller.inputs, &plant.inputs)?,
            disturbances: positions(
                "disturbance of the plant",
                &controller.disturbances,
                &plant.disturbances,
            )?,
        })
    }
}

fn positions(role: &'static str, wanted: &[String], known: &[String]) -> Result<Vec<usize>, Error> {
    let unknown =
        |name: &String| Error::UnknownSignal { role, name: name.clone(), known: known.to_vec() };
    let position = |name| known.iter().position(|other| other == name).ok_or_else(|| unknown(name));
    wanted.iter().map(position).collect()
}

/// The `values` at these positions.
pub(super) fn gather(values: &[f64], positions: &[usize]) -> Vec<f64> {
    positions.iter().map(|&position| values[position]).collect()
}
