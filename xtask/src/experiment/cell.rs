//! One measured entry of a table.

use klift_report::number;
use serde::{Deserialize, Serialize};

use super::statistics::{deviation, mean, median, quantile};
use super::verdict::exact;
use super::{Judge, Published, Verdict};

/// By default a figure may drift by this share of itself, or by [`DRIFT_STANDARD_ERRORS`] if that
/// is more. Runs on one processor agree exactly, but other vector instructions round differently,
/// and a sampling controller then takes another path.
const DRIFT_SHARE: f64 = 0.05;
/// Two independent runs differ by √2 standard errors, so this is about three deviations.
const DRIFT_STANDARD_ERRORS: f64 = 4.0;
/// An [erratic](Cell::erratic) figure may drift by this factor.
const ERRATIC_FACTOR: f64 = 10.0;
const PERCENT: f64 = 100.0;

/// A computed value, with what the paper says of it and what klift asks of it.
///
/// Start from a constructor, and give the [`unit`](Self::unit) before the paper's value or a
/// target, which are in that unit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cell {
    pub(crate) text: String,
    /// Absent for words, and for a value that is not finite.
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    deviation: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    samples: Option<usize>,
    #[serde(skip_serializing_if = "String::is_empty")]
    unit: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    tolerance: Option<f64>,
    pub(crate) timing: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    erratic: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) paper: Option<Comparison>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) target: Option<Target>,
    /// The value that verdicts and targets judge, finite or not.
    #[serde(skip)]
    judged: Option<f64>,
    #[serde(skip)]
    standard_error: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Comparison {
    pub(crate) text: String,
    pub(crate) verdict: Verdict,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) reason: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Target {
    pub(crate) text: String,
    pub(crate) met: bool,
}

fn finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}

impl Cell {
    fn new(text: String, value: f64, standard_error: f64) -> Self {
        let standard_error = finite(standard_error).unwrap_or(0.0);
        let tolerance = finite(value)
            .map(|value| (DRIFT_SHARE * value.abs()).max(DRIFT_STANDARD_ERRORS * standard_error));
        let (value, judged) = (finite(value), Some(value));
        Self { text, value, judged, standard_error, tolerance, ..Self::default() }
    }

    /// Words.
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Nothing was measured here.
    pub fn blank() -> Self {
        Self::text("–")
    }

    /// One number.
    pub fn value(value: f64) -> Self {
        // A cost of 1.002 times the optimum must not read as 1.00.
        let near_one = (0.99..1.1).contains(&value);
        Self::new(if near_one { format!("{value:.3}") } else { number(value) }, value, 0.0)
    }

    /// A whole number.
    pub fn count(count: usize) -> Self {
        Self::new(count.to_string(), count as f64, 0.0)
    }

    /// So many out of so many. Its value, and so the paper's and any target, is in percent.
    pub fn share(count: usize, total: usize) -> Self {
        let (share, trials) = (count as f64 / total as f64, total as f64);
        let standard_error = |share: f64| PERCENT * (share * (1.0 - share) / trials).sqrt();
        let (text, percent) = (format!("{count}/{total}"), PERCENT * count as f64 / trials);
        // None or all out of a few does not show that another path would give the same.
        let doubtful = standard_error((count as f64 + 0.5) / (trials + 1.0));
        let cell = Self::new(text, percent, standard_error(share))
            .tolerance(DRIFT_STANDARD_ERRORS * doubtful);
        Self { samples: Some(total), unit: "%".to_owned(), ..cell }
    }

    /// The mean ± the standard deviation.
    pub fn mean(samples: &[f64]) -> Self {
        let (mean, deviation) = (mean(samples), deviation(samples));
        let mut text = Self::value(mean).text;
        if samples.len() > 1 && deviation.is_finite() {
            // The deviation gets the mean's decimals, unless the mean has an exponent.
            let decimals = text.split_once('.').map_or(0, |(_, decimals)| decimals.len());
            let (aligned, own) = (format!("{deviation:.decimals$}"), number(deviation));
            text += &format!(" ± {}", if text.contains('e') { own } else { aligned });
        }
        let cell = Self::new(text, mean, deviation / (samples.len() as f64).sqrt());
        Self { deviation: finite(deviation), samples: Some(samples.len()), ..cell }
    }

