//! A table of measured cells, and how it reads.

use klift_report::Tone;
use serde::{Deserialize, Serialize};

use super::Cell;

const TIMING_MARK: &str = "†";

/// A titled table whose first column names the rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub(crate) title: String,
    pub(crate) columns: Vec<String>,
    pub(crate) rows: Vec<Row>,
    notes: Vec<String>,
}

/// A named row of a [`Table`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Row {
    label: String,
    cells: Vec<Cell>,
}

impl Table {
    /// A table with no rows. The first heading is that of the rows' labels.
    pub fn new(title: impl Into<String>, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        let columns = columns.into_iter().map(Into::into).collect();
        Self { title: title.into(), columns, rows: Vec::new(), notes: Vec::new() }
    }

    /// Adds a row. It panics unless there is one cell for each heading after the first.
    pub fn row(
        &mut self,
        label: impl Into<String>,
        cells: impl IntoIterator<Item = Cell>,
    ) -> &mut Self {
        let row = Row { label: label.into(), cells: cells.into_iter().collect() };
        assert_eq!(row.cells.len() + 1, self.columns.len(), "the width of the row `{}`", row.label);
        self.rows.push(row);
        self
    }

    /// Adds a note beneath, such as the protocol.
    pub fn note(&mut self, text: impl Into<String>) -> &mut Self {
        self.notes.push(text.into());
        self
    }

    /// Every cell, with words that say where it is.
    pub(crate) fn cells(&self) -> impl Iterator<Item = (String, &Cell)> {
        self.rows.iter().flat_map(move |row| {
            let place = move |column| format!("{}: {}, {column}", self.title, row.label);
            self.columns.iter().skip(1).map(place).zip(&row.cells)
        })
    }

    /// The table as text, with the reasons for its verdicts as numbered notes.
    pub(crate) fn to_report(&self) -> klift_report::Table {
        let mut table = klift_report::Table::new(&self.title, &self.columns);
        let mut reasons = Vec::new();
        for row in &self.rows {
            let cells = row.cells.iter().map(|cell| describe(cell, &mut reasons));
            table.row([row.label.as_str().into()].into_iter().chain(cells));
        }
        for note in &self.notes {
            table.note(note);
        }
        for (index, reason) in reasons.iter().enumerate() {
            table.note(format!("({}) {reason}", index + 1));
        }
        if self.cells().any(|(_, cell)| cell.timing) {
            table.note(format!(
                "{TIMING_MARK} A timing, which varies with the machine and the run."
            ));
        }
        table
    }
}

fn describe<'a>(cell: &'a Cell, reasons: &mut Vec<&'a str>) -> klift_report::Cell {
    let text = if cell.timing { format!("{} {TIMING_MARK}", cell.text) } else { cell.text.clone() };
    let mut shown = klift_report::Cell::from(text);
    if let Some(paper) = &cell.paper {
        let mut remark = format!("paper {}: {}", paper.text, paper.verdict.as_str());
        if let Some(reason) = paper.reason.as_deref() {
            let index = reasons.iter().position(|known| *known == reason).unwrap_or(reasons.len());
            reasons.extend((index == reasons.len()).then_some(reason));
            remark += &format!(" ({})", index + 1);
        }
        shown = shown.remark(remark, paper.verdict.tone());
    }
    if let Some(target) = &cell.target {
        let (word, tone) = if target.met { ("met", Tone::Good) } else { ("MISSED", Tone::Bad) };
        shown = shown.remark(format!("target {}: {word}", target.text), tone);
    }
    shown
}
