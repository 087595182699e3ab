//! Table 3: the time of a tick against the dictionary's size and the rank.

use klift_plants::{Noise, VanDerPol};

use super::footprint::{self, Footprint};
use super::method::Method;
use crate::Result;
use crate::experiment::statistics::{exponent, median};
use crate::experiment::{Cell, Context, Experiment, Judge, Outcome, Table};
use crate::streaming::Study;

pub(crate) const EXPERIMENT: Experiment =
    Experiment::new("askc-3", "Table 3: the time of a tick against dictionary size and rank", run);

/// The size, the rank, and what the paper measured.
const PAPER: [(usize, usize, f64); 4] =
    [(100, 5, 2.8e3), (500, 10, 5.4e4), (1000, 10, 1.1e5), (1000, 20, 4.3e5)];
/// Sizes at one rank, and then ranks at one size.
pub(super) const BY_SIZE: [(usize, usize); 3] = [(250, 10), (500, 10), (1000, 10)];
pub(super) const BY_RANK: [(usize, usize); 3] = [(1000, 10), (1000, 20), (1000, 40)];
pub(super) const NOTE: &str = "Van der Pol's oscillator with random Fourier features, in episodes \
    so short that the loop learns on every tick.";

/// The oscillator with `size` functions, the constant and the state among them.
pub(super) fn study(size: usize) -> Result<Study> {
    let study = Study::van_der_pol(VanDerPol::default(), Noise::LOW)?;
    let features = size - 1 - study.task.states.len();
    study.with_lift(format!("rff:{features}").parse()?)
}

fn run(context: &Context) -> Result<Outcome> {
    let loops: [fn(usize) -> Method; 2] = [Method::published, Method::klift];
    let time = |method: fn(usize) -> Method, (size, rank)| -> Result<f64> {
        Ok(median(Footprint::busy(context, &study(size)?, &method(rank))?.ticks()))
    };
    let columns = [
        "size and rank",
        "d r²",
        "published loop",
        "published: growth",
        "klift's loop",
        "klift's: growth",
    ];
    let mut table = Table::new("The median tick, and its growth from the first row", columns);
    let mut first = [None; 2];
    for (size, rank, measured) in PAPER {
        let mut cells = vec![Cell::count(size * rank * rank)];
        for (method, first) in loops.into_iter().zip(&mut first) {
            let tick = time(method, (size, rank))?;
            let growth = first.map_or_else(Cell::blank, |first: f64| {
                let published = (measured / PAPER[0].2).round();
                Cell::value(tick / first).unit("×").timing().paper(published, Judge::Lower)
            });
            first.get_or_insert(tick);
            cells.extend([Cell::value(tick).unit("µs").timing(), growth]);
        }
        table.row(format!("d = {size}, r = {rank}"), cells);
    }
    table.note(format!("{NOTE} The paper's column has no unit, so only its growth is compared."));
    table.note(footprint::NOTE);

    let columns = ["loop", "in d, from 250 to 1000", "in r, from 10 to 40"];
    let mut exponents = Table::new("The exponents of the tick's time", columns);
    for (name, method) in ["published", "klift's"].into_iter().zip(loops) {
        let by_size = BY_SIZE.map(|case| Ok((case.0 as f64, time(method, case)?)));
        let by_rank = BY_RANK.map(|case| Ok((case.1 as f64, time(method, case)?)));
        let cell = |points: [Result<_>; 3], published: f64| -> Result<Cell> {
            let points: Vec<_> = points.into_iter().collect::<Result<_>>()?;
            Ok(Cell::value(exponent(&points)).timing().paper(published, Judge::Lower))
        };
        exponents.row(name, [cell(by_size, 1.0)?, cell(by_rank, 2.0)?]);
    }
    Ok(Outcome::default().table(table).table(exponents))
}
