//! Section 7.7.2: the cart-pole under a disturbance of its input.

use klift_core::dense::norm;
use klift_plants::{Disturbance, Noise, Run, Site};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::SplitMix64;

use super::method::{CART_POLE_RANK, Method};
use super::trials::PRACTICE;
use crate::Result;
use crate::experiment::statistics::root_mean_square;
use crate::experiment::{Cell, Context, Experiment, Judge, Outcome, Published, Table};
use crate::streaming::Study;

pub(crate) const EXPERIMENT: Experiment =
    Experiment::new("askc-disturbance", "Section 7.7.2: rejecting a disturbance of the input", run);

/// The disturbance's size, as a share of the nominal effort.
const SHARE: f64 = 0.2;
/// It acts on this many first ticks of the judged episode, which is three times as long.
const DISTURBED: usize = 250;
/// A run has recovered once it stays this near to the undisturbed one, in ranges of the states.
const RECOVERED: f64 = 0.02;
const ERROR: Judge = Judge::Same(
    "An unmeasured force is all error, so the ratio depends on how small the error was before. The \
     paper gives no noise level.",
);
const MARGIN: Judge = Judge::NotComparable(
    "Elsewhere in the paper a lower γ is the safer, so it is not clear what a floor on it promises.",
);

/// One seed's judged episode, without the disturbance and with it.
type Pair = [Run; 2];

fn run(context: &Context) -> Result<Outcome> {
    let (study, seeds) = (Study::cart_pole(Noise::LOW)?, context.size(20, 2));
    let lqr = Method::true_lqr();
    let calm = context.seeds("effort", seeds, |seed| episode(&study, &lqr, seed, 0.0))?;
    let inputs: Vec<f64> =
        calm.iter().flat_map(|run| run.drives.column(0).take(DISTURBED)).collect();
    let efforts = [root_mean_square(&inputs), study.task.inputs[0].limits.high];
    let methods = [lqr, Method::published(CART_POLE_RANK), Method::klift(CART_POLE_RANK)];
    let columns =
        ["force and method", "no fall", "rise in cost", "rise in error", "final γ", "recovery"];
    let mut table = Table::new("Cart-pole under a random force", columns);
    for force in efforts.map(|effort| SHARE * effort) {
        for method in &methods {
            let pairs = context.seeds(&method.name, seeds, |seed| {
                Ok([episode(&study, method, seed, 0.0)?, episode(&study, method, seed, force)?])
            })?;
            table.row(format!("±{force:.1} N: {}", method.name), cells(&study, method, &pairs));
        }
    }
    table.note(format!(
        "{seeds} seeds. The paper's disturbance is 20% of the nominal effort, which is read here as \
         LQR's root mean square force and as the limit. It is uniform, unmeasured, and lasts for \
         the first {DISTURBED} ticks of the episode after the practice. Rises are against the same \
         episode without it. Recovery is the time from its end until the state stays within \
         {RECOVERED} ranges of that episode's."
    ));
    Ok(Outcome::default().table(table))
}

fn episode(study: &Study, method: &Method, seed: u64, force: f64) -> Result<Run> {
    let mut supervisor = method.build(study, seed)?.ok_or("there is no controller")?;
    study.run(&mut supervisor, seed, PRACTICE)?;
    let mut random = SplitMix64::seed_from_u64(!seed);
    let pushes: Vec<f64> = (0..DISTURBED).map(|_| force * random.random_range(-1.0..1.0)).collect();
    let push = Disturbance::custom(|tick, _, input| input[0] += pushes.get(tick).unwrap_or(&0.0));
    let closed_loop = study.episode(&*study.plant, seed, PRACTICE).steps(3 * DISTURBED);
    Ok(closed_loop.disturb(Site::Input, push).run(&mut supervisor)?)
}

fn cells(study: &Study, method: &Method, pairs: &[Pair]) -> [Cell; 5] {
    let safe = pairs.iter().filter(|[_, pushed]| !pushed.failed()).count();
    let mean = |measure: &dyn Fn(&Pair) -> f64| {
        let cell = Cell::mean(&pairs.iter().map(measure).collect::<Vec<_>>());
        if method.learns { cell.erratic() } else { cell }
    };
    let rise = |measure: fn(&Run) -> f64| {
        mean(&|[calm, pushed]| 100.0 * (measure(pushed) / measure(calm) - 1.0)).unit("%")
    };
    let under =
        |bound: f64, unit| Published::meaning(&format!("under {bound}{unit}"), f64::MIN..=bound);
    let [mut cost, mut error, mut gamma, mut recovery] = std::array::from_fn(|_| Cell::blank());
    // Against an episode that is itself lost, a rise means nothing.
    if pairs.iter().all(|[calm, _]| !calm.failed()) {
        cost = rise(Run::cost).paper(under(10.0, "%"), Judge::Lower);
        recovery = mean(&|pair| recovery_ticks(study, pair)).unit("ticks");
        recovery = recovery.paper(under(50.0, " ticks"), Judge::Lower);
        if method.learns {
            error = rise(disturbed_error).paper(under(15.0, "%"), ERROR);
            gamma = mean(&|[_, pushed]| final_gamma(pushed)).paper("over 0.65", MARGIN);
        }
    }
    [Cell::share(safe, pairs.len()), cost, error, gamma, recovery]
}

fn disturbed_error(run: &Run) -> f64 {
    run.diagnostic("residual").map_or(f64::NAN, |errors| root_mean_square(&errors[..DISTURBED]))
}

fn final_gamma(run: &Run) -> f64 {
    run.diagnostic("gamma").map_or(f64::NAN, |gammas| gammas[run.steps() - 1])
}

fn recovery_ticks(study: &Study, [calm, pushed]: &Pair) -> f64 {
    let scales = study.plant.scales();
    let is_apart = |&tick: &usize| {
        let gap = |state: usize| {
            (pushed.states[(tick, state)] - calm.states[(tick, state)]) / scales[state]
        };
        norm(&(0..scales.len()).map(gap).collect::<Vec<_>>()) > RECOVERED
    };
    (DISTURBED..=pushed.steps()).rfind(is_apart).map_or(0, |tick| tick + 1 - DISTURBED) as f64
}
