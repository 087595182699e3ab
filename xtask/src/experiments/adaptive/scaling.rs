//! The time of a learning tick, and the learned state, as the dictionary grows.

use klift_benches::adaptive::{Learning, SIZES};

use crate::Result;
use crate::experiment::statistics::median;
use crate::experiment::{Cell, Context, Outcome, Table};

const COUNTED_TICKS: usize = 1000;
/// Growth counts as linear up to this power of the size, which allows for leaving a cache.
const LINEAR: f64 = 1.15;

pub(super) fn run(context: &Context) -> Result<Outcome> {
    let columns = ["functions and rank", "tick", "ticks that learn", "learned state"];
    let mut table = Table::new("A whole tick of the cart-pole while it learns", columns);
    let mut measured = Vec::new();
    for (size, rank) in SIZES {
        let mut learning = Learning::new(size, rank);
        let learns = |_: &usize| {
            learning.tick();
            learning.diagnostic("learning") == Some(1.0)
        };
        let learns = Cell::share((0..COUNTED_TICKS).filter(learns).count(), COUNTED_TICKS);
        let kilobytes = learning.supervisor.checkpoint()?.bytes() as f64 / 1e3;
        let micros = 1e6 * median(&context.time(|| learning.tick()));
        let time = Cell::value(micros).unit("µs").timing();
        table.row(
            format!("{size}, {rank}"),
            [time, learns.at_least(95.0), Cell::value(kilobytes).unit("kB")],
        );
        measured.push([size as f64, micros, kilobytes]);
    }
    let [.., smaller, larger] = measured[..] else { return Err("two sizes are needed".into()) };
    let power = |at: usize| Cell::value((larger[at] / smaller[at]).log(larger[0] / smaller[0]));
    table.row(
        "power of the size, last two",
        [power(1).timing().at_most(LINEAR), Cell::blank(), power(2).at_most(LINEAR)],
    );
    table.note("The dictionary is of monomials. A tick includes the lift, the gain, the supervisor and the plant's step.");
    Ok(Outcome::default().table(table))
}
