//! The search for a way to keep the state limits, whose first input is nearest to a request.

use klift_core::{Interval, Task, Tick};

use super::Violation;
use super::preview::Preview;
use crate::{LeastDistance, Outcome};

/// How much more freely later inputs move than the first. They only have to exist.
const LATER_FREEDOM: f64 = 1e3;
/// A first input that is this near the request, in its scale, may be off only for their sake.
const NEARLY_UNCHANGED: f64 = 1e-3;
/// The plan's last tick tries to keep this share of a scale from a limit, and earlier ticks less in
/// proportion, so that an error of the model can still be made up for.
const RESERVE: f64 = 0.02;
/// Every tick keeps this share of a scale, against rounding.
const CLEARANCE: f64 = 1e-11;
/// An excess below this share of a scale is not reported.
const TOLERATED: f64 = 1e-7;
/// How often a nonlinear system is linearised along the improved plan.
const MAX_PASSES: usize = 4;

/// One row of each tick.
#[derive(Clone, Copy)]
enum Row {
    Input(usize),
    Change(usize),
    State(usize),
}

pub(super) struct Lookahead {
    kinds: Vec<Row>,
    /// Its variables are the scaled changes to the plan; the first is counted from the request.
    solver: LeastDistance,
    entries: Vec<f64>,
    offsets: Vec<f64>,
    bounds: Vec<Interval>,
}

impl Lookahead {
    pub(super) fn new(preview: &Preview) -> Self {
        let (kinds, horizon) = (kinds(&preview.task), preview.plan.rows());
        let (rows, variables) = (kinds.len() * horizon, preview.plan.as_slice().len());
        let mut solver = LeastDistance::new(rows, variables);
        for (row, kind) in kinds.iter().cycle().take(rows).enumerate() {
            if let Row::State(state) = *kind {
                solver.soften(row, preview.scales.states[state]);
            }
        }
        let (offsets, bounds) = (vec![0.0; rows], vec![Interval::ALL; rows]);
        Self { kinds, solver, entries: vec![0.0; variables], offsets, bounds }
    }

    /// Makes the plan safe, with its first input as near to `request` as can be. Returns false if
    /// a solve failed.
    pub(super) fn secure(&mut self, preview: &mut Preview, tick: &Tick, request: &[f64]) -> bool {
        preview.plan.row_mut(0).copy_from_slice(request);
        preview.run(tick);
        let mut reserve = RESERVE;
        for pass in 0..MAX_PASSES {
            // Once the plan has been corrected, the reserve need not be met to the last digit.
            let wanted = if pass == 0 { reserve } else { reserve / 2.0 };
            if self.worst_excess(preview, tick, wanted, 0.0).is_none() {
                break;
            }
            preview.differentiate(tick);
            self.pose(preview, request);
            self.set_bounds(preview, tick, reserve);
            let mut outcome = self.solver.solve_exactly(&self.offsets, &self.bounds);
            if outcome != Outcome::Solved {
                reserve = 0.0;
                self.set_bounds(preview, tick, reserve);
                outcome = self.solver.solve(&self.offsets, &self.bounds);
            }
            if !outcome.has_solution() {
                return false;
            }
            self.entries.copy_from_slice(self.solver.solution());
            self.try_request(request, outcome);
            self.update_plan(preview, request);
            preview.run(tick);
        }
        preview.states.is_finite()
    }

    /// The worst state limit that the plan exceeds.
    pub(super) fn violation(&self, preview: &mut Preview, tick: &Tick) -> Option<Violation> {
        let (state, step, excess) = self.worst_excess(preview, tick, 0.0, TOLERATED)?;
        preview.differentiate(tick);
        let moves = |input| (0..=step).any(|later| preview.effect(input, state, later) != 0.0);
        Some(Violation {
            state,
            step: step + 1,
            excess,
            controllable: (0..preview.plan.cols()).any(moves),
        })
    }

    /// The state, the tick and the size of the worst excess over limits that keep a reserve.
    fn worst_excess(
        &self,
        preview: &Preview,
        tick: &Tick,
        reserve: f64,
        mut least: f64,
    ) -> Option<(usize, usize, f64)> {
        let mut worst = None;
        for kind in &self.kinds {
            let Row::State(state) = *kind else { continue };
            let (limits, scale) = (preview.limits(state, tick), preview.scales.states[state]);
            for (step, value) in preview.states.column(state).enumerate() {
                let kept =
                    limits.narrowed(scale * reserve * step as f64 / preview.plan.rows() as f64);
                let excess =
                    if value.is_nan() { f64::INFINITY } else { (value - kept.clamp(value)).abs() };
                if excess > least * scale {
                    (worst, least) = (Some((state, step, excess)), excess / scale);
                }
            }
        }
        worst
    }

