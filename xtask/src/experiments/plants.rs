//! Linear against bilinear on every registered plant.

use klift_model::{Form, InputLift};
use klift_plants::{PLANTS, Plant};

use super::prediction::{error_ahead, fit};
use crate::Result;
use crate::experiment::{Cell, Context, Experiment, Outcome, Table};

pub(super) const EXPERIMENT: Experiment =
    Experiment::new("plants", "Linear against bilinear prediction on every registered plant", run);

/// Plants with more states are lifted by their angles alone, to keep the regression small.
const MOST_STATES_FOR_PRODUCTS: usize = 6;
/// An error below this share of the plant's smallest scale is only rounding and the ridge.
const EXACT: f64 = 1e-8;
const TRAINING_SEED: u64 = 1;
const TEST_SEED: u64 = 2;

fn run(context: &Context) -> Result<Outcome> {
    let rows = context.each("plants", PLANTS, |(_, construct)| compare(context, &*construct()))?;
    let columns = ["plant", "dictionary", "N", "steps ahead", "linear", "bilinear", "ratio"];
    let mut table = Table::new("Prediction error of the output", columns);
    for ((name, _), row) in PLANTS.iter().zip(rows) {
        table.row(*name, row);
    }
    table.note(
        "Both models share the dictionary and the plant's standard log, and are tested on another \
         log. The error is the mean distance between the true and the predicted output at the end \
         of an episode: in metres for a position or a tip, and otherwise in the states' own units. \
         An error under 1e-8 of the plant's scale is shown as 0.",
    );
    Ok(Outcome::default().table(table))
}

fn compare(context: &Context, plant: &dyn Plant) -> Result<[Cell; 6]> {
    let small = plant.describe().states.len() <= MOST_STATES_FOR_PRODUCTS;
    let lift = if small { "poly:2" } else { "none" };
    let full = plant.excitation();
    let (steps, episodes) = (full.steps, full.episodes.div_ceil(context.size(1, 4)));
    let log = full.clone().episodes(episodes).record(plant, TRAINING_SEED)?;
    let test = full.episodes(episodes.div_ceil(4)).record(plant, TEST_SEED)?;
    let model = |form| fit(plant, &log, form, lift, InputLift::None);
    let (linear, bilinear) = (model(Form::Linear)?, model(Form::Bilinear)?);
    let error = |model| error_ahead(plant, model, &test, steps);
    let (linear_error, bilinear_error) = (error(&linear)?, error(&bilinear)?);
    let floor = EXACT * plant.scales().into_iter().fold(f64::INFINITY, f64::min);
    let shown = |error| if error < floor { Cell::text("0") } else { Cell::value(error) };
    let ratio = Cell::value(linear_error / bilinear_error).unit("×");
    Ok([
        Cell::text(lift),
        Cell::count(linear.lifted_size()),
        Cell::count(steps),
        shown(linear_error),
        shown(bilinear_error),
        if bilinear_error < floor { Cell::blank() } else { ratio },
    ])
}
