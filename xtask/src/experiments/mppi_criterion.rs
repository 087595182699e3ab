//! The gain criterion of the second paper's six systems.

use klift_fit::{gain_criterion, gain_variation};
use klift_model::GainVariation;
use klift_plants::by_name;

use crate::Result;
use crate::experiment::{Cell, Context, Experiment, Judge, Outcome, Table};

pub(super) const EXPERIMENT: Experiment =
    Experiment::new("mppi-criterion", "When a rollout must be bilinear: the gain criterion", run);

const ANCHORS: usize = 200;

/// Each plant, with its tracked output and the paper's ν̂ where it gives a number.
const SYSTEMS: [(&str, &str, Option<f64>); 6] = [
    ("unicycle", "position", Some(2.0)),
    ("drone", "position", Some(2.0)),
    ("pendulum", "angle", Some(0.0)),
    ("quadrotor", "position", Some(0.0)),
    ("torque-arm", "tip", Some(0.0)),
    ("cable-arm", "tip", None),
];

fn run(context: &Context) -> Result<Outcome> {
    let gains = context.each("gains", &SYSTEMS, |&(name, output, _)| measure(name, output))?;
    let columns = ["system", "output", "ν̂", "raw ratio", "η", "growth", "verdict"];
    let mut table = Table::new("From the simulator", columns);
    for ((name, output, published), gain) in SYSTEMS.into_iter().zip(gains) {
        let variation = Cell::value(gain.variation());
        let variation = match published {
            Some(0.0) => variation.paper(0.0, Judge::Lower).at_most(0.0),
            Some(value) => {
                variation.paper(value, Judge::Higher).between(value - 0.05, value + 0.05)
            }
            None => variation.paper("low", Judge::Lower).at_most(0.3),
        };
        let figures =
            [gain.raw_ratio, gain.unexplained, gain.growth].map(|x| Cell::value(x).tolerance(0.01));
        let verdict = Cell::text(gain.verdict().to_string());
        table
            .row(name, [Cell::text(output), variation].into_iter().chain(figures).chain([verdict]));
    }
    table.note(format!(
        "{ANCHORS} states from each plant's excitation region. Growth is the gain over two steps \
         divided by that over one; past 2.5 the output is of second order, and ν̂ is 0."
    ));
    Ok(Outcome::default().table(table).table(from_logs(context)?))
}

fn measure(name: &str, output: &str) -> Result<GainVariation> {
    let plant = by_name(name)?;
    let excitation = plant.excitation();
    let anchors: Vec<Vec<f64>> = excitation.start.samples(0).take(ANCHORS).collect();
    Ok(gain_variation(&*plant, &excitation.drives, &anchors, output, &|state| plant.output(state))?)
}

fn from_logs(context: &Context) -> Result<Table> {
    let criteria = context.each("logs", &SYSTEMS, |&(name, ..)| {
        let plant = by_name(name)?;
        let excitation = plant.excitation().episodes(context.size(1500, 300));
        Ok(gain_criterion(&plant.describe(), &excitation.record(&*plant, 0)?)?)
    })?;
    let columns = ["system", "deciding output", "ν̂", "noise floor", "verdict"];
    let mut table = Table::new("From a log of random inputs alone", columns);
    for ((name, ..), criterion) in SYSTEMS.into_iter().zip(criteria) {
        let gain = criterion.deciding_output().ok_or_else(|| format!("{name}: {criterion}"))?;
        let [variation, floor] =
            [gain.variation(), gain.noise_floor].map(|x| Cell::value(x).tolerance(0.01));
        table.row(
            name,
            [Cell::text(&gain.output), variation, floor, Cell::text(gain.verdict().to_string())],
        );
    }
    table.note(
        "A log does not say which state will be tracked, so every state is judged and the most \
         demanding decides. A force's gain on a velocity can vary though its gain on position is of \
         second order.",
    );
    Ok(table)
}
