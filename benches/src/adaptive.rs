//! Whole ticks of the adaptive loop while it learns.

use klift_adaptive::{Adaptive, ColdStart, Dither, Rank, Settings};
use klift_core::{Dynamics, Interval, Matrix, Supervisor};
use klift_lift::{Dictionary, Term};
use klift_model::{Model, Parts};
use klift_plants::{CartPole, Plant};

use crate::{Job, Result, Workload};

/// The dictionary's size and the rank of each workload.
pub const SIZES: [(usize, usize); 4] = [(35, 8), (156, 22), (1000, 10), (10_000, 10)];

const STATES: usize = 4;
/// Dither that never fades, so that the machine never rests and every step is learned from.
const DITHER: Dither = Dither::Fading { amplitude: 0.3, halving: f64::INFINITY };
/// By then the pole is balanced.
const PRACTICE_TICKS: usize = 1000;

/// A cart-pole that the adaptive loop has learned from cold, and goes on learning.
pub struct Learning {
    /// What runs the loop.
    pub supervisor: Supervisor,
    plant: CartPole,
    state: [f64; STATES],
}

impl Learning {
    /// With the first `size` monomials of the state as its dictionary, the constant among them.
    pub fn new(size: usize, rank: usize) -> Self {
        let plant = CartPole::default();
        let mut task = plant.task();
        task.signals.states.iter_mut().for_each(|it| (it.angle, it.invariant) = (false, false));
        let ranges = plant.scales().into_iter().map(Interval::symmetric);
        let start = ColdStart {
            signals: task.signals.clone(),
            lift: Default::default(),
            ranges: ranges.chain([task.inputs[0].limits]).collect(),
            noise: vec![0.0; STATES],
        };
        let model = with_monomials(&start.model().expect("the ranges are valid"), size);
        let settings =
            Settings { rank: Some(Rank::Fixed(rank)), dither: DITHER, ..Settings::default() };
        let controller = Adaptive::new(&model, &task, settings).expect("the rank holds the state");
        let supervisor = Supervisor::new(&model, &task, Box::new(controller));
        let supervisor = supervisor.expect("the task is the plant's own");
        let mut learning = Self { supervisor, plant, state: [0.0; STATES] };
        (0..PRACTICE_TICKS).for_each(|_| learning.tick());
        learning
    }

    /// Lifts, learns, updates the gain and finds the input, and then steps the plant as well.
    pub fn tick(&mut self) {
        let input = self.supervisor.step(&self.state).input;
        self.plant.step(&self.state.clone(), input, &mut self.state);
        if self.plant.has_failed(&self.state) {
            self.state = [0.0; STATES];
            self.supervisor.reset();
        }
    }

    /// The latest tick's diagnostic of this name. Asking for any works out the certificate.
    pub fn diagnostic(&self, wanted: &str) -> Option<f64> {
        let mut found = None;
        self.supervisor.controller().diagnostics(&mut |name, value| {
            found = found.or((name == wanted).then_some(value));
        });
        found
    }
}

pub(crate) fn workloads() -> Vec<Workload> {
    let workload = |(size, rank)| {
        let recipe = move || -> Result<Job> {
            let mut learning = Learning::new(size, rank);
            Ok(Box::new(move || learning.tick()))
        };
        Workload::new(format!("adaptive/{size}-rank-{rank}"), recipe)
            .against(format!("stream-{size}"))
    };
    SIZES.map(workload).into()
}

/// A blank model's counterpart with `size` functions.
fn with_monomials(blank: &Model, size: usize) -> Model {
    // Each monomial is an earlier one times a state, no lower than the last in that one.
    let mut pairs: Vec<[usize; 2]> = Vec::new();
    for entry in 0..size {
        let last = entry.checked_sub(STATES).map_or(entry, |product| pairs[product][1]);
        pairs.extend((last..STATES).map(|state| [entry, state]));
    }
    pairs.truncate(size - 1 - STATES);
    let basis = blank.dictionary().basis().clone();
    let dictionary = Dictionary::from_terms(basis, vec![Term::Products(pairs)], &[]);
    let dictionary = dictionary.expect("each product is of earlier entries");
    let weights = Matrix::zeros(STATES, 2 * size);
    Model::new(Parts { dictionary, weights, ..blank.parts().clone() }).expect("the sizes agree")
}
