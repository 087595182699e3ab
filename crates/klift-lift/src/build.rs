//! Realising a recipe as terms.

use std::f64::consts::TAU;

use klift_core::{Episode, Matrix, Signals, Summary};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::kmeans::{self, squared_distance};
use crate::{Basis, Error, Family, Function, MAX_LIFTED_SIZE, Part, Probe, Source, Spec, Term};

/// Enough windows to place centres and measure spreads, however long the log is.
const SAMPLED_WINDOWS: usize = 4096;
/// A radial feature's width, in mean distances from a centre to its nearest neighbour.
const RADIAL_OVERLAP: f64 = 2.0;
/// A network's hidden layers are as wide as its output, within these bounds.
const HIDDEN_LAYERS: usize = 2;
const NARROWEST_LAYER: usize = 32;
const WIDEST_LAYER: usize = 64;
/// Hidden biases start within ± this, so that the features are not all odd functions.
const BIAS_SPREAD: f64 = 0.5;
const PROBES: usize = 8;

/// A few thousand windows, spread evenly over `episodes`, one in each row.
pub fn sample_windows(signals: &Signals, episodes: &[Episode], delays: usize) -> Matrix {
    let total: usize = episodes.iter().map(|episode| episode.len().saturating_sub(delays)).sum();
    let rows = episodes.iter().flat_map(|e| (delays..e.len()).map(move |row| (e, row)));
    let mut window = vec![0.0; signals.window_len(delays)];
    let mut windows = Matrix::zeros(0, window.len());
    for (episode, row) in rows.step_by(total.div_ceil(SAMPLED_WINDOWS).max(1)) {
        episode.window(row, &mut window);
        windows.push_row(&window);
    }
    windows
}

/// The terms of `spec`, and the user's functions that they name.
pub(crate) fn realise(
    basis: &Basis,
    spec: &Spec,
    windows: &Matrix,
    seed: u64,
) -> Result<(Vec<Term>, Vec<Function>), Error> {
    let size = basis.variables().len();
    let mut samples = Matrix::zeros(windows.rows(), size);
    for (row, window) in windows.iter_rows().enumerate() {
        klift_core::Error::check_size("entries in a window", basis.window_len(), window.len())?;
        basis.encode(window, samples.row_mut(row));
    }
    let rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut builder = Builder { basis, samples, rng, terms: Vec::new(), size };
    let mut functions = Vec::new();
    for part in &spec.parts {
        builder.add(part)?;
        if let Family::Function(function) = &part.family {
            functions.push(function.clone());
        }
    }
    Ok((builder.terms, functions))
}

struct Builder<'a> {
    basis: &'a Basis,
    /// The variables of typical windows.
    samples: Matrix,
    rng: Xoshiro256PlusPlus,
    terms: Vec<Term>,
    /// The length of `z` so far.
    size: usize,
}

