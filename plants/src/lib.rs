//! Simulated machines, and the two things that one does with them.
//!
//! - A [`Plant`] is a machine's [`Dynamics`](klift_core::Dynamics) with its standard task. The same
//!   equations serve the simulator in `f64` and a controller's oracle rollouts in vector lanes.
//! - An [`Excitation`] drives it at random, and gives a log to learn from.
//! - A [`ClosedLoop`] runs it under a controller, with any noise, [`Disturbance`] or change of
//!   plant, and gives a [`Run`].
//!
//! Everything takes `&dyn Plant`, so a plant from another crate works like those in [`PLANTS`].
//! The same seed gives the same start, inputs and noise, whichever controller is in charge.
//!
//! ```
//! use klift_core::{Controller, Status, Supervisor, Tick, dense::dot};
//! use klift_plants::{CartPole, ClosedLoop, Noise, Plant};
//!
//! struct Gain([f64; 4]);
//!
//! impl Controller for Gain {
//!     fn control(&mut self, tick: &Tick, input: &mut [f64]) -> Status {
//!         input[0] = dot(&self.0, tick.state);
//!         Status::Ok
//!     }
//! }
//!
//! let plant = CartPole::default();
//! let log = plant.excitation().record(&plant, 0)?;
//! assert_eq!(log[0].states().cols(), 4);
//!
//! let gain = Box::new(Gain([2.7, 4.9, 41.6, 9.4]));
//! let mut supervisor = Supervisor::new(&plant, &plant.task(), gain)?;
//! let run = ClosedLoop::new(&plant).seed(7).noise(Noise::LOW).run(&mut supervisor)?;
//! assert!(!run.failed() && run.final_state()[2].abs() < 0.01);
//! # Ok::<(), klift_core::Error>(())
//! ```

mod catalogue;
mod closed_loop;
mod disturbance;
mod excitation;
mod integrate;
mod plant;
mod random;
mod region;

pub use catalogue::*;
pub use closed_loop::{ClosedLoop, Run};
pub use disturbance::{Disturbance, Noise, Site};
pub use excitation::Excitation;
pub use integrate::runge_kutta;
pub use plant::Plant;
pub use region::Region;
