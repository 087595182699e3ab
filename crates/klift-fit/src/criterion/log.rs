//! The gain criterion of a log, by regression.
//!
//! With `f(x) = [1; variables; random cosines]`, the state's change over one step is regressed on
//! `f ⊗ [1; u(t)]`, and over two steps on `f ⊗ [1; u(t); u(t+1)]`. A third regression adds input terms
//! whose `f` comes from a distant row, so whatever variation it finds in those is noise. The drift
//! also gets monomials, since what it misses would pass for noise or for a varying gain.

use klift_core::{Episode, Logged, Matrix, Signals};
use klift_lift::{AngleForm, Basis, Dictionary, Family, Scaling, Spec, sample_windows};
use klift_model::GainCriterion;

use super::{Gains, summarise};
use crate::Error;
use crate::regression::{Factor, StreamingQr};

const RANDOM_FEATURES: usize = 8;
/// The drift has cubic monomials up to this many variables, and then quadratic ones up to this many.
const CUBIC_VARIABLES: usize = 5;
const QUADRATIC_VARIABLES: usize = 12;
const RIDGE: f64 = 1e-4;
const ANCHORS: usize = 200;
/// Longer logs are thinned to about this many rows, and wider problems are not attempted.
const MAX_ROWS: usize = 30_000;
const MAX_COLUMNS: usize = 800;
/// The fewest rows for each unknown.
const ROWS_PER_UNKNOWN: usize = 3;
/// If the state explains all but this share of an input, its gain cannot be told from the drift.
const FEEDBACK_SHARE: f64 = 0.1;

/// The gain criterion from a log alone: for the invariant states together, and for each other state.
pub fn gain_criterion(signals: &Signals, episodes: &[Episode]) -> Result<GainCriterion, Error> {
    let unavailable = |reason: &str| Ok(GainCriterion::Unavailable(reason.to_owned()));
    episodes.iter().try_for_each(|episode| episode.validate(signals, episode.len()))?;
    if signals.inputs.is_empty() {
        return unavailable("the log has no input");
    }
    let problem = Problem::new(signals, episodes)?;
    if problem.block(Term::Decoy, problem.inputs).start > MAX_COLUMNS {
        return unavailable("the log has too many states and inputs for this test");
    }
    if problem.rows.len() < ROWS_PER_UNKNOWN * problem.block(Term::Decoy, 0).start {
        return unavailable("the log has too few runs of three rows for this test");
    }
    let factor = problem.factorise();
    if let Some(input) = problem.fed_back_input(&factor) {
        let name = &signals.inputs[input];
        return unavailable(&format!("`{name}` is constant, or nearly a function of the state"));
    }
    let one_step = problem.gains(&factor, &[Term::Now], 0);
    let two_steps = problem.gains(&factor, &[Term::Now, Term::Next], signals.states.len());
    let decoy = problem.gains(&factor, &[Term::Decoy], 0);
    let measure = |states: Vec<usize>| {
        let of = |gains: &[Matrix]| {
            let rows = |gain: &Matrix| {
                Matrix::from_fn(states.len(), gain.cols(), |row, col| gain[(states[row], col)])
            };
            Gains(gains.iter().map(rows).collect())
        };
        let names: Vec<&str> =
            states.iter().map(|&state| signals.states[state].name.as_str()).collect();
        summarise(names.join(", "), &of(&one_step), &of(&two_steps), of(&decoy).spread())
    };
    Ok(GainCriterion::Measured(outputs(signals).into_iter().map(measure).collect()))
}

/// The invariant states that are not angles, which are usually one position; then each other state.
fn outputs(signals: &Signals) -> Vec<Vec<usize>> {
    let (position, others): (Vec<usize>, Vec<usize>) = (0..signals.states.len())
        .partition(|&state| signals.states[state].invariant && !signals.states[state].angle);
    let singles = others.into_iter().map(|state| vec![state]);
    Some(position).filter(|states| !states.is_empty()).into_iter().chain(singles).collect()
}

/// The groups of columns that follow the drift and the disturbances. Each has a block per input.
#[derive(Clone, Copy)]
enum Term {
    /// `f·u(t)`.
    Now,
    /// `f·u(t+1)`.
    Next,
    /// `u(t)` times the `f` of a distant row.
    Decoy,
}

struct Problem<'a> {
    dictionary: Dictionary,
    /// The length of `f`, which leads the drift's features.
    width: usize,
    logged: Logged,
    /// Rows that have two more after them.
    rows: Vec<(&'a Episode, usize)>,
    inputs: usize,
}

