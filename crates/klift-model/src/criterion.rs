//! The verdict on whether a machine needs a bilinear model.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Under this variation a linear model tracks as well as a bilinear one, and over twice it, at
/// least twice as badly. Both were measured on one family of plants, so they are guides.
const ADVISED_VARIATION: f64 = 0.5;
const NEEDED_VARIATION: f64 = 1.0;
/// A gain that grows more than this from one step to two reaches its output at second order:
/// first-order outputs give 2, and second-order ones 3 or 4.
const SECOND_ORDER_GROWTH: f64 = 2.5;
/// Past this noise floor, a log does not determine the gain.
const MAX_NOISE_FLOOR: f64 = 0.25;
/// Variation counts only where it stands this many times above the noise floor.
const SIGNIFICANCE: f64 = 3.0;

/// How much the gain `J(x)`, from the inputs to an output over one step, varies with the state.
/// Inputs are measured in half-ranges, and `‖·‖` is the spectral norm.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GainVariation {
    /// The output: the states that it consists of.
    pub output: String,
    /// `max ‖J(x) − J(x′)‖ / max ‖J(x)‖`, from 0 to 2. It is 0 if the gain is.
    pub raw_ratio: f64,
    /// η: the share of the gain, in root mean square, that no constant matrix explains.
    pub unexplained: f64,
    /// How many times larger the gain is when the input is held for two steps.
    pub growth: f64,
    /// The η that the log's noise would show by itself; 0 for a simulator.
    pub noise_floor: f64,
    /// `max ‖J(x) − J(x′)‖ / 2`, in the output's unit. Whatever its dictionary, a linear model's
    /// one-step response to a full input is wrong by at least this somewhere, to first order.
    pub linear_error_bound: f64,
}

/// What a [`GainVariation`] says about the form of model, from the least demanding to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// The gain is nearly constant. A linear model may still fail for other reasons.
    LinearNotRuledOut,
    /// The data cannot tell.
    Inconclusive,
    /// The gain varies enough to matter.
    BilinearAdvised,
    /// The gain varies so much that no linear model can follow it.
    BilinearNeeded,
}

impl GainVariation {
    /// Whether the input reaches the output only through another state, as a force reaches position.
    pub fn is_second_order(&self) -> bool {
        self.growth > SECOND_ORDER_GROWTH
    }

    /// The criterion ν̂: the raw ratio, or 0 for a second-order output.
    pub fn variation(&self) -> f64 {
        if self.is_second_order() { 0.0 } else { self.raw_ratio }
    }

    /// What this output says about the form of model.
    pub fn verdict(&self) -> Verdict {
        match self.variation() {
            _ if self.noise_floor > MAX_NOISE_FLOOR => Verdict::Inconclusive,
            ..ADVISED_VARIATION => Verdict::LinearNotRuledOut,
            _ if self.unexplained < SIGNIFICANCE * self.noise_floor => Verdict::Inconclusive,
            ..=NEEDED_VARIATION => Verdict::BilinearAdvised,
            _ => Verdict::BilinearNeeded,
        }
    }
}

/// The gain criterion of a log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GainCriterion {
    /// One entry for the invariant states together, and one for each other state.
    Measured(Vec<GainVariation>),
    /// The log cannot show the gain, for this reason.
    Unavailable(String),
}

impl GainCriterion {
    /// The output with the most demanding verdict and, among those, the most unexplained gain.
    pub fn deciding_output(&self) -> Option<&GainVariation> {
        let Self::Measured(outputs) = self else { return None };
        let weight = |gain: &GainVariation| gain.variation() * gain.unexplained;
        outputs
            .iter()
            .max_by(|a, b| a.verdict().cmp(&b.verdict()).then(weight(a).total_cmp(&weight(b))))
    }

    /// The most demanding verdict of any output.
    pub fn verdict(&self) -> Verdict {
        self.deciding_output().map_or(Verdict::Inconclusive, GainVariation::verdict)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::LinearNotRuledOut => "linear not ruled out",
            Self::Inconclusive => "inconclusive",
            Self::BilinearAdvised => "bilinear advised",
            Self::BilinearNeeded => "bilinear needed",
        })
    }
}

/// The verdict and its reason, in one sentence.
impl fmt::Display for GainCriterion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.verdict())?;
        let gain = match (self, self.deciding_output()) {
            (_, Some(gain)) => gain,
            (Self::Unavailable(reason), _) => return f.write_str(reason),
            (Self::Measured(_), None) => return f.write_str("no output was measured"),
        };
        let GainVariation { output, noise_floor, linear_error_bound, .. } = gain;
        let variation = gain.variation();
        match gain.verdict() {
            Verdict::LinearNotRuledOut => {
                write!(f, "the inputs' gain hardly depends on the state (ν̂ at most {variation:.2})")
            }
            Verdict::Inconclusive => {
                write!(f, "noise hides the inputs' gain on {output} (noise floor {noise_floor:.2})")
            }
            Verdict::BilinearAdvised | Verdict::BilinearNeeded => write!(
                f,
                "the inputs' gain on {output} depends on the state (ν̂ = {variation:.2} of 2), so any \
                 linear model is off by about {linear_error_bound:.2e} a step or more at full input"
            ),
        }
    }
}
