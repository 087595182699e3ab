//! The shapes that the search may try, and which of them are neighbours.

use klift_core::Signals;
use klift_lift::{Family, Part, Spec};
use klift_model::{Form, InputLift};

use crate::{Edge, Settings, Structure};

const DELAYS: [usize; 12] = [0, 1, 2, 3, 4, 5, 7, 10, 14, 20, 30, 50];
/// A polynomial reads the delays up to one of these, or all of them.
const REACHES: [usize; 5] = [0, 1, 2, 3, usize::MAX];
const MAX_DEGREE: usize = 7;
/// The degrees, and the delays, that are crossed with each other from the start. Neither helps
/// without the other on a nonlinear oscillator of which only the position is logged.
const FIRST_DEGREES: [usize; 2] = [2, 3];
const FIRST_DELAYS: [usize; 4] = [1, 2, 3, 4];
const BUMPS: [usize; 3] = [0, 24, 96];
/// So few bumps cannot cover a space of more states than this.
const MAX_BUMPY_STATES: usize = 6;

/// What the inputs multiply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Coupling {
    Nothing,
    Variables,
    Everything,
}

/// A point of the search. What the user has fixed overrides it.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Shape {
    /// Whether an open form is linear or bilinear, rather than relifted.
    lifted: bool,
    coupling: Coupling,
    input_lift: InputLift,
    delays: usize,
    /// The polynomial's degree, the oldest delay that it reads, and the signals that it leaves out.
    degree: usize,
    reach: usize,
    left_out: Vec<String>,
    /// The number of radial features of the present state.
    bumps: usize,
    /// Whether states stop where the log dwells.
    stopped: bool,
}

impl Shape {
    /// The simplest shape.
    pub(super) const LINEAR: Self = Self {
        lifted: true,
        coupling: Coupling::Nothing,
        input_lift: InputLift::None,
        delays: 0,
        degree: 1,
        reach: usize::MAX,
        left_out: Vec::new(),
        bumps: 0,
        stopped: false,
    };

    pub(super) fn degree(&self) -> usize {
        self.degree
    }

    fn with(&self, change: impl FnOnce(&mut Self)) -> Self {
        let mut shape = self.clone();
        change(&mut shape);
        shape
    }

    /// This shape with each way for the inputs to enter.
    fn with_any_inputs(&self) -> impl Iterator<Item = Self> + use<> {
        let shape = self.clone();
        let couplings = [Coupling::Nothing, Coupling::Variables, Coupling::Everything];
        let lifts = [InputLift::None, InputLift::Quadratic].into_iter();
        let ways = lifts.flat_map(move |lift| couplings.map(|coupling| (coupling, lift)));
        ways.map(move |(coupling, input_lift)| Self { coupling, input_lift, ..shape.clone() })
    }
}

/// The shapes that the user's settings and the log's length leave open.
#[derive(Clone, Copy)]
pub(super) struct Space<'a> {
    pub(super) signals: &'a Signals,
    pub(super) settings: &'a Settings,
    pub(super) max_delays: usize,
    /// Whether the log dwells at an end of some state's range.
    pub(super) has_stops: bool,
}

