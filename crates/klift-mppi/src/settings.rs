//! What can be tuned, and its defaults.

use klift_core::{Error, LANES, Matrix, Task};

use crate::Obstacles;

/// How [`Mppi`](crate::Mppi) samples and updates. The defaults are meant to be left alone.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// Steps planned ahead.
    pub horizon: usize,
    /// Input sequences tried on each tick.
    pub samples: usize,
    /// Threads that roll samples out. The result does not depend on it.
    pub threads: usize,
    /// The seed of the noise. Every episode starts from it afresh.
    pub seed: u64,
    /// Each step's cost counts this much of the one before: above 0, and at most 1.
    pub discount: f64,
    /// What the state at the end of the horizon costs.
    pub terminal: Terminal,
    /// How the plan is perturbed.
    pub noise: Noise,
    /// How sharply low costs are preferred.
    pub temperature: Temperature,
    /// How the weighted samples become the next plan.
    pub update: Update,
    /// Where the machine must not go.
    pub obstacles: Option<Obstacles>,
    /// If the system's rollouts carry an error tube: the cost of its radius on each step.
    pub tube_weight: f64,
    /// If they do: whether plans keep the tube's width from state limits and obstacles.
    pub tube_margin: bool,
}

/// The perturbation `s·σ·ε` of the plan, where `ε(t) = ρ·ε(t−1) + √(1−ρ²)·ξ(t)` and `ε(0)` and `ξ`
/// are standard normal. Samples come in mirrored pairs.
#[derive(Clone, Debug, PartialEq)]
pub struct Noise {
    /// `σ` of each input, in its unit. `None` takes it from the input's limits.
    pub spread: Option<Vec<f64>>,
    /// `ρ`, from 0 (white) to 1 (a constant offset).
    pub correlation: f64,
    /// The scales `s` run geometrically over the samples, from this up to 1.
    pub smallest_scale: f64,
}

/// The `λ` of the weights `exp(−cost/λ)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Temperature {
    /// This `λ`, in the unit of the cost.
    Fixed(f64),
    /// On each tick, the `λ` at which the effective sample size `(Σw)²/Σw²` is this number. The
    /// scale of the cost then does not matter.
    EffectiveSamples(f64),
}

/// How the weighted samples become the next plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    /// Average the samples as they were rolled out, within the input limits. Then roll out that
    /// average, beside blends of it with the old plan and the best sample, and keep the best.
    Checked,
    /// Add the average of the noise as it was drawn, as Lee and Kim do. The plan can wind up beyond
    /// the input limits, and the average of safe samples can hit an obstacle.
    Unclamped,
}

/// What the state at the end of the horizon costs.
#[derive(Clone, Debug, PartialEq)]
pub enum Terminal {
    /// A weight on the last step that rises while plans stall short of a target that can be held.
    /// At an unstable target, the horizon also ends where an error would have grown 500 times,
    /// or 50 times in a plan of over 40 steps.
    Auto,
    /// The last step's state cost counts this many times.
    Weight(f64),
    /// `eᵀ·P·e` in place of the last step's tracking cost, where `e` is every state's error from
    /// its target. A Riccati equation's solution makes a good `P`.
    Quadratic(Matrix),
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            horizon: 40,
            samples: 1024,
            threads: 1,
            seed: 0,
            discount: 1.0,
            terminal: Terminal::Auto,
            noise: Noise::default(),
            temperature: Temperature::EffectiveSamples(15.0),
            update: Update::Checked,
            obstacles: None,
            tube_weight: 0.0,
            tube_margin: true,
        }
    }
}

impl Default for Noise {
    fn default() -> Self {
        Self { spread: None, correlation: 0.85, smallest_scale: 0.01 }
    }
}

impl Settings {
    /// The longest horizon.
    pub const MAX_HORIZON: usize = 10_000;
    /// The most that samples × horizon × inputs may be, with samples rounded up to whole tiles.
    /// Each takes four bytes.
    pub const MAX_SAMPLED_INPUTS: usize = 100_000_000;
    /// The most samples.
    pub const MAX_SAMPLES: usize = 1_000_000;
    /// The most threads.
    pub const MAX_THREADS: usize = 256;

