//! The Jacobian of a system at a point, and what it leaves out.

use super::Scales;
use super::derivative::Differentiator;
use crate::dense::dot;
use crate::{Error, Matrix, Predictor, Signals, System, Task};

/// A system near one point `(w*, u*, d*)` of its [window](Signals), inputs and disturbances:
///
/// `w⁺ − w* = A·(w − w*) + B·(u − u*) + E·(d − d*) + [drift + remainder(w, u, d); 0]`
///
/// The first rows predict the state, and the rest shift the delays (exactly so, if `w*` is at rest).
/// Angles are differenced the short way. The drift vanishes at a steady state, and the remainder is
/// of second order. On smooth systems the entries are right to about `1e-10` of their scale.
pub struct LocalModel {
    signals: Signals,
    predictor: Box<dyn Predictor>,
    differentiator: Differentiator,
    /// The window, and then the drive.
    point: Vec<f64>,
    /// The scale of each entry of the point.
    scales: Vec<f64>,
    /// The state and the slot of every angle in the window.
    angle_slots: Vec<(usize, usize)>,
    a: Matrix,
    b: Matrix,
    e: Matrix,
    drift: Vec<f64>,
    /// Working memory, as long as the point.
    moved: Vec<f64>,
    /// Working memory, as long as the state.
    column: Vec<f64>,
}

impl LocalModel {
    /// Allocates for `system`, whose `task` tells the size of each signal. The model means nothing
    /// until [`linearise`](Self::linearise) is called.
    pub fn new(system: &dyn System, task: &Task) -> Result<Self, Error> {
        let (signals, delays) = (system.describe(), system.delays());
        task.validate(&signals)?;
        let Scales { states, drives, .. } = Scales::new(system, task);
        let window_len = signals.window_len(delays);
        let mut scales = vec![0.0; window_len];
        signals.fill_window(&mut scales, &states, &drives);
        scales.extend(drives);
        let slots = (0..=delays).flat_map(|lag| signals.state_slots(lag).enumerate());
        let mut model = Self {
            predictor: system.predictor(),
            differentiator: Differentiator::new(&signals.states, &states),
            point: vec![0.0; scales.len()],
            angle_slots: slots.filter(|&(state, _)| signals.states[state].angle).collect(),
            a: Matrix::zeros(window_len, window_len),
            b: Matrix::zeros(window_len, signals.inputs.len()),
            e: Matrix::zeros(window_len, signals.disturbances.len()),
            drift: vec![0.0; states.len()],
            moved: vec![0.0; scales.len()],
            column: states,
            scales,
            signals,
        };
        model.write_shifts();
        Ok(model)
    }

    /// Moves the model to this point, with 4 to about 12 predictions per entry of it, and no
    /// allocation. Returns whether the model is finite there.
    #[must_use]
    pub fn linearise(&mut self, window: &[f64], drive: &[f64]) -> bool {
        let (window_point, drive_point) = self.point.split_at_mut(self.a.rows());
        window_point.copy_from_slice(window);
        drive_point.copy_from_slice(drive);
        self.predictor.predict(window, drive, &mut self.drift);
        for (index, state) in self.signals.states.iter().enumerate() {
            self.drift[index] = state.difference(self.drift[index], window[index]);
        }
        for entry in 0..self.point.len() {
            self.moved.copy_from_slice(&self.point);
            let predict = |value: f64, next: &mut [f64]| {
                self.moved[entry] = value;
                let (window, drive) = self.moved.split_at(window.len());
                self.predictor.predict(window, drive, next);
            };
            let (point, scale) = (self.point[entry], self.scales[entry]);
            self.differentiator.differentiate(predict, point, scale, &mut self.column);
            for row in 0..self.column.len() {
                *self.entry(row, entry) = self.column[row];
            }
        }
        [&self.a, &self.b, &self.e].into_iter().all(Matrix::is_finite)
            && self.drift.iter().all(|drift| drift.is_finite())
    }

    /// `A`: the next window by the window.
    pub fn a(&self) -> &Matrix {
        &self.a
    }

    /// `B`: the next window by the inputs.
    pub fn b(&self) -> &Matrix {
        &self.b
    }

    /// `E`: the next window by the disturbances.
    pub fn e(&self) -> &Matrix {
        &self.e
    }

    /// How far each state moves in one tick from the point itself.
    pub fn drift(&self) -> &[f64] {
        &self.drift
    }

    /// Writes `w − w*`, with angles the short way round.
    pub fn deviation(&self, window: &[f64], deviation: &mut [f64]) {
        for ((deviation, value), point) in deviation.iter_mut().zip(window).zip(&self.point) {
            *deviation = value - point;
        }
        for &(state, slot) in &self.angle_slots {
            deviation[slot] = self.signals.states[state].difference(window[slot], self.point[slot]);
        }
    }

    /// Writes, for each state, the system's prediction minus that of the drift and the Jacobians.
    pub fn remainder(&mut self, window: &[f64], drive: &[f64], remainder: &mut [f64]) {
        let mut moved = std::mem::take(&mut self.moved);
        let (window_change, drive_change) = moved.split_at_mut(window.len());
        self.deviation(window, window_change);
        for (index, change) in drive_change.iter_mut().enumerate() {
            *change = drive[index] - self.point[window.len() + index];
        }
        let (input_change, disturbance_change) = drive_change.split_at(self.b.cols());
        self.predictor.predict(window, drive, remainder);
        for (row, state) in self.signals.states.iter().enumerate() {
            let linear = self.drift[row]
                + dot(self.a.row(row), window_change)
                + dot(self.b.row(row), input_change)
                + dot(self.e.row(row), disturbance_change);
            remainder[row] = state.difference(remainder[row] - self.point[row], linear);
        }
        self.moved = moved;
    }

    /// An entry of `[A B E]`.
    fn entry(&mut self, row: usize, col: usize) -> &mut f64 {
        let (window_len, inputs) = (self.a.cols(), self.b.cols());
        match col.checked_sub(window_len) {
            None => &mut self.a[(row, col)],
            Some(input) if input < inputs => &mut self.b[(row, input)],
            Some(drive) => &mut self.e[(row, drive - inputs)],
        }
    }

    /// Finds where each delayed slot comes from, by shifting a window of column numbers.
    fn write_shifts(&mut self) {
        let mut sources: Vec<f64> = (0..self.point.len()).map(|col| col as f64).collect();
        let (window, drive) = sources.split_at_mut(self.a.rows());
        self.signals.shift_window(window, drive, &self.drift);
        for (row, &source) in window.iter().enumerate().skip(self.drift.len()) {
            *self.entry(row, source as usize) = 1.0;
        }
    }
}
