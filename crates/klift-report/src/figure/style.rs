//! Colours, type and the unit of length.

use plotters::style::text_anchor::{HPos, Pos, VPos};
use plotters::style::{FontStyle, IntoFont, RGBColor, TextStyle};

use crate::text::printable;

/// Drawing units per pixel. Plotters rounds to whole units, which would make curves jagged.
pub(super) const PIXEL: i32 = 8;

pub(super) const INK: RGBColor = RGBColor(0x1d, 0x24, 0x30);
pub(super) const SOFT_INK: RGBColor = RGBColor(0x5b, 0x65, 0x75);
pub(super) const AXIS: RGBColor = RGBColor(0xa9, 0xb1, 0xbd);
pub(super) const GRID: RGBColor = RGBColor(0xea, 0xed, 0xf1);

/// Sizes of type, in drawing units.
pub(super) const TITLE_TYPE: i32 = 16 * PIXEL;
pub(super) const LABEL_TYPE: i32 = 13 * PIXEL;
pub(super) const TICK_TYPE: i32 = 12 * PIXEL;

const FONT: &str = "system-ui, Segoe UI, Helvetica, Arial, sans-serif";
/// Plotters divides a font's size by this when it writes SVG.
const FONT_SHRINK: f64 = 1.24;
/// A generous width for a character, as a share of the type size. The reader's font is unknown.
const CHARACTER_WIDTH: f64 = 0.58;

/// Colours that stay apart under the common kinds of colour blindness.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colour {
    /// The first label's.
    Blue,
    /// The second's.
    Red,
    /// The third's.
    Green,
    /// The fourth's.
    Amber,
    /// The fifth's.
    Purple,
    /// The sixth's.
    Sky,
    /// The seventh's; also good for a reference or the truth.
    Black,
    /// The eighth's, and that of a series with no label.
    Grey,
}

impl Colour {
    pub(super) const ALL: [Self; 8] = {
        use Colour::*;
        [Blue, Red, Green, Amber, Purple, Sky, Black, Grey]
    };

    pub(super) fn rgb(self) -> RGBColor {
        match self {
            Self::Blue => RGBColor(0x00, 0x72, 0xb2),
            Self::Red => RGBColor(0xd5, 0x5e, 0x00),
            Self::Green => RGBColor(0x00, 0x9e, 0x73),
            Self::Amber => RGBColor(0xe6, 0x9f, 0x00),
            Self::Purple => RGBColor(0xb0, 0x5f, 0xa8),
            Self::Sky => RGBColor(0x56, 0xb4, 0xe9),
            Self::Black => INK,
            Self::Grey => RGBColor(0x8a, 0x93, 0xa1),
        }
    }
}

/// Text that starts at its position, and is centred on it vertically.
pub(super) fn text(size: i32, weight: FontStyle, colour: RGBColor) -> TextStyle<'static> {
    let font = (FONT, f64::from(size) * FONT_SHRINK, weight).into_font();
    font.color(&colour).pos(Pos::new(HPos::Left, VPos::Center))
}

pub(super) fn text_width(text: &str, size: i32) -> i32 {
    (text.chars().count() as f64 * CHARACTER_WIDTH * f64::from(size)) as i32
}

/// As much of `text` as fits in `width`.
pub(super) fn fitted(text: &str, size: i32, width: i32) -> String {
    let room = (width / text_width("0", size)).max(1) as usize;
    let mut text = printable(text);
    if text.chars().count() > room {
        text = text.chars().take(room - 1).chain(['…']).collect();
    }
    text
}