impl Space<'_> {
    /// The structure of `shape`, under its plainest name: with no feature and no angle, a relifted
    /// model is the linear or the bilinear one.
    pub(super) fn structure(&self, shape: &Shape) -> Structure {
        let (settings, driven) = (self.settings, self.signals.drive_len() > 0);
        let delays = settings.delays.unwrap_or(shape.delays);
        let lift = settings.lift.clone().unwrap_or_else(|| self.lift(shape, delays));
        let takes_input_lift = driven && settings.form != Some(Form::Linear);
        let input_lift = if takes_input_lift { shape.input_lift } else { InputLift::None };
        let input_lift = settings.input_lift.unwrap_or(input_lift);
        let (coupled, plain) =
            (driven && shape.coupling != Coupling::Nothing, lift.parts.is_empty());
        let lifted = shape.lifted || plain && !self.signals.states.iter().any(|state| state.angle);
        let form = settings.form.unwrap_or(match (lifted && !shape.stopped, coupled, input_lift) {
            (true, true, _) => Form::Bilinear,
            (true, false, InputLift::None) => Form::Linear,
            _ => Form::Relifted,
        });
        let edge = match form {
            Form::Relifted if shape.stopped => Edge::Stopped,
            Form::Relifted if !plain => Edge::Saturated,
            _ => Edge::Open,
        };
        let default = Structure::new(form);
        Structure {
            coupled: coupled || form.is_lifted(),
            coupled_features: shape.coupling != Coupling::Variables || plain || form.is_lifted(),
            lift,
            input_lift,
            delays,
            edge,
            ridge: settings.ridge.unwrap_or(default.ridge),
            seed: settings.seed,
            ..default
        }
    }

    fn lift(&self, shape: &Shape, delays: usize) -> Spec {
        let within = |reach: usize| (reach < delays).then_some(reach);
        let mut parts = Vec::new();
        if shape.degree > 1 {
            let signals = if shape.left_out.is_empty() { Vec::new() } else { self.read_by(shape) };
            let family = Family::Monomials(shape.degree);
            parts.push(Part { family, signals, max_lag: within(shape.reach) });
        }
        if shape.bumps > 0 {
            let family = Family::Radial(shape.bumps);
            parts.push(Part { family, signals: Vec::new(), max_lag: within(0) });
        }
        Spec { parts }
    }

    /// The signals that a shape's polynomial reads.
    fn read_by(&self, shape: &Shape) -> Vec<String> {
        let sees_past = shape.reach.min(self.settings.delays.unwrap_or(shape.delays)) > 0;
        let states = self.signals.states.iter().filter(|state| sees_past || !state.invariant);
        let drives = self.signals.drive_names().filter(|_| sees_past);
        let names = states.map(|state| state.name.as_str()).chain(drives).map(str::to_owned);
        names.filter(|name| !shape.left_out.contains(name)).collect()
    }

    /// The numbers of delays that are tried.
    pub(super) fn delays(&self) -> impl Iterator<Item = usize> + Clone + use<> {
        let most = self.max_delays;
        DELAYS.into_iter().filter(move |&delays| delays < most).chain([most])
    }

    /// The linear shapes, of which the best is the baseline.
    pub(super) fn linear(&self) -> Vec<Shape> {
        self.delays().map(|delays| Shape { delays, ..Shape::LINEAR }).collect()
    }

    /// Where a climb starts: each number of delays with no features, and a few with polynomials.
    pub(super) fn starts(&self) -> Vec<Shape> {
        let relifted = Shape { lifted: false, ..Shape::LINEAR };
        let mut shapes: Vec<Shape> =
            self.delays().map(|delays| Shape { delays, ..relifted.clone() }).collect();
        shapes = shapes.iter().flat_map(Shape::with_any_inputs).collect();
        let first_delays =
            self.delays().filter(|d| self.max_delays == 0 || FIRST_DELAYS.contains(d));
        for (delays, degree) in first_delays.flat_map(|d| FIRST_DEGREES.map(|degree| (d, degree))) {
            for reach in [0, usize::MAX] {
                shapes.push(Shape { delays, degree, reach, ..relifted.clone() });
            }
        }
        let stopped = shapes.iter().filter(|_| self.has_stops);
        let stopped: Vec<Shape> = stopped.map(|shape| shape.with(|s| s.stopped = true)).collect();
        [shapes, stopped].concat()
    }

    /// The shapes that differ from `shape` in one respect, or in degree and inputs together.
    pub(super) fn neighbours(&self, shape: &Shape) -> Vec<Shape> {
        let shape = &shape.with(|shape| shape.lifted = false);
        let degrees = (shape.degree - 1).max(1)..=(shape.degree + 2).min(MAX_DEGREE);
        let mut shapes = Vec::new();
        for degree in degrees {
            shapes.extend(shape.with(|shape| shape.degree = degree).with_any_inputs());
            shapes.extend(REACHES.map(|reach| Shape { degree, reach, ..shape.clone() }));
        }
        for delays in self.delays() {
            let reaches = [shape.reach, shape.reach.min(shape.delays)];
            shapes.extend(reaches.map(|reach| Shape { delays, reach, ..shape.clone() }));
        }
        let read = self.read_by(shape);
        if shape.degree > 1 && read.len() > 1 {
            shapes
                .extend(read.into_iter().map(|name| shape.with(|shape| shape.left_out.push(name))));
        }
        if self.signals.states.iter().filter(|state| !state.invariant).count() <= MAX_BUMPY_STATES {
            shapes.extend(BUMPS.map(|bumps| Shape { bumps, ..shape.clone() }));
        }
        shapes.push(shape.with(|shape| shape.lifted = true));
        shapes.push(shape.with(|shape| shape.stopped = self.has_stops && !shape.stopped));
        shapes
    }
}
