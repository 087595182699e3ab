//! Section 7.5.1: the stability margin, and the input-to-state bound.

use klift_adaptive::{ContractionTarget, Rank, Settings};
use klift_core::{Checkpoint, Matrix};
use klift_plants::{ClosedLoop, Disturbance, Noise, Site};
use klift_riccati::{Contraction, IssBound};

use super::method::{CART_POLE_RANK, Method, default_at};
use super::reasons::GAMMA;
use super::trials::{PRACTICE, Protocol};
use crate::Result;
use crate::experiment::{Cell, Context, Experiment, Judge, Outcome, Table};
use crate::streaming::{Study, linearised};

pub(crate) const EXPERIMENT: Experiment =
    Experiment::new("askc-margin", "Section 7.5.1: the stability margin and the ISS bound", run);

/// The ticks of the disturbed run, of which the later half shows the ultimate bound.
const DISTURBED_STEPS: usize = 1000;
/// The decay per second that the second row asks for.
const RATE: f64 = 1.0;
pub(super) const PAPER_GAMMA: f64 = 0.75;
const LOOSE: Judge = Judge::Same(
    "The bound is for the worst sequence, and a random one stays far inside it. The paper's 0.32 is \
     its mismatch of 0.08 over 1 − γ, with no disturbance in it.",
);

/// One run's figures, in the norm of its cost to go.
struct Margin {
    gamma: f64,
    mismatch: f64,
    /// The largest late state, as a share of the bound if there is one.
    reached: Option<f64>,
}

fn run(context: &Context) -> Result<Outcome> {
    let (study, runs) = (Study::cart_pole(Noise::LOW)?, context.size(50, 4));
    let columns = ["loop", "γ", "mismatch δ", "δ < 1 − γ", "state ÷ bound", "within the bound"];
    let mut table = Table::new("Cart-pole: the margin, and the bound on the state", columns);
    let published = Method::published(CART_POLE_RANK);
    let trials =
        Protocol { seeds: runs, ..Protocol::new(context, &study) }.run(context, &published)?;
    let gamma = trials.mean(|trial| trial.last("gamma"), "").paper(PAPER_GAMMA, GAMMA);
    table.row(published.name, [gamma].into_iter().chain(vec![Cell::blank(); 4]));
    let default = default_at(Rank::Fixed(CART_POLE_RANK));
    let faster = Settings { contraction: ContractionTarget::Rate(RATE), ..default };
    for (name, settings) in [("klift's loop, r = 8", default), ("with a decay of 1/s", faster)] {
        let margins = context.seeds(name, runs, |seed| margin(&study, settings, seed))?;
        let each = |measure: fn(&Margin) -> f64| margins.iter().map(measure).collect::<Vec<_>>();
        let reached: Vec<f64> = margins.iter().filter_map(|margin| margin.reached).collect();
        let within = reached.iter().filter(|&&share| share <= 1.0).count();
        let cells = [
            Cell::mean(&each(|it| it.gamma)).paper(PAPER_GAMMA, GAMMA),
            Cell::mean(&each(|it| it.mismatch)).erratic().paper(0.08, Judge::Lower),
            Cell::share(reached.len(), runs).paper(100.0, Judge::Higher),
            Cell::mean(&reached).erratic().paper(0.875, LOOSE),
            Cell::share(within, reached.len()).at_least(100.0),
        ];
        table.row(name, cells);
    }
    table.note(format!(
        "{runs} runs. After {PRACTICE} episodes, each has {DISTURBED_STEPS} ticks under a bounded \
         uniform disturbance of the state. δ is the distance of the model's closed loop from that of \
         the true linearisation. The bound is ε/(1 − γ − δ), which exists only where δ < 1 − γ, and \
         the state is the largest in the later half. The published loop drops the pole, so it has \
         no such figures."
    ));
    Ok(Outcome::default().table(table))
}

fn margin(study: &Study, settings: Settings, seed: u64) -> Result<Margin> {
    let (plant, scales) = (&*study.plant, study.plant.scales());
    let mut supervisor = study.cold(Settings { seed, ..settings })?;
    study.run(&mut supervisor, seed, PRACTICE)?;
    // As strong as the noise that the loop was told of.
    let reach = 3f64.sqrt() * study.noise.process;
    let pushes = Disturbance::Uniform(scales.iter().map(|scale| reach * scale).collect());
    let closed_loop = ClosedLoop::new(plant).seed(seed).steps(DISTURBED_STEPS);
    let run = closed_loop.disturb(Site::State, pushes).run(&mut supervisor)?;

    let (learned, states) = (supervisor.checkpoint()?, scales.len());
    let (p, closed) =
        (part(&learned, "cost to go", states)?, part(&learned, "closed loop", states)?);
    let mut error = true_closed_loop(study, &part(&learned, "gain", states)?)?;
    error.add_scaled(-1.0, &closed);
    let mut norms = Contraction::new(states);
    let (gamma, mismatch) = (norms.factor(&closed, &p)?, norms.factor(&error, &p)?);
    let corner = |signs: usize| -> Vec<f64> {
        (0..states).map(|state| if signs >> state & 1 == 0 { reach } else { -reach }).collect()
    };
    let scaled = |state: &[f64]| state.iter().zip(&scales).map(|(x, scale)| x / scale).collect();
    let largest = |points: Vec<Vec<f64>>| {
        points.iter().map(|point| p.quadratic_form(point).sqrt()).fold(0.0, f64::max)
    };
    let bound = IssBound::new(gamma, mismatch, largest((0..1 << states).map(corner).collect()));
    let late = largest(run.states.iter_rows().skip(DISTURBED_STEPS / 2).map(scaled).collect());
    Ok(Margin { gamma, mismatch, reached: bound.ok().map(|bound| late / bound.ultimate()) })
}

/// `A − BK` of the true linearisation, in the loop's scales.
fn true_closed_loop(study: &Study, gain: &Matrix) -> Result<Matrix> {
    let ([a, b], scales) = (linearised(&*study.plant)?, study.plant.scales());
    let force = study.task.inputs[0].limits.half_range();
    Ok(Matrix::from_fn(a.rows(), a.cols(), |row, col| {
        (a[(row, col)] * scales[col] - b[(row, 0)] * force * gain[(0, col)]) / scales[row]
    }))
}

/// A matrix that the loop has saved.
fn part(checkpoint: &Checkpoint, name: &str, cols: usize) -> Result<Matrix> {
    let found = checkpoint.parts.iter().find(|(known, _)| known == name);
    let (_, words) = found.ok_or_else(|| format!("the checkpoint has no {name}"))?;
    let entries = words.iter().copied().map(f64::from_bits).collect();
    Ok(Matrix::from_vec(words.len() / cols, cols, entries))
}