impl Builder<'_> {
    fn add(&mut self, part: &Part) -> Result<(), Error> {
        let refuse = |why: &str| Error::Part { part: part.to_string(), why: why.to_owned() };
        let arguments = self.arguments(part)?;
        if arguments.is_empty() {
            return Err(refuse("has no variable to read; invariant states are hidden from it"));
        }
        match &part.family {
            &Family::Monomials(degree) => self.monomials(&arguments, degree),
            &Family::Harmonics(order) => {
                self.harmonics(&arguments, order, !part.signals.is_empty())
            }
            Family::Cross if self.trigonometric(part).is_empty() => {
                Err(refuse("needs an angle, or a `trig` part before it"))
            }
            Family::Cross => self.cross(&arguments, &self.trigonometric(part)),
            Family::Radial(_) if self.samples.rows() == 0 => {
                Err(refuse("needs data for its centres"))
            }
            &Family::Radial(count) => self.radial(arguments, count),
            &Family::Fourier(count) => self.fourier(arguments, count),
            &Family::Deep(count) => self.network(arguments, count),
            Family::Function(function) => self.function(function),
        }
    }

    /// The variables that a part reads.
    fn arguments(&self, part: &Part) -> Result<Vec<usize>, Error> {
        let signals = self.basis.signals();
        let known = || signals.state_names().chain(signals.drive_names());
        if let Some(name) = part.signals.iter().find(|name| !known().any(|known| known == *name)) {
            return Err(unknown("signal", name, known().map(str::to_owned).collect()));
        }
        let variables = self.basis.variables().iter().enumerate().filter(|(_, variable)| {
            let named = || part.signals.iter().any(|name| name == variable.signal(signals));
            part.max_lag.is_none_or(|lag| variable.lag <= lag)
                && (part.signals.is_empty() || named())
        });
        Ok(variables.map(|(entry, _)| entry).collect())
    }

    /// Refuses `count` more features if they would pass the limit.
    fn reserve(&self, count: usize) -> Result<(), Error> {
        match self.size.saturating_add(count) {
            ..=MAX_LIFTED_SIZE => Ok(()),
            size => Err(Error::TooLarge { size, variables: self.basis.variables().len() }),
        }
    }

    fn push(&mut self, term: Term) -> Result<(), Error> {
        self.reserve(term.size())?;
        if term.size() > 0 {
            self.size += term.size();
            self.terms.push(term);
        }
        Ok(())
    }

    /// Each monomial is one of a degree less, times a variable no earlier than its last.
    fn monomials(&mut self, arguments: &[usize], degree: usize) -> Result<(), Error> {
        let variables = self.basis.variables();
        let is_cosine = |at: usize| matches!(variables[arguments[at]].source, Source::Cosine(_));
        let followers = |last: usize| last + usize::from(is_cosine(last))..arguments.len();
        // Each monomial of the highest degree so far: its entry, and its last variable.
        let mut highest: Vec<(usize, usize)> = arguments.iter().copied().zip(0..).collect();
        let mut pairs = Vec::new();
        for _ in 1..degree {
            let count: usize = highest.iter().map(|&(_, last)| followers(last).len()).sum();
            self.reserve(pairs.len() + count)?;
            for (entry, last) in std::mem::take(&mut highest) {
                for next in followers(last) {
                    highest.push((self.size + pairs.len(), next));
                    pairs.push([entry, arguments[next]]);
                }
            }
        }
        self.push(Term::Products(pairs))
    }

    fn harmonics(&mut self, arguments: &[usize], order: usize, named: bool) -> Result<(), Error> {
        let variables = self.basis.variables();
        let plain_too = named || !arguments.iter().any(|&at| variables[at].is_trigonometric());
        for &argument in arguments {
            match variables[argument].source {
                Source::Sine(_) => self.push(Term::Harmonics { sine: argument, order })?,
                Source::Cosine(_) => {}
                _ if plain_too => self.push(Term::Waves { argument, order })?,
                _ => {}
            }
        }
        Ok(())
    }

    /// Every sine and cosine so far, of variables within the part's delays.
    fn trigonometric(&self, part: &Part) -> Vec<usize> {
        let variables = self.basis.variables();
        let recent = |entry: usize| part.max_lag.is_none_or(|lag| variables[entry].lag <= lag);
        let mut entries: Vec<usize> = (0..variables.len())
            .filter(|&at| variables[at].is_trigonometric() && recent(at))
            .collect();
        let mut start = variables.len();
        for term in &self.terms {
            if let Term::Harmonics { sine: source, .. } | Term::Waves { argument: source, .. } =
                term
                && recent(*source)
            {
                entries.extend(start..start + term.size());
            }
            start += term.size();
        }
        entries
    }

    fn cross(&mut self, arguments: &[usize], waves: &[usize]) -> Result<(), Error> {
        let variables = self.basis.variables();
        let plain = arguments.iter().filter(|&&entry| !variables[entry].is_trigonometric());
        self.reserve(plain.clone().count() * waves.len())?;
        let pairs = plain.flat_map(|&entry| waves.iter().map(move |&wave| [entry, wave]));
        self.push(Term::Products(pairs.collect()))
    }

    /// The deviation of each of `arguments` in the samples, or 1 where they show none.
    fn spreads(&self, arguments: &[usize]) -> Vec<f64> {
        let deviation = |&entry: &usize| Summary::of(self.samples.column(entry)).deviation;
        arguments
            .iter()
            .map(deviation)
            .map(|spread| if spread > 0.0 { spread } else { 1.0 })
            .collect()
    }

    fn radial(&mut self, arguments: Vec<usize>, count: usize) -> Result<(), Error> {
        self.reserve(count)?;
        let spreads = self.spreads(&arguments);
        let points = Matrix::from_fn(self.samples.rows(), arguments.len(), |row, col| {
            self.samples[(row, arguments[col])] / spreads[col]
        });
        let centres = kmeans::centres(&points, count, &mut self.rng);
        let nearest = |centre| {
            let gaps = centres.iter_rows().map(|other| squared_distance(centre, other));
            gaps.filter(|&gap| gap > 0.0).reduce(f64::min).map_or(1.0, f64::sqrt)
        };
        let width = RADIAL_OVERLAP * Summary::of(centres.iter_rows().map(nearest)).mean;
        let restore = |centre: &[f64]| centre.iter().zip(&spreads).map(|(c, s)| c * s).collect();
        self.push(Term::Radial {
            arguments,
            widths: spreads.iter().map(|spread| width * spread).collect(),
            centres: centres.iter_rows().map(restore).collect(),
        })
    }

    /// Frequencies are normal, and sized so that a projection of the data has deviation about 1.
    fn fourier(&mut self, arguments: Vec<usize>, count: usize) -> Result<(), Error> {
        self.reserve(count)?;
        let (spreads, radius) = (self.spreads(&arguments), (arguments.len() as f64).sqrt());
        let mut draw = |spread: &f64| self.rng.sample::<f64, _>(StandardNormal) / (spread * radius);
        let frequencies = (0..count).map(|_| spreads.iter().map(&mut draw).collect()).collect();
        let phases = (0..count).map(|_| self.rng.random_range(0.0..TAU)).collect();
        self.push(Term::Fourier { arguments, frequencies, phases })
    }

    /// Weights are normal, and sized so that each layer's sums have deviation about 1.
    fn network(&mut self, arguments: Vec<usize>, count: usize) -> Result<(), Error> {
        self.reserve(count)?;
        let width = count.clamp(NARROWEST_LAYER, WIDEST_LAYER);
        let (mut inputs, mut layers) = (arguments.len(), Vec::new());
        for outputs in [width; HIDDEN_LAYERS].into_iter().chain([count]) {
            let deviation = (inputs as f64).sqrt().recip();
            let row = |_| {
                let bias = self.rng.random_range(-BIAS_SPREAD..BIAS_SPREAD);
                let weights = (0..inputs).map(|_| self.rng.sample::<f64, _>(StandardNormal));
                std::iter::once(bias).chain(weights.map(|weight| weight * deviation)).collect()
            };
            layers.push((0..outputs).map(row).collect());
            inputs = outputs;
        }
        self.push(Term::Network { arguments, layers })
    }

    fn function(&mut self, function: &Function) -> Result<(), Error> {
        let variables = self.basis.variables();
        let names: Vec<String> = variables.iter().map(|v| v.name(self.basis.signals())).collect();
        let find = |name: &String| {
            let entry = names.iter().position(|known| known == name);
            entry.ok_or_else(|| unknown("variable", name, names.clone()))
        };
        let arguments = function.arguments.iter().map(find).collect::<Result<Vec<_>, _>>()?;
        let mut probes = Vec::new();
        for probe in 0..PROBES {
            let mut physical = |&entry: &usize| {
                self.basis.scale(variables[entry].source).undo(match self.samples.rows() {
                    0 => self.rng.random_range(-1.0..1.0),
                    rows => self.samples[(probe * rows / PROBES, entry)],
                })
            };
            let arguments: Vec<f64> = arguments.iter().map(&mut physical).collect();
            let mut features = vec![0.0; function.features.len()];
            function.evaluate(&arguments, &mut features);
            if features.iter().all(|feature| feature.is_finite()) {
                probes.push(Probe { arguments, features });
            }
        }
        let (name, features) = (function.name().to_owned(), function.features.clone());
        self.push(Term::Function { name, arguments, features, probes })
    }
}

fn unknown(role: &'static str, name: &str, known: Vec<String>) -> Error {
    klift_core::Error::UnknownSignal { role, name: name.to_owned(), known }.into()
}
