//! One method's closed-loop runs over seeds, and the cells that come from them.

use klift_core::dense::{dot, norm};
use klift_plants::{Plant, Run};

use super::method::Method;
use crate::Result;
use crate::experiment::{Cell, Context};
use crate::streaming::{Study, linearised_lqr};

/// The episodes that a learning method runs before it is judged.
pub(super) const PRACTICE: usize = 2;
/// Van der Pol's oscillator has settled within this distance of the origin.
const SETTLED: f64 = 0.1;

/// The size of an experiment.
#[derive(Clone, Copy)]
pub(super) struct Protocol<'a> {
    pub(super) study: &'a Study,
    pub(super) seeds: usize,
    /// How many episodes are judged.
    pub(super) judged: usize,
    /// What the plant turns into after the practice. A learner then gets as much practice again.
    pub(super) changed: Option<&'a dyn Plant>,
}

/// One seed's runs.
pub(super) struct Trial {
    /// The practice, if any, and then the judged episodes.
    pub(super) runs: Vec<Run>,
    first_judged: usize,
    /// The cost of the judged episodes under LQR on the true linearisation.
    reference_cost: f64,
}

pub(super) struct Trials {
    /// Those of the seeds that have a controller.
    pub(super) trials: Vec<Trial>,
    seeds: usize,
}

impl<'a> Protocol<'a> {
    pub(super) fn new(context: &Context, study: &'a Study) -> Self {
        Self { study, seeds: context.size(20, 2), judged: 1, changed: None }
    }

    pub(super) fn run(&self, context: &Context, method: &Method) -> Result<Trials> {
        let trials = context.seeds(&method.name, self.seeds, |seed| self.trial(method, seed))?;
        Ok(Trials { trials: trials.into_iter().flatten().collect(), seeds: self.seeds })
    }

    /// What a table says of it.
    pub(super) fn note(&self) -> String {
        let judged = match self.judged {
            1 => "the next".to_owned(),
            count => format!("the next {count}"),
        };
        format!(
            "{} seeds, with slight process noise. A loop that learns has {PRACTICE} episodes of {} \
             ticks to do so, and is judged on {judged}. The published loop starts from the true \
             linearisation, and klift's from no model. A fall is counted in any episode, and the \
             plant put back. Cost is a ratio to saturated LQR on the true linearisation, from the \
             same start under the same noise.",
            self.seeds,
            self.study.plant.episode_steps(),
        )
    }

    fn trial(&self, method: &Method, seed: u64) -> Result<Option<Trial>> {
        let Some(mut supervisor) = method.build(self.study, seed)? else { return Ok(None) };
        let (before, after) = (&*self.study.plant, self.changed.unwrap_or(&*self.study.plant));
        let practice = if self.changed.is_some() { 2 * PRACTICE } else { PRACTICE };
        let (first, end) = (if method.learns { 0 } else { practice }, practice + self.judged);
        let episode =
            |index| self.study.episode(if index < PRACTICE { before } else { after }, seed, index);
        let runs = (first..end).map(|index| episode(index).run(&mut supervisor));
        let runs = runs.collect::<std::result::Result<_, _>>()?;
        let mut reference = linearised_lqr(after)?;
        let costs = (practice..end).map(|index| Ok(episode(index).run(&mut reference)?.cost()));
        let reference_cost = costs.sum::<Result<f64>>()?;
        Ok(Some(Trial { runs, first_judged: practice - first, reference_cost }))
    }
}

impl Trial {
    pub(super) fn judged(&self) -> &[Run] {
        &self.runs[self.first_judged..]
    }

    pub(super) fn cost(&self) -> f64 {
        self.judged().iter().map(Run::cost).sum::<f64>() / self.reference_cost
    }

    /// The sum of the squared inputs of the judged episodes.
    pub(super) fn effort(&self) -> f64 {
        self.judged().iter().map(|run| dot(run.drives.as_slice(), run.drives.as_slice())).sum()
    }

    /// A diagnostic after the last tick.
    pub(super) fn last(&self, name: &str) -> f64 {
        history(&self.runs, name).last().copied().unwrap_or(f64::NAN)
    }

    fn has_fallen(&self) -> bool {
        self.runs.iter().any(Run::failed)
    }

    fn settling_time(&self) -> Option<f64> {
        self.judged()[0].settling_time(|state| norm(state) <= SETTLED)
    }
}

/// A diagnostic on every tick of some runs.
pub(super) fn history(runs: &[Run], name: &str) -> Vec<f64> {
    runs.iter().filter_map(|run| run.diagnostic(name)).flatten().copied().collect()
}

impl Trials {
    pub(super) fn each(&self, measure: impl Fn(&Trial) -> f64) -> Vec<f64> {
        self.trials.iter().map(measure).collect()
    }

    /// The mean ± deviation of a figure. A mean over only the seeds that have a controller would
    /// flatter, so then there is none.
    pub(super) fn mean(&self, measure: impl Fn(&Trial) -> f64, unit: &str) -> Cell {
        if let refused @ 1.. = self.seeds - self.trials.len() {
            return Cell::text(format!("no gain on {refused}/{}", self.seeds)).unit(unit).erratic();
        }
        self.mark(Cell::mean(&self.each(measure)).unit(unit))
    }

    /// Marks a cell as erratic if any run was lost, or cost far more than it should.
    fn mark(&self, cell: Cell) -> Cell {
        const WILD_COST: f64 = 2.0;
        let is_wild = |trial: &Trial| trial.has_fallen() || trial.cost() > WILD_COST;
        if self.trials.iter().any(is_wild) { cell.erratic() } else { cell }
    }

    pub(super) fn cost(&self) -> Cell {
        self.mean(Trial::cost, "×")
    }

    /// The seeds that have a controller, under which the plant never fell.
    pub(super) fn safe(&self) -> Cell {
        Cell::share(self.trials.iter().filter(|trial| !trial.has_fallen()).count(), self.seeds)
    }

    /// The seeds on which the oscillator settled, and how long it took on those.
    pub(super) fn settling(&self) -> [Cell; 2] {
        let times: Vec<f64> = self.trials.iter().filter_map(Trial::settling_time).collect();
        let time = if times.is_empty() { Cell::text("never") } else { Cell::mean(&times) };
        let time = time.unit("s");
        let time = if times.len() < self.seeds { time.erratic() } else { time };
        [Cell::share(times.len(), self.seeds), time]
    }
}
