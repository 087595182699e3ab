//! The plan, and what holds for inputs alone: their limits and their costs.
//!
//! The plan is `f64`. A sample is its `f32` *deviation* from the plan, in half-ranges of each
//! input, so that neither an input's unit nor its offset costs precision.

use klift_core::lanes::{Cpu, vectorize};
use klift_core::{InputTask, LANES, Lanes, Matrix, Task};

pub(crate) struct Plan {
    inputs: Vec<InputTask>,
    dt: f64,
    /// A row of inputs for each step.
    values: Matrix,
    /// One per entry of `values`.
    entries: Vec<Entry>,
}

/// One input on one step, in deviations from the plan.
#[derive(Clone, Copy, Default)]
struct Entry {
    /// The planned value and the half-range, in the input's unit.
    value: f32,
    unit: f32,
    /// The limits.
    low: f32,
    high: f32,
    /// The plan's own change from the step before, and the limits on a change.
    change: f32,
    fall: f32,
    rise: f32,
    /// The steady input.
    steady: f32,
    /// Square roots of the discounted weights.
    effort_gain: f32,
    change_gain: f32,
}

/// What a tile's inputs cost.
#[derive(Clone, Copy)]
pub(crate) struct InputCosts {
    pub(crate) effort: Lanes,
    pub(crate) change: Lanes,
    /// How many of each sample's inputs a limit moved.
    pub(crate) clipped: Lanes,
}

impl InputCosts {
    pub(crate) const ZERO: Self =
        Self { effort: Lanes::ZERO, change: Lanes::ZERO, clipped: Lanes::ZERO };
}

/// The unit of an input's deviations. A pinned input has no scale, and any unit serves.
pub(crate) fn unit(input: &InputTask) -> f64 {
    if input.limits.half_range() > 0.0 { input.limits.half_range() } else { 1.0 }
}

impl Plan {
    pub(crate) fn new(task: &Task, horizon: usize) -> Self {
        Self {
            inputs: task.inputs.clone(),
            dt: task.signals.dt,
            values: Matrix::zeros(horizon, task.inputs.len()),
            entries: vec![Entry::default(); horizon * task.inputs.len()],
        }
    }

    /// The number of rows in a tile of deviations: one per input for each step.
    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn input_count(&self) -> usize {
        self.inputs.len()
    }

    pub(crate) fn first(&self) -> &[f64] {
        self.values.row(0)
    }

    /// Plans to hold `input` throughout.
    pub(crate) fn hold(&mut self, input: &[f64]) {
        for step in 0..self.values.rows() {
            self.values.row_mut(step).copy_from_slice(input);
        }
    }

    /// Drops the steps that have passed, and repeats the last.
    pub(crate) fn shift(&mut self, ticks: usize) {
        let (last, width) = (self.values.rows() - 1, self.inputs.len());
        for step in 0..last {
            let from = step.saturating_add(ticks).min(last) * width;
            self.values.as_mut_slice().copy_within(from..from + width, step * width);
        }
    }

    /// Moves the plan by a deviation.
    pub(crate) fn add(&mut self, deviation: &[f32]) {
        let values = self.values.as_mut_slice().iter_mut().zip(self.inputs.iter().cycle());
        for ((value, input), &deviation) in values.zip(deviation) {
            *value += unit(input) * f64::from(deviation);
        }
    }

    /// Expresses this tick's limits and weights in deviations from the plan.
    pub(crate) fn prepare(&mut self, previous: &[f64], steady: &[f64], discounts: &[f64]) {
        for (index, input) in self.inputs.iter().enumerate() {
            let (unit, mut before) = (unit(input), previous[index]);
            let scaled = |value: f64| (value / unit) as f32;
            let entries = self.entries[index..].iter_mut().step_by(self.inputs.len());
            for ((entry, value), discount) in entries.zip(self.values.column(index)).zip(discounts)
            {
                *entry = Entry {
                    value: value as f32,
                    unit: unit as f32,
                    low: scaled(input.limits.low - value),
                    high: scaled(input.limits.high - value),
                    change: scaled(value - before),
                    fall: scaled(input.rate.low * self.dt),
                    rise: scaled(input.rate.high * self.dt),
                    steady: scaled(steady[index] - value),
                    effort_gain: (unit * (discount * input.weight).sqrt()) as f32,
                    change_gain: (unit * (discount * input.change_weight).sqrt()) as f32,
                };
                before = value;
            }
        }
    }

