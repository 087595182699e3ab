//! What acts on a plant besides its controller.

use klift_core::{Error, Interval, Signals};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::Plant;
use crate::random::{Random, uniform};

/// Gaussian noise per step, with deviations given as shares of the plant's [`scales`](Plant::scales).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Noise {
    /// Added to the state after each step.
    pub process: f64,
    /// Added to each measurement.
    pub sensor: f64,
}

impl Noise {
    /// No noise.
    pub const NONE: Self = Self { process: 0.0, sensor: 0.0 };
    /// Slight process noise.
    pub const LOW: Self = Self { process: 1e-4, sensor: 0.0 };
    /// Ten times that.
    pub const HIGH: Self = Self { process: 1e-3, sensor: 0.0 };
    /// Slight process noise, and ten times as much on the sensors.
    pub const SENSOR: Self = Self { process: 1e-4, sensor: 1e-3 };

    pub(crate) fn on(self, plant: &dyn Plant) -> Vec<(Site, Disturbance<'static>)> {
        let gaussian = |share: f64| {
            Disturbance::Gaussian(plant.scales().iter().map(|scale| share * scale).collect())
        };
        [(Site::State, self.process), (Site::Sensor, self.sensor)]
            .into_iter()
            .filter(|&(_, share)| share != 0.0)
            .map(|(site, share)| (site, gaussian(share)))
            .collect()
    }
}

/// Where a [`Disturbance`] is added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    /// To the inputs, after their limits and unknown to the controller: a load.
    Input,
    /// To the state, after each step.
    State,
    /// To the measured state. The plant itself is untouched.
    Sensor,
    /// To the plant's measured disturbances, which are otherwise 0. The controller is told them.
    Measured,
}

type Sequence<'a> = Box<dyn Fn(usize, &[f64], &mut [f64]) + Send + Sync + 'a>;

/// A sequence with one value per signal of its [`Site`], in physical units.
pub enum Disturbance<'a> {
    /// The same values on every step.
    Constant(Vec<f64>),
    /// Independent and normal, with these deviations.
    Gaussian(Vec<f64>),
    /// Independent and uniform, within plus or minus these bounds.
    Uniform(Vec<f64>),
    /// A random corner of the box of plus or minus these bounds.
    Corners(Vec<f64>),
    /// Any sequence: see [`custom`](Self::custom).
    Custom(Sequence<'a>),
}

impl<'a> Disturbance<'a> {
    /// `add(step, state, values)` adds the disturbance to `values`. It sees the true state at the
    /// start of the step, so it can play the worst case.
    pub fn custom(add: impl Fn(usize, &[f64], &mut [f64]) + Send + Sync + 'a) -> Self {
        Self::Custom(Box::new(add))
    }

    fn add(&self, random: &mut Random, step: usize, state: &[f64], values: &mut [f64]) {
        let (sizes, unit): (_, fn(&mut Random) -> f64) = match self {
            Self::Constant(sizes) => (sizes, |_| 1.0),
            Self::Gaussian(sizes) => (sizes, |random| random.sample(StandardNormal)),
            Self::Uniform(sizes) => (sizes, |random| uniform(random, Interval::symmetric(1.0))),
            Self::Corners(sizes) => (sizes, |random| if random.random() { 1.0 } else { -1.0 }),
            Self::Custom(add) => return add(step, state, values),
        };
        for (value, size) in values.iter_mut().zip(sizes) {
            *value += size * unit(random);
        }
    }

    fn validate(&self, site: Site, signals: &Signals) -> Result<(), Error> {
        let (Self::Constant(sizes)
        | Self::Gaussian(sizes)
        | Self::Uniform(sizes)
        | Self::Corners(sizes)) = self
        else {
            return Ok(());
        };
        let (what, expected) = match site {
            Site::Input => ("values in a disturbance of the inputs", signals.inputs.len()),
            Site::State => ("values in a disturbance of the state", signals.states.len()),
            Site::Sensor => ("values in a disturbance of the sensors", signals.states.len()),
            Site::Measured => ("values of the measured disturbances", signals.disturbances.len()),
        };
        Error::check_size(what, expected, sizes.len())?;
        if sizes.iter().all(|size| size.is_finite()) {
            return Ok(());
        }
        Err(Error::invalid(format!("the {what}"), "must be finite"))
    }
}

/// The disturbances of one run, each with a random stream of its own.
pub(crate) struct Surroundings<'a> {
    sources: Vec<(Site, &'a Disturbance<'a>, Random)>,
}

impl<'a> Surroundings<'a> {
    pub(crate) fn new(
        disturbances: &'a [(Site, Disturbance<'a>)],
        signals: &Signals,
        mut stream: impl FnMut() -> Random,
    ) -> Result<Self, Error> {
        let sources = disturbances.iter().map(|(site, disturbance)| {
            disturbance.validate(*site, signals).map(|()| (*site, disturbance, stream()))
        });
        Ok(Self { sources: sources.collect::<Result<_, _>>()? })
    }

    /// Adds everything that acts at `site` to `values`.
    pub(crate) fn add(&mut self, site: Site, step: usize, state: &[f64], values: &mut [f64]) {
        for (_, disturbance, random) in self.sources.iter_mut().filter(|source| source.0 == site) {
            disturbance.add(random, step, state, values);
        }
    }
}
