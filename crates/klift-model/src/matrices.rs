//! A lifted model as the matrices of its paper.

use klift_core::{Matrix, Signals};
use klift_lift::{Basis, Dictionary, Source};

use crate::{Error, Form, InputLift, Model, Parts};

/// The matrices of `z⁺ = A z + B φ + Σ φᵢ Bᵢ z + c`, with the shift of the delays written in.
///
/// `z` is the dictionary's lifted vector followed by the invariant states, which no column reads
/// but their own. `φ` is the [input lift](InputLift) of the scaled drive.
#[derive(Clone, Debug, PartialEq)]
pub struct LiftedMatrices {
    /// `A`.
    pub a: Matrix,
    /// `B`, with a column for each entry of `φ`.
    pub b: Matrix,
    /// Each `Bᵢ`; none for a linear model.
    pub couplings: Vec<Matrix>,
    /// `c`.
    pub constant: Vec<f64>,
}

impl Model {
    /// The model `x⁺ = A x + B v + Σ vᵢ Bᵢ x` on plain states in physical units. With no
    /// `couplings` it is linear; otherwise there is one for each input and disturbance.
    pub fn from_matrices(
        signals: Signals,
        a: &Matrix,
        b: &Matrix,
        couplings: &[Matrix],
    ) -> Result<Self, Error> {
        let (states, drives) = (signals.states.len(), signals.drive_len());
        if signals.states.iter().any(|state| state.angle || state.invariant) {
            let why = "has plain states only, with no angle or invariant state";
            return Err(klift_core::Error::invalid("a model from matrices", why).into());
        }
        let shapes = [("A", a, states), ("B", b, drives)].into_iter();
        for (name, matrix, cols) in
            shapes.chain(couplings.iter().map(|b| ("a coupling", b, states)))
        {
            klift_core::Error::check_size(&format!("rows of {name}"), states, matrix.rows())?;
            klift_core::Error::check_size(&format!("columns of {name}"), cols, matrix.cols())?;
        }
        if !couplings.is_empty() {
            klift_core::Error::check_size("couplings", drives, couplings.len())?;
        }
        let weights = Matrix::from_fn(states, (1 + drives) * (1 + states), |row, col| {
            match ((col / (1 + states)).checked_sub(1), (col % (1 + states)).checked_sub(1)) {
                (None, None) => 0.0,
                (None, Some(state)) => a[(row, state)] - f64::from(row == state),
                (Some(drive), None) => b[(row, drive)],
                (Some(drive), Some(state)) => couplings.get(drive).map_or(0.0, |b| b[(row, state)]),
            }
        });
        Self::new(Parts {
            dictionary: Dictionary::plain(Basis::unscaled(signals)?),
            lift: "none".to_owned(),
            form: if couplings.is_empty() { Form::Linear } else { Form::Bilinear },
            input_lift: InputLift::None,
            weights,
            saturation: None,
            logged: None,
        })
    }

    /// The length of the `z` of [`LiftedMatrices`], which the papers call N.
    pub fn lifted_size(&self) -> usize {
        self.sizes.lifted + self.invariant_states().count()
    }

    /// The `z` of [`LiftedMatrices`] at a window.
    pub fn lift(&self, window: &[f64]) -> Vec<f64> {
        let mut z = vec![0.0; self.lifted_size()];
        self.lift_into(window, &mut z, &mut vec![0.0; self.dictionary().scratch_len()]);
        z
    }

    /// Writes the same `z` without allocating, given the dictionary's `scratch`.
    pub fn lift_into(&self, window: &[f64], z: &mut [f64], scratch: &mut [f64]) {
        let (lifted, invariant) = z.split_at_mut(self.sizes.lifted);
        self.dictionary().lift_into(window, lifted, scratch);
        for (entry, state) in invariant.iter_mut().zip(self.invariant_states()) {
            *entry = self.dictionary().basis().scale(Source::Change(state)).apply(window[state]);
        }
    }

    /// The matrices of a linear or bilinear model. A relifted model has none.
    pub fn lifted_matrices(&self) -> Option<LiftedMatrices> {
        if !self.form().is_lifted() {
            return None;
        }
        let (size, width, factors) =
            (self.lifted_size(), 1 + self.sizes.lifted, self.sizes.factors);
        let Routes { mut a, mut b, weight_rows } = self.routes();
        let weight = |row: usize, block: usize, col: usize| match weight_rows[row] {
            Some(source) if col < width => self.parts().weights[(source, block * width + col)],
            _ => 0.0,
        };
        for row in 0..size {
            (0..size).for_each(|col| a[(row, col)] += weight(row, 0, 1 + col));
            (0..factors).for_each(|factor| b[(row, factor)] += weight(row, 1 + factor, 0));
        }
        let coupling = |block| Matrix::from_fn(size, size, |row, col| weight(row, block, 1 + col));
        let coupled = if self.form() == Form::Linear { 0 } else { factors };
        Some(LiftedMatrices {
            a,
            b,
            couplings: (1..=coupled).map(coupling).collect(),
            constant: (0..size).map(|row| weight(row, 0, 0)).collect(),
        })
    }

    pub(crate) fn invariant_states(&self) -> impl Iterator<Item = usize> {
        let states = &self.signals().states;
        (0..states.len()).filter(|&state| states[state].invariant)
    }

    fn routes(&self) -> Routes {
        let (basis, sizes, size) = (self.dictionary().basis(), self.sizes, self.lifted_size());
        let (variables, increments) = (basis.variables(), basis.increments());
        let increment = |source| increments.iter().position(|&other| other == source);
        let (mut a, mut b) = (Matrix::zeros(size, size), Matrix::zeros(size, sizes.factors));
        let mut weight_rows = vec![None; size];
        for (row, variable) in variables.iter().enumerate() {
            let newer = variables[..row].iter().rposition(|other| other.source == variable.source);
            match (newer, variable.source) {
                (Some(newer), _) => a[(row, newer)] = 1.0,
                (None, Source::Drive(drive)) => b[(row, drive)] = 1.0,
                (None, source) => {
                    a[(row, row)] = f64::from(variable.lag == 0);
                    weight_rows[row] = increment(source);
                }
            }
        }
        let invariant = self.invariant_states().map(|state| increment(Source::Change(state)));
        for (row, source) in
            (sizes.variables..).zip((sizes.increments..sizes.rows).map(Some).chain(invariant))
        {
            (a[(row, row)], weight_rows[row]) = (1.0, source);
        }
        Routes { a, b, weight_rows }
    }
}

/// What a step does besides applying `W`: what it carries over and shifts.
struct Routes {
    a: Matrix,
    b: Matrix,
    /// For each entry of `z`, the row of `W` that is added to it.
    weight_rows: Vec<Option<usize>>,
}
