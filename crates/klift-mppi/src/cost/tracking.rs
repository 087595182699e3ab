//! The task's quadratic cost on states.

use klift_core::lanes::{Cpu, math};
use klift_core::{LANES, Lanes, Matrix, Task};

use super::Step;
use crate::frame::Frame;

/// `Σ weight·(state − target)²` over the horizon, less a constant that all samples share.
///
/// A far target would drown the differences between samples in the rounding of `f32`. So lanes sum
/// `(x − g)² − (a − g)² = (x − a)·(x + a − 2g)`, where the anchor `a` is the target `g` while that
/// is within reach, and otherwise the present state.
pub(crate) struct Tracking {
    weighted: Vec<Weighted>,
    /// For each step, one per weighted state.
    terms: Vec<Term>,
    /// `P`, if `eᵀ·P·e` takes the place of the last step.
    terminal: Option<Matrix>,
    /// `Σ weight·(a − g)²`.
    shared: f64,
}

struct Weighted {
    state: usize,
    angle: bool,
    weight: f64,
}

#[derive(Clone, Copy, Default)]
struct Term {
    anchor: f32,
    /// `2·weight·(a − g)`.
    slope: f32,
    weight: f32,
}

impl Tracking {
    pub(crate) fn new(task: &Task, horizon: usize, terminal: Option<Matrix>) -> Self {
        let states = task.states.iter().zip(&task.signals.states).enumerate();
        let weighted: Vec<Weighted> = states
            .map(|(state, (task, kind))| Weighted { state, angle: kind.angle, weight: task.weight })
            .filter(|state| state.weight > 0.0)
            .collect();
        let terms = vec![Term::default(); horizon * weighted.len()];
        Self { weighted, terms, terminal, shared: 0.0 }
    }

    /// Drops every weight, and keeps any terminal matrix.
    pub(crate) fn clear(&mut self) {
        self.weighted.clear();
    }

    pub(crate) fn reads(&self, state: usize) -> bool {
        self.terminal.is_some() || self.weighted.iter().any(|weighted| weighted.state == state)
    }

    /// What must be added to a lane's sum to give its true cost.
    pub(crate) fn shared(&self) -> f64 {
        self.shared
    }

    /// The undiscounted cost of a physical `state`, against the targets `ahead` ticks from now.
    pub(crate) fn stage(&self, frame: &Frame, ahead: usize, state: &[f64]) -> f64 {
        let error = |i: usize| frame.states[i].difference(state[i], frame.targets[(ahead, i)]);
        self.weighted.iter().map(|term| term.weight * error(term.state).powi(2)).sum()
    }

    /// How much the cost of the physical `state` that step `index` reached can rise, if each entry
    /// is wrong by up to its `slack`.
    pub(crate) fn greatest_rise(
        &self,
        frame: &Frame,
        index: usize,
        state: &[f64],
        slack: impl Fn(usize) -> f64,
    ) -> f64 {
        let rise = |(&Weighted { state: i, .. }, term): (&Weighted, &Term)| {
            let error = frame.states[i].difference(state[i], frame.targets[(index + 1, i)]);
            f64::from(term.weight) * slack(i) * (2.0 * error.abs() + slack(i))
        };
        self.weighted.iter().zip(&self.terms[index * self.weighted.len()..]).map(rise).sum()
    }

    /// Sets up a tick that starts at the state `now`, after a plan that ended at `end`.
    pub(crate) fn prepare(&mut self, frame: &Frame, now: &[f64], end: &[f64], last_weight: f64) {
        let horizon = frame.horizon();
        let last_weight = if self.terminal.is_some() { 0.0 } else { last_weight };
        self.shared = 0.0;
        for (index, &Weighted { state, angle, weight }) in self.weighted.iter().enumerate() {
            let left = (end[state] - frame.targets[(horizon, state)]).abs();
            let far = !angle && (end[state] - now[state]).abs() < left;
            for (step, discount) in frame.discounts.iter().enumerate() {
                let weight =
                    weight * discount * if step + 1 == horizon { last_weight } else { 1.0 };
                let target = frame.relative(state, frame.targets[(step + 1, state)]);
                let anchor = if far { frame.relative(state, now[state]) } else { target };
                self.shared += weight * (anchor - target).powi(2);
                self.terms[step * self.weighted.len() + index] = Term {
                    anchor: anchor as f32,
                    slope: (2.0 * weight * (anchor - target)) as f32,
                    weight: weight as f32,
                };
            }
        }
    }

    #[inline(always)]
    pub(crate) fn add(&self, cpu: Cpu, step: &Step<Lanes>, sum: &mut Lanes) {
        let (terms, mut stage) = (&self.terms[step.index * self.weighted.len()..], Lanes::ZERO);
        for (weighted, &Term { anchor, slope, weight }) in self.weighted.iter().zip(terms) {
            let state = &step.state[weighted.state];
            if weighted.angle {
                for lane in 0..LANES {
                    let error = math::wrap_angle(state[lane] - anchor);
                    stage[lane] = cpu.mul_add(weight * error, error, stage[lane]);
                }
            } else {
                for lane in 0..LANES {
                    let offset = state[lane] - anchor;
                    stage[lane] =
                        cpu.mul_add(cpu.mul_add(weight, offset, slope), offset, stage[lane]);
                }
            }
        }
        *sum += stage;
        if let Some(matrix) = self.terminal.as_ref().filter(|_| step.is_last()) {
            *sum += quadratic_form(matrix, step) * step.frame.discounts[step.index];
        }
    }
}

/// `eᵀ·P·e`.
#[inline(always)]
fn quadratic_form(p: &Matrix, step: &Step<Lanes>) -> Lanes {
    let mut form = Lanes::ZERO;
    for row in 0..p.rows() {
        let mut sum = step.error(row) * p[(row, row)];
        for col in 0..row {
            sum += step.error(col) * (p[(row, col)] + p[(col, row)]);
        }
        form += sum * step.error(row);
    }
    form
}
