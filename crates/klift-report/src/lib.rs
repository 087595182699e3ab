//! Tables, figures and one-file HTML pages. This crate knows nothing of models, and does no I/O.
//!
//! - A [`Table`] is written for the terminal, as Markdown, or into a page.
//! - A [`Figure`] is a grid of [`Panel`]s of [`Series`], written as SVG.
//! - A [`Page`] holds both, and needs no other file, script or network.
//!
//! Every string that is passed in is plain text, and stays so in every format. No number makes a
//! figure fail: what is not finite leaves a gap, and long series are thinned with their peaks kept.
//!
//! ```
//! use klift_report::{Axis, Figure, Page, Panel, Series, Table, number};
//!
//! let mut table = Table::new("Error by state", ["state", "error (m)"]);
//! table.row(["<script>".to_owned(), number(0.012345)]);
//!
//! let decay = (0..100).map(|step| (f64::from(step), 0.9f64.powi(step)));
//! let panel = Panel::new(Axis::new("time", "s"), Axis::new("error", "m").log())
//!     .with(Series::line("model", decay));
//! let figure = Figure::new("Error over time").with(panel);
//!
//! let html = Page::new("A fit").table(&table).figure(&figure).to_html();
//! assert!(html.contains("0.0123") && html.contains("<svg") && !html.contains("<script>"));
//! ```

mod figure;
mod page;
mod table;
mod text;

pub use figure::{Axis, Colour, Figure, Panel, Series};
pub use page::Page;
pub use table::{Cell, Table, Tone};
pub use text::{escape_markdown, number};
