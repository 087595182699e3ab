//! One tick's optimal control problem, and its evaluation on a tile of samples.

use klift_core::lanes::{Cpu, vectorize};
use klift_core::{Lanes, Real, Rollout};

use crate::Step;
use crate::constraints::{Constraints, Trail};
use crate::cost::{TileCost, Tracking};
use crate::frame::Frame;
use crate::plan::{InputCosts, Plan};
use crate::tube::Tube;

/// Everything that the tiles of a tick share, and only read.
pub(crate) struct Problem {
    pub(crate) rollout: Box<dyn Rollout>,
    pub(crate) frame: Frame,
    pub(crate) plan: Plan,
    pub(crate) disturbance: Vec<f64>,
    pub(crate) tracking: Tracking,
    /// The user's costs, by their names in the diagnostics.
    pub(crate) costs: Vec<(String, Box<dyn TileCost>)>,
    pub(crate) last_weight: f64,
    pub(crate) constraints: Constraints,
    pub(crate) tube: Option<Tube>,
}

/// One thread's working memory, which afterwards holds the sums of the tile that it ran.
pub(crate) struct Workspace {
    state: Vec<Lanes>,
    drive: Vec<Lanes>,
    scratch: Vec<Lanes>,
    trail: Trail,
    pub(crate) inputs: InputCosts,
    pub(crate) tracking: Lanes,
    pub(crate) tube: Lanes,
    /// One per cost of the user's.
    pub(crate) costs: Vec<Lanes>,
    pub(crate) violation: Lanes,
}

/// How the samples of a tile fared.
#[derive(Clone, Copy)]
pub(crate) struct Outcome {
    pub(crate) cost: Lanes,
    pub(crate) violation: Lanes,
}

impl Problem {
    /// Tells the rollout which states the costs and the constraints read. A user's cost may read any.
    pub(crate) fn focus(&mut self) {
        let is_read = |state| {
            !self.costs.is_empty() || self.tracking.reads(state) || self.constraints.read(state)
        };
        let read: Vec<bool> = (0..self.frame.states.len()).map(is_read).collect();
        self.rollout.focus(&read, self.frame.horizon());
    }

    pub(crate) fn workspace(&self) -> Workspace {
        Workspace {
            state: vec![Lanes::ZERO; self.frame.states.len()],
            drive: vec![Lanes::ZERO; self.plan.input_count() + self.disturbance.len()],
            scratch: vec![Lanes::ZERO; self.rollout.scratch_len()],
            trail: Trail::EMPTY,
            inputs: InputCosts::ZERO,
            tracking: Lanes::ZERO,
            tube: Lanes::ZERO,
            costs: vec![Lanes::ZERO; self.costs.len()],
            violation: Lanes::ZERO,
        }
    }

    /// Confines a tile's `deviations` from the plan to the input limits, and rolls them out. The
    /// states and the tube's radius of as many steps as fit are recorded in `paths`.
    pub(crate) fn evaluate(
        &self,
        deviations: &mut [Lanes],
        work: &mut Workspace,
        paths: &mut [Lanes],
    ) -> Outcome {
        work.inputs = self.plan.confine(deviations);
        vectorize(
            #[inline(always)]
            |cpu| {
                self.start(cpu, work);
                let mut records = paths.chunks_exact_mut(work.state.len() + 1);
                for index in 0..self.frame.horizon() {
                    self.plan.write_step(cpu, index, deviations, &mut work.drive);
                    self.rollout.advance(index, &work.drive, &mut work.state, &mut work.scratch);
                    self.judge(cpu, index, work);
                    if let Some([states @ .., radius]) = records.next() {
                        states.copy_from_slice(&work.state);
                        *radius = *self.rollout.tube_radius(&work.scratch);
                    }
                }
                let standard = work.tracking + work.tube + work.inputs.effort + work.inputs.change;
                let cost = work.costs.iter().fold(standard, |sum, &cost| sum + cost);
                Outcome { cost, violation: work.violation }
            },
        )
    }

    #[inline(always)]
    fn start(&self, cpu: Cpu, work: &mut Workspace) {
        [work.tracking, work.tube, work.violation] = [Lanes::ZERO; 3];
        work.costs.fill(Lanes::ZERO);
        let held = &mut work.drive[self.plan.input_count()..];
        for (lanes, &value) in held.iter_mut().zip(&self.disturbance) {
            *lanes = Lanes::constant(value);
        }
        self.rollout.start(&mut work.state, &mut work.scratch);
        self.constraints.start(cpu, &self.frame, &work.state, &mut work.trail);
    }

    /// Adds the costs and the violation of the state that step `index` has reached.
    #[inline(always)]
    fn judge(&self, cpu: Cpu, index: usize, work: &mut Workspace) {
        let step = Step { frame: &self.frame, index, state: &work.state, drive: &work.drive };
        self.tracking.add(cpu, &step, &mut work.tracking);
        for ((_, cost), sum) in self.costs.iter().zip(&mut work.costs) {
            let weight = if step.is_last() { self.last_weight } else { 1.0 };
            cost.add(&step, weight * self.frame.discounts[index], sum);
        }
        let mut width = None;
        if let Some(tube) = &self.tube {
            let radius = self.rollout.tube_radius(&work.scratch);
            if tube.weight > 0.0 {
                work.tube += *radius * (tube.weight * self.frame.discounts[index]);
            }
            width = tube.margin(radius);
        }
        self.constraints.add(cpu, &step, width, &mut work.trail, &mut work.violation);
    }
}
