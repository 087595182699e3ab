//! Closed intervals.

/// The closed interval from `low` to `high`. Either end may be infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

impl Interval {
    /// The whole real line: no limit.
    pub const ALL: Self = Self::new(f64::NEG_INFINITY, f64::INFINITY);

    /// `[low, high]`.
    pub const fn new(low: f64, high: f64) -> Self {
        Self { low, high }
    }

    /// `[-radius, radius]`.
    pub const fn symmetric(radius: f64) -> Self {
        Self::new(-radius, radius)
    }

    /// Whether `value` lies inside, ends included. NaN does not.
    pub fn contains(self, value: f64) -> bool {
        self.low <= value && value <= self.high
    }

    /// The point nearest to `value`. NaN stays NaN, and crossed ends do not panic.
    pub fn clamp(self, value: f64) -> f64 {
        if value < self.low {
            self.low
        } else if value > self.high {
            self.high
        } else {
            value
        }
    }

    /// The point halfway between the ends.
    pub fn middle(self) -> f64 {
        self.low.midpoint(self.high)
    }

    /// Half the distance between the ends.
    pub fn half_range(self) -> f64 {
        self.high / 2.0 - self.low / 2.0
    }

    /// Both ends moved inward by `margin`, but never past each other.
    #[inline]
    pub fn narrowed(self, margin: f64) -> Self {
        let (low, high) = (self.low + margin, self.high - margin);
        if low <= high { Self::new(low, high) } else { Self::new(self.middle(), self.middle()) }
    }

    /// Whether both ends are finite.
    pub fn is_bounded(self) -> bool {
        self.low.is_finite() && self.high.is_finite()
    }
}

impl std::fmt::Display for Interval {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "[{}, {}]", self.low, self.high)
    }
}
