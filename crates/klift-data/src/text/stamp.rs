//! Time stamps: numbers in some unit, dates, or times of day.

use jiff::civil::{DateTime, Time};
use jiff::{SignedDuration, Timestamp, tz::Offset};

pub(crate) const SECONDS_PER_DAY: f64 = 86_400.0;

/// Units of time that a header may give, in seconds.
const UNITS: [(&[&str], f64); 7] = [
    (&["s", "sec", "secs", "seconds"], 1.0),
    (&["ns", "nsec", "nanos", "nanoseconds"], 1e-9),
    (&["us", "µs", "μs", "usec", "micros", "microseconds"], 1e-6),
    (&["ms", "msec", "millis", "milliseconds"], 1e-3),
    (&["min", "mins", "minutes"], 60.0),
    (&["h", "hr", "hrs", "hours"], 3600.0),
    (&["d", "day", "days"], SECONDS_PER_DAY),
];

/// Dates that are not ISO 8601. Two-digit years come first, since `%Y` would take them as they are.
const DATE_FORMATS: [&str; 11] = [
    "%d.%m.%y", "%d.%m.%Y", "%d/%m/%y", "%m/%d/%y", "%d/%m/%Y", "%m/%d/%Y", "%Y/%m/%d", "%d-%m-%Y",
    "%m-%d-%Y", "%d-%b-%Y", "%d %b %Y",
];
const CLOCK_FORMATS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"];

/// One way to read a column of dates.
#[derive(Clone, Debug)]
enum Format {
    Zoned,
    Civil,
    Clock(&'static str),
    Pattern(String),
}

impl Format {
    fn all() -> impl Iterator<Item = Self> {
        let with_clocks = |date: &'static str| {
            let timed = CLOCK_FORMATS.map(|clock| format!("{date} {clock}"));
            timed.into_iter().chain([date.to_owned()]).map(Self::Pattern)
        };
        let patterns = DATE_FORMATS.into_iter().flat_map(with_clocks);
        [Self::Zoned, Self::Civil].into_iter().chain(CLOCK_FORMATS.map(Self::Clock)).chain(patterns)
    }

    /// The time since some fixed moment.
    fn read(&self, text: &str) -> Option<SignedDuration> {
        let utc = |civil| Offset::UTC.to_timestamp(civil).ok().map(Timestamp::as_duration);
        match self {
            Self::Zoned => text.parse().ok().map(Timestamp::as_duration),
            Self::Civil => utc(text.parse().ok()?),
            Self::Clock(pattern) => {
                Some(Time::strptime(pattern, text).ok()?.duration_since(Time::MIN))
            }
            Self::Pattern(pattern) => utc(DateTime::strptime(pattern, text).ok()?),
        }
    }

    fn seconds_between(&self, earlier: SignedDuration, later: SignedDuration) -> f64 {
        let step = (later - earlier).as_secs_f64();
        let past_midnight = matches!(self, Self::Clock(_)) && step < -SECONDS_PER_DAY / 2.0;
        if past_midnight { step + SECONDS_PER_DAY } else { step }
    }
}

/// Turns a column of time stamps into the seconds from each row to the next.
#[derive(Debug, Default)]
pub(crate) struct Stopwatch {
    previous_number: Option<f64>,
    /// The formats that have fitted every date since one last failed, each with the previous date.
    readings: Vec<(Format, SignedDuration)>,
}

impl Stopwatch {
    /// The step to a numeric stamp in this unit, or NaN if there is none to step from.
    #[inline]
    pub(crate) fn step_to_number(&mut self, stamp: f64, unit: f64) -> f64 {
        self.readings.clear();
        self.previous_number.replace(stamp).map_or(f64::NAN, |previous| (stamp - previous) * unit)
    }

    /// The step to a date, or nothing if the cell is no date.
    ///
    /// Only steps matter, so 01/02/2024 need not be decided: both readings give the same step
    /// within a day, and across midnight the wrong one leaps by a month.
    pub(crate) fn step_to_date(&mut self, cell: &[u8]) -> Option<f64> {
        let text = str::from_utf8(cell).ok()?;
        self.previous_number = None;
        let mut shortest = f64::INFINITY;
        self.readings.retain_mut(|(format, previous)| {
            let Some(now) = format.read(text) else { return false };
            let step = format.seconds_between(std::mem::replace(previous, now), now);
            shortest = if step.abs() < shortest.abs() { step } else { shortest };
            true
        });
        if !self.readings.is_empty() {
            return Some(shortest);
        }
        let fits = Format::all().filter_map(|format| format.read(text).map(|now| (format, now)));
        self.readings = fits.collect();
        // A civil reading ignores the offset, and would misread a change to or from summer time.
        if matches!(self.readings.first()?, (Format::Zoned, _)) {
            self.readings.truncate(1);
        }
        Some(f64::NAN)
    }

    /// Whether the previous stamp was a date.
    #[inline]
    pub(crate) fn is_reading_dates(&self) -> bool {
        !self.readings.is_empty()
    }

    /// The seconds in a unit of time.
    pub(crate) fn unit(name: &str) -> Option<f64> {
        UNITS.iter().find(|(names, _)| names.contains(&name)).map(|(_, seconds)| *seconds)
    }
}
