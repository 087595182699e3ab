//! One run of one experiment, and its files.

use std::panic::catch_unwind;
use std::path::Path;
use std::time::Instant;

use klift_report::{Figure, escape_markdown};
use serde::{Deserialize, Serialize};

use super::write;
use crate::Result;
use crate::experiment::{Cell, Context, Experiment, Outcome, Table};

/// The content of `NAME.json`.
#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) name: String,
    pub(super) title: String,
    pub(super) quick: bool,
    pub(super) machine: String,
    pub(super) failure: Option<String>,
    pub(super) tables: Vec<Table>,
    figures: Vec<Picture>,
    #[serde(skip)]
    pub(super) seconds: f64,
}

#[derive(Serialize, Deserialize)]
struct Picture {
    file: String,
    title: String,
    caption: String,
    /// Absent in a record that was read back.
    #[serde(skip)]
    figure: Option<Figure>,
}

impl Record {
    /// Runs the experiment. An error or a panic becomes the record's failure.
    pub(super) fn measure(experiment: &Experiment, quick: bool) -> Self {
        let Experiment { name, title, run, .. } = *experiment;
        let began = Instant::now();
        let result = catch_unwind(|| run(&Context::new(name, quick))).unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str);
            let message = message.or(panic.downcast_ref::<&str>().copied());
            Err(format!("it panicked: {}", message.unwrap_or("no message")).into())
        });
        let failure = result.as_ref().err().map(ToString::to_string);
        let Outcome { tables, figures } = result.unwrap_or_default();
        let picture = |(suffix, figure): (String, Figure)| Picture {
            file: format!("{name}-{suffix}.svg"),
            title: figure.title.clone(),
            caption: figure.caption.clone(),
            figure: Some(figure),
        };
        Self {
            name: name.to_owned(),
            title: title.to_owned(),
            quick,
            machine: machine(),
            failure,
            tables,
            figures: figures.into_iter().map(picture).collect(),
            seconds: began.elapsed().as_secs_f64(),
        }
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = (String, &Cell)> {
        self.tables.iter().flat_map(Table::cells)
    }

    pub(super) fn figures(&self) -> impl Iterator<Item = &Figure> {
        self.figures.iter().filter_map(|picture| picture.figure.as_ref())
    }

    pub(super) fn write_json(&self, folder: &Path) -> Result {
        let json = serde_json::to_string_pretty(self)? + "\n";
        write(&folder.join(format!("{}.json", self.name)), &json)
    }

    pub(super) fn write_figures(&self, folder: &Path) -> Result {
        let mut figures = self.figures.iter().zip(self.figures());
        figures
            .try_for_each(|(picture, figure)| write(&folder.join(&picture.file), &figure.to_svg()))
    }

    pub(super) fn to_terminal(&self) -> String {
        let mut text = format!("{}: {} ({:.1} s)\n\n", self.name, self.title, self.seconds);
        text.extend(self.failure.iter().map(|failure| format!("FAILED: {failure}\n\n")));
        text.extend(self.tables.iter().map(|table| table.to_report().to_terminal() + "\n"));
        text
    }

    /// A section of Markdown, whose figures lie under the path `prefix`.
    pub(super) fn to_markdown(&self, prefix: &str) -> String {
        let mut parts = vec![format!("## {}\n\n{}.\n", self.name, escape_markdown(&self.title))];
        parts.extend(
            self.failure.iter().map(|why| format!("**Failed:** {}\n", escape_markdown(why))),
        );
        parts.extend(self.tables.iter().map(|table| table.to_report().to_markdown()));
        for Picture { file, title, caption, .. } in &self.figures {
            parts.push(format!("![{}]({prefix}{file})\n", escape_markdown(title)));
            parts.extend((!caption.is_empty()).then(|| escape_markdown(caption) + "\n"));
        }
        let size = if self.quick { " --quick" } else { "" };
        let machine = escape_markdown(&self.machine);
        parts.push(format!("From `cargo xtask reproduce {}{size}` on {machine}.\n", self.name));
        parts.join("\n")
    }
}

/// The processor, as far as the system tells.
fn machine() -> String {
    let listing = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let name = listing.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    let name = name.map_or(std::env::consts::ARCH, |(_, name)| name.trim());
    format!("{name} ({})", klift_core::lanes::instruction_set())
}
