//! Figures: what they hold here, and how they are drawn in the modules below.

mod axis;
mod draw;
mod legend;
mod series;
mod style;
mod thin;

pub use axis::Axis;
pub use series::Series;
pub use style::Colour;

/// One pair of axes, and what is drawn on them.
#[derive(Clone, Debug)]
pub struct Panel {
    title: String,
    x: Axis,
    y: Axis,
    equal_aspect: bool,
    series: Vec<Series>,
}

impl Panel {
    /// Empty axes.
    pub fn new(x: Axis, y: Axis) -> Self {
        Self { title: String::new(), x, y, equal_aspect: false, series: Vec::new() }
    }

    /// Sets the title.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// Widens one axis until a unit is as long on both, for paths and the complex plane.
    pub fn equal_aspect(self) -> Self {
        Self { equal_aspect: true, ..self }
    }

    /// Adds a series, on top of the earlier ones.
    pub fn with(self, series: Series) -> Self {
        self.with_all([series])
    }

    /// Adds several.
    pub fn with_all(mut self, series: impl IntoIterator<Item = Series>) -> Self {
        self.series.extend(series);
        self
    }
}

/// A titled grid of panels with one legend. Series with the same label share a colour.
#[derive(Clone, Debug)]
pub struct Figure {
    /// The title, which is drawn in the figure.
    pub title: String,
    /// What a page says beneath it.
    pub caption: String,
    columns: Option<usize>,
    panels: Vec<Panel>,
}

impl Figure {
    /// A figure with no panel yet.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), caption: String::new(), columns: None, panels: Vec::new() }
    }

    /// Sets the caption.
    pub fn caption(self, caption: impl Into<String>) -> Self {
        Self { caption: caption.into(), ..self }
    }

    /// Sets the number of panels in a row. By default it is at most three.
    pub fn columns(self, columns: usize) -> Self {
        Self { columns: Some(columns), ..self }
    }

    /// Adds a panel.
    pub fn with(self, panel: Panel) -> Self {
        self.with_all([panel])
    }

    /// Adds several.
    pub fn with_all(mut self, panels: impl IntoIterator<Item = Panel>) -> Self {
        self.panels.extend(panels);
        self
    }

    /// The figure as an SVG file, which can also stand inside HTML.
    pub fn to_svg(&self) -> String {
        draw::svg(self).expect("drawing into a string does no I/O")
    }
}
