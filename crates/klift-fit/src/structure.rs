//! A model's shape, with nothing left to choose.

use std::fmt;

use klift_lift::Spec;
use klift_model::{Form, InputLift};

/// Enough to keep nearly redundant features from taking huge weights, and too little to bias.
const DEFAULT_RIDGE: f64 = 1e-10;

/// A model's shape, with nothing left to choose.
#[derive(Clone, Debug, PartialEq)]
pub struct Structure {
    /// What is predicted, and how the input enters.
    pub form: Form,
    /// Whether a relifted model's regressor is bilinear. The other forms settle that themselves.
    pub coupled: bool,
    /// The dictionary's features.
    pub lift: Spec,
    /// The input features. A linear model has none.
    pub input_lift: InputLift,
    /// How many past states and inputs the model sees.
    pub delays: usize,
    /// The penalty on each squared weight, beside the mean squared error, when every regressor is
    /// scaled to deviation 1. The constant term is free of it.
    pub ridge: f64,
    /// Seeds the dictionary's random choices.
    pub seed: u64,
}

impl Structure {
    /// This form on the state alone, with no features or delays and a slight ridge.
    pub fn new(form: Form) -> Self {
        Self {
            form,
            coupled: true,
            lift: Spec::default(),
            input_lift: InputLift::None,
            delays: 0,
            ridge: DEFAULT_RIDGE,
            seed: 0,
        }
    }

    /// Whether inputs multiply the entries of `z`.
    pub fn is_coupled(&self) -> bool {
        match self.form {
            Form::Linear => false,
            Form::Bilinear => true,
            Form::Relifted => self.coupled,
        }
    }

    pub(crate) fn validate(&self) -> Result<(), klift_core::Error> {
        if self.form == Form::Linear && self.input_lift != InputLift::None {
            let why = "takes no input features; use the bilinear or the relifted form";
            return Err(klift_core::Error::invalid("the linear form", why));
        }
        if !(self.ridge.is_finite() && self.ridge >= 0.0) {
            let why = format!("must be 0 or more, not {}", self.ridge);
            return Err(klift_core::Error::invalid("the ridge", why));
        }
        Ok(())
    }
}

impl fmt::Display for Structure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.form)?;
        if self.form == Form::Relifted {
            f.write_str(if self.coupled { " (bilinear)" } else { " (linear)" })?;
        }
        write!(f, ", lift {}, input lift {}, {} delays", self.lift, self.input_lift, self.delays)
    }
}
