//! Dictionaries: the functions that lift a machine's state to where its dynamics are nearly linear.
//!
//! A [`Basis`] turns a window of physical history into scaled *variables*: it hides invariant
//! states, and gives each angle a sine and a cosine. A [`Dictionary`] appends named *features* of
//! those variables, as a [`Spec`] asks. Variables and features together are the lifted vector `z`.
//!
//! Dictionaries have no memory, never allocate once built, and run on one `f64` or on vector
//! lanes from the same source. They hold what was realised (centres, frequencies), never a seed.
//!
//! ```
//! use klift_core::{Matrix, Signals};
//! use klift_lift::{Basis, Dictionary};
//!
//! let signals = Signals::new(["angle", "speed"], ["torque"], 0.05).with_angles(["angle"])?;
//! let spec = "poly:2(speed)+cross".parse()?;
//! let dictionary = Dictionary::new(Basis::unscaled(signals)?, &spec, &Matrix::default(), 0)?;
//! assert_eq!(dictionary.names()[3..], ["speed^2", "sin(angle)*speed", "cos(angle)*speed"]);
//! assert_eq!(dictionary.lift(&[0.0, 3.0]), [0.0, 1.0, 3.0, 9.0, 0.0, 3.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod basis;
mod build;
mod centred;
mod dictionary;
mod error;
mod function;
mod kernel;
mod kmeans;
mod motion;
mod names;
mod network;
mod pull_back;
mod scaling;
mod spec;
mod term;
mod variable;

pub use basis::{AngleForm, Basis};
pub use build::sample_windows;
pub use centred::Centred;
pub use dictionary::{Dictionary, MAX_LIFTED_SIZE};
pub use error::Error;
pub use function::{Features, Function};
pub use motion::Motion;
pub use pull_back::LayerUse;
pub use scaling::{Scale, Scaling};
pub use spec::{Family, Part, Spec};
pub use term::{Probe, Term};
pub use variable::{Source, Variable};
