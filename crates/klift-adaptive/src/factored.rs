//! The published model: low-rank factors of the whole lifted system.

use klift_core::local::LocalModel;
use klift_core::{Archive, Real, System, Targets, Tick, Transition};
use klift_lift::Centred;
use klift_model::Model;
use klift_stream::{Normalizer, Oja, OjaSettings, Rank};

use crate::Error;
use crate::frame::Frame;
use crate::regulator::Regulator;
use crate::surrogate::{Design, Lesson, Mood, Situation, Surrogate, WEIGHT_FLOOR};

/// The paper's rank on the cart-pole.
const DEFAULT_RANK: usize = 8;

/// `z⁺ = U(Vᵀz + Wᵀu)`, where `z` is the scaled deviation from the targets followed by the features.
///
/// The gain is designed on the coordinates `s = Uᵀz`, in which `A = VᵀU` and `B = Wᵀ`.
pub(crate) struct Factored {
    frame: Frame,
    centred: Centred,
    normalizer: Option<Normalizer>,
    oja: Oja,
    /// The targets and the steady inputs.
    goal: Vec<f64>,
    targets: Vec<f64>,
    before: Vec<f64>,
    after: Vec<f64>,
    input: Vec<f64>,
}

impl Factored {
    pub(crate) fn new(
        frame: Frame,
        (model, prior): (&Model, Option<&dyn System>),
        rank: Option<Rank>,
        (steps, normalization): (OjaSettings, Option<f64>),
    ) -> Result<Self, Error> {
        let is_smoothed = frame.task.inputs.iter().any(|input| input.change_weight > 0.0);
        if frame.delays > 0 || frame.drive_slots().len() > frame.inputs || is_smoothed {
            let why = "has no delays, disturbances or change weights; use the default one";
            return Err(klift_core::Error::invalid("the published learner", why).into());
        }
        let (mut targets, mut goal) = (vec![0.0; frame.states], frame.centres.clone());
        Targets::new(&frame.task).write(0, &mut targets);
        goal[..frame.states].copy_from_slice(&targets);
        let scales: Vec<f64> = frame.slots[..frame.states].iter().map(|slot| slot.scale).collect();
        let centred = Centred::new(model.dictionary().clone(), &targets, &scales)?;
        let len = frame.states + centred.size();
        let rank = rank.unwrap_or(Rank::Fixed(DEFAULT_RANK)).map(|rank| rank.min(len));
        Error::check_rank(rank.max())?;
        let mut factored = Self {
            normalizer: normalization.map(|rate| Normalizer::new(len, rate)).transpose()?,
            oja: Oja::new(len, frame.inputs, rank, steps)?,
            input: vec![0.0; frame.inputs],
            before: vec![0.0; len],
            after: vec![0.0; len],
            frame,
            centred,
            goal,
            targets,
        };
        if let Some(prior) = prior {
            factored.seed(prior)?;
        }
        Ok(factored)
    }

    /// Starts the directions that are states from the prior's Jacobian at the goal.
    fn seed(&mut self, prior: &dyn System) -> Result<(), Error> {
        let (states, slots) = (self.frame.states, &self.frame.slots);
        let mut local = LocalModel::new(prior, &self.frame.task)?;
        if !local.linearise(&self.goal[..states], &self.goal[states..]) {
            return Err(
                klift_core::Error::invalid("the model", "is not finite at the target").into()
            );
        }
        for row in 0..states.min(self.oja.rank()) {
            let [v, w] = self.oja.coefficients_mut(row);
            let slopes = local.a().row(row).iter().chain(local.b().row(row));
            for ((entry, slope), slot) in v[..states].iter_mut().chain(w).zip(slopes).zip(slots) {
                *entry = slope * slot.scale / slots[row].scale;
            }
        }
        Ok(())
    }

    fn write(&self, design: &mut Design) {
        let [u, v, w] = self.oja.factors();
        for (row, direction) in v.iter_rows().enumerate() {
            u.apply(direction, design.a.row_mut(row));
        }
        design.b.copy_from(w);
        design.q.as_mut_slice().fill(0.0);
        for state in 0..self.frame.states {
            let deviation = self.normalizer.as_ref().map_or(1.0, |it| it.deviation(state));
            let weight = self.frame.state_weight(state) * deviation.square();
            let column = u.view(0..u.rows(), state..state + 1);
            design.q.add_product(weight, column, column.t());
        }
        design.q.add_diagonal(WEIGHT_FLOOR * self.frame.heaviest_weight());
    }
}

impl Surrogate for Factored {
    fn design(&mut self) -> Design {
        let mut design = Design::zeros(self.oja.factors()[0].rows(), self.frame.inputs, 0);
        (0..self.frame.inputs)
            .for_each(|input| design.r[(input, input)] = self.frame.input_weight(input));
        self.write(&mut design);
        design
    }

    fn lift(&mut self, transition: &Transition) {
        for (window, z) in
            [(transition.window, &mut self.before), (transition.next, &mut self.after)]
        {
            let (deviation, features) = z.split_at_mut(window.len());
            self.centred.lift_into(window, deviation, features);
        }
        if let Some(normalizer) = &mut self.normalizer {
            normalizer.update(&self.after);
            normalizer.apply(&mut self.before);
            normalizer.apply(&mut self.after);
        }
        for (index, slot) in self.frame.input_slots().iter().enumerate() {
            self.input[index] = slot.deviation(transition.drive[index], self.goal[slot.signal]);
        }
    }

    fn learn(&mut self, _: Mood, _: &mut Regulator) -> Lesson {
        let residual = self.oja.update(&self.before, &self.input, &self.after);
        Lesson {
            residual: residual.unwrap_or(f64::INFINITY),
            alarm: false,
            set_aside: residual.is_none(),
            learned: residual.is_some(),
            overturned: false,
        }
    }

    fn pose(&mut self, tick: &Tick, design: &mut Design) -> bool {
        tick.targets.write(0, &mut self.targets);
        if self.targets != self.centred.goal() {
            self.centred.recentre(&self.targets);
        }
        self.write(design);
        true
    }

    fn locate(&mut self, tick: &Tick, _: &Regulator, situation: &mut Situation) {
        let (deviation, features) = self.after.split_at_mut(self.frame.states);
        self.centred.lift_into(tick.state, deviation, features);
        if let Some(normalizer) = &self.normalizer {
            normalizer.apply(&mut self.after);
        }
        self.oja.factors()[0].apply(&self.after, &mut situation.state);
        situation.origin.copy_from_slice(&self.goal[self.frame.states..]);
    }

    fn rank(&self) -> usize {
        self.oja.rank()
    }

    fn archive(&mut self, archive: &mut Archive) {
        self.frame.archive(archive);
        self.oja.archive(archive);
        if let Some(normalizer) = &mut self.normalizer {
            normalizer.archive(archive);
        }
        self.centred.archive(archive);
    }
}