impl<'a> Problem<'a> {
    fn new(signals: &Signals, episodes: &'a [Episode]) -> Result<Self, Error> {
        let logged = Logged::of(signals, episodes);
        let scaling = Scaling::standardise(signals, episodes, &logged);
        let basis = Basis::new(signals.clone(), scaling, 0, AngleForm::Point)?;
        let random = Spec::default().with(Family::Fourier(RANDOM_FEATURES));
        let variables = basis.variables().len();
        let spec = match variables {
            0 => Spec::default(),
            _ if variables <= CUBIC_VARIABLES => random.with(Family::Monomials(3)),
            _ if variables <= QUADRATIC_VARIABLES => random.with(Family::Monomials(2)),
            _ => random,
        };
        let dictionary = Dictionary::new(basis, &spec, &sample_windows(signals, episodes, 0), 0)?;
        let width = 1 + dictionary.size().min(variables + RANDOM_FEATURES);
        let total: usize = episodes.iter().map(|episode| episode.pairs(1)).sum();
        let rows = episodes
            .iter()
            .flat_map(|episode| (0..episode.pairs(1)).map(move |row| (episode, row)));
        let rows = rows.step_by(total.div_ceil(MAX_ROWS).max(1)).collect();
        Ok(Self { dictionary, width, logged, rows, inputs: signals.inputs.len() })
    }

    /// The columns of one input in one term.
    fn block(&self, term: Term, input: usize) -> std::ops::Range<usize> {
        let drift = 1 + self.dictionary.size() + self.logged.drives.len() - self.inputs;
        let start = drift + self.width * (term as usize * self.inputs + input);
        start..start + self.width
    }

    /// The drift's features at one of the rows.
    fn features(&self, index: usize) -> Vec<f64> {
        let (episode, row) = self.rows[index % self.rows.len()];
        [vec![1.0], self.dictionary.lift(episode.states().row(row))].concat()
    }

    fn factorise(&self) -> Factor {
        let states = &self.dictionary.basis().signals().states;
        let mut qr = StreamingQr::new(self.block(Term::Decoy, self.inputs).start, 2 * states.len());
        for (index, &(episode, row)) in self.rows.iter().enumerate() {
            let drive = |ahead: usize, at: usize| match self.logged.drives[at] {
                summary if summary.deviation == 0.0 => 0.0,
                summary => {
                    (episode.drives()[(row + ahead, at)] - summary.mean)
                        / summary.range.half_range()
                }
            };
            // Half the log away, rather than shuffled, so that the decoy is as smooth as `f`.
            let (features, decoy) =
                (self.features(index), self.features(index + self.rows.len() / 2));
            let mut regressors = features.clone();
            regressors.extend((self.inputs..self.logged.drives.len()).map(|at| drive(0, at)));
            for (features, ahead) in [(&features, 0), (&features, 1), (&decoy, 0)] {
                for input in 0..self.inputs {
                    regressors.extend(
                        features[..self.width].iter().map(|feature| feature * drive(ahead, input)),
                    );
                }
            }
            let change = |ahead: usize, state: usize| {
                states[state].difference(
                    episode.states()[(row + ahead, state)],
                    episode.states()[(row, state)],
                )
            };
            let targets =
                (1..=2).flat_map(|ahead| (0..states.len()).map(move |state| (ahead, state)));
            qr.push(
                &regressors,
                &targets.map(|(ahead, state)| change(ahead, state)).collect::<Vec<_>>(),
            );
        }
        Factor::new(qr.finish())
    }

    fn fed_back_input(&self, factor: &Factor) -> Option<usize> {
        let bare = |input| self.block(Term::Now, input).start;
        let selection = factor.select((1..bare(0)).chain((0..self.inputs).map(bare)));
        let is_free = |input| {
            selection.independent_share(bare(input)).is_some_and(|share| share > FEEDBACK_SHARE)
        };
        (0..self.inputs).find(|&input| !is_free(input))
    }

    /// Regresses on the drift, `f·u(t)` and `terms`. Returns at each anchor the summed gain of
    /// `terms` from every input to every state. The states' targets start at `first_target`.
    fn gains(&self, factor: &Factor, terms: &[Term], first_target: usize) -> Vec<Matrix> {
        let span = |term| self.block(term, 0).start..self.block(term, self.inputs).start;
        let further = terms
            .iter()
            .flat_map(|&term| span(term))
            .filter(|&column| column >= span(Term::Now).end);
        let selection = factor.select((1..span(Term::Now).end).chain(further));
        let weights = selection.solve(|_| RIDGE);
        let gain = |anchor: usize| {
            let features = self.features(anchor * self.rows.len() / ANCHORS);
            let mut gain = Matrix::zeros(self.logged.states.len(), self.inputs);
            for (column, weights) in selection.kept.iter().zip(weights.iter_rows()) {
                let Some(term) = terms.iter().find(|&&term| span(term).contains(column)) else {
                    continue;
                };
                let offset = column - span(*term).start;
                for state in 0..gain.rows() {
                    gain[(state, offset / self.width)] +=
                        weights[first_target + state] * features[offset % self.width];
                }
            }
            gain
        };
        (0..ANCHORS).map(gain).collect()
    }
}
