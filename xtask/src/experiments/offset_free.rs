//! Offset-free tracking under a constant load that the model does not know of.

use klift_core::{Supervisor, Task};
use klift_model::Model;
use klift_mpc::{Law, Regulator, Settings};
use klift_plants::{CartPole, ClosedLoop, Disturbance, Plant, Run, Site, VanDerPol};
use klift_report::{Axis, Figure, Panel, Series};

use crate::Result;
use crate::experiment::{Cell, Context, Experiment, Outcome, Table};

pub(super) const EXPERIMENT: Experiment =
    Experiment::new("offset-free", "Settling on the target under an unmodelled load", run);

const STEPS: usize = 1000;
/// The first state's target.
const TARGET: f64 = 0.5;
/// The load on the input, as a share of its limit.
const LOAD: f64 = 0.2;
/// The largest final error that `offset_free` may leave, in percent of the target.
const ALLOWED: f64 = 0.25;
/// Final errors are rounding, which varies between processors.
const DRIFT: f64 = 1e-3;

const LAWS: [(&str, Law); 3] = [("LQR", Law::Lqr), ("MPC", Law::Mpc), ("tube MPC", Law::TubeMpc)];

fn run(context: &Context) -> Result<Outcome> {
    let (cart_pole, van_der_pol) = (CartPole::default(), VanDerPol::default());
    let cases: [(_, &dyn Plant, _); 2] =
        [("cart-pole", &cart_pole, "m"), ("Van der Pol", &van_der_pol, "")];
    let results = context.each("plants", &cases, |&(_, plant, _)| try_laws(plant))?;
    let mut table = Table::new(
        "The final error, as a share of the target",
        ["plant and controller", "plain", "offset-free"],
    );
    let mut figure = Figure::new("MPC under an unmodelled load").columns(2);
    for ((name, _, unit), pairs) in cases.into_iter().zip(&results) {
        for ((law, _), [plain, offset_free]) in LAWS.into_iter().zip(pairs) {
            let error = |run: &Run| {
                Cell::value(100.0 * (run.final_state()[0] / TARGET - 1.0).abs()).unit("%")
            };
            table.row(
                format!("{name}: {law}"),
                [error(plain), error(offset_free).tolerance(DRIFT).at_most(ALLOWED)],
            );
        }
        figure = figure.with(panel(&pairs[1], unit).title(name));
    }
    table.note(format!(
        "A default fit to a log without the load, which is {:.0}% of the input's limit. The first state's \
         target is {TARGET}, and an episode has {STEPS} ticks with no noise.",
        100.0 * LOAD
    ));
    Ok(Outcome::default().table(table).figure("load", figure))
}

/// Per law, an episode without and with `offset_free`.
fn try_laws(plant: &dyn Plant) -> Result<Vec<[Run; 2]>> {
    let log = plant.excitation().record(plant, 0)?;
    let model = klift_fit::fit(&plant.describe(), &log, &klift_fit::Settings::default())?.model;
    let mut task = plant.task();
    task.states[0].target = TARGET;
    let episode = |settings| episode(plant, &model, &task, &settings);
    let pair =
        |(_, law)| Ok([episode(Settings::new(law))?, episode(Settings::new(law).offset_free())?]);
    LAWS.into_iter().map(pair).collect()
}

fn episode(plant: &dyn Plant, model: &Model, task: &Task, settings: &Settings) -> Result<Run> {
    let mut supervisor =
        Supervisor::new(model, task, Box::new(Regulator::new(model, task, settings)?))?;
    let load = Disturbance::Constant(vec![LOAD * task.inputs[0].limits.high]);
    let closed_loop = ClosedLoop::new(plant).steps(STEPS).start(&vec![0.0; task.states.len()]);
    Ok(closed_loop.disturb(Site::Input, load).run(&mut supervisor)?)
}

fn panel([plain, offset_free]: &[Run; 2], unit: &str) -> Panel {
    let signals = &plain.signals;
    let line = |label, run: &Run| {
        let values = run.states.column(0).take(STEPS / 2);
        Series::line(
            label,
            values.enumerate().map(|(tick, value)| (tick as f64 * signals.dt, value)),
        )
    };
    Panel::new(Axis::new("time", "s"), Axis::new(&signals.states[0].name, unit))
        .with(line("plain", plain))
        .with(line("offset-free", offset_free))
        .with(Series::horizontal("target", TARGET).dashed())
}
