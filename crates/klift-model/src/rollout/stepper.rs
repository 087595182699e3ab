//! The model's own step, without the rows that never reach a state that is read.

use klift_core::dense::dot;
use klift_core::lanes::{Cpu, LaneMap, flush_decayed};
use klift_core::{Lanes, Matrix};
use klift_lift::{Motion, Source};

use super::increments_of;
use crate::Model;

pub(super) struct Stepper {
    /// The rows of `W` that matter.
    rows: Vec<usize>,
    /// The states that matter, each with its index if it is read.
    motions: Vec<(Motion, Option<usize>)>,
    /// Every lane starts at the same `z`, so each of `rows` is at first affine in the factors.
    first: Matrix,
    middle: LaneMap,
    /// Nothing follows the last step, so it needs only the increments of the states that are read.
    last: LaneMap,
    horizon: usize,
}

impl Stepper {
    /// With `whole`, every row matters.
    pub(super) fn new(model: &Model, read: &[bool], horizon: usize, whole: bool) -> Self {
        let (weights, factors) = (&model.parts().weights, model.sizes.factors);
        let ends = increments_of(model, read);
        let rows = if whole { (0..weights.rows()).collect() } else { reaching(model, &ends) };
        let motions = model.dictionary().basis().motions().iter().enumerate();
        let motions = motions.filter(|(_, motion)| rows.contains(&motion.increments().start));
        Self {
            motions: motions
                .map(|(state, &motion)| (motion, read[state].then_some(state)))
                .collect(),
            first: Matrix::zeros(rows.len(), 1 + factors),
            middle: LaneMap::new(weights, factors, &rows),
            last: LaneMap::new(weights, factors, &ends),
            rows,
            horizon,
        }
    }

    /// The multiplications in a step.
    pub(super) fn cost(&self) -> usize {
        self.middle.cost()
    }

    pub(super) fn prepare(&mut self, model: &Model, z: &[f64]) {
        for (index, &row) in self.rows.iter().enumerate() {
            let blocks = model.parts().weights.row(row).chunks_exact(1 + z.len());
            for (coefficient, block) in self.first.row_mut(index).iter_mut().zip(blocks) {
                *coefficient = block[0] + dot(&block[1..], z);
            }
        }
    }

    #[inline(always)]
    pub(super) fn advance(
        &self,
        cpu: Cpu,
        model: &Model,
        step: usize,
        drive: &[Lanes],
        states: &mut [Lanes],
        memory: &mut [Lanes],
    ) {
        let (basis, is_last) = (model.dictionary().basis(), step + 1 == self.horizon);
        let (z, rest) = memory.split_at_mut(model.sizes.lifted);
        let (factors, rest) = rest.split_at_mut(model.sizes.factors);
        let (changes, scratch) = rest.split_at_mut(model.sizes.rows);
        model.parts().input_lift.evaluate(&basis.scaling().drives, drive, factors);
        match step {
            0 => self.open(cpu, factors, changes),
            _ if is_last => self.last.apply(factors, z, changes),
            _ => self.middle.apply(factors, z, changes),
        }
        basis.remember(changes, &factors[..drive.len()], z);
        for (motion, read) in &self.motions {
            motion.apply(changes, z, read.map(|state| &mut states[state]));
        }
        if !is_last {
            model.move_features(changes, z, scratch);
            flush_decayed(step, z);
        }
    }

    #[inline(always)]
    fn open(&self, cpu: Cpu, factors: &[Lanes], changes: &mut [Lanes]) {
        for (index, &row) in self.rows.iter().enumerate() {
            let coefficients = self.first.row(index);
            let mut sum = Lanes::from_fn(|_| coefficients[0] as f32);
            for (factor, &slope) in factors.iter().zip(&coefficients[1..]) {
                sum = Lanes::from_fn(|lane| cpu.mul_add(slope as f32, factor[lane], sum[lane]));
            }
            changes[row] = sum;
        }
    }
}

/// The rows of `W` that the rows `ends` depend on, over any number of steps, themselves included.
fn reaching(model: &Model, ends: &[usize]) -> Vec<usize> {
    let (basis, sizes) = (model.dictionary().basis(), model.sizes);
    let variable_rows = |entry: usize| match basis.variables()[entry].source {
        Source::Drive(_) => 0..0,
        source => basis.motions()[source.index()].increments(),
    };
    let entry_rows = |entry: usize| -> Vec<usize> {
        match entry.checked_sub(sizes.variables) {
            None => variable_rows(entry).collect(),
            Some(feature) if model.form().is_lifted() => vec![sizes.increments + feature],
            Some(_) => (0..sizes.variables).flat_map(variable_rows).collect(),
        }
    };
    let (mut reached, mut seen) = (vec![false; sizes.rows], vec![false; sizes.lifted]);
    let mut pending = ends.to_vec();
    while let Some(row) = pending.pop() {
        if std::mem::replace(&mut reached[row], true) {
            continue;
        }
        for block in model.parts().weights.row(row).chunks_exact(1 + sizes.lifted) {
            for (entry, &weight) in block[1..].iter().enumerate() {
                if weight != 0.0 && !std::mem::replace(&mut seen[entry], true) {
                    pending.extend(entry_rows(entry));
                }
            }
        }
    }
    (0..sizes.rows).filter(|&row| reached[row]).collect()
}
