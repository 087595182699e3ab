//! Table 8: the paper's grades, measured on all three plants.

use klift_plants::{Noise, VanDerPol};

use super::footprint::{self, Footprint, or_blank};
use super::method::{CART_POLE_RANK, Cut, HORIZON, Log, Method};
use super::table_4::BASELINES_NOTE;

use super::trials::{Protocol, Trial};
use crate::Result;
use crate::experiment::statistics::median;
use crate::experiment::{Cell, Context, Experiment, Judge, Outcome, Published, Table};
use crate::streaming::Study;

pub(crate) const EXPERIMENT: Experiment =
    Experiment::new("askc-8", "Table 8: the methods on all three plants", run);

/// The arm's equations are slow, and its Riccati cost is good, so nonlinear MPC plans briefly.
const ARM_HORIZON: usize = 3;
/// Methods within this factor of each other share a place.
const TIE: f64 = 1.01;
const PLANTS: [&str; 3] = ["cart-pole", "Van der Pol", "soft arm"];
/// Each method, with the paper's grades for its performance and for its efficiency.
const METHODS: [(&str, [&str; 2]); 6] = [
    ("published loop", ["high", "high"]),
    ("klift's loop", ["high", "high"]),
    ("batch EDMD with LQR", ["high", "low"]),
    ("nonlinear MPC", ["highest", "lowest"]),
    ("linear MPC", ["low", "highest"]),
    ("neural network", ["variable", "medium"]),
];

/// A method's cells on one plant, and the figure that it is placed by.
type Entry = (Vec<Cell>, f64);

fn run(context: &Context) -> Result<Outcome> {
    let cases = [
        (Study::cart_pole(Noise::LOW)?, CART_POLE_RANK, HORIZON, context.size(20, 2)),
        (Study::van_der_pol(VanDerPol::default(), Noise::LOW)?, 12, HORIZON, context.size(20, 2)),
        (Study::soft_arm(Noise::LOW)?, 22, ARM_HORIZON, context.size(6, 1)),
    ];
    let (mut costs, mut ticks) = (METHODS.map(|_| (vec![], 1.0)), METHODS.map(|_| (vec![], 1.0)));
    for (study, rank, horizon, seeds) in &cases {
        let protocol = Protocol { seeds: *seeds, ..Protocol::new(context, study) };
        for (index, method) in methods(context, study, *rank, *horizon)?.iter().enumerate() {
            let (trials, footprint) =
                (protocol.run(context, method)?, Footprint::of(context, study, method)?);
            costs[index].0.extend([trials.safe(), trials.cost()]);
            costs[index].1 *= median(&trials.each(Trial::cost));
            ticks[index].0.push(or_blank(footprint.as_ref(), Footprint::tick));
            ticks[index].1 *= footprint.map_or(f64::NAN, |it| it.mean_tick());
        }
    }
    let columns = PLANTS.map(|plant| [format!("{plant}: no fall"), format!("{plant}: cost")]);
    let mut performance = graded("Performance", columns.concat(), &costs, 0);
    performance.note(format!(
        "Ranks are 8, 12 and 22, and Van der Pol has |u| ≤ 3. Batch EDMD has a closed-loop log, which \
         serves it best. {BASELINES_NOTE} Horizons are {HORIZON}, but {ARM_HORIZON} for nonlinear MPC \
         on the arm. The rest is as in askc-1, and the paper's column on adaptivity is measured in \
         askc-4."
    ));
    performance.note(
        "A place is by the product over the plants, and shared within 1%. Of the six, high is \
         taken to mean 1 to 3, \
         medium 2 to 5 and low 4 to 6.",
    );
    let mut efficiency = graded("Time per tick", PLANTS.map(String::from).to_vec(), &ticks, 1);
    efficiency.note(footprint::NOTE);
    Ok(Outcome::default().table(performance).table(efficiency))
}

fn methods(context: &Context, study: &Study, rank: usize, horizon: usize) -> Result<[Method; 6]> {
    let nonlinear = Method::nonlinear_mpc(horizon);
    let neural = Method::neural(context, study, &nonlinear)?;
    let (published, klift) = (Method::published(rank), Method::klift(rank));
    Ok([
        published,
        klift,
        Method::batch_lqr(Log::ClosedLoop, Cut::Full),
        nonlinear,
        Method::linear_mpc(),
        neural,
    ])
}

/// A table that ends in each method's place, beside the paper's grade with this index.
fn graded(title: &str, columns: Vec<String>, entries: &[Entry], grade: usize) -> Table {
    let columns = ["method".to_owned()].into_iter().chain(columns).chain(["place".to_owned()]);
    let mut table = Table::new(title, columns);
    for ((name, grades), (cells, figure)) in METHODS.into_iter().zip(entries) {
        let ahead = entries.iter().filter(|(_, other)| other * TIE < *figure || figure.is_nan());
        let place = Cell::count((1 + ahead.count()).min(METHODS.len())).tolerance(1.0);
        let place = if cells[0].timing { place.timing() } else { place };
        let words = grades[grade];
        let published = places(words).map_or(words.into(), |it| Published::meaning(words, it));
        let place = place.paper(published, Judge::Lower);
        table.row(name, cells.iter().cloned().chain([place]));
    }
    table
}

fn places(grade: &str) -> Option<std::ops::RangeInclusive<f64>> {
    match grade {
        "highest" => Some(1.0..=1.0),
        "high" => Some(1.0..=3.0),
        "medium" => Some(2.0..=5.0),
        "low" => Some(4.0..=6.0),
        "lowest" => Some(6.0..=6.0),
        _ => None,
    }
}