    /// The median.
    pub fn median(samples: &[f64]) -> Self {
        // The median's rank among the samples has the standard deviation √n / 2.
        let reach = 0.5 / (samples.len() as f64).sqrt();
        let spread = quantile(samples, 0.5 + reach) - quantile(samples, 0.5 - reach);
        let value = median(samples);
        Self {
            samples: Some(samples.len()),
            ..Self::new(Self::value(value).text, value, spread / 2.0)
        }
    }

    /// Sets the unit, such as "m", "µs" or "×". Words stay as they are.
    pub fn unit(mut self, unit: &str) -> Self {
        self.unit = unit.to_owned();
        if self.judged.is_some() {
            self.text = self.with_unit(&self.text);
        }
        self
    }

    fn with_unit(&self, text: &str) -> String {
        let space = if matches!(self.unit.as_str(), "" | "%" | "×") { "" } else { " " };
        format!("{text}{space}{}", self.unit)
    }

    /// Marks it as a timing, or as computed from one: it varies from run to run, and is not checked.
    pub fn timing(self) -> Self {
        Self { timing: true, ..self }
    }

    /// Sets how far the value may drift before `--check` fails. A rounding error needs this.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance: finite(tolerance), ..self }
    }

    /// Marks it as coming from runs that amplify rounding, such as those of a loop that diverges.
    /// `--check` then holds it only to its order of magnitude.
    pub fn erratic(self) -> Self {
        Self { erratic: true, ..self }
    }

    /// Sets it beside what the paper says.
    pub fn paper(self, published: impl Into<Published>, judge: Judge) -> Self {
        let published = published.into();
        let value = self.judged.unwrap_or(f64::NAN);
        let (verdict, reason) = judge.verdict(value, self.standard_error, &published);
        let text =
            if published.is_number { self.with_unit(&published.text) } else { published.text };
        Self {
            paper: Some(Comparison { text, verdict, reason: reason.map(str::to_owned) }),
            ..self
        }
    }

    /// Our own target: no more than this.
    pub fn at_most(self, bound: f64) -> Self {
        self.aim(&format!("≤ {}", exact(bound)), f64::NEG_INFINITY, bound)
    }

    /// Our own target: no less than this.
    pub fn at_least(self, bound: f64) -> Self {
        self.aim(&format!("≥ {}", exact(bound)), bound, f64::INFINITY)
    }

    /// Our own target: within this range.
    pub fn between(self, low: f64, high: f64) -> Self {
        self.aim(&Published::from(low..=high).text, low, high)
    }

    fn aim(self, text: &str, low: f64, high: f64) -> Self {
        let met = self.judged.is_some_and(|value| (low..=high).contains(&value));
        Self { target: Some(Target { text: self.with_unit(text), met }), ..self }
    }

    /// Whether it has moved too far from the `recorded` one, timings aside.
    pub(crate) fn has_drifted_from(&self, recorded: &Self) -> bool {
        let moved = match (self.value, recorded.value) {
            (Some(now), Some(then)) => {
                let same_order = (ERRATIC_FACTOR.recip()..=ERRATIC_FACTOR).contains(&(now / then));
                (now - then).abs() > recorded.tolerance.unwrap_or(0.0)
                    && !(recorded.erratic && same_order)
            }
            _ => !recorded.erratic && self.text != recorded.text,
        };
        !self.timing && moved
    }

    /// Whether a target that was met is now missed, timings aside.
    pub(crate) fn has_lost_target_of(&self, recorded: &Self) -> bool {
        let is_met = |cell: &Self| cell.target.as_ref().is_none_or(|target| target.met);
        !self.timing && is_met(recorded) && !is_met(self)
    }
}
