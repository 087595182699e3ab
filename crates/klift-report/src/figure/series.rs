//! The things that a panel shows.

use std::f64::consts::TAU;

use super::Colour;

pub(super) type Point = (f64, f64);

const CIRCLE_SIDES: u32 = 96;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Mark {
    Line,
    Dots,
    /// The points alternate between the lower and the upper edge.
    Band,
    /// A filled polygon.
    Shape,
    /// A line across the whole panel, through the only point.
    Horizontal,
    Vertical,
}

/// A line, some points, a band or a shape. An empty label keeps it out of the legend.
#[derive(Clone, Debug)]
pub struct Series {
    pub(super) label: String,
    pub(super) mark: Mark,
    pub(super) points: Vec<Point>,
    pub(super) colour: Option<Colour>,
    pub(super) dashed: bool,
    pub(super) faint: bool,
    pub(super) marked: bool,
}

impl Series {
    fn new(label: impl Into<String>, mark: Mark, points: impl IntoIterator<Item = Point>) -> Self {
        let (label, points) = (label.into(), points.into_iter().collect());
        Self { label, mark, points, colour: None, dashed: false, faint: false, marked: false }
    }

    /// A line through `(x, y)` points, in their order.
    pub fn line(label: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::new(label, Mark::Line, points)
    }

    /// A line through values that are `dt` apart, from 0.
    pub fn sampled(
        label: impl Into<String>,
        dt: f64,
        values: impl IntoIterator<Item = f64>,
    ) -> Self {
        Self::line(label, values.into_iter().enumerate().map(|(row, y)| (row as f64 * dt, y)))
    }

    /// A dot at each `(x, y)`.
    pub fn points(label: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::new(label, Mark::Dots, points)
    }

    /// The area between two curves, from `(x, low, high)` in order of `x`.
    pub fn band(label: impl Into<String>, rows: impl IntoIterator<Item = (f64, f64, f64)>) -> Self {
        let edges = rows.into_iter().flat_map(|(x, low, high)| [(x, low), (x, high)]);
        Self::new(label, Mark::Band, edges)
    }

    /// The outline of a circle.
    pub fn circle(label: impl Into<String>, (x, y): (f64, f64), radius: f64) -> Self {
        let corners = (0..=CIRCLE_SIDES).map(|side| {
            let (sin, cos) = (TAU * f64::from(side) / f64::from(CIRCLE_SIDES)).sin_cos();
            (x + radius * cos, y + radius * sin)
        });
        Self::line(label, corners)
    }

    /// A filled circle.
    pub fn disc(label: impl Into<String>, centre: (f64, f64), radius: f64) -> Self {
        Self { mark: Mark::Shape, ..Self::circle(label, centre, radius) }
    }

    /// A filled box between two opposite corners: an obstacle, or a bar.
    pub fn rectangle(label: impl Into<String>, (x0, y0): (f64, f64), (x1, y1): (f64, f64)) -> Self {
        Self::polygon(label, [(x0, y0), (x1, y0), (x1, y1), (x0, y1)])
    }

    /// A filled polygon.
    pub fn polygon(
        label: impl Into<String>,
        corners: impl IntoIterator<Item = (f64, f64)>,
    ) -> Self {
        Self::new(label, Mark::Shape, corners)
    }

    /// A dashed line across the panel at height `y`: a limit or a target.
    pub fn horizontal(label: impl Into<String>, y: f64) -> Self {
        Self::new(label, Mark::Horizontal, [(f64::NAN, y)]).dashed()
    }

    /// A dashed line up the panel at `x`: an event.
    pub fn vertical(label: impl Into<String>, x: f64) -> Self {
        Self::new(label, Mark::Vertical, [(x, f64::NAN)]).dashed()
    }

    /// Sets the colour, in place of the one that the label would get.
    pub fn colour(self, colour: Colour) -> Self {
        Self { colour: Some(colour), ..self }
    }

    /// Dashes a line.
    pub fn dashed(self) -> Self {
        Self { dashed: true, ..self }
    }

    /// Draws it thin and translucent, as one of many.
    pub fn faint(self) -> Self {
        Self { faint: true, ..self }
    }

    /// Puts a dot on each point of a line.
    pub fn marked(self) -> Self {
        Self { marked: true, ..self }
    }
}
