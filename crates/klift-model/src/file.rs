//! The model file. Its types are its own, so that the code can change while the format stays.

use std::io::{BufWriter, Read, Write};

use klift_core::{Interval, Logged, Matrix, Residual, Signals, State, Summary};
use klift_lift::{Basis, Dictionary, Function, Scaling, Term};
use serde::{Deserialize, Serialize};

use crate::{Error, Evidence, Form, InputLift, LogColumns, Model, Parts, Saturation};

/// The version of the model file that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u64 = 1;
const FORMAT_NAME: &str = "klift-model";
/// Several times the largest model that a fit can make.
const MAX_FILE_BYTES: u64 = 1 << 30;

/// What every version of the file has. It is read first, and alone.
#[derive(Deserialize)]
#[serde(expecting = "a JSON object")]
struct Header {
    format: String,
    version: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ModelFile {
    format: String,
    version: u64,
    dt: f64,
    states: Vec<StateEntry>,
    inputs: Vec<String>,
    disturbances: Vec<String>,
    columns: LogColumns,
    form: Form,
    lift: String,
    input_lift: InputLift,
    delays: usize,
    scaling: Scaling,
    terms: Vec<Term>,
    saturation: Option<Saturation>,
    logged: Option<LoggedEntry>,
    evidence: Evidence,
    weights: Vec<Vec<f64>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StateEntry {
    name: String,
    angle: bool,
    invariant: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct LoggedEntry {
    states: Vec<SummaryEntry>,
    drives: Vec<SummaryEntry>,
    residuals: Vec<ResidualEntry>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SummaryEntry {
    mean: f64,
    deviation: f64,
    min: f64,
    max: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ResidualEntry {
    rms: f64,
    max: f64,
}

impl Model {
    /// Writes the model as JSON that reads back bit for bit.
    pub fn write(&self, writer: impl Write) -> std::io::Result<()> {
        let mut writer = BufWriter::new(writer);
        serde_json::to_writer_pretty(&mut writer, &ModelFile::of(self))?;
        writeln!(writer)?;
        writer.flush()
    }

    /// Reads a model from JSON.
    pub fn read(reader: impl Read) -> Result<Self, Error> {
        Self::read_with(reader, &[])
    }

    /// Reads a model whose dictionary uses some of a user's `functions`. Each is checked against
    /// values that the file recorded.
    pub fn read_with(reader: impl Read, functions: &[Function]) -> Result<Self, Error> {
        let mut json = Vec::new();
        if reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut json)? as u64 > MAX_FILE_BYTES {
            return Err(damaged(format_args!("it is over {MAX_FILE_BYTES} bytes long")));
        }
        match serde_json::from_slice(&json).map_err(damaged)? {
            Header { format, .. } if format != FORMAT_NAME => {
                return Err(damaged(format_args!("its format is `{format}`")));
            }
            Header { version: FORMAT_VERSION, .. } => {}
            Header { version: 0, .. } => return Err(damaged("its version is 0")),
            Header { version, .. } => return Err(Error::Newer(version)),
        }
        let file: ModelFile = serde_json::from_slice(&json).map_err(damaged)?;
        file.into_model(functions).map_err(|error| match error {
            Error::Setup(cause) | Error::Dictionary(klift_lift::Error::Setup(cause)) => {
                damaged(cause)
            }
            other => other,
        })
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Damaged(cause.to_string())
}

impl ModelFile {
    fn of(model: &Model) -> Self {
        let Parts { dictionary, lift, form, input_lift, weights, saturation, logged } =
            model.parts();
        let Signals { states, inputs, disturbances, dt } = model.signals().clone();
        let state = |State { name, angle, invariant }| StateEntry { name, angle, invariant };
        Self {
            format: FORMAT_NAME.to_owned(),
            version: FORMAT_VERSION,
            dt,
            states: states.into_iter().map(state).collect(),
            inputs,
            disturbances,
            columns: model.columns().clone(),
            form: *form,
            lift: lift.clone(),
            input_lift: *input_lift,
            delays: dictionary.basis().delays(),
            scaling: dictionary.basis().scaling().clone(),
            terms: dictionary.terms().to_vec(),
            saturation: saturation.clone(),
            logged: logged.as_ref().map(LoggedEntry::of),
            evidence: model.evidence().clone(),
            weights: weights.iter_rows().map(<[f64]>::to_vec).collect(),
        }
    }

    fn into_model(self, functions: &[Function]) -> Result<Model, Error> {
        let state = |StateEntry { name, angle, invariant }| State { name, angle, invariant };
        let states = self.states.into_iter().map(state).collect();
        let signals =
            Signals { states, inputs: self.inputs, disturbances: self.disturbances, dt: self.dt };
        let basis = Basis::new(signals, self.scaling, self.delays, self.form.angles())?;
        for row in &self.weights {
            klift_core::Error::check_size("weights in a row", self.weights[0].len(), row.len())?;
        }
        Model::new(Parts {
            dictionary: Dictionary::from_terms(basis, self.terms, functions)?,
            lift: self.lift,
            form: self.form,
            input_lift: self.input_lift,
            weights: Matrix::from_rows(&self.weights),
            saturation: self.saturation,
            logged: self.logged.map(LoggedEntry::into_logged),
        })?
        .with_columns(self.columns)
        .with_evidence(self.evidence)
    }
}

impl LoggedEntry {
    fn of(logged: &Logged) -> Self {
        let summary = |&Summary { mean, deviation, range }: &Summary| SummaryEntry {
            mean,
            deviation,
            min: range.low,
            max: range.high,
        };
        let residual = |&Residual { rms, max }: &Residual| ResidualEntry { rms, max };
        Self {
            states: logged.states.iter().map(summary).collect(),
            drives: logged.drives.iter().map(summary).collect(),
            residuals: logged.residuals.iter().map(residual).collect(),
        }
    }

    fn into_logged(self) -> Logged {
        let summary = |SummaryEntry { mean, deviation, min, max }| Summary {
            mean,
            deviation,
            range: Interval::new(min, max),
        };
        let residual = |ResidualEntry { rms, max }| Residual { rms, max };
        Logged {
            states: self.states.into_iter().map(summary).collect(),
            drives: self.drives.into_iter().map(summary).collect(),
            residuals: self.residuals.into_iter().map(residual).collect(),
        }
    }
}
