//! Units in which a problem's entries are of like size, so that norms and tolerances mean something.

use klift_core::dense::dot;

use crate::{Matrix, Problem};

/// Balancing settles in a few sweeps, except on reducible systems, where it need not end.
const MAX_SWEEPS: usize = 32;

/// A problem in other units. They are powers of two, so the change is exact.
pub(crate) struct Balanced {
    pub(crate) problem: Problem,
    /// Each new unit of state, in the old one.
    states: Vec<f64>,
    inputs: Vec<f64>,
}

impl Balanced {
    /// Gives each input a cost near 1, and each state about as much influence as it is open to.
    pub(crate) fn new(original: &Problem) -> Self {
        let Problem { a, b, q, r, s } = original;
        let weights: Vec<f64> = (0..a.rows()).map(|state| q[(state, state)].abs()).collect();
        let input_unit = |input: usize| {
            let effects = b.column(input).zip(&weights).map(|(b, weight)| b * b * weight);
            power_of_two((r[(input, input)].abs() + effects.sum::<f64>()).sqrt().recip())
        };
        let inputs: Vec<f64> = (0..b.cols()).map(input_unit).collect();
        let reach = |row: &[f64]| row.iter().zip(&inputs).map(|(b, unit)| (b * unit).powi(2)).sum();
        let states = state_units(a, &b.iter_rows().map(reach).collect::<Vec<_>>(), &weights);
        let per_state = reciprocals(&states);
        let mut problem = Problem {
            a: scaled(a, &per_state, &states),
            b: scaled(b, &per_state, &inputs),
            q: scaled(q, &states, &states),
            r: scaled(r, &inputs, &inputs),
            s: s.as_ref().map(|s| scaled(s, &states, &inputs)),
        };
        problem.q.symmetrise();
        problem.r.symmetrise();
        Self { problem, states, inputs }
    }

    /// A quadratic form on the state, in the original units.
    pub(crate) fn restore_form(&self, form: &Matrix) -> Matrix {
        let per_state = reciprocals(&self.states);
        scaled(form, &per_state, &per_state)
    }

    /// A gain, in the original units.
    pub(crate) fn restore_gain(&self, gain: &Matrix) -> Matrix {
        scaled(gain, &self.inputs, &reciprocals(&self.states))
    }
}

/// Osborne's iteration on `[A B; √Q 0]`, given the squared rows of `B` and the diagonal of `Q`.
fn state_units(a: &Matrix, reaches: &[f64], weights: &[f64]) -> Vec<f64> {
    let size = a.rows();
    let square = |row, col| if row == col { 0.0 } else { a[(row, col)] * a[(row, col)] };
    let rows = Matrix::from_fn(size, size, square);
    let cols = rows.transpose();
    let (mut squares, mut per_square) = (vec![1.0; size], vec![1.0; size]);
    for _ in 0..MAX_SWEEPS {
        let mut settled = true;
        for state in 0..size {
            let inward = (dot(rows.row(state), &squares) + reaches[state]) / squares[state];
            let outward = (dot(cols.row(state), &per_square) + weights[state]) * squares[state];
            // A state that is only driven, or only drives, has its one side brought to 1.
            let factor = power_of_two(match (inward, outward) {
                (0.0, _) => outward.sqrt().recip(),
                (_, 0.0) => inward.sqrt(),
                _ => (inward / outward).sqrt().sqrt(),
            });
            squares[state] *= factor * factor;
            per_square[state] = squares[state].recip();
            settled &= factor == 1.0;
        }
        if settled {
            break;
        }
    }
    squares.into_iter().map(f64::sqrt).collect()
}

/// The nearest power of two, or 1 if there is none.
fn power_of_two(value: f64) -> f64 {
    if value.is_normal() { value.log2().round().exp2() } else { 1.0 }
}

fn reciprocals(values: &[f64]) -> Vec<f64> {
    values.iter().map(|value| value.recip()).collect()
}

fn scaled(matrix: &Matrix, rows: &[f64], cols: &[f64]) -> Matrix {
    Matrix::from_fn(rows.len(), cols.len(), |row, col| matrix[(row, col)] * rows[row] * cols[col])
}
