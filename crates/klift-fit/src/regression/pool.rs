//! Regressions that share one pass over the log.

use std::collections::HashMap;

use klift_core::{Episode, Matrix};
use klift_lift::{AngleForm, Dictionary, Term};

use super::design::{Column, Design};
use super::factor::{Factor, Selection};
use super::pass::factorise;
use crate::{Error, Structure};

/// A regressor, told apart by what it computes: its input feature, and the sorted factors of its
/// entry. A factor is a variable, or a feature of the pool's numbered term.
type Identity = (usize, Vec<(Option<usize>, usize)>);

/// Several designs with the same targets, whose distinct columns are factorised together. Each
/// is then solved from that factor, at a cost that does not grow with the log.
#[derive(Default)]
pub(crate) struct Pool {
    /// The designs that brought new columns, each with only those.
    sources: Vec<Design>,
    terms: Vec<Term>,
    places: HashMap<Identity, usize>,
}

/// One design, read from a pool's factor, and ready for any ridge.
pub(crate) struct Reduced<'a> {
    design: &'a Design,
    selection: Selection,
    /// The kept columns, as the design numbers them.
    kept: Vec<usize>,
}

impl Pool {
    /// The number of distinct columns.
    pub(crate) fn width(&self) -> usize {
        self.places.len()
    }

    /// The width with `design` added, or `None` if its targets differ.
    pub(crate) fn width_with(&mut self, design: &Design) -> Option<usize> {
        if self.sources.first().is_some_and(|first| !same_targets(first, design)) {
            return None;
        }
        let identities = self.identities(design);
        Some(self.width() + identities.iter().filter(|id| !self.places.contains_key(id)).count())
    }

    /// Adds a design that [fits](Self::width_with), and returns the place of each of its columns.
    pub(crate) fn add(&mut self, design: &Design) -> Vec<usize> {
        let (mut places, mut columns) = (Vec::new(), Vec::new());
        for (identity, &column) in self.identities(design).into_iter().zip(&design.columns) {
            let end = self.width();
            places.push(*self.places.entry(identity).or_insert_with(|| {
                columns.push(column);
                end
            }));
        }
        if !columns.is_empty() {
            self.sources.push(Design { columns, ..design.clone() });
        }
        places
    }

    pub(crate) fn factorise(&self, episodes: &[Episode]) -> Result<Factor, Error> {
        factorise(&self.sources, episodes, &|_| Ok(()))
    }

    /// Variables are numbered alike at any number of delays, since older ones come last.
    fn identities(&mut self, design: &Design) -> Vec<Identity> {
        let variables = 0..design.dictionary.basis().variables().len();
        let mut entries: Vec<_> = variables.map(|variable| vec![(None, variable)]).collect();
        for term in design.dictionary.terms() {
            if let Term::Products(pairs) = term {
                for &[a, b] in pairs {
                    let mut factors = [&entries[a][..], &entries[b]].concat();
                    factors.sort_unstable();
                    entries.push(factors);
                }
            } else {
                let known = self.terms.iter().position(|known| known == term);
                let number = known.unwrap_or(self.terms.len());
                self.terms.extend(known.is_none().then(|| term.clone()));
                entries.extend((0..term.size()).map(|feature| vec![(Some(number), feature)]));
            }
        }
        let identity = |&Column { factor, entry }: &Column| {
            (factor, entry.checked_sub(1).map_or_else(Vec::new, |entry| entries[entry].clone()))
        };
        design.columns.iter().map(identity).collect()
    }
}

fn same_targets(a: &Design, b: &Design) -> bool {
    fn targets(design: &Design) -> (Option<AngleForm>, Option<&Dictionary>) {
        let basis = design.dictionary.basis();
        let turns = basis.signals().states.iter().any(|state| state.angle && !state.invariant);
        (
            turns.then_some(basis.angles()),
            (design.predicted_features() > 0).then_some(&design.dictionary),
        )
    }
    targets(a) == targets(b)
}

impl<'a> Reduced<'a> {
    /// Reads `design`, whose columns are at `places`, from `factor`.
    pub(crate) fn new(design: &'a Design, places: &[usize], factor: &Factor) -> Self {
        let selection = factor.select(places[1..].iter().copied());
        // The kept places are in the design's order, so one walk finds them all.
        let mut columns = 0..places.len();
        let own = |&place: &usize| columns.find(|&column| places[column] == place);
        Self { design, kept: selection.kept.iter().filter_map(own).collect(), selection }
    }

    /// The number of columns that are kept, the constant included.
    pub(crate) fn regressors(&self) -> usize {
        self.kept.len()
    }

    /// The model's `W` under the ridges of `structure`.
    pub(crate) fn weights(&self, structure: &Structure) -> Matrix {
        let ridge = |&column: &usize| self.design.ridge(column, structure);
        let ridges: HashMap<usize, f64> =
            self.selection.kept.iter().copied().zip(self.kept.iter().map(ridge)).collect();
        self.design.weights(&self.kept, &self.selection.solve(|place| ridges[&place]))
    }
}
