//! A small neural network as features: its forward pass and its derivative.

use klift_core::{BilinearMap, Matrix, Real};

use crate::kernel::affine_map;
use crate::{LayerUse, Term};

/// A [`Term::Network`] made ready to run. The first layer reads `z` itself.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Network {
    layers: Vec<BilinearMap>,
}

impl Network {
    /// Prepares consistent `layers`, of which there is at least one.
    pub(crate) fn new(arguments: &[usize], layers: &[Vec<Vec<f64>>]) -> Self {
        let first =
            affine_map(arguments, layers[0].iter().map(|row| (row[0], row[1..].iter().copied())));
        let later = layers[1..].iter().map(|rows| BilinearMap::new(Matrix::from_rows(rows), 0));
        Self { layers: std::iter::once(first).chain(later).collect() }
    }

    pub(crate) fn depth(&self) -> usize {
        self.layers.len()
    }

    /// The outputs of all layers but the last, counted together.
    pub(crate) fn hidden_len(&self) -> usize {
        self.layers[1..].iter().map(BilinearMap::vector_len).sum()
    }

    #[inline(always)]
    pub(crate) fn evaluate<R: Real>(&self, z: &[R], hidden: &mut [R], out: &mut [R]) {
        self.layers[self.depth() - 1].apply(&[], self.activate(z, hidden), out);
    }

    /// Writes each hidden layer's outputs in turn, and returns what the last layer reads.
    #[inline(always)]
    fn activate<'a, R: Real>(&self, z: &'a [R], mut hidden: &'a mut [R]) -> &'a [R] {
        let mut inputs = z;
        for layer in &self.layers[..self.depth() - 1] {
            let (outputs, rest) = hidden.split_at_mut(layer.weights().rows());
            layer.apply(&[], inputs, outputs);
            for output in outputs.iter_mut() {
                *output = output.tanh();
            }
            (inputs, hidden) = (outputs, rest);
        }
        inputs
    }

    /// Takes the gradient `adjoint` with respect to the outputs, shows each layer's use to `visit`,
    /// and returns the gradient with respect to the head of `z`. Its layers count from `first`.
    ///
    /// `scratch` has room for the hidden outputs twice, and for `z`.
    #[inline(always)]
    pub(crate) fn pull_back<'a, R: Real>(
        &self,
        z: &[R],
        adjoint: &'a [R],
        scratch: &'a mut [R],
        first: usize,
        visit: &mut dyn FnMut(LayerUse<R>),
    ) -> &'a [R] {
        let (hidden, mut free) = scratch.split_at_mut(self.hidden_len());
        self.activate(z, hidden);
        let (mut hidden, mut adjoint) = (&*hidden, adjoint);
        for (index, layer) in self.layers.iter().enumerate().rev() {
            let (earlier, inputs) = match index {
                0 => (hidden, z),
                _ => hidden.split_at(hidden.len() - layer.vector_len()),
            };
            visit(LayerUse { layer: first + index, inputs, adjoint });
            let (pulled, rest) = free.split_at_mut(layer.vector_len());
            layer.pull_back(&[], adjoint, pulled);
            if index > 0 {
                for (pulled, tanh) in pulled.iter_mut().zip(inputs) {
                    *pulled -= *pulled * tanh.square();
                }
            }
            (hidden, adjoint, free) = (earlier, pulled, rest);
        }
        adjoint
    }
}

/// The rows of every layer of a term. Only a network has any.
pub(crate) fn rows_mut(term: &mut Term) -> impl Iterator<Item = &mut Vec<f64>> {
    let layers = if let Term::Network { layers, .. } = term { &mut layers[..] } else { &mut [] };
    layers.iter_mut().flatten()
}
