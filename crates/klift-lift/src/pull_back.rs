//! The derivative of the features, in reverse. An *adjoint* is the gradient of some loss with
//! respect to the vector that it is named after.

use std::ops::Range;

use klift_core::Real;
use klift_core::lanes::{add, vectorize};

use crate::kernel::Kernel;
use crate::motion::add_angles;
use crate::{Dictionary, Function, Scale};

/// The central difference's step for a user's function, in scaled units. It suits `f32`.
const DIFFERENCE_STEP: f64 = 4e-3;

/// One use of a network's layer. The gradient of its weights is `adjoint·[1; inputs]ᵀ`.
#[derive(Clone, Copy, Debug)]
pub struct LayerUse<'a, R> {
    /// Which layer, counting through all of the dictionary's networks.
    pub layer: usize,
    /// What it read. For a network's first layer this is `z`, of which it takes its arguments.
    pub inputs: &'a [R],
    /// The gradient with respect to its outputs, before their tanh.
    pub adjoint: &'a [R],
}

impl Dictionary {
    /// The length of the `scratch` that [`pull_back`](Self::pull_back) needs.
    pub fn pull_back_len(&self) -> usize {
        2 * (self.size() + self.scratch_len())
    }

    /// The derivative of [`complete`](Self::complete) at the lifted vector `z`, in reverse.
    ///
    /// `adjoint` comes as a gradient with respect to all of `z`. It leaves as the gradient with
    /// respect to the variables, with 0 for each feature. A user's function is differenced.
    pub fn pull_back<R: Real>(
        &self,
        z: &[R],
        adjoint: &mut [R],
        scratch: &mut [R],
        visit: &mut dyn FnMut(LayerUse<R>),
    ) {
        let mut end = self.size();
        let mut layer: usize = self.kernels.iter().map(Kernel::layers).sum();
        vectorize(
            #[inline(always)]
            |_| {
                for (kernel, term) in self.kernels.iter().zip(self.terms()).rev() {
                    let features = end - term.size()..end;
                    (end, layer) = (features.start, layer - kernel.layers());
                    kernel.pull_back(z, features, adjoint, scratch, layer, visit);
                }
            },
        );
        adjoint[end..self.size()].fill(R::constant(0.0));
    }
}

impl Kernel {
    fn layers(&self) -> usize {
        if let Self::Network(network) = self { network.depth() } else { 0 }
    }

    /// Adds to the adjoint of what the kernel reads, from that of its `features`, which it may spoil.
    #[inline(always)]
    fn pull_back<R: Real>(
        &self,
        z: &[R],
        features: Range<usize>,
        adjoint: &mut [R],
        scratch: &mut [R],
        first_layer: usize,
        visit: &mut dyn FnMut(LayerUse<R>),
    ) {
        let (known, out) = z[..features.end].split_at(features.start);
        let (by_known, by_out) = adjoint[..features.end].split_at_mut(features.start);
        match self {
            Self::Products(pairs) => {
                for (&[a, b], at) in pairs.iter().zip(features).rev() {
                    let by_product = adjoint[at];
                    adjoint[a] += by_product * z[b];
                    adjoint[b] += by_product * z[a];
                }
            }
            // With w = cos θ + i sin θ the features are the powers wᵏ, whose slopes are k·wᵏ⁻¹.
            &Self::Harmonics { sine } => {
                let mut lower = (known[sine], known[sine + 1]);
                for ((pair, by), k) in pairs(out).zip(pairs(by_out)).zip(2..) {
                    let (by_sin, by_cos) = add_angles((by[0], by[1]), (-lower.0, lower.1));
                    add(&mut by_known[sine..], &[by_sin * f64::from(k), by_cos * f64::from(k)]);
                    lower = (pair[0], pair[1]);
                }
            }
            &Self::Waves { argument } => {
                for ((pair, by), k) in pairs(out).zip(pairs(by_out)).zip(1..) {
                    by_known[argument] += (by[0] * pair[1] - by[1] * pair[0]) * f64::from(k);
                }
            }
            Self::Radial { affine, squares } => {
                let mut by_shared = R::constant(0.0);
                for (by_exponent, &feature) in by_out.iter_mut().zip(out) {
                    *by_exponent *= feature;
                    by_shared -= *by_exponent;
                }
                affine.pull_back(&[], by_out, scratch);
                add(by_known, &scratch[..affine.vector_len()]);
                for &(entry, precision) in squares {
                    by_known[entry] += by_shared * known[entry] * (2.0 * precision);
                }
            }
            Self::Fourier { affine } => {
                affine.apply(&[], known, &mut scratch[..out.len()]);
                for (by_phase, phase) in by_out.iter_mut().zip(&*scratch) {
                    *by_phase *= -phase.sin();
                }
                affine.pull_back(&[], by_out, scratch);
                add(by_known, &scratch[..affine.vector_len()]);
            }
            Self::Network(network) => {
                add(by_known, network.pull_back(known, by_out, scratch, first_layer, visit));
            }
            Self::Function { function, arguments } => {
                difference(function, arguments, known, by_out, by_known, scratch);
            }
        }
    }
}

/// Adds to `by_known` the slopes of a user's features along its `arguments`, weighted by `by_features`.
fn difference<R: Real>(
    function: &Function,
    arguments: &[(usize, Scale)],
    known: &[R],
    by_features: &[R],
    by_known: &mut [R],
    scratch: &mut [R],
) {
    let (physical, features) = scratch.split_at_mut(arguments.len());
    let features = &mut features[..by_features.len()];
    for (moved, &(entry, _)) in arguments.iter().enumerate() {
        for step in [DIFFERENCE_STEP, -DIFFERENCE_STEP] {
            for (index, &(entry, scale)) in arguments.iter().enumerate() {
                physical[index] =
                    scale.undo(known[entry] + if index == moved { step } else { 0.0 });
            }
            function.evaluate(physical, features);
            for (&feature, &by_feature) in features.iter().zip(by_features) {
                by_known[entry] += feature * by_feature * (0.5 / step);
            }
        }
    }
}

/// Each sine with its cosine.
#[inline(always)]
fn pairs<R>(features: &[R]) -> impl Iterator<Item = &[R; 2]> {
    features.as_chunks().0.iter()
}
