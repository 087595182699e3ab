//! A model's eigenvalues, and which of them the log bears out.

use std::f64::consts::TAU;

use klift_model::Form;
use klift_report::{Axis, Cell, Colour, Figure, Panel, Series, Table, Tone, number};

use crate::Eigenvalue;

/// A mode whose data residual is over this is doubtful.
const DOUBTFUL_RESIDUAL: f64 = 0.1;
const LISTED_MODES: usize = 10;
/// A modulus this near 1 neither grows nor decays in any log.
const NEUTRAL: f64 = 1e-7;

impl Eigenvalue {
    fn modulus(&self) -> f64 {
        self.re.hypot(self.im)
    }

    fn is_borne_out(&self) -> bool {
        self.residual.is_some_and(|residual| residual <= DOUBTFUL_RESIDUAL)
    }
}

pub(super) fn figure(eigenvalues: &[Eigenvalue], form: Form) -> Figure {
    let series = |place: fn(&Eigenvalue) -> (f64, f64)| {
        let kinds =
            [("doubtful", false, Colour::Red), ("borne out by the log", true, Colour::Blue)];
        kinds.map(|(label, borne_out, colour)| {
            let alike = eigenvalues.iter().filter(|value| value.is_borne_out() == borne_out);
            Series::points(label, alike.map(place)).colour(colour)
        })
    };
    let plane = Panel::new(Axis::new("real part", ""), Axis::new("imaginary part", ""))
        .equal_aspect()
        .with(Series::circle("", (0.0, 0.0), 1.0).colour(Colour::Grey))
        .with_all(series(|value| (value.re, value.im)));
    let residuals = Panel::new(Axis::new("modulus", ""), Axis::new("data residual", "").log())
        .with(Series::horizontal("", DOUBTFUL_RESIDUAL).colour(Colour::Grey))
        .with_all(series(|value| (value.modulus(), value.residual.unwrap_or(f64::NAN))));
    let of =
        if form.is_lifted() { "A, at the mean input" } else { "the Jacobian at the log's mean" };
    let caption = format!(
        "Eigenvalues of {of}. The data residual (ResDMD) is how far a mode's eigenfunction strays \
         in one step from what the model says, as a share of its spread on the log."
    );
    Figure::new("Eigenvalues and their data residuals").caption(caption).with(plane).with(residuals)
}

pub(super) fn table(eigenvalues: &[Eigenvalue], dt: f64) -> Table {
    let header = ["modulus", "time constant (s)", "frequency (Hz)", "data residual"];
    let mut table = Table::new("The slowest modes", header);
    for value in eigenvalues.iter().filter(|value| value.im >= 0.0).take(LISTED_MODES) {
        let modulus = value.modulus();
        let decay = match -dt / modulus.ln() {
            _ if (modulus - 1.0).abs() < NEUTRAL => "neutral".to_owned(),
            time if time < 0.0 => format!("grows in {}", number(-time)),
            time => number(time),
        };
        let residual = value.residual.map_or("not excited".to_owned(), number);
        table.row([
            format!("{modulus:.5}").into(),
            decay.into(),
            number(value.im.atan2(value.re) / (TAU * dt)).into(),
            Cell::new(residual, if value.is_borne_out() { Tone::Plain } else { Tone::Warning }),
        ]);
    }
    table
}
