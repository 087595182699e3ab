//! A model's shape, with nothing left to choose.

use std::fmt;

use klift_core::Episode;
use klift_lift::{Basis, Spec};
use klift_model::{Form, InputLift, Saturation};

/// Enough to keep nearly redundant features from taking huge weights, and too little to bias.
const DEFAULT_RIDGE: f64 = 1e-10;
/// This leaves nothing of any weight.
const MAX_RIDGE: f64 = 1e30;

/// What a relifted model does at the edge of its log's range. See [`Saturation`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Edge {
    /// Its features carry on.
    #[default]
    Open,
    /// Its features saturate.
    Saturated,
    /// Its features saturate, and each state stops at any end of its range where the log dwells.
    Stopped,
}

impl Edge {
    /// The saturation of a model on `basis` that was fitted to `episodes`.
    pub(crate) fn saturation(self, basis: &Basis, episodes: &[Episode]) -> Option<Saturation> {
        let features = || Saturation::of_features(basis, episodes);
        match self {
            Self::Open => None,
            Self::Saturated => Some(features()),
            Self::Stopped => Some(features().with_stops(basis, episodes)),
        }
    }
}

/// A model's shape, with nothing left to choose.
#[derive(Clone, Debug, PartialEq)]
pub struct Structure {
    /// What is predicted, and how the input enters.
    pub form: Form,
    /// Whether a relifted model's regressor is bilinear. The other forms settle that themselves.
    pub coupled: bool,
    /// Whether a relifted model's inputs multiply its features too, and not only its variables.
    pub coupled_features: bool,
    /// The dictionary's features.
    pub lift: Spec,
    /// The input features. A linear model has none.
    pub input_lift: InputLift,
    /// How many past states and inputs the model sees.
    pub delays: usize,
    /// The penalty on each squared weight, beside the mean squared error, when every regressor is
    /// scaled to deviation 1. The constant term is free of it.
    pub ridge: f64,
    /// A further penalty on every regressor that is not linear in the variables and the drive.
    pub nonlinear_ridge: f64,
    /// What a relifted model does at the edge of its log's range.
    pub edge: Edge,
    /// Seeds the dictionary's random choices.
    pub seed: u64,
}

impl Structure {
    /// This form on the state alone, with no features or delays and a slight ridge.
    pub fn new(form: Form) -> Self {
        Self {
            form,
            coupled: true,
            coupled_features: true,
            lift: Spec::default(),
            input_lift: InputLift::None,
            delays: 0,
            ridge: DEFAULT_RIDGE,
            nonlinear_ridge: 0.0,
            edge: Edge::Open,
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

    /// Whether inputs multiply the dictionary's features.
    pub(crate) fn couples_features(&self) -> bool {
        self.is_coupled() && (self.coupled_features || self.form.is_lifted())
    }

    pub(crate) fn validate(&self) -> Result<(), klift_core::Error> {
        if self.form == Form::Linear && self.input_lift != InputLift::None {
            let why = "takes no input features; use the bilinear or the relifted form";
            return Err(klift_core::Error::invalid("the linear form", why));
        }
        for ridge in [self.ridge, self.nonlinear_ridge] {
            if !(0.0..=MAX_RIDGE).contains(&ridge) {
                let why = format!("must be from 0 to {MAX_RIDGE:e}, not {ridge:e}");
                return Err(klift_core::Error::invalid("the ridge", why));
            }
        }
        Ok(())
    }
}

impl fmt::Display for Structure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.form)?;
        if self.form == Form::Relifted {
            f.write_str(match (self.coupled, self.coupled_features) {
                (true, true) => " (bilinear)",
                (true, false) => " (bilinear in the state)",
                (false, _) => " (linear)",
            })?;
        }
        let plural = if self.delays == 1 { "" } else { "s" };
        let Self { lift, input_lift, delays, .. } = self;
        write!(f, ", lift {lift}, input lift {input_lift}, {delays} delay{plural}")?;
        f.write_str(match self.edge {
            Edge::Open => "",
            Edge::Saturated => ", saturated",
            Edge::Stopped => ", saturated with stops",
        })
    }
}
