//! The self-contained HTML page.

use crate::text::escape_html;
use crate::{Cell, Figure, Table, Tone};

const STYLE: &str = include_str!("page.css");
/// The page may use its own styles, and neither run nor fetch anything.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
/// With this many headings, a page gets a row of links to them.
const HEADINGS_FOR_LINKS: usize = 3;

/// One HTML file, built from top to bottom.
#[derive(Clone, Debug)]
pub struct Page {
    title: String,
    /// What comes before the first heading, as HTML.
    opening: String,
    /// Each heading and what follows it, as HTML.
    sections: Vec<(String, String)>,
}

impl Page {
    /// An empty page.
    pub fn new(title: &str) -> Self {
        Self { title: escape_html(title), opening: String::new(), sections: Vec::new() }
    }

    /// Starts a section.
    pub fn heading(&mut self, text: &str) -> &mut Self {
        self.sections.push((escape_html(text), String::new()));
        self
    }

    /// Adds a paragraph.
    pub fn paragraph(&mut self, text: &str) -> &mut Self {
        self.add(&format!("<p>{}</p>\n", escape_html(text)))
    }

    /// Adds a message that stands out.
    pub fn notice(&mut self, tone: Tone, text: &str) -> &mut Self {
        let (class, text) = (tone.class(), escape_html(text));
        self.add(&format!("<p class=\"notice {class}\"><span>{text}</span></p>\n"))
    }

    /// Adds a row of headline figures, each a label and its value.
    pub fn facts<L: AsRef<str>, V: Into<Cell>>(
        &mut self,
        facts: impl IntoIterator<Item = (L, V)>,
    ) -> &mut Self {
        let facts = facts.into_iter().map(|(label, value)| {
            let (label, value) = (escape_html(label.as_ref()), value.into().to_html());
            format!("<div><dt>{label}</dt><dd>{value}</dd></div>")
        });
        self.add(&format!("<dl class=\"facts\">{}</dl>\n", facts.collect::<String>()))
    }

    /// Adds a table.
    pub fn table(&mut self, table: &Table) -> &mut Self {
        self.add(&table.to_html())
    }

    /// Adds a figure, with its caption.
    pub fn figure(&mut self, figure: &Figure) -> &mut Self {
        let caption = match escape_html(&figure.caption).as_str() {
            "" => String::new(),
            caption => format!("<figcaption><p class=\"note\">{caption}</p></figcaption>"),
        };
        self.add(&format!("<figure class=\"card\">{}{caption}</figure>\n", figure.to_svg()))
    }

    fn add(&mut self, html: &str) -> &mut Self {
        self.sections.last_mut().map_or(&mut self.opening, |(_, body)| body).push_str(html);
        self
    }

    /// The whole file.
    pub fn to_html(&self) -> String {
        let Self { title, opening, sections } = self;
        let (mut links, mut body) = (String::new(), String::new());
        for (index, (heading, html)) in sections.iter().enumerate() {
            if sections.len() >= HEADINGS_FOR_LINKS {
                links += &format!("<a href=\"#section-{index}\">{heading}</a>");
            }
            body += &format!("<h2 id=\"section-{index}\">{heading}</h2>\n{html}");
        }
        format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
             <title>{title}</title>\n<style>\n{STYLE}</style>\n</head>\n<body>\n<main>\n\
             <h1>{title}</h1>\n{opening}<nav>{links}</nav>\n{body}</main>\n</body>\n</html>\n"
        )
    }
}
