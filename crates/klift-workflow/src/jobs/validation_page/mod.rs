//! The pages that `klift fit --report` and `klift validate --report` write.

mod modes;
mod predictions;

use klift_core::{Episode, System};
use klift_model::Model;
use klift_report::{Cell, Page, Tone};

use super::errors::{percent, steps};
use super::validate::eigenvalues;
use crate::{Eigenvalue, Error, Fit, PredictionErrors, Validated};

impl Fit {
    /// One self-contained HTML page about this fit.
    pub fn page(&self) -> Result<String, Error> {
        let summary = &self.summary;
        let mut page = opening("Fit", &self.model, &summary.validation, &summary.warnings);
        let (rows, episodes) = (summary.rows, summary.episodes);
        page.paragraph(&format!("Model: {}. Rows: {rows}. Episodes: {episodes}.", summary.shape));
        page.paragraph(&summary.choice.reason);
        if let Some(criterion) = &summary.model.gain_criterion {
            page.paragraph(&format!("Gain criterion: {criterion}."));
        }
        page.table(&summary.table());
        let modes = eigenvalues(&self.model, &self.sample)?;
        figures(
            &mut page,
            &self.model,
            &self.sample,
            &summary.validation,
            &modes,
            "the training log",
        )?;
        if summary.choice.scored > 0 {
            page.heading("Choice").table(&summary.choice.table());
        }
        Ok(page.to_html())
    }
}

impl Validated {
    /// One self-contained HTML page about this validation.
    pub fn page(&self) -> Result<String, Error> {
        let Self { summary, model, sample } = self;
        let mut page = opening("Validation", model, &summary.errors, &summary.warnings);
        let (form, lift, delays) = (model.form(), &model.parts().lift, model.delays());
        let (rows, episodes) = (summary.rows, summary.episodes);
        page.paragraph(&format!(
            "Model: {form}, lift {lift}. Delays: {delays}. Rows: {rows}. Episodes: {episodes}."
        ));
        page.table(&summary.table());
        figures(&mut page, model, sample, &summary.errors, &summary.eigenvalues, "this log")?;
        Ok(page.to_html())
    }
}

fn opening(kind: &str, model: &Model, errors: &PredictionErrors, warnings: &[String]) -> Page {
    let mut page = Page::new(&format!("{kind} of a {} model", model.form()));
    let tone = if errors.score < 1.0 { Tone::Plain } else { Tone::Bad };
    page.facts([
        ("error, against holding still", Cell::new(percent(errors.score), tone)),
        ("linear baseline", errors.linear_score.map_or("none".to_owned(), percent).into()),
        ("horizon", steps(errors.horizon).into()),
        (
            "warnings",
            Cell::new(
                warnings.len().to_string(),
                if warnings.is_empty() { Tone::Good } else { Tone::Warning },
            ),
        ),
    ]);
    for warning in warnings {
        page.notice(Tone::Warning, warning);
    }
    page
}

/// What both pages draw. `source` says what the `sample` is of.
fn figures(
    page: &mut Page,
    model: &Model,
    sample: &[Episode],
    errors: &PredictionErrors,
    eigenvalues: &[Eigenvalue],
    source: &str,
) -> Result<(), Error> {
    page.heading("Predictions");
    if errors.states.len() > predictions::MAX_STATES {
        page.paragraph(&format!("The figures show the first {} states.", predictions::MAX_STATES));
    }
    page.figure(&predictions::against_measured(model, sample, errors.horizon, source)?);
    page.figure(&predictions::by_step(errors));
    page.heading("Residuals").figure(&predictions::residuals(model, sample, source));
    page.figure(&predictions::autocorrelation(errors));
    if !eigenvalues.is_empty() {
        page.heading("Eigenvalues").figure(&modes::figure(eigenvalues, model.form()));
        page.table(&modes::table(eigenvalues, model.signals().dt));
    }
    Ok(())
}
