//! Tables of text.

use comfy_table::{CellAlignment, ContentArrangement, presets};

use crate::text::{escape_html, escape_markdown, printable};

/// The width in characters at which a terminal table wraps its cells.
const TERMINAL_WIDTH: u16 = 140;

/// Whether something is good news. Only pages show it, as a colour, so the words must say it too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tone {
    /// Neither.
    #[default]
    Plain,
    /// As hoped for.
    Good,
    /// Worth a look.
    Warning,
    /// Wrong or failed.
    Bad,
}

impl Tone {
    pub(crate) fn class(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Good => "good",
            Self::Warning => "warning",
            Self::Bad => "bad",
        }
    }
}

/// One cell: its text, and any remarks in small print beneath. Any string converts into one.
#[derive(Clone, Debug, PartialEq)]
pub struct Cell {
    lines: Vec<(String, Tone)>,
}

impl Cell {
    /// A cell with this text.
    pub fn new(text: impl Into<String>, tone: Tone) -> Self {
        Self { lines: vec![(text.into(), tone)] }
    }

    /// Adds a remark.
    pub fn remark(mut self, text: impl Into<String>, tone: Tone) -> Self {
        self.lines.push((text.into(), tone));
        self
    }

    fn joined(&self, escape: fn(&str) -> String, separator: &str) -> String {
        self.lines.iter().map(|(text, _)| escape(text)).collect::<Vec<_>>().join(separator)
    }

    pub(crate) fn to_html(&self) -> String {
        let lines = self.lines.iter().enumerate().map(|(index, (text, tone))| {
            let tag = if index == 0 { "span" } else { "small" };
            format!("<{tag} class=\"{}\">{}</{tag}>", tone.class(), escape_html(text))
        });
        lines.collect()
    }

    /// Whether it reads as a number, or as a blank among numbers.
    fn is_numeric(&self) -> bool {
        let text = self.lines[0].0.trim_start_matches(['-', '+', '–']);
        text.chars().next().is_none_or(|first| first.is_ascii_digit())
            || matches!(text, "inf" | "NaN")
    }
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self::new(text, Tone::Plain)
    }
}

/// A titled table, with notes beneath. Columns of numbers are aligned to the right.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    title: String,
    header: Vec<Cell>,
    rows: Vec<Vec<Cell>>,
    notes: Vec<String>,
}

impl Table {
    /// A table with these column headings and no rows. The title may be empty.
    pub fn new(title: impl Into<String>, header: impl IntoIterator<Item: Into<Cell>>) -> Self {
        let header = header.into_iter().map(Into::into).collect();
        Self { title: title.into(), header, rows: Vec::new(), notes: Vec::new() }
    }

    /// Adds a row. A short row ends in blanks, and a long one widens the table.
    pub fn row(&mut self, cells: impl IntoIterator<Item: Into<Cell>>) -> &mut Self {
        let mut row: Vec<Cell> = cells.into_iter().map(Into::into).collect();
        if row.len() > self.header.len() {
            for narrow in self.rows.iter_mut().chain([&mut self.header]) {
                narrow.resize(row.len(), "".into());
            }
        }
        row.resize(self.header.len(), "".into());
        self.rows.push(row);
        self
    }

    /// Adds a note.
    pub fn note(&mut self, text: impl Into<String>) -> &mut Self {
        self.notes.push(text.into());
        self
    }

    fn numeric_columns(&self) -> Vec<bool> {
        let is_numeric = |column: usize| self.rows.iter().all(|row| row[column].is_numeric());
        (0..self.header.len()).map(|column| column > 0 && is_numeric(column)).collect()
    }

    /// The table as lines for a terminal.
    pub fn to_terminal(&self) -> String {
        let texts = |row: &[Cell]| row.iter().map(|cell| cell.joined(printable, "\n")).collect();
        let has_remarks = self.rows.iter().flatten().any(|cell| cell.lines.len() > 1);
        let mut grid = comfy_table::Table::new();
        grid.load_style(if has_remarks {
            presets::UTF8_FULL
        } else {
            presets::UTF8_FULL_CONDENSED
        })
        .set_content_arrangement(ContentArrangement::Dynamic)
        .set_width(TERMINAL_WIDTH)
        .set_header::<Vec<String>>(texts(&self.header))
        .add_rows(self.rows.iter().map(|row| texts(row)));
        for (column, numeric) in grid.column_iter_mut().zip(self.numeric_columns()) {
            if numeric {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        let parts = [printable(&self.title), grid.trim_fmt()].into_iter();
        let parts = parts.chain(self.notes.iter().map(|note| printable(note)));
        parts.filter(|part| !part.is_empty()).map(|part| part + "\n").collect()
    }

    /// The table as GitHub's Markdown.
    pub fn to_markdown(&self) -> String {
        let line = |row: &[Cell]| {
            let cells: Vec<_> =
                row.iter().map(|cell| cell.joined(escape_markdown, "<br>")).collect();
            format!("| {} |\n", cells.join(" | "))
        };
        let mut markdown = match self.title.trim() {
            "" => String::new(),
            title => format!("**{}**\n\n", escape_markdown(title)),
        };
        markdown += &line(&self.header);
        let rule = |numeric| if numeric { "|--:" } else { "|---" };
        markdown.extend(self.numeric_columns().into_iter().map(rule).chain(["|\n"]));
        markdown.extend(self.rows.iter().map(|row| line(row)));
        markdown.extend(self.notes.iter().map(|note| format!("\n{}\n", escape_markdown(note))));
        markdown
    }

    pub(crate) fn to_html(&self) -> String {
        let numeric = self.numeric_columns();
        let line = |tag: &str, row: &[Cell]| {
            let cells = row.iter().zip(&numeric).map(|(cell, &numeric)| {
                let class = if numeric { " class=\"number\"" } else { "" };
                format!("<{tag}{class}>{}</{tag}>", cell.to_html())
            });
            format!("<tr>{}</tr>\n", cells.collect::<String>())
        };
        let (title, header) = (escape_html(&self.title), line("th", &self.header));
        let rows: String = self.rows.iter().map(|row| line("td", row)).collect();
        let note = |note: &String| format!("<p class=\"note\">{}</p>\n", escape_html(note));
        let notes: String = self.notes.iter().map(note).collect();
        format!(
            "<div class=\"card\"><table><caption>{title}</caption>\n<thead>{header}</thead>\n\
             <tbody>\n{rows}</tbody></table>\n{notes}</div>\n"
        )
    }
}
