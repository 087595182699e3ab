//! Numbers as text, and text made safe for each format.

use std::ops::Range;

const SIGNIFICANT_DIGITS: i32 = 3;
/// The powers of ten that are written without an exponent.
const PLAIN_EXPONENTS: Range<i32> = -4..6;

/// A number for people: three significant digits, with an exponent only if very large or small.
pub fn number(value: f64) -> String {
    if value == 0.0 {
        return "0".to_owned();
    }
    let scientific = format!("{value:.*e}", SIGNIFICANT_DIGITS as usize - 1);
    // The exponent is read after rounding, so that 9.996 becomes 10.0.
    match scientific.split_once('e').and_then(|(_, exponent)| exponent.parse::<i32>().ok()) {
        Some(exponent) if PLAIN_EXPONENTS.contains(&exponent) => {
            format!("{value:.*}", (SIGNIFICANT_DIGITS - 1 - exponent).max(0) as usize)
        }
        _ => scientific,
    }
}

/// `text` on one line, with nothing that could steer a terminal or is forbidden in XML.
pub(crate) fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

/// `text` as the content of an HTML element.
pub(crate) fn escape_html(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// `text` as one line of Markdown, in which no character acts as inline markup or ends a cell.
pub fn escape_markdown(text: &str) -> String {
    let mut escaped = String::new();
    for character in escape_html(text).chars() {
        if r"\`*_[]|#~$".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
