//! The plants that come with klift, one file each, and their names.

mod cable_arm;
mod cart_pole;
mod drone;
mod pendulum;
mod pneumatic_arm;
mod quadrotor;
mod slow_manifold;
mod torque_arm;
mod unicycle;
mod van_der_pol;

use klift_core::Error;

use crate::Plant;
pub use {
    cable_arm::CableArm,
    cart_pole::CartPole,
    drone::{Drone, FlightPath},
    pendulum::Pendulum,
    pneumatic_arm::PneumaticArm,
    quadrotor::Quadrotor,
    slow_manifold::SlowManifold,
    torque_arm::TorqueArm,
    unicycle::Unicycle,
    van_der_pol::VanDerPol,
};

/// Makes a plant with its standard parameters.
pub type Constructor = fn() -> Box<dyn Plant>;

/// Every registered plant, by name.
pub const PLANTS: &[(&str, Constructor)] = &[
    ("unicycle", || Box::new(Unicycle)),
    ("drone", || Box::new(Drone::Exact)),
    ("drone-euler", || Box::new(Drone::Euler)),
    ("cart-pole", || Box::new(CartPole::default())),
    ("van-der-pol", || Box::new(VanDerPol::default())),
    ("slow-manifold", || Box::new(SlowManifold::default())),
    ("pneumatic-arm", || Box::new(PneumaticArm::default())),
    ("pendulum", || Box::new(Pendulum::default())),
    ("quadrotor", || Box::new(Quadrotor::default())),
    ("torque-arm", || Box::new(TorqueArm::default())),
    ("cable-arm", || Box::new(CableArm::default())),
];

/// The registered plant with this name. The error lists the valid names.
pub fn by_name(name: &str) -> Result<Box<dyn Plant>, Error> {
    let found = PLANTS.iter().find(|(known, _)| *known == name);
    found.map(|(_, construct)| construct()).ok_or_else(|| Error::UnknownSignal {
        role: "plant",
        name: name.to_owned(),
        known: PLANTS.iter().map(|&(known, _)| known.to_owned()).collect(),
    })
}

/// Metres per second squared.
const GRAVITY: f64 = 9.81;

/// A size of state that the plants without a natural limit reach only by running away.
const RUNAWAY: f64 = 100.0;

fn has_run_away(state: &[f64]) -> bool {
    state.iter().any(|value| value.abs() > RUNAWAY)
}
