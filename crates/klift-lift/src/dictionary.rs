//! A basis with features on top.

use klift_core::{Matrix, Real};

use crate::kernel::Kernel;
use crate::{Basis, Error, Function, Spec, Term, build, names, network};

/// The greatest length of a lifted vector.
pub const MAX_LIFTED_SIZE: usize = 20_000;

/// The most weights by which features may read `z`. A small file could otherwise ask for gigabytes.
const MAX_SPREAD_WEIGHTS: usize = 20_000_000;

/// The lift from a window to `z`: the variables of a [`Basis`], and then features of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Dictionary {
    basis: Basis,
    terms: Vec<Term>,
    pub(crate) kernels: Vec<Kernel>,
    size: usize,
}

impl Dictionary {
    /// Realises `spec` on `basis`.
    ///
    /// `windows` holds a typical window in each row, as from [`sample_windows`](crate::sample_windows).
    /// Radial features need it, random Fourier features take their spread from it, and otherwise it
    /// may be empty. `seed` makes their random choices.
    pub fn new(basis: Basis, spec: &Spec, windows: &Matrix, seed: u64) -> Result<Self, Error> {
        let (terms, functions) = build::realise(&basis, spec, windows, seed)?;
        Self::from_terms(basis, terms, &functions)
    }

    /// The variables of `basis`, with no features.
    pub fn plain(basis: Basis) -> Self {
        Self { size: basis.variables().len(), basis, terms: Vec::new(), kernels: Vec::new() }
    }

    /// Checks and assembles realised terms. `functions` supplies the user's code that they name.
    pub fn from_terms(
        basis: Basis,
        terms: Vec<Term>,
        functions: &[Function],
    ) -> Result<Self, Error> {
        let variables = basis.variables().len();
        let size = terms.iter().map(Term::size).fold(variables, usize::saturating_add);
        if size > MAX_LIFTED_SIZE {
            return Err(Error::TooLarge { size, variables });
        }
        if terms.iter().map(Term::spread_len).fold(0, usize::saturating_add) > MAX_SPREAD_WEIGHTS {
            let why =
                format!("needs over {MAX_SPREAD_WEIGHTS} weights; use fewer features or delays");
            return Err(klift_core::Error::invalid("the dictionary", why).into());
        }
        let (mut kernels, mut start) = (Vec::new(), variables);
        for (index, term) in terms.iter().enumerate() {
            if !term.is_consistent(variables, start) {
                let what = format!("term {} of the dictionary", index + 1);
                return Err(klift_core::Error::invalid(
                    what,
                    "has a wrong index, length or number",
                )
                .into());
            }
            kernels.push(Kernel::new(term, &basis, functions)?);
            start += term.size();
        }
        Ok(Self { basis, terms, kernels, size })
    }

    /// This dictionary with each network's weights replaced by the next of `weights`, in the order
    /// that its [`Term`] lists them.
    pub fn with_network_weights(&self, weights: &[f64]) -> Result<Self, Error> {
        let mut terms = self.terms.clone();
        let slots: Vec<&mut Vec<f64>> = terms.iter_mut().flat_map(network::rows_mut).collect();
        let len = slots.iter().map(|row| row.len()).sum();
        klift_core::Error::check_size("network weights", len, weights.len())?;
        slots.into_iter().flatten().zip(weights).for_each(|(slot, &weight)| *slot = weight);
        let function = |kernel: &Kernel| match kernel {
            Kernel::Function { function, .. } => Some(function.clone()),
            _ => None,
        };
        let functions: Vec<Function> = self.kernels.iter().filter_map(function).collect();
        Self::from_terms(self.basis.clone(), terms, &functions)
    }

    /// The basis, whose variables lead `z`.
    #[inline]
    pub fn basis(&self) -> &Basis {
        &self.basis
    }

    /// The realised features, which follow the variables.
    #[inline]
    pub fn terms(&self) -> &[Term] {
        &self.terms
    }

    /// The length of `z`.
    #[inline]
    pub fn size(&self) -> usize {
        self.size
    }

    /// The length of the `scratch` that lifting needs.
    pub fn scratch_len(&self) -> usize {
        self.kernels.iter().map(Kernel::scratch_len).max().unwrap_or(0)
    }

    /// About how many multiplications the features take, for budgets of work.
    pub fn cost(&self) -> usize {
        self.terms.iter().map(Term::cost).sum()
    }

    /// The lifted vector of a window.
    pub fn lift(&self, window: &[f64]) -> Vec<f64> {
        let mut z = vec![0.0; self.size];
        self.lift_into(window, &mut z, &mut vec![0.0; self.scratch_len()]);
        z
    }

    /// Writes the lifted vector of a window, without allocating.
    pub fn lift_into(&self, window: &[f64], z: &mut [f64], scratch: &mut [f64]) {
        self.basis.encode(window, z);
        self.complete(z, scratch);
    }

    /// Writes the features of `z` from its variables, without allocating.
    #[inline(always)]
    pub fn complete<R: Real>(&self, z: &mut [R], scratch: &mut [R]) {
        let mut start = self.basis.variables().len();
        for (kernel, term) in self.kernels.iter().zip(&self.terms) {
            let end = start + term.size();
            kernel.evaluate(&mut z[..end], start, scratch);
            start = end;
        }
    }

    /// The name of each entry of `z`. A signal's name stands for its scaled value.
    pub fn names(&self) -> Vec<String> {
        names::of(&self.basis, &self.terms)
    }
}