    /// Sets the rows and their offsets. A later input is taken to act as the first does, but later.
    fn pose(&mut self, preview: &Preview, request: &[f64]) {
        let (plan, inputs) = (&preview.plan, request.len());
        for (row, kind) in self.kinds.iter().cycle().take(self.offsets.len()).enumerate() {
            let step = row / self.kinds.len();
            self.entries.fill(0.0);
            let value = match *kind {
                Row::Change(_) if step == 0 => 0.0,
                Row::Input(input) => {
                    self.entries[step * inputs + input] = 1.0;
                    plan[(step, input)]
                }
                Row::Change(input) => {
                    self.entries[step * inputs + input] = 1.0;
                    self.entries[(step - 1) * inputs + input] = -1.0;
                    plan[(step, input)] - plan[(step - 1, input)]
                }
                Row::State(state) => {
                    for (at, entry) in self.entries[..(step + 1) * inputs].iter_mut().enumerate() {
                        *entry = preview.effect(at % inputs, state, step - at / inputs);
                    }
                    preview.states[(step, state)]
                }
            };
            let back_to_request =
                (0..inputs).map(|at| self.entries[at] * (request[at] - plan[(0, at)]));
            self.offsets[row] = value + back_to_request.sum::<f64>();
            for (at, entry) in self.entries.iter_mut().enumerate() {
                *entry *= unit(preview, at);
            }
            self.solver.set_row(row, &self.entries);
        }
    }

    fn set_bounds(&mut self, preview: &Preview, tick: &Tick, reserve: f64) {
        let (task, horizon) = (&preview.task, preview.plan.rows());
        for (row, (bound, kind)) in
            self.bounds.iter_mut().zip(self.kinds.iter().cycle()).enumerate()
        {
            let step = row / self.kinds.len();
            *bound = match *kind {
                Row::Input(input) if step == 0 => tick.bounds[input],
                Row::Input(input) => task.inputs[input].limits,
                Row::Change(input) => {
                    let rate = task.inputs[input].rate;
                    Interval::new(rate.low * task.signals.dt, rate.high * task.signals.dt)
                }
                Row::State(state) => {
                    let share = CLEARANCE + reserve * step as f64 / horizon as f64;
                    preview.limits(state, tick).narrowed(share * preview.scales.states[state])
                }
            };
        }
    }

    /// If the request itself may do, looks for a plan that starts with it exactly.
    fn try_request(&mut self, request: &[f64], outcome: Outcome) {
        let first = &self.entries[..request.len()];
        if outcome == Outcome::Solved && first.iter().all(|change| change.abs() < NEARLY_UNCHANGED)
        {
            for (bound, &input) in self.bounds.iter_mut().zip(request) {
                *bound = Interval::new(input, input);
            }
            if self.solver.solve_exactly(&self.offsets, &self.bounds) == Outcome::Solved {
                self.entries.copy_from_slice(self.solver.solution());
                self.entries[..request.len()].fill(0.0);
            }
        }
    }

    fn update_plan(&self, preview: &mut Preview, request: &[f64]) {
        preview.plan.row_mut(0).copy_from_slice(request);
        for (at, change) in self.entries.iter().enumerate() {
            preview.plan.as_mut_slice()[at] += change * unit(preview, at);
        }
    }
}

/// How far one unit of a variable moves its input.
fn unit(preview: &Preview, variable: usize) -> f64 {
    let inputs = preview.plan.cols();
    preview.scales.drives[variable % inputs] * if variable < inputs { 1.0 } else { LATER_FREEDOM }
}

/// The rows of one tick, of which the inputs come first.
fn kinds(task: &Task) -> Vec<Row> {
    let (inputs, states) = (0..task.inputs.len(), 0..task.states.len());
    let changes = inputs.clone().filter(|&input| task.inputs[input].rate != Interval::ALL);
    let limited = states.filter(|&state| task.states[state].limits != Interval::ALL);
    inputs.map(Row::Input).chain(changes.map(Row::Change)).chain(limited.map(Row::State)).collect()
}
