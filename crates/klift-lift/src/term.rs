//! Realised features, as plain data.

use serde::{Deserialize, Serialize};

/// A run of features with every number realised. It is what a model file stores.
///
/// Indices point into the lifted vector `z`, at variables or at earlier features.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Term {
    /// `z[a]·z[b]` for each pair `[a, b]`, which may use the pairs before it.
    Products(Vec<[usize; 2]>),
    /// `sin kθ, cos kθ` for `k` from 2 to `order`, where `z[sine]` is sin θ and cos θ follows it.
    Harmonics {
        /// Where sin θ is.
        sine: usize,
        /// The highest multiple.
        order: usize,
    },
    /// `sin kx, cos kx` for `k` from 1 to `order`, where `x = z[argument]`.
    Waves {
        /// Where `x` is.
        argument: usize,
        /// The highest multiple.
        order: usize,
    },
    /// `exp(-Σ ((x - centre) / width)²)` for each centre, where `x = z[arguments]`.
    Radial {
        /// Where `x` is.
        arguments: Vec<usize>,
        /// One per argument.
        widths: Vec<f64>,
        /// One per feature.
        centres: Vec<Vec<f64>>,
    },
    /// `cos(frequency·x + phase)` for each frequency, where `x = z[arguments]`.
    Fourier {
        /// Where `x` is.
        arguments: Vec<usize>,
        /// One per feature.
        frequencies: Vec<Vec<f64>>,
        /// One per feature.
        phases: Vec<f64>,
    },
    /// The outputs of a neural network of `z[arguments]`, with tanh after each layer but the last.
    Network {
        /// Where its inputs are.
        arguments: Vec<usize>,
        /// Each layer has a row per output: its bias, and then its weight for each input.
        layers: Vec<Vec<Vec<f64>>>,
    },
    /// A user's [`Features`](crate::Features), which must be supplied again on loading.
    Function {
        /// The name of the code.
        name: String,
        /// The variables that it reads.
        arguments: Vec<usize>,
        /// The names of its features.
        features: Vec<String>,
        /// What the code gave when the dictionary was built.
        probes: Vec<Probe>,
    },
}

/// One recorded evaluation of a user's function, by which other code of the same name is told apart.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Probe {
    /// The physical arguments.
    pub arguments: Vec<f64>,
    /// The features there.
    pub features: Vec<f64>,
}

impl Term {
    /// How many features it has.
    #[inline]
    pub fn size(&self) -> usize {
        match self {
            Self::Products(pairs) => pairs.len(),
            Self::Harmonics { order, .. } => order.saturating_sub(1).saturating_mul(2),
            Self::Waves { order, .. } => order.saturating_mul(2),
            Self::Radial { centres, .. } => centres.len(),
            Self::Fourier { phases, .. } => phases.len(),
            Self::Network { layers, .. } => layers.last().map_or(0, Vec::len),
            Self::Function { features, .. } => features.len(),
        }
    }

    /// About how many multiplications it takes.
    pub(crate) fn cost(&self) -> usize {
        /// What an exponential, a cosine or a tanh is worth.
        const ELEMENTARY: usize = 32;
        match self {
            Self::Products(_) | Self::Harmonics { .. } | Self::Waves { .. } => 2 * self.size(),
            Self::Radial { arguments, .. }
            | Self::Fourier { arguments, .. }
            | Self::Function { arguments, .. } => self.size() * (arguments.len() + ELEMENTARY),
            Self::Network { layers, .. } => {
                layers.iter().flatten().map(|row| row.len() + ELEMENTARY).sum()
            }
        }
    }

    /// How many weights it has once its arguments are spread over `z`.
    pub(crate) fn spread_len(&self) -> usize {
        let (arguments, rows) = match self {
            Self::Radial { arguments, .. } | Self::Fourier { arguments, .. } => {
                (arguments, self.size())
            }
            Self::Network { arguments, layers } => (arguments, layers.first().map_or(0, Vec::len)),
            _ => return 0,
        };
        rows.saturating_mul(arguments.iter().max().map_or(1, |last| last.saturating_add(2)))
    }

    /// Whether its indices and lengths make sense where it starts, after `variables` variables.
    pub(crate) fn is_consistent(&self, variables: usize, start: usize) -> bool {
        let known = |arguments: &[usize]| arguments.iter().all(|&entry| entry < start);
        let table = |rows: &[Vec<f64>], len| {
            rows.iter().all(|row| row.len() == len && row.iter().all(|value| value.is_finite()))
        };
        match self {
            Self::Products(pairs) => pairs.iter().zip(start..).all(|(&[a, b], at)| a.max(b) < at),
            Self::Harmonics { sine, .. } => sine.saturating_add(1) < variables,
            Self::Waves { argument, .. } => *argument < variables,
            Self::Radial { arguments, widths, centres } => {
                let sized = widths.len() == arguments.len() && table(centres, arguments.len());
                known(arguments) && sized && widths.iter().all(|width| width.is_normal())
            }
            Self::Fourier { arguments, frequencies, phases } => {
                let sized =
                    phases.len() == frequencies.len() && table(frequencies, arguments.len());
                known(arguments) && sized && phases.iter().all(|phase| phase.is_finite())
            }
            Self::Network { arguments, layers } => {
                let inputs = std::iter::once(arguments.len()).chain(layers.iter().map(Vec::len));
                let sized = layers.iter().zip(inputs).all(|(layer, len)| table(layer, 1 + len));
                known(arguments) && sized && !layers.is_empty() && !layers.iter().any(Vec::is_empty)
            }
            Self::Function { arguments, features, probes, .. } => {
                let fits = |p: &Probe| {
                    (p.arguments.len(), p.features.len()) == (arguments.len(), features.len())
                };
                arguments.iter().all(|&entry| entry < variables) && probes.iter().all(fits)
            }
        }
    }
}
