//! Whether a log can determine a model, and what to say about the columns that were left out.

use klift_lift::{Source, Variable};

use super::design::Design;
use super::factor::{Factor, Selection};
use crate::{Error, Warning};

/// An input counts as pure feedback if the present state explains all but this share of it. That
/// is about what rounding to four digits leaves.
const FEEDBACK_SHARE: f64 = 1e-3;
/// Past this condition number, half of the weights' digits are rounding error.
const MAX_CONDITION: f64 = 1e8;

/// Refuses a log with fewer equations than unknowns, or with an input that has no life of its own.
pub(super) fn identifiable(
    design: &Design,
    factor: &Factor,
    selection: &Selection,
    pairs: usize,
) -> Result<(), Error> {
    let needed = design.columns.len() - selection.constant.len();
    // With one pair, every column looks constant.
    let needed = if pairs == 1 { design.columns.len() } else { needed };
    if pairs < needed {
        return Err(Error::TooFewPairs { pairs, needed });
    }
    let given = |wanted: fn(Variable) -> bool| {
        factor.select(design.variable_columns(wanted).into_iter().chain(design.drive_columns()))
    };
    let present = given(|variable| variable.lag == 0);
    let history = given(|_| true);
    // An input that its own past explains, as in a step test, is not under feedback.
    let own_past = given(|variable| matches!(variable.source, Source::Drive(_)));
    let inputs = &design.dictionary.basis().signals().inputs;
    for (input, column) in inputs.iter().zip(design.drive_columns()) {
        let under = |given: &Selection, least| {
            given.independent_share(column).is_some_and(|share| share < least)
        };
        let of = if under(&present, FEEDBACK_SHARE) {
            "the states and the other inputs"
        } else if history.redundant.contains(&column) && !under(&own_past, FEEDBACK_SHARE) {
            "the past states and inputs"
        } else {
            continue;
        };
        return Err(Error::Unidentifiable { input: input.clone(), of });
    }
    Ok(())
}

/// Names the unexcited inputs and the dropped columns, and warns of conditioning that the `ridge`
/// does not cure.
pub(super) fn warnings(
    design: &Design,
    selection: &Selection,
    condition: f64,
    ridge: f64,
) -> Vec<Warning> {
    let (unexcited, constant): (Vec<usize>, Vec<usize>) =
        selection.constant.iter().partition(|column| design.drive_columns().contains(column));
    let mut warnings: Vec<Warning> =
        design.names(&unexcited).into_iter().map(Warning::Unexcited).collect();
    if !constant.is_empty() {
        warnings.push(Warning::Constant(design.names(&constant)));
    }
    if !selection.redundant.is_empty() {
        warnings.push(Warning::Redundant(design.names(&selection.redundant)));
    }
    if condition.min(ridge.sqrt().recip()) > MAX_CONDITION {
        warnings.push(Warning::IllConditioned(condition));
    }
    warnings
}
