//! Figure 2: time against the dictionary's size.

use klift_report::{Axis, Figure, Panel, Series};

use super::footprint::{Footprint, MICROSECONDS};
use super::learners::{Lifter, RIDGE};
use super::method::Method;
use super::table_3;
use crate::Result;
use crate::experiment::statistics::{exponent, median, quantile};
use crate::experiment::{Cell, Context, Experiment, Judge, Outcome, Table};

pub(crate) const EXPERIMENT: Experiment =
    Experiment::new("askc-figure-2", "Figure 2: time against the size of the dictionary", run);

const RANK: usize = 10;
/// The exponent is that of this many of the largest sizes, where fixed costs count least.
const FITTED: usize = 3;
/// Each refit is of this many episodes of 20 steps: the paper's 1,000 samples.
const BATCH_EPISODES: usize = 50;
/// Each curve with the exponent that Proposition 3 and Table A1 give it.
const CURVES: [(&str, std::ops::RangeInclusive<f64>); 3] = [
    ("published loop, r = 10", 1.0..=2.0),
    ("klift's loop, r = 10", 1.0..=2.0),
    ("batch refit on 1,000 samples", 2.0..=3.0),
];

fn run(context: &Context) -> Result<Outcome> {
    let sizes: &[usize] = context.size(&[25, 50, 100, 200, 500, 1000], &[25, 50, 100, 200]);
    let mut curves = CURVES.map(|_| Vec::new());
    for &size in sizes {
        let study = table_3::study(size)?;
        let tick = |method| Ok(median(Footprint::busy(context, &study, &method)?.ticks()));
        let log = study.plant.excitation().episodes(BATCH_EPISODES).record(&*study.plant, 0)?;
        let snapshots = Lifter::new(&study)?.store(&log);
        snapshots.solve(RIDGE)?;
        let refit = MICROSECONDS * quantile(&context.time(|| snapshots.solve(RIDGE)), 0.0);
        let times: [Result<f64>; 3] =
            [tick(Method::published(RANK)), tick(Method::klift(RANK)), Ok(refit)];
        for (curve, time) in curves.iter_mut().zip(times) {
            curve.push((size as f64, time?));
        }
    }
    let ends = [0, sizes.len() - 1];
    let columns = ["one update of the model".to_owned()].into_iter();
    let columns = columns.chain(ends.map(|end| format!("d = {}", sizes[end])));
    let mut table =
        Table::new("Time by size", columns.chain(["exponent, largest sizes".to_owned()]));
    let size = Axis::new("functions in the dictionary, d", "").log();
    let size = size.ticks(sizes.iter().map(|&size| size as f64));
    let mut panel = Panel::new(size, Axis::new("time", "µs").log());
    for ((name, published), curve) in CURVES.into_iter().zip(curves) {
        let growth = Cell::value(exponent(&curve[curve.len() - FITTED..]))
            .timing()
            .paper(published, Judge::Lower);
        let [first, last] = ends.map(|end| Cell::value(curve[end].1).unit("µs").timing());
        table.row(name, [first, last, growth]);
        panel = panel.with(Series::line(name, curve).marked());
    }
    table.note(format!(
        "{} A loop's time is its whole tick. The refit is the regression alone, with no lift and \
         no gain. The paper's exponents are those of its Proposition 3 and Table A1.",
        table_3::NOTE
    ));
    let figure = Figure::new("The time to take in one more sample").with(panel);
    Ok(Outcome::default().table(table).figure("scaling", figure))
}