    /// Lee and Kim's sampler: white noise of one scale with this `spread` per input, a fixed
    /// `temperature`, the [`Update::Unclamped`] update, and no extra weight on the last step.
    pub fn paper(spread: Vec<f64>, temperature: f64) -> Self {
        Self {
            terminal: Terminal::Weight(1.0),
            noise: Noise { spread: Some(spread), correlation: 0.0, smallest_scale: 1.0 },
            temperature: Temperature::Fixed(temperature),
            update: Update::Unclamped,
            ..Self::default()
        }
    }

    pub(crate) fn validate(&self, task: &Task) -> Result<(), Error> {
        self.validate_sizes(task.inputs.len())?;
        require_share("the discount", self.discount)?;
        self.noise.validate(task)?;
        require_non_negative("the tube's weight", self.tube_weight)?;
        match self.temperature {
            Temperature::Fixed(value) => require_positive("the temperature", value)?,
            Temperature::EffectiveSamples(count) => {
                require("the effective sample size", count, count >= 1.0, "at least 1")?;
            }
        }
        match &self.terminal {
            Terminal::Auto => Ok(()),
            Terminal::Weight(weight) => require_non_negative("the last step's weight", *weight),
            Terminal::Quadratic(matrix) => validate_terminal(matrix, task.states.len()),
        }
    }

    fn validate_sizes(&self, inputs: usize) -> Result<(), Error> {
        for (what, count, most) in [
            ("the horizon", self.horizon, Self::MAX_HORIZON),
            ("the number of samples", self.samples, Self::MAX_SAMPLES),
            ("the number of threads", self.threads, Self::MAX_THREADS),
        ] {
            if !(1..=most).contains(&count) {
                return Err(Error::invalid(what, format!("must be from 1 to {most}, not {count}")));
            }
        }
        let samples = self.samples.next_multiple_of(LANES);
        let size = samples.saturating_mul(self.horizon).saturating_mul(inputs);
        if size > Self::MAX_SAMPLED_INPUTS {
            let most = Self::MAX_SAMPLED_INPUTS;
            let why = format!("is {size}, over the limit of {most}; lower samples or horizon");
            return Err(Error::invalid("samples × horizon × inputs", why));
        }
        Ok(())
    }
}

impl Noise {
    fn validate(&self, task: &Task) -> Result<(), Error> {
        if let Some(spread) = &self.spread {
            Error::check_size("spreads, one per input", task.inputs.len(), spread.len())?;
            for (&spread, name) in spread.iter().zip(&task.signals.inputs) {
                require_non_negative(&format!("the spread of input `{name}`"), spread)?;
            }
        }
        let valid = (0.0..=1.0).contains(&self.correlation);
        require("the noise's correlation", self.correlation, valid, "from 0 to 1")?;
        require_share("the noise's smallest scale", self.smallest_scale)
    }
}

fn validate_terminal(matrix: &Matrix, states: usize) -> Result<(), Error> {
    Error::check_size("rows of the terminal matrix", states, matrix.rows())?;
    Error::check_size("columns of the terminal matrix", states, matrix.cols())?;
    if !matrix.is_finite() {
        return Err(Error::invalid("the terminal matrix", "must be finite"));
    }
    (0..states)
        .try_for_each(|i| require_non_negative("the terminal matrix's diagonal", matrix[(i, i)]))
}

/// Refuses a `value` that is not finite or not `valid`, and says what it `must_be`.
fn require(what: &str, value: f64, valid: bool, must_be: &str) -> Result<(), Error> {
    if valid && value.is_finite() {
        return Ok(());
    }
    Err(Error::invalid(what, format!("must be {must_be}, not {value}")))
}

fn require_share(what: &str, value: f64) -> Result<(), Error> {
    require(what, value, 0.0 < value && value <= 1.0, "above 0 and at most 1")
}

pub(crate) fn require_finite(what: &str, value: f64) -> Result<(), Error> {
    require(what, value, true, "finite")
}

pub(crate) fn require_positive(what: &str, value: f64) -> Result<(), Error> {
    require(what, value, value > 0.0, "a finite number above 0")
}

pub(crate) fn require_non_negative(what: &str, value: f64) -> Result<(), Error> {
    require(what, value, value >= 0.0, "a finite number, 0 or more")
}
