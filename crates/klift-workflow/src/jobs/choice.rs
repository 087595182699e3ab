//! Why a fit chose its model.

use klift_fit::{Candidate, Choice, InputOrigin};
use klift_report::Table;
use serde::Serialize;

use super::errors::{percent, steps};

/// The candidates that a summary lists.
const LISTED_CANDIDATES: usize = 12;

/// Why a fit chose its model.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ChoiceSummary {
    /// The reason, in a few sentences.
    pub reason: String,
    /// How many shapes were scored on held-out rows. With none, no rows were held out.
    pub scored: usize,
    /// The most preferred of them, the chosen one first.
    pub candidates: Vec<CandidateSummary>,
    /// Whether the log seems to come from a closed loop.
    pub closed_loop: bool,
    /// Where each input that varies came from.
    pub inputs: Vec<InputSummary>,
}

/// A shape that the search scored.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CandidateSummary {
    /// The shape, in words.
    pub shape: String,
    /// The ridge on every regressor.
    pub ridge: f64,
    /// The further ridge on those that are not linear.
    pub nonlinear_ridge: f64,
    /// The regressors that it kept.
    pub regressors: usize,
    /// Whether its weights were refined on multi-step error.
    pub refined: bool,
    /// Its held-out error as a share of that of holding still.
    pub score: f64,
}

/// Where an input came from.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct InputSummary {
    /// The input.
    pub name: String,
    /// Whether it seems to answer the states.
    pub fed_back: bool,
    /// The share of its deviation that linear feedback from the recent states does not explain.
    pub independent_share: f64,
}

impl ChoiceSummary {
    pub(super) fn new(choice: &Choice) -> Self {
        let candidate =
            |&Candidate { ref structure, regressors, refined, score }| CandidateSummary {
                shape: structure.to_string(),
                ridge: structure.ridge,
                nonlinear_ridge: structure.nonlinear_ridge,
                regressors,
                refined,
                score,
            };
        let input = |&InputOrigin { ref name, fed_back, independent_share, .. }| InputSummary {
            name: name.clone(),
            fed_back,
            independent_share,
        };
        Self {
            reason: reason(choice),
            scored: choice.candidates.len(),
            candidates: choice.candidates.iter().take(LISTED_CANDIDATES).map(candidate).collect(),
            closed_loop: choice.closed_loop,
            inputs: choice.inputs.iter().map(input).collect(),
        }
    }

    pub(super) fn table(&self) -> Table {
        let header = ["shape", "regressors", "refined", "held-out error"];
        let mut table = Table::new("Candidates, in order of preference", header);
        for CandidateSummary { shape, regressors, refined, score, .. } in &self.candidates {
            let refined = if *refined { "yes" } else { "no" };
            table.row([shape.clone(), regressors.to_string(), refined.to_owned(), percent(*score)]);
        }
        table.note(
            "The error is a share of that of holding still. Size and delays must earn their place.",
        );
        table
    }
}

fn reason(Choice { candidates, validation, inputs, closed_loop }: &Choice) -> String {
    let Some((chosen, others)) = candidates.split_first() else {
        return "The log is too short, or the model too large, to hold rows out, so this is the \
                simplest shape that the flags allow."
            .to_owned();
    };
    let count = candidates.len();
    let best = others.iter().min_by(|a, b| a.score.total_cmp(&b.score));
    let mut sentences = vec![match best {
        None => "This is the only shape that the flags and the log allow.".to_owned(),
        Some(best) if best.score < chosen.score && percent(best.score) != percent(chosen.score) => {
            format!(
                "It is the simplest of the near-equal best among {count} candidates; the most accurate \
             has {} regressors and scores {}.",
                best.regressors,
                percent(best.score)
            )
        }
        Some(_) => format!("None of {count} candidates predicts the held-out rows better."),
    }];
    if chosen.refined {
        sentences.push("Its weights are refined on multi-step error.".to_owned());
    }
    if *closed_loop {
        let horizon = steps(validation.horizon());
        sentences.push(format!(
            "The log seems to be of a closed loop, so only {horizon} ahead were judged."
        ));
    }
    for InputOrigin { name, independent_share, .. } in inputs.iter().filter(|input| input.fed_back)
    {
        sentences.push(format!(
            "Feedback leaves {} of `{name}` unexplained.",
            percent(*independent_share)
        ));
    }
    sentences.join(" ")
}