    /// The deviation that turns the plan into the steady input.
    pub(crate) fn to_steady(&self, row: usize) -> f32 {
        self.entries[row].steady
    }

    /// Moves a tile's deviations inside the input and rate limits, and prices them.
    pub(crate) fn confine(&self, deviations: &mut [Lanes]) -> InputCosts {
        vectorize(
            #[inline(always)]
            |cpu| {
                let mut costs = InputCosts::ZERO;
                for (index, input) in self.inputs.iter().enumerate() {
                    let rows = deviations[index..].iter_mut().zip(&self.entries[index..]);
                    let rows = rows.step_by(self.inputs.len());
                    let rate = input.rate;
                    if input.change_weight > 0.0 || rate.low.is_finite() || rate.high.is_finite() {
                        let mut before = Lanes::ZERO;
                        for (row, entry) in rows {
                            entry.confine_after(cpu, &mut before, row, &mut costs);
                        }
                    } else {
                        for (row, entry) in rows {
                            entry.confine(cpu, row, &mut costs);
                        }
                    }
                }
                costs
            },
        )
    }

    /// Writes one step's inputs in their physical units.
    #[inline(always)]
    pub(crate) fn write_step(&self, cpu: Cpu, step: usize, tile: &[Lanes], drive: &mut [Lanes]) {
        let rows = step * self.inputs.len()..(step + 1) * self.inputs.len();
        for ((drive, row), entry) in
            drive.iter_mut().zip(&tile[rows.clone()]).zip(&self.entries[rows])
        {
            *drive = Lanes::from_fn(|lane| cpu.mul_add(entry.unit, row[lane], entry.value));
        }
    }
}

impl Entry {
    /// Confines an input whose changes are free.
    #[inline(always)]
    fn confine(self, cpu: Cpu, row: &mut Lanes, costs: &mut InputCosts) {
        for lane in 0..LANES {
            row[lane] = self.settle(cpu, lane, row[lane], row[lane], costs);
        }
    }

    /// Confines an input that deviated by `before` on the previous step.
    #[inline(always)]
    fn confine_after(self, cpu: Cpu, before: &mut Lanes, row: &mut Lanes, costs: &mut InputCosts) {
        for lane in 0..LANES {
            let unchanged = before[lane] - self.change;
            let reachable = clamp(row[lane], unchanged + self.fall, unchanged + self.rise);
            let value = self.settle(cpu, lane, row[lane], reachable, costs);
            let change = self.change_gain * (value - unchanged);
            costs.change[lane] = cpu.mul_add(change, change, costs.change[lane]);
            (row[lane], before[lane]) = (value, value);
        }
    }

    /// Applies the limits last, since they win over the rate limits, and adds the effort.
    #[inline(always)]
    fn settle(
        self,
        cpu: Cpu,
        lane: usize,
        drawn: f32,
        reachable: f32,
        costs: &mut InputCosts,
    ) -> f32 {
        let value = clamp(reachable, self.low, self.high);
        let effort = self.effort_gain * (value - self.steady);
        costs.effort[lane] = cpu.mul_add(effort, effort, costs.effort[lane]);
        costs.clipped[lane] += if value == drawn { 0.0 } else { 1.0 };
        value
    }
}

/// Two vector instructions, where `f32::clamp` can panic and `f32::max` must look for NaN.
#[inline(always)]
pub(crate) fn clamp(value: f32, low: f32, high: f32) -> f32 {
    let value = if value > low { value } else { low };
    if value < high { value } else { high }
}

#[cfg(test)]
mod tests {
    use klift_core::Signals;

    use super::*;

    #[test]
    fn a_plan_gives_its_first_input_and_the_next_opens_with_its_second() {
        let mut task = Task::new(Signals::new(["x"], ["u"], 1.0));
        task.limit_input("u", -4.0, 4.0).unwrap();
        let mut plan = Plan::new(&task, 3);
        plan.add(&[0.25, 0.5, 0.75]);
        assert_eq!(plan.first(), [1.0]);
        plan.shift(1);
        assert_eq!(plan.values.as_slice(), [2.0, 3.0, 3.0]);
    }
}
