//! Random machines, with models of them and tasks for them.

use klift_core::{Episode, Matrix, Signals};
use klift_fit::{Edge, Structure, least_squares};
use klift_model::{Form, InputLift, Model};
use rand::RngExt;

use super::{Random, pick};

const DT: f64 = 0.1;

/// `x⁺ = A·x + B·v + bend·sin(x)·v₀` in its own units. Its sensors have others, and offsets.
pub(super) struct Machine {
    pub(super) signals: Signals,
    a: Matrix,
    b: Matrix,
    bend: f64,
    /// The unit and the offset of each state, and then of each drive.
    units: Vec<(f64, f64)>,
}

impl Machine {
    /// Stable, marginal or unstable, and for half of the seeds badly scaled.
    pub(super) fn new(random: &mut Random) -> Self {
        let (states, inputs) = (random.random_range(1..=3), random.random_range(1..=2));
        let names = |letter: char, count| (0..count).map(move |index| format!("{letter}{index}"));
        let mut signals = Signals::new(names('x', states), names('u', inputs), DT)
            .with_disturbances(names('d', random.random_range(0..=1)));
        let pole = pick(random, &[0.0, 0.6, 0.98, 1.0, 1.05, 1.3]);
        let mut a = Matrix::from_fn(states, states, |_, _| random.random_range(-0.1..0.1));
        a.add_diagonal(pole);
        let b = Matrix::from_fn(states, signals.drive_len(), |_, _| random.random_range(-0.5..0.5));
        let decades = pick(random, &[0.0, 6.0]);
        let unit = |_| {
            let unit = 10_f64.powf(random.random_range(-decades..=decades));
            (unit, unit * pick(random, &[0.0, 0.0, 300.0]))
        };
        let mut units: Vec<_> = (0..states + signals.drive_len()).map(unit).collect();
        if random.random_bool(0.2) {
            (signals.states[0].angle, units[0]) = (true, (1.0, 0.0));
        }
        if random.random_bool(0.2) {
            signals.states[0].invariant = true;
            (0..states).for_each(|row| a[(row, 0)] = f64::from(row == 0));
        }
        Self { signals, a, b, bend: pick(random, &[0.0, 0.05]), units }
    }

    /// A value in the machine's own units, as the signal at this position shows it.
    pub(super) fn shown(&self, signal: usize, value: f64) -> f64 {
        self.units[signal].0 * value + self.units[signal].1
    }

    /// Moves the measured `state` on under the measured `drive`.
    pub(super) fn step(&self, state: &mut [f64], drive: &[f64]) {
        let own = |(value, (unit, offset)): (&f64, &(f64, f64))| (value - offset) / unit;
        let own: Vec<f64> = state.iter().chain(drive).zip(&self.units).map(own).collect();
        let (x, v) = own.split_at(state.len());
        self.a.apply(x, state);
        self.b.add_applied(1.0, v, state);
        for (index, next) in state.iter_mut().enumerate() {
            *next = self.shown(index, *next + self.bend * x[x.len() - 1].sin() * v[0]);
        }
    }

    /// Random values for these signals, within the usual range.
    pub(super) fn draw(&self, signals: std::ops::Range<usize>, random: &mut Random) -> Vec<f64> {
        signals.map(|signal| self.shown(signal, random.random_range(-1.0..1.0))).collect()
    }

    /// A model of this form and a random shape, fitted to short runs under random drives.
    pub(super) fn model(&self, form: Form, random: &mut Random) -> Model {
        let (states, drives) = (self.signals.states.len(), self.signals.drive_len());
        let episode = |_| {
            let mut state = self.draw(0..states, random);
            let mut log = [Matrix::from_rows(&[&state]), Matrix::zeros(0, drives)];
            for _ in 0..8 {
                let drive = self.draw(states..states + drives, random);
                self.step(&mut state, &drive);
                log[0].push_row(&state);
                log[1].push_row(&drive);
            }
            let [states, drives] = log;
            Episode::new(states, drives).unwrap()
        };
        let episodes: Vec<_> = (0..60).map(episode).collect();
        let has_variable = states > 1 || !self.signals.states[0].invariant;
        let lift = pick(random, &["none", "poly:2@0", "rbf:4", "rff:3", "deep:2"]);
        let is_quadratic = form != Form::Linear && random.random_bool(0.3);
        let edge = pick(random, &[Edge::Open, Edge::Saturated, Edge::Stopped]);
        let structure = Structure {
            lift: if has_variable { lift } else { "none" }.parse().unwrap(),
            delays: pick(random, &[0, 0, 1, 2]),
            input_lift: if is_quadratic { InputLift::Quadratic } else { InputLift::None },
            edge: if form == Form::Relifted { edge } else { Edge::Open },
            ..Structure::new(form)
        };
        least_squares(&self.signals, &episodes, &structure).unwrap().model
    }

    /// A task with a random choice of the optional keys.
    pub(super) fn task(&self, controller: &str, random: &mut Random) -> String {
        let mut lines = vec![format!("controller = '{controller}'\nhorizon = 6\nsamples = 64")];
        let mut add =
            |chance, line: String| lines.extend(random.random_bool(chance).then_some(line));
        for key in ["offset_free", "hard_limits", "tube_filter"] {
            add(0.3, format!("{key} = true"));
        }
        add(0.1, "published = true".to_owned());
        add(0.2, "safety_filter = 4".to_owned());
        let range = |signal, half: f64| {
            format!("[{:e}, {:e}]", self.shown(signal, -half), self.shown(signal, half))
        };
        let states = self.signals.states.len();
        for (index, name) in self.signals.state_names().enumerate() {
            let (is_first, target) = (f64::from(index == 0), self.shown(index, 0.2));
            add(0.5 + 0.5 * is_first, format!("state.{name}.target = {target:e}"));
            let chance = if controller == "adaptive" { 0.1 } else { 0.4 };
            add(chance, format!("state.{name}.limits = {}", range(index, 1.5)));
        }
        for (index, name) in (states..).zip(&self.signals.inputs) {
            let unit = self.units[index].0;
            add(1.0, format!("input.{name}.limits = {}", range(index, 1.0)));
            add(0.5, format!("input.{name}.max_rate = [{:e}, {:e}]", 7.0 * unit, 3.0 * unit));
            add(0.2, format!("input.{name}.change_weight = {:e}", unit.powi(-2)));
            add(0.2, format!("input.{name}.fallback = {:e}", self.shown(index, 3.0)));
        }
        lines.join("\n")
    }
}
