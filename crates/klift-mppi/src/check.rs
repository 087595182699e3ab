//! The rollout of the averaged plan.
//!
//! An average of good samples need not be good: two that pass an obstacle on either side average
//! to one that hits it. So the average is rolled out before it is trusted. That takes a whole tile,
//! whose other lanes try blends of it with the other plans at hand, for free.

use klift_core::lanes::vectorize;
use klift_core::{LANES, Lanes, Matrix};

use crate::Update;
use crate::problem::{Problem, Workspace};
use crate::weights::rank;

/// Blends as shares of the average, the best sample, the previous update and the steady input. The
/// average itself comes first, and so wins ties; then the best sample, the old plan, and rest.
const PLAIN: [[f32; 4]; 4] =
    [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0; 4], [0.0, 0.0, 0.0, 1.0]];
/// The other lanes take every combination of these shares.
const AVERAGE_SHARES: [f32; 5] = [0.25, 0.6, 1.1, 1.8, 3.0];
const BEST_SHARES: [f32; 2] = [0.0, 0.5];
const PREVIOUS_SHARES: [f32; 3] = [0.0, 0.4, 1.0];
const STEADY_SHARES: [f32; 2] = [0.0, 0.1];

pub(crate) struct Check {
    /// Deviations from the plan: the weighted average, and the best sample.
    pub(crate) average: Vec<f32>,
    pub(crate) best: Vec<f32>,
    /// The deviation that was chosen last.
    pub(crate) chosen: Vec<f32>,
    /// Its lane in the sums of `work`.
    pub(crate) lane: usize,
    pub(crate) work: Workspace,
    /// Its physical states, from now to the end of the horizon.
    pub(crate) path: Matrix,
    /// The tube's radius after each of its steps.
    pub(crate) radii: Vec<f64>,
    update: Update,
    /// Per input, whether it has any spread. One that has none is left where it is.
    is_sampled: Vec<bool>,
    shares: [Lanes; 4],
    deviations: Vec<Lanes>,
    paths: Vec<Lanes>,
}

impl Check {
    pub(crate) fn new(problem: &Problem, update: Update, spreads: &[f32]) -> Self {
        let (rows, horizon) = (problem.plan.len(), problem.frame.horizon());
        let states = problem.frame.states.len();
        let blends: Vec<[f32; 4]> = match update {
            Update::Checked => blends().collect(),
            Update::Unclamped => vec![PLAIN[0]; LANES],
        };
        Self {
            average: vec![0.0; rows],
            best: vec![0.0; rows],
            chosen: vec![0.0; rows],
            lane: 0,
            work: problem.workspace(),
            path: Matrix::zeros(horizon + 1, states),
            radii: vec![0.0; horizon],
            update,
            is_sampled: spreads.iter().map(|&spread| spread > 0.0).collect(),
            shares: std::array::from_fn(|part| Lanes::from_fn(|lane| blends[lane][part])),
            deviations: vec![Lanes::ZERO; rows],
            paths: vec![Lanes::ZERO; horizon * (states + 1)],
        }
    }

    /// Chooses the deviation for a tick that starts at the state `now`. There is none if no
    /// rollout is finite.
    pub(crate) fn choose(&mut self, problem: &Problem, now: &[f64]) -> Option<&[f32]> {
        self.blend(problem);
        let outcome = problem.evaluate(&mut self.deviations, &mut self.work, &mut self.paths);
        self.lane = rank(&[outcome], &mut [Lanes::ZERO])?.lane;
        for (row, chosen) in self.chosen.iter_mut().enumerate() {
            *chosen = match self.update {
                Update::Checked => self.deviations[row][self.lane],
                Update::Unclamped => self.average[row],
            };
        }
        self.path.row_mut(0).copy_from_slice(now);
        for (step, record) in self.paths.chunks_exact(now.len() + 1).enumerate() {
            for (state, origin) in problem.frame.origin.iter().enumerate() {
                self.path[(step + 1, state)] = origin + f64::from(record[state][self.lane]);
            }
            self.radii[step] = f64::from(record[now.len()][self.lane]);
        }
        Some(&self.chosen)
    }

    fn blend(&mut self, problem: &Problem) {
        vectorize(
            #[inline(always)]
            |_| {
                let [a, b, c, d] = &self.shares;
                for (row, lanes) in self.deviations.iter_mut().enumerate() {
                    let (average, best) = (self.average[row], self.best[row]);
                    // The previous update is one step older than the plan.
                    let previous = self.chosen.get(row + problem.plan.input_count());
                    let previous = *previous.unwrap_or(&0.0);
                    let is_sampled = self.is_sampled[row % self.is_sampled.len()];
                    let steady = if is_sampled { problem.plan.to_steady(row) } else { 0.0 };
                    *lanes = Lanes::from_fn(|i| {
                        a[i] * average + b[i] * best + c[i] * previous + d[i] * steady
                    });
                }
            },
        );
    }
}

fn blends() -> impl Iterator<Item = [f32; 4]> {
    let pairs = AVERAGE_SHARES.into_iter().flat_map(|a| BEST_SHARES.map(|b| (a, b)));
    let triples = pairs.flat_map(|(a, b)| PREVIOUS_SHARES.map(|c| (a, b, c)));
    PLAIN.into_iter().chain(triples.flat_map(|(a, b, c)| STEADY_SHARES.map(|d| [a, b, c, d])))
}
