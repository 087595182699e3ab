//! The model type and its invariants.

use std::sync::Arc;

use klift_core::{BilinearMap, Logged, Matrix, Predictor, Rollout, Signals, System};
use klift_lift::Dictionary;

use crate::rollout::ModelRollout;
use crate::{Error, Evidence, Form, InputLift, LogColumns, Saturation, Simulator};

/// Everything that a [`Model`] is made of.
#[derive(Clone, Debug, PartialEq)]
pub struct Parts {
    /// The lift from a window to `z`. Its basis must move angles as [`Form::angles`] says.
    pub dictionary: Dictionary,
    /// The dictionary's recipe, such as `poly:3`, for people to read.
    pub lift: String,
    /// What is predicted, and how the input enters.
    pub form: Form,
    /// The features `φ` of the drive.
    pub input_lift: InputLift,
    /// `W`. Its columns follow `[1; φ] ⊗ [1; z]`, and a masked column is 0. Its rows are the
    /// basis's [increments](klift_lift::Basis), and then for a lifted form each feature's change.
    pub weights: Matrix,
    /// Where a relifted model stops following its dictionary, if anywhere.
    pub saturation: Option<Saturation>,
    /// The training data's ranges and residuals, if there was any data.
    pub logged: Option<Logged>,
}

/// A Koopman model. It never changes, and a clone shares its memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub(crate) parts: Arc<Parts>,
    columns: Arc<LogColumns>,
    evidence: Arc<Evidence>,
    pub(crate) map: Arc<BilinearMap>,
    pub(crate) sizes: Sizes,
}

/// Lengths that every step needs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Sizes {
    pub(crate) variables: usize,
    pub(crate) lifted: usize,
    pub(crate) factors: usize,
    pub(crate) increments: usize,
    pub(crate) rows: usize,
}

impl Model {
    /// Checks that the parts fit together, and prepares the weights for vector lanes.
    pub fn new(parts: Parts) -> Result<Self, Error> {
        let Parts { dictionary, form, weights, .. } = &parts;
        let basis = dictionary.basis();
        let (variables, lifted) = (basis.variables().len(), dictionary.size());
        let factors = parts.input_lift.size(basis.signals().drive_len());
        let increments = basis.increments().len();
        let rows = increments + if form.is_lifted() { lifted - variables } else { 0 };
        let columns = (1 + factors).saturating_mul(1 + lifted);
        klift_core::Error::check_size("rows of weights", rows, weights.rows())?;
        klift_core::Error::check_size("columns of weights", columns, weights.cols())?;
        if let Some(logged) = &parts.logged {
            check_logged(logged, basis.signals())?;
        }
        let form = *form;
        let refuse = |why| Err(klift_core::Error::invalid(format!("a {form} model"), why).into());
        if !weights.is_finite() {
            return refuse("needs finite weights");
        }
        if basis.angles() != form.angles() {
            return refuse("needs a basis with its own form of angles");
        }
        if let Some(saturation) = &parts.saturation {
            if form.is_lifted() {
                return refuse("cannot saturate; only the relifted form can");
            }
            saturation.validate(basis)?;
        }
        let map = Arc::new(BilinearMap::new(weights.clone(), factors));
        let model = Self {
            parts: Arc::new(parts),
            columns: Arc::default(),
            evidence: Arc::default(),
            map,
            sizes: Sizes { variables, lifted, factors, increments, rows },
        };
        if form == Form::Linear && (model.is_coupled() || model.parts.input_lift != InputLift::None)
        {
            return refuse("cannot multiply an input by anything");
        }
        Ok(model)
    }

    /// What the model is made of.
    #[inline]
    pub fn parts(&self) -> &Parts {
        &self.parts
    }

    /// What was found out about the model. A new one has none.
    pub fn evidence(&self) -> &Evidence {
        &self.evidence
    }

    /// The same model, with this `evidence` in place of any that it had.
    pub fn with_evidence(self, evidence: Evidence) -> Result<Self, Error> {
        if let Some(tube) = &evidence.tube {
            tube.validate(self.signals().states.len())?;
        }
        Ok(Self { evidence: Arc::new(evidence), ..self })
    }

    /// How its logs are laid out.
    pub fn columns(&self) -> &LogColumns {
        &self.columns
    }

    /// The same model, remembering how its logs are laid out.
    pub fn with_columns(self, columns: LogColumns) -> Self {
        Self { columns: Arc::new(columns), ..self }
    }

    /// The signals and the sample time.
    #[inline]
    pub fn signals(&self) -> &Signals {
        self.dictionary().basis().signals()
    }

    /// The lift from a window to `z`.
    #[inline]
    pub fn dictionary(&self) -> &Dictionary {
        &self.parts.dictionary
    }

    /// What is predicted, and how the input enters.
    #[inline]
    pub fn form(&self) -> Form {
        self.parts.form
    }

    /// Whether any input or disturbance multiplies an entry of `z`.
    pub fn is_coupled(&self) -> bool {
        self.parts.weights.iter_rows().any(|row| {
            let mut input_blocks = row.chunks_exact(1 + self.sizes.lifted).skip(1);
            input_blocks.any(|block| block[1..].iter().any(|&weight| weight != 0.0))
        })
    }
}

impl System for Model {
    fn describe(&self) -> Signals {
        self.signals().clone()
    }

    fn delays(&self) -> usize {
        self.dictionary().basis().delays()
    }

    fn is_affine(&self) -> bool {
        self.dictionary().terms().is_empty()
            && self.parts.input_lift == InputLift::None
            && self.parts.saturation.is_none()
            && !self.is_coupled()
            && !self.signals().states.iter().any(|state| state.angle)
    }

    fn logged(&self) -> Option<&Logged> {
        self.parts.logged.as_ref()
    }

    fn predictor(&self) -> Box<dyn Predictor> {
        Box::new(Simulator::new(&self.without_stops()))
    }

    fn rollout(&self) -> Box<dyn Rollout> {
        Box::new(ModelRollout::new(&self.without_stops()))
    }
}

fn check_logged(logged: &Logged, signals: &Signals) -> Result<(), klift_core::Error> {
    use klift_core::Error;
    Error::check_size("logged states", signals.states.len(), logged.states.len())?;
    Error::check_size("logged inputs", signals.drive_len(), logged.drives.len())?;
    Error::check_size("residuals", signals.states.len(), logged.residuals.len())?;
    let size = |value: f64| value.is_finite() && value >= 0.0;
    let summaries = logged.states.iter().chain(&logged.drives).all(|summary| {
        summary.range.is_bounded()
            && summary.range.contains(summary.mean)
            && size(summary.deviation)
    });
    if summaries && logged.residuals.iter().all(|residual| size(residual.rms) && size(residual.max))
    {
        return Ok(());
    }
    Err(Error::invalid("the logged ranges and residuals", "must be finite and in order"))
}
