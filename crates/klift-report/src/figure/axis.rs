//! Axes: their ranges, ticks and labels.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;

/// Free space at each end, as a share of the data's range.
const PADDING: f64 = 0.04;
/// A range narrower than this share of its distance from 0 is rounding noise about a constant.
const NARROWEST: f64 = 1e-10;
/// Larger values are drawn at this size, and smaller ranges as flat, so that no arithmetic overflows.
const HUGE: f64 = 1e150;
/// The sizes of tick that are written without an exponent.
const PLAIN_TICKS: Range<f64> = 1e-3..1e6;

/// What an axis measures. Its range follows the data unless it is given limits.
#[derive(Clone, Debug)]
pub struct Axis {
    pub(super) label: String,
    log: bool,
    limits: Option<(f64, f64)>,
    ticks: Vec<f64>,
}

impl Axis {
    /// An axis labelled "quantity (unit)". The unit may be empty.
    pub fn new(quantity: &str, unit: &str) -> Self {
        let label = if unit.is_empty() { quantity.into() } else { format!("{quantity} ({unit})") };
        Self { label, log: false, limits: None, ticks: Vec::new() }
    }

    /// Makes it logarithmic. Values that are not positive leave gaps.
    pub fn log(self) -> Self {
        Self { log: true, ..self }
    }

    /// Shows this range, and cuts off what lies outside.
    pub fn limits(self, low: f64, high: f64) -> Self {
        Self { limits: Some((low, high)), ..self }
    }

    /// Puts the ticks at these values.
    pub fn ticks(self, ticks: impl IntoIterator<Item = f64>) -> Self {
        Self { ticks: ticks.into_iter().collect(), ..self }
    }

    /// The coordinate in which the axis is linear, or NaN for a value that cannot be shown.
    pub(super) fn coordinate(&self, value: f64) -> f64 {
        let coordinate = if self.log { value.log10() } else { value };
        if coordinate.is_finite() { coordinate.clamp(-HUGE, HUGE) } else { f64::NAN }
    }

    /// The axis, laid out to hold these values.
    pub(super) fn scale(&self, values: impl Iterator<Item = f64>) -> Scale {
        let ((low, high), padding) = match self.limits {
            Some(limits) => (self.extent(<[f64; 2]>::from(limits).into_iter()), 0.0),
            None => (self.extent(values), PADDING),
        };
        let mut scale = Scale {
            middle: low.midpoint(high),
            span: (high - low) * (1.0 + 2.0 * padding),
            log: self.log,
            ticks: self.ticks.iter().map(|&tick| self.coordinate(tick)).collect(),
        };
        if scale.span <= (NARROWEST * scale.middle.abs()).max(1.0 / HUGE) {
            scale.span = if self.log || scale.middle.abs() < 1.0 / HUGE { 2.0 } else { low.abs() };
        }
        scale
    }

    fn extent(&self, values: impl Iterator<Item = f64>) -> (f64, f64) {
        let shown = values.map(|value| self.coordinate(value)).filter(|value| !value.is_nan());
        shown
            .map(|value| (value, value))
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
            .unwrap_or_default()
    }
}

/// An axis with its range settled, in the axis' coordinate.
#[derive(Clone)]
pub(super) struct Scale {
    middle: f64,
    pub(super) span: f64,
    log: bool,
    ticks: Vec<f64>,
}

impl Scale {
    /// Where a coordinate lies, from 0 at the low end to 1 at the high end.
    pub(super) fn share(&self, coordinate: f64) -> f64 {
        (coordinate - self.middle) / self.span + 0.5
    }

    /// The densest ladder of round ticks that has at most `most` in range.
    fn round_ticks(&self, most: usize) -> Vec<f64> {
        let Range { start, end } = self.range();
        let ladder = |decades: f64, mantissas: &[f64]| -> Vec<f64> {
            let powers = (start / decades).floor() as i64..=(end / decades).ceil() as i64;
            let rungs = |power| mantissas.iter().map(move |m| power as f64 * decades + m.log10());
            powers.flat_map(rungs).filter(|tick| (start..=end).contains(tick)).collect()
        };
        let even = |low: f64, high: f64| -> Vec<f64> {
            let least = (high - low) / most as f64;
            let decade = 10f64.powf(least.log10().floor());
            let round = [1.0, 2.0, 5.0].into_iter().find(|m| m * decade >= least).unwrap_or(10.0);
            let step = round * decade;
            let counts = (low / step).ceil() as i64..=(high / step).floor() as i64;
            counts.map(|count| count as f64 * step).collect()
        };
        if !self.log {
            even(start, end)
        } else if self.span < 1.0 {
            even(10f64.powf(start), 10f64.powf(end).min(f64::MAX))
                .into_iter()
                .map(f64::log10)
                .collect()
        } else if 3.0 * self.span <= most as f64 || self.span < 2.0 {
            ladder(1.0, &[1.0, 2.0, 5.0])
        } else {
            ladder((self.span / most as f64).ceil(), &[1.0])
        }
    }
}

impl Ranged for Scale {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, coordinate: &f64, limit: (i32, i32)) -> i32 {
        RangedCoordf64::from(0.0..1.0).map(&self.share(*coordinate), limit)
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        match hint.max_num_points() {
            0 => Vec::new(),
            most if self.ticks.is_empty() => self.round_ticks(most),
            _ => self.ticks.iter().copied().filter(|tick| self.range().contains(tick)).collect(),
        }
    }

    fn range(&self) -> Range<f64> {
        self.middle - self.span / 2.0..self.middle + self.span / 2.0
    }
}

impl ValueFormatter<f64> for Scale {
    fn format_ext(&self, coordinate: &f64) -> String {
        let value = if self.log { 10f64.powf(*coordinate) } else { *coordinate };
        // Twelve digits keep every tick distinct, and drop the noise of computing it.
        let value: f64 = format!("{value:.11e}").parse().unwrap_or(value);
        let size = if self.log { value } else { self.middle.abs() + self.span / 2.0 };
        let plain = value == 0.0 || PLAIN_TICKS.contains(&size);
        if plain { format!("{value}") } else { format!("{value:e}") }.replace('-', "−")
    }
}
