//! What an experiment is written with.
//!
//! An experiment is a function from a [`Context`] to an [`Outcome`]. Every [`Cell`] is computed in
//! that call, and two calls agree in every cell that is not marked as a [timing](Cell::timing).
//!
//! ```
//! use xtask::Result;
//! use xtask::experiment::{Cell, Context, Experiment, Judge, Outcome, Table};
//!
//! fn run(context: &Context) -> Result<Outcome> {
//!     let errors = context.seeds("tracking", context.size(60, 6), |seed| Ok(seed as f64 * 1e-4))?;
//!     let error = Cell::mean(&errors).unit("m").paper(0.05, Judge::Lower).at_most(0.02);
//!     let mut table = Table::new("Tracking", ["model", "mean error"]);
//!     table.row("bilinear", [error]).note("One episode for each seed.");
//!     Ok(Outcome::default().table(table))
//! }
//!
//! const EXPERIMENT: Experiment = Experiment::new("tracking", "Following a path", run);
//! ```

mod cell;
mod context;
pub mod statistics;
mod table;
mod verdict;

use klift_report::Figure;

use crate::Result;
pub use cell::Cell;
pub use context::Context;
pub use table::Table;
pub(crate) use verdict::Verdict;
pub use verdict::{Judge, Published};

/// One line of the registry.
#[derive(Clone, Copy, Debug)]
pub struct Experiment {
    pub(crate) name: &'static str,
    pub(crate) title: &'static str,
    pub(crate) run: fn(&Context) -> Result<Outcome>,
    pub(crate) trains: bool,
}

impl Experiment {
    /// `name` is for the command line and the files, and `title` says in a line what is measured.
    pub const fn new(
        name: &'static str,
        title: &'static str,
        run: fn(&Context) -> Result<Outcome>,
    ) -> Self {
        Self { name, title, run, trains: false }
    }

    /// Says that it trains networks. Another processor's rounding leads to other ones, so there
    /// `--check` holds it only to its targets.
    pub const fn training_networks(self) -> Self {
        Self { trains: true, ..self }
    }
}

/// What an experiment found.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub(crate) tables: Vec<Table>,
    pub(crate) figures: Vec<(String, Figure)>,
}

impl Outcome {
    /// Adds a table.
    pub fn table(mut self, table: Table) -> Self {
        self.tables.push(table);
        self
    }

    /// Adds a figure, which is written to `EXPERIMENT-NAME.svg`.
    pub fn figure(mut self, name: impl Into<String>, figure: Figure) -> Self {
        self.figures.push((name.into(), figure));
        self
    }

    /// Adds the tables and figures of another part of the experiment.
    pub fn and(mut self, other: Self) -> Self {
        self.tables.extend(other.tables);
        self.figures.extend(other.figures);
        self
    }
}
