//! The colour of each label, and the legend that says so.

use plotters::style::{FontStyle, RGBColor};

use super::draw::{Area, Drawn, draw_mark};
use super::series::Mark;
use super::style::{INK, LABEL_TYPE, PIXEL, fitted, text, text_width};
use super::{Colour, Figure, Series};

const ROW_HEIGHT: i32 = 22 * PIXEL;
const SWATCH_WIDTH: i32 = 24 * PIXEL;
const SWATCH_HEIGHT: i32 = 10 * PIXEL;
const LABEL_GAP: i32 = 6 * PIXEL;
const ENTRY_GAP: i32 = 16 * PIXEL;

struct Entry<'a> {
    series: &'a Series,
    colour: Colour,
    text: String,
    corner: (i32, i32),
}

/// One entry for each distinct label, set in rows.
pub(super) struct Legend<'a> {
    entries: Vec<Entry<'a>>,
}

impl<'a> Legend<'a> {
    pub(super) fn new(figure: &'a Figure, width: i32) -> Self {
        let all = || figure.panels.iter().flat_map(|panel| &panel.series);
        let labelled = || all().filter(|series| !series.label.is_empty());
        let is_free = |colour: &Colour| labelled().all(|series| series.colour != Some(*colour));
        let mut free = Colour::ALL.into_iter().filter(is_free).cycle();
        let (mut entries, mut x, mut y) = (Vec::<Entry>::new(), 0, 0);
        for series in labelled() {
            if entries.iter().any(|entry| entry.series.label == series.label) {
                continue;
            }
            let text = fitted(&series.label, LABEL_TYPE, width - SWATCH_WIDTH - LABEL_GAP);
            let needed = SWATCH_WIDTH + LABEL_GAP + text_width(&text, LABEL_TYPE);
            if x > 0 && x + needed > width {
                (x, y) = (0, y + ROW_HEIGHT);
            }
            let colour = series.colour.or_else(|| free.next()).unwrap_or(Colour::Grey);
            entries.push(Entry { series, colour, text, corner: (x, y) });
            x += needed + ENTRY_GAP;
        }
        Self { entries }
    }

    pub(super) fn height(&self) -> i32 {
        self.entries.last().map_or(0, |entry| entry.corner.1 + ROW_HEIGHT)
    }

    pub(super) fn colour(&self, series: &Series) -> RGBColor {
        let entry = self.entries.iter().find(|entry| entry.series.label == series.label);
        series.colour.or(entry.map(|entry| entry.colour)).unwrap_or(Colour::Grey).rgb()
    }

    pub(super) fn draw(&self, area: &Area) -> Drawn {
        for &Entry { series, colour, text: ref label, corner: (x, y) } in &self.entries {
            let corner = (x, y + (ROW_HEIGHT - SWATCH_HEIGHT) / 2);
            let swatch = area.clone().shrink(corner, (SWATCH_WIDTH, SWATCH_HEIGHT));
            let (mark, points): (_, &[_]) = match series.mark {
                Mark::Dots => (Mark::Dots, &[(0.5, 0.5)]),
                Mark::Band => (Mark::Band, &[(0.0, 0.0), (0.0, 1.0), (1.0, 0.0), (1.0, 1.0)]),
                Mark::Shape => (Mark::Shape, &[(0.2, 0.0), (0.8, 0.0), (0.8, 1.0), (0.2, 1.0)]),
                _ => (Mark::Line, &[(0.0, 0.5), (1.0, 0.5)]),
            };
            let sample = Series { dashed: series.dashed, mark, ..Series::line("", []) };
            draw_mark(&swatch, &sample, points, colour.rgb())?;
            let position = (x + SWATCH_WIDTH + LABEL_GAP, y + ROW_HEIGHT / 2);
            area.draw_text(label, &text(LABEL_TYPE, FontStyle::Normal, INK), position)?;
        }
        Ok(())
    }
}
