//! Table 4: the paper's comparison of methods, measured on the cart-pole.

use klift_adaptive::{Rank, Settings};
use klift_plants::{CartPole, Noise};

use super::footprint::{self, Footprint, or_blank};
use super::method::{CART_POLE_RANK, HORIZON, Log, Method, adapting, default_at};
use super::trials::{Protocol, Trial, Trials, history};
use crate::Result;
use crate::experiment::{Cell, Context, Experiment, Judge, Outcome, Published, Table};
use crate::streaming::Study;

pub(crate) const EXPERIMENT: Experiment =
    Experiment::new("askc-4", "Table 4: five kinds of controller on the cart-pole", run);

/// The cart's mass after the change, in kilograms. It was 1.
const HEAVY_CART: f64 = 3.0;
/// A method has learned the change if it then costs at most this, as a ratio to LQR that is told.
const LEARNED: f64 = 1.1;
const FROZEN: Judge = Judge::Same("Ours is trained once, and the paper does not describe its own.");

pub(super) const BASELINES_NOTE: &str = "Linear MPC has the true linearisation. Nonlinear MPC has \
    the true equations, and is solved by PANOC from the previous plan, with gradients by the \
    adjoint method and differences. Both end in the Riccati cost. The network has 16 hidden units, \
    and imitates nonlinear MPC.";
pub(super) const CLAIMS_NOTE: &str = "The paper's yes to stability is taken to mean that no seed \
    falls. Its yes to learning is taken to mean a cost of at most 1.1× after the cart's mass has \
    tripled, against LQR that is told of it. Trials can refute a guarantee, but not prove one.";

/// A row of the paper's table.
struct Paper {
    learns: bool,
    stability: &'static str,
    speed_up: Published,
    saving: f64,
}

fn paper(learns: bool, stability: &'static str, speed: impl Into<Published>, saving: f64) -> Paper {
    Paper { learns, stability, speed_up: speed.into(), saving }
}

/// The seeds with no fall, beside the paper's word on stability guarantees.
pub(super) fn stability(trials: &Trials, word: &str) -> Cell {
    match word {
        "yes" => trials.safe().paper(Published::meaning(word, 100.0..=100.0), Judge::Higher),
        _ => trials.safe(),
    }
}

/// The cost after the cart's mass has tripled, beside the paper's word on learning.
pub(super) fn learning(
    context: &Context,
    study: &Study,
    method: &Method,
    claimed: bool,
) -> Result<Cell> {
    let heavy = CartPole { cart_mass: HEAVY_CART, ..CartPole::default() };
    let protocol = Protocol { changed: Some(&heavy), ..Protocol::new(context, study) };
    let cost = protocol.run(context, method)?.cost();
    Ok(if claimed {
        let judge = if method.learns { Judge::Lower } else { FROZEN };
        cost.paper(Published::meaning("yes", 0.0..=LEARNED), judge)
    } else {
        cost.paper(Published::meaning("no", LEARNED..=f64::MAX), Judge::Lower)
    })
}

fn run(context: &Context) -> Result<Outcome> {
    let study = Study::cart_pole(Noise::LOW)?;
    let (protocol, states) = (Protocol::new(context, &study), study.task.states.len());
    let (nonlinear, batch) = (Method::nonlinear_mpc(HORIZON), Method::batch_mpc(Log::ClosedLoop));
    let unit = Footprint::of(context, &study, &batch)?.ok_or("batch EDMD has no gain")?;
    let unit_name = batch.name.clone();
    let streaming = || paper(true, "yes", 3.8..=12.3, 4.5);
    let methods = [
        (Method::adaptive(Settings::published(adapting(3, CART_POLE_RANK))), streaming()),
        (Method::adaptive(default_at(Rank::between(states, CART_POLE_RANK))), streaming()),
        (batch, paper(false, "limited", 1.0, 1.0)),
        (Method::neural(context, &study, &nonlinear)?, paper(true, "no", 2.1, 1.8)),
        (nonlinear, paper(false, "yes", 0.1, 0.5)),
        (Method::linear_mpc(), paper(false, "yes", 15.2, 8.1)),
    ];
    let columns = ["method", "seeds with no fall", "cost", "cost after a change", "highest rank"];
    let mut control = Table::new("Cart-pole: stability and learning", columns);
    let columns = ["method", "time per tick", "speed-up", "memory", "saving"];
    let mut cost = Table::new("Cart-pole: time and memory, against EDMD with MPC", columns);
    for (method, paper) in methods {
        let trials = protocol.run(context, &method)?;
        let rank = if method.learns { trials.mean(highest_rank, "") } else { Cell::blank() };
        let learned = learning(context, &study, &method, paper.learns)?;
        control
            .row(&method.name, [stability(&trials, paper.stability), trials.cost(), learned, rank]);
        let footprint = Footprint::of(context, &study, &method)?;
        let compared = footprint.as_ref().filter(|_| method.name != unit_name);
        let cells = [
            or_blank(footprint.as_ref(), Footprint::tick),
            or_blank(compared, |it| {
                it.speed_up(&unit).paper(paper.speed_up.clone(), Judge::Higher)
            }),
            or_blank(footprint.as_ref(), Footprint::memory),
            or_blank(compared, |it| it.saving(&unit).paper(paper.saving, Judge::Higher)),
        ];
        cost.row(method.name, cells);
    }
    control.note(protocol.note()).note(CLAIMS_NOTE);
    control.note(format!("{BASELINES_NOTE} Every horizon is {HORIZON}."));
    cost.note(footprint::NOTE);
    Ok(Outcome::default().table(control).table(cost))
}

fn highest_rank(trial: &Trial) -> f64 {
    history(&trial.runs, "rank").into_iter().fold(0.0, f64::max)
}
