//! Table 7: what a low rank saves and loses on the soft arm, as the dictionary grows.

use klift_lift::{Family, Spec};
use klift_plants::Noise;

use super::footprint::Footprint;
use super::method::{Cut, Log, Method};
use super::trials::{Protocol, Trial};
use crate::Result;
use crate::experiment::{Cell, Context, Experiment, Judge, Outcome, Table};
use crate::streaming::Study;

pub(crate) const EXPERIMENT: Experiment =
    Experiment::new("askc-7", "Table 7: low ranks on the soft arm, by dictionary size", run);

/// The size, the rank, and the paper's savings of memory and of time, and its loss in percent.
const PAPER: [(usize, usize, [f64; 3]); 4] = [
    (50, 8, [6.3, 6.1, 2.1]),
    (100, 15, [6.7, 6.4, 3.8]),
    (156, 22, [7.1, 6.9, 5.2]),
    (200, 28, [7.1, 7.0, 6.8]),
];
/// With the constant and the state: products of joint angles, all products, and the arm's own set.
const JOINTS_SIZE: usize = 34;
const QUADRATIC_SIZE: usize = 91;
const STANDARD_SIZE: usize = 156;

fn run(context: &Context) -> Result<Outcome> {
    let columns =
        ["size and rank", "full EDMD", "truncated", "klift's LQR, pinned", "published loop"];
    let mut losses = Table::new("Soft arm: cost above LQR on the true linearisation", columns);
    let columns =
        ["size and rank", "its cost above LQR", "time per tick", "speed-up", "memory", "saving"];
    let mut savings =
        Table::new("Soft arm: klift's loop, against the same loop at full rank", columns);
    for (size, rank, [saving, speed_up, published]) in PAPER.into_iter().take(context.size(4, 1)) {
        let study = study(size)?;
        let protocol = Protocol { seeds: context.size(6, 2), ..Protocol::new(context, &study) };
        let loss = |method: &Method| -> Result<Cell> {
            Ok(protocol.run(context, method)?.mean(percent_lost, "%"))
        };
        let judged = |method| Ok(loss(&method)?.paper(published, Judge::Lower));
        let pinned = rank.max(study.task.states.len());
        let cells = [
            loss(&Method::batch_lqr(Log::Random, Cut::Full)),
            judged(Method::batch_lqr(Log::Random, Cut::Truncated(rank))),
            judged(Method::klift_lqr(Log::Random, Cut::Pinned(pinned))),
            judged(Method::published(rank)),
        ];
        losses
            .row(format!("d = {size}, r = {rank}"), cells.into_iter().collect::<Result<Vec<_>>>()?);
        let low = Footprint::busy(context, &study, &Method::klift(pinned))?;
        let full = Footprint::busy(context, &study, &Method::klift(size))?;
        let cells = [
            judged(Method::klift(pinned))?,
            low.tick(),
            low.speed_up(&full).paper(speed_up, Judge::Higher),
            low.memory(),
            low.saving(&full).paper(saving, Judge::Higher),
        ];
        savings.row(format!("d = {size}, r = {pinned}"), cells);
    }
    losses.note(
        "The paper gives no parameters for its arm, so this one is ours: six links, 12 states and 3 \
         pressures. It lists no functions either; sizes other than 156 are products of states and \
         radial functions. Batch models are fitted to random inputs. The paper's loss is against \
         its full EDMD. klift keeps the 12 states, so its least rank is 12.",
    );
    savings.note("Ticks are timed in episodes so short that the loop learns on every one.");
    Ok(Outcome::default().table(losses).table(savings))
}

fn percent_lost(trial: &Trial) -> f64 {
    100.0 * (trial.cost() - 1.0)
}

/// The arm with this many functions: the largest of our sets that fits, topped up with radial ones.
fn study(size: usize) -> Result<Study> {
    let study = Study::soft_arm(Noise::LOW)?;
    let (lift, count): (Spec, usize) = match size {
        STANDARD_SIZE => return Ok(study),
        ..QUADRATIC_SIZE => ("poly:2(q1,q2,q3,q4,q5,q6)".parse()?, JOINTS_SIZE),
        QUADRATIC_SIZE..STANDARD_SIZE => ("poly:2".parse()?, QUADRATIC_SIZE),
        _ => (study.lift().clone(), STANDARD_SIZE),
    };
    study.with_lift(lift.with(Family::Radial(size - count)))
}
