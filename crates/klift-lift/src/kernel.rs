//! Evaluating a term, on one sample or on lanes.

use klift_core::{BilinearMap, Matrix, Real};

use crate::motion::add_angles;
use crate::network::Network;
use crate::{Basis, Error, Function, Probe, Scale, Term};

/// How closely a user's function must repeat its probes, relative to each feature's largest value.
/// It allows for another platform's mathematics library.
const PROBE_TOLERANCE: f64 = 1e-9;

/// A [`Term`] made ready to run.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kernel {
    Products(Vec<[usize; 2]>),
    Harmonics {
        sine: usize,
    },
    Waves {
        argument: usize,
    },
    /// The exponent `-‖(x - c)/w‖²` is an affine map of `x`, less `‖x/w‖²`, which all centres share.
    Radial {
        affine: BilinearMap,
        squares: Vec<(usize, f64)>,
    },
    Fourier {
        affine: BilinearMap,
    },
    Network(Network),
    Function {
        function: Function,
        arguments: Vec<(usize, Scale)>,
    },
}

impl Kernel {
    /// Prepares a consistent `term`, taking a user's code from `functions`.
    pub(crate) fn new(term: &Term, basis: &Basis, functions: &[Function]) -> Result<Self, Error> {
        Ok(match term {
            Term::Products(pairs) => Self::Products(pairs.clone()),
            &Term::Harmonics { sine, .. } => Self::Harmonics { sine },
            &Term::Waves { argument, .. } => Self::Waves { argument },
            Term::Radial { arguments, widths, centres } => {
                let precisions: Vec<f64> = widths.iter().map(|width| width.powi(-2)).collect();
                let rows = centres.iter().map(|centre| {
                    let terms = || centre.iter().zip(&precisions);
                    let constant = -terms().map(|(c, p)| c * c * p).sum::<f64>();
                    (constant, terms().map(|(c, p)| 2.0 * c * p))
                });
                let affine = affine_map(arguments, rows);
                Self::Radial {
                    affine,
                    squares: arguments.iter().copied().zip(precisions).collect(),
                }
            }
            Term::Fourier { arguments, frequencies, phases } => {
                let rows =
                    phases.iter().copied().zip(frequencies.iter().map(|row| row.iter().copied()));
                Self::Fourier { affine: affine_map(arguments, rows) }
            }
            Term::Network { arguments, layers } => Self::Network(Network::new(arguments, layers)),
            Term::Function { name, arguments, features, probes } => {
                let function = functions.iter().find(|function| function.name() == name);
                let function = function.ok_or_else(|| Error::MissingFunction(name.clone()))?;
                let variable = |entry: usize| basis.variables()[entry];
                let names = arguments.iter().map(|&entry| variable(entry).name(basis.signals()));
                let same_names =
                    names.eq(function.arguments.clone()) && *features == function.features;
                if !(same_names && repeats(function, probes)) {
                    return Err(Error::ChangedFunction(name.clone()));
                }
                let scaled = |&entry: &usize| (entry, basis.scale(variable(entry).source));
                Self::Function {
                    function: function.clone(),
                    arguments: arguments.iter().map(scaled).collect(),
                }
            }
        })
    }

    pub(crate) fn scratch_len(&self) -> usize {
        match self {
            Self::Function { arguments, .. } => arguments.len(),
            Self::Network(network) => network.hidden_len(),
            _ => 0,
        }
    }

    /// Writes `z[start..]` from the entries before it.
    #[inline(always)]
    pub(crate) fn evaluate<R: Real>(&self, z: &mut [R], start: usize, scratch: &mut [R]) {
        let (known, out) = z.split_at_mut(start);
        match self {
            Self::Products(pairs) => {
                for (&[a, b], at) in pairs.iter().zip(start..) {
                    z[at] = z[a] * z[b];
                }
            }
            &Self::Harmonics { sine } => {
                let first = (known[sine], known[sine + 1]);
                multiples(add_angles(first, first), first, out);
            }
            &Self::Waves { argument } => {
                let first = known[argument].sin_cos();
                multiples(first, first, out);
            }
            Self::Radial { affine, squares } => {
                let mut shared = R::constant(0.0);
                for &(entry, precision) in squares {
                    shared += known[entry].square() * precision;
                }
                affine.apply(&[], known, out);
                for feature in out {
                    *feature = (*feature - shared).exp();
                }
            }
            Self::Fourier { affine } => {
                affine.apply(&[], known, out);
                for feature in out {
                    *feature = feature.cos();
                }
            }
            Self::Network(network) => network.evaluate(known, scratch, out),
            Self::Function { function, arguments } => {
                for (physical, &(entry, scale)) in scratch.iter_mut().zip(arguments) {
                    *physical = scale.undo(known[entry]);
                }
                function.evaluate(&scratch[..arguments.len()], out);
            }
        }
    }
}

/// Fills `out` with the sines and cosines of `angle`, `angle + step`, and so on.
#[inline(always)]
fn multiples<R: Real>(mut angle: (R, R), step: (R, R), out: &mut [R]) {
    for pair in out.as_chunks_mut().0 {
        *pair = [angle.0, angle.1];
        angle = add_angles(angle, step);
    }
}

/// The map of `z` whose rows are each a constant and a slope for every one of `arguments`.
pub(crate) fn affine_map(
    arguments: &[usize],
    rows: impl ExactSizeIterator<Item = (f64, impl Iterator<Item = f64>)>,
) -> BilinearMap {
    let reach = arguments.iter().max().map_or(0, |last| last + 1);
    let mut weights = Matrix::zeros(rows.len(), 1 + reach);
    for (index, (constant, slopes)) in rows.enumerate() {
        let row = weights.row_mut(index);
        row[0] = constant;
        arguments.iter().zip(slopes).for_each(|(entry, slope)| row[1 + entry] += slope);
    }
    BilinearMap::new(weights, 0)
}

fn repeats(function: &Function, probes: &[Probe]) -> bool {
    let largest =
        |feature: usize| probes.iter().map(|p| p.features[feature].abs()).fold(0.0, f64::max);
    let mut features = vec![0.0; function.features.len()];
    probes.iter().all(|probe| {
        function.evaluate(&probe.arguments, &mut features);
        let error = |feature: usize| (features[feature] - probe.features[feature]).abs();
        (0..features.len()).all(|feature| error(feature) <= PROBE_TOLERANCE * largest(feature))
    })
}
