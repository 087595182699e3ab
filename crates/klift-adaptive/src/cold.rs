//! Starting with no model.

use klift_core::{Interval, Logged, Matrix, Residual, Signals, Summary};
use klift_lift::{AngleForm, Basis, Dictionary, Scale, Scaling, Spec};
use klift_model::{Form, InputLift, Model, Parts};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::SplitMix64;

use crate::Error;

/// Points of the box from which radial features take their centres.
const SAMPLES: usize = 2000;

/// All that must be known of a machine to control it from cold.
#[derive(Clone, Debug, PartialEq)]
pub struct ColdStart {
    /// The signals and the sample time.
    pub signals: Signals,
    /// The dictionary's recipe.
    pub lift: Spec,
    /// The range that each state works in, then each input, then each disturbance.
    pub ranges: Vec<Interval>,
    /// The standard deviation of each state's sensor noise, in its own unit. When in doubt, take
    /// the larger figure.
    pub noise: Vec<f64>,
}

impl ColdStart {
    /// A *blank* model: it has the dictionary, the ranges and the noise level, and predicts that
    /// nothing moves. It serves the controller and its supervisor as a fitted one would.
    pub fn model(&self) -> Result<Model, Error> {
        self.validate()?;
        let states = self.signals.states.len();
        let scales = self
            .ranges
            .iter()
            .map(|range| Scale { centre: range.middle(), scale: range.half_range() });
        let scaling = Scaling {
            states: scales.clone().take(states).collect(),
            drives: scales.skip(states).collect(),
        };
        let basis = Basis::new(self.signals.clone(), scaling, 0, AngleForm::Turn)?;
        let mut random = SplitMix64::seed_from_u64(0);
        let windows = Matrix::from_fn(SAMPLES, states, |_, state| {
            self.ranges[state].middle()
                + self.ranges[state].half_range() * random.random_range(-1.0..1.0)
        });
        let dictionary = Dictionary::new(basis, &self.lift, &windows, 0)?;
        let columns = (1 + self.signals.drive_len()) * (1 + dictionary.size());
        Ok(Model::new(Parts {
            dictionary,
            lift: self.lift.to_string(),
            form: Form::Relifted,
            input_lift: InputLift::None,
            weights: Matrix::zeros(states, columns),
            saturation: None,
            logged: Some(self.logged()),
        })?)
    }

    /// The statistics of a log that fills the ranges evenly.
    fn logged(&self) -> Logged {
        let summary = |&range: &Interval| Summary {
            mean: range.middle(),
            deviation: range.half_range() / 3f64.sqrt(),
            range,
        };
        // A one-step error holds the noise of two measurements.
        let residual = |noise: &f64| Residual { rms: 2f64.sqrt() * noise, max: f64::MAX };
        let (states, drives) = self.ranges.split_at(self.noise.len());
        Logged {
            states: states.iter().map(summary).collect(),
            drives: drives.iter().map(summary).collect(),
            residuals: self.noise.iter().map(residual).collect(),
        }
    }

    fn validate(&self) -> Result<(), klift_core::Error> {
        use klift_core::Error;
        let signals = &self.signals;
        signals.validate()?;
        Error::check_size("ranges", signals.states.len() + signals.drive_len(), self.ranges.len())?;
        Error::check_size("noise levels", signals.states.len(), self.noise.len())?;
        for (name, range) in signals.state_names().chain(signals.drive_names()).zip(&self.ranges) {
            if !(range.is_bounded() && range.low < range.high) {
                let why = format!("must be finite, with the lower end first, not {range}");
                return Err(Error::invalid(format!("the range of `{name}`"), why));
            }
        }
        for ((name, &noise), range) in signals.state_names().zip(&self.noise).zip(&self.ranges) {
            if !(0.0..range.half_range()).contains(&noise) {
                let why = format!("must be 0 or more and less than half its range, not {noise}");
                return Err(Error::invalid(format!("the noise of `{name}`"), why));
            }
        }
        Ok(())
    }
}
