//! The best plan if there were no limits: linear-quadratic tracking over all time.
//!
//! With the cost to go `ξᵀPξ + 2pᵀξ`, targets `t`, steady inputs `s` and forcing `w`,
//!
//! ```text
//! g = P·w + p⁺        h = R·s − Bᵀg        v = L⁻¹h        p = Aᵀg + Kᵀh − Q·t
//! ```
//!
//! Past the horizon nothing changes any more, so there `p` is the fixed point of this recursion.

use klift_core::Matrix;
use klift_core::dense::{axpy, dot};
use klift_core::lanes::vectorize;

use crate::channels::Walker;
use crate::design::Design;
use crate::extent::Extent;
use crate::panels::Panels;
use crate::situation::Situation;

/// What one tick of the two sweeps costs besides its products, in multiplications.
const SWEEP_OVERHEAD: usize = 400;

/// What the plan depends on.
#[derive(Clone, Copy)]
pub(crate) struct Outlook<'a> {
    pub(crate) design: &'a Design,
    /// How the steady input follows the targets.
    pub(crate) input_by_target: &'a Matrix,
    /// Per tick, what is added to the states besides the load. It has no columns for a linear model.
    pub(crate) remainders: &'a Matrix,
}

#[derive(Clone, Debug)]
pub(crate) struct Forecast {
    extent: Extent,
    /// The push on each tick of the horizon, and then the one that lasts for ever.
    pub(crate) pushes: Matrix,
    /// The value of each row of the plan's limits.
    pub(crate) values: Vec<f64>,
    /// For a linear model, the values as a matrix times the present part of the situation.
    by_present: Option<Panels>,
    /// The same for the target changes, where that is quicker than sweeping.
    by_changes: Option<Panels>,
    walker: Walker,
    /// `P·E·ℓ`.
    load_cost: Vec<f64>,
    /// `p` and `g`.
    costate: Vec<f64>,
    slope: Vec<f64>,
}

impl Forecast {
    pub(crate) fn new(design: &Design, extent: Extent) -> Self {
        let zeros = vec![0.0; design.frame.size()];
        Self {
            extent,
            pushes: Matrix::zeros(extent.horizon + 1, extent.inputs),
            values: vec![0.0; extent.rows()],
            by_present: None,
            by_changes: None,
            walker: Walker::new(&design.frame),
            load_cost: zeros.clone(),
            costate: zeros.clone(),
            slope: zeros,
        }
    }

    /// Stores the values' dependence on the situation, for a design that will never change and has
    /// no remainder. A tick then takes time in proportion to the model's size, not to its square.
    pub(crate) fn condense(&mut self, outlook: Outlook) {
        let Outlook { design, .. } = outlook;
        let mut unit = Situation::new(design, self.extent.horizon);
        let (present, all) = (unit.present_len(), unit.values.len());
        let sweep_work = self.extent.horizon * (2 * design.a.work() + SWEEP_OVERHEAD);
        let has_reference = design.frame.task.states.iter().any(|state| state.reference.len() > 1);
        let condenses_changes = has_reference && self.values.len() * (all - present) < sweep_work;
        let mut responses = |entries: std::ops::Range<usize>| {
            let mut columns = Matrix::zeros(0, self.values.len());
            for entry in entries {
                unit.values[entry] = 1.0;
                self.sweep(outlook, &unit);
                columns.push_row(&self.values);
                unit.values[entry] = 0.0;
            }
            Panels::from_columns(&columns)
        };
        let condensed = (responses(0..present), condenses_changes.then(|| responses(present..all)));
        (self.by_present, self.by_changes) = (Some(condensed.0), condensed.1);
    }

    /// Finds the values and, unless the forecast is condensed, the pushes.
    pub(crate) fn update(&mut self, outlook: Outlook, situation: &Situation) {
        let (present, changes) = situation.values.split_at(situation.present_len());
        let by_changes = self.by_changes.as_ref().filter(|_| situation.is_moving);
        match &self.by_present {
            Some(by_present) if by_changes.is_some() == situation.is_moving => {
                self.values.fill(0.0);
                by_present.add_applied(present, &mut self.values);
                if let Some(by_changes) = by_changes {
                    by_changes.add_applied(changes, &mut self.values);
                }
            }
            _ => self.sweep(outlook, situation),
        }
    }

    fn sweep(&mut self, outlook: Outlook, situation: &Situation) {
        let design = outlook.design;
        design.e.apply(situation.load(), &mut self.walker.forcing);
        design.cost.apply(&self.walker.forcing, &mut self.load_cost);
        vectorize(
            #[inline(always)]
            |_| {
                self.sweep_back(outlook, situation);
                self.sweep_forward(outlook, situation);
            },
        );
    }

    #[inline(always)]
    fn sweep_back(&mut self, outlook: Outlook, situation: &Situation) {
        let horizon = self.extent.horizon;
        // One step from p = 0 gives the constant of the recursion, and so its fixed point.
        self.costate.fill(0.0);
        self.step_back(outlook, situation, horizon);
        outlook.design.adjoint_settling.solve(&mut self.costate);
        for tick in (0..=horizon).rev() {
            self.step_back(outlook, situation, tick);
        }
    }

    /// Turns the costate after `tick` into the one before it, and sets the tick's push.
    #[inline(always)]
    fn step_back(&mut self, outlook: Outlook, situation: &Situation, tick: usize) {
        let Outlook { design, input_by_target, remainders } = outlook;
        let changes = if tick > 0 { situation.target_changes(tick) } else { &[] };
        self.slope.copy_from_slice(&self.costate);
        axpy(&mut self.slope, 1.0, &self.load_cost);
        for (state, &remainder) in remainder_at(remainders, tick).iter().enumerate() {
            axpy(&mut self.slope, remainder, design.cost.row(state));
        }
        self.costate.fill(0.0);
        design.a.add_transposed(&self.slope, &mut self.costate);
        let push = self.pushes.row_mut(tick);
        push.fill(0.0);
        for input in 0..self.extent.inputs {
            let moved = dot(&input_by_target.row(input)[..changes.len()], changes);
            let steady = situation.steady_input()[input] + moved;
            let pull =
                design.input_weights[input] * steady - dot(design.b_t.row(input), &self.slope);
            axpy(push, pull, design.push_gain.row(input));
            axpy(&mut self.costate, pull, design.gain.row(input));
        }
        for (index, &state) in design.frame.tracked.iter().enumerate() {
            let target = situation.targets()[index] + changes.get(index).unwrap_or(&0.0);
            self.costate[state] -= design.state_weights[index] * target;
        }
        self.costate.iter_mut().for_each(|entry| *entry *= design.discount);
    }

    #[inline(always)]
    fn sweep_forward(&mut self, outlook: Outlook, situation: &Situation) {
        let Extent { horizon, channels, .. } = self.extent;
        let (limited, settled) = self.values.split_at_mut(self.extent.limited_ticks() * channels);
        self.walker.state.copy_from_slice(situation.state());
        for (tick, values) in limited.chunks_exact_mut(channels).enumerate() {
            let push = self.pushes.row(tick.min(horizon));
            self.walker.step(outlook.design, push, remainder_at(outlook.remainders, tick), values);
        }
        for (value, channel) in settled.iter_mut().zip(&self.walker.channels) {
            let settle = |entry| outlook.design.settle(entry, self.pushes.row(horizon), situation);
            *value = channel.settled_entry(&outlook.design.frame).map_or(0.0, settle);
        }
    }
}

#[inline(always)]
fn remainder_at(remainders: &Matrix, tick: usize) -> &[f64] {
    if tick < remainders.rows() { remainders.row(tick) } else { &[] }
}
