//! Whole MPPI ticks, through the supervisor.

use std::rc::Rc;

use klift_core::{Interval, Matrix, Task};
use klift_fit::Settings;
use klift_model::{Form, InputLift, Model};
use klift_plants::{Drone, Plant, Unicycle};

use crate::control::Control;
use crate::problems::{numbered_signals, uniform};
use crate::{Result, Sources, Workload};

/// What every state measures.
const START: f64 = 0.5;
/// Subnormal in `f32`.
const DECAYED: f64 = 1e-40;

/// The second paper's sizes.
#[derive(Clone, Copy)]
struct Shape {
    name: &'static str,
    states: usize,
    inputs: usize,
    samples: usize,
    horizon: usize,
}

const UNICYCLE: Shape =
    Shape { name: "unicycle", states: 8, inputs: 2, samples: 1536, horizon: 40 };
const DRONE: Shape = Shape { name: "drone", states: 13, inputs: 4, samples: 1024, horizon: 15 };
const PENDULUM: Shape =
    Shape { name: "pendulum", states: 8, inputs: 1, samples: 2560, horizon: 65 };
const QUADROTOR: Shape =
    Shape { name: "quadrotor", states: 24, inputs: 4, samples: 1500, horizon: 20 };

pub(crate) fn workloads(sources: &Rc<Sources>) -> Vec<Workload> {
    let mut all = Vec::new();
    for shape in [UNICYCLE, DRONE, PENDULUM, QUADROTOR] {
        let dense = |group: &str, keys: &'static str, state: f64| {
            let sources = sources.clone();
            let recipe = move || shape.dense(&sources, keys)?.ticks_at(state);
            Workload::new(format!("{group}/{}", shape.name), recipe).against(shape.peers())
        };
        all.push(Workload { operations: Some(shape.operations()), ..dense("mppi", "", START) });
        all.push(dense("mppi-two-threads", "threads = 2", START));
        all.push(dense("mppi-decayed", "", DECAYED));
        if let Some(program) = sources.program.clone() {
            let sources = sources.clone();
            let recipe = move || shape.dense(&sources, "")?.piped_ticks_at(&program, START);
            all.push(
                Workload::new(format!("mppi-pipe/{}", shape.name), recipe).against(shape.peers()),
            );
        }
    }
    all.sort_by_key(|workload| workload.name.split('/').next().map(str::to_owned));
    all.extend(fitted(UNICYCLE, &Unicycle, "trig:3"));
    all.extend(fitted(DRONE, &Drone::Exact, "trig:5"));
    all.push(Workload::new("mppi-grid/2048x100", || on_a_map()?.ticks_at(START)));
    for states in [8, 24, 156] {
        let recipe = move || linear(states)?.ticks_at(START);
        all.push(Workload::new(format!("mppi-linear/{states}"), recipe));
    }
    all
}

impl Shape {
    fn peers(self) -> String {
        format!("mppi-{}", self.name)
    }

    /// The columns of `W` in `z⁺ = W·[z; u; u₁z; …]`.
    fn columns(self) -> usize {
        self.states + self.inputs + self.states * self.inputs
    }

    fn operations(self) -> usize {
        2 * self.states * self.columns() * self.samples * self.horizon
    }

    fn keys(self, more: &str) -> String {
        format!(
            "controller = 'mppi'\nsamples = {}\nhorizon = {}\n{more}",
            self.samples, self.horizon
        )
    }

    /// A stable bilinear model with no zero to skip.
    fn dense(self, sources: &Sources, keys: &str) -> Result<Control> {
        let (n, m) = (self.states, self.inputs);
        let w = sources.stored(&self.peers(), "w")?.unwrap_or_else(|| stable(n, self.columns()));
        let block = |start: usize, width: usize| w.block(0..n, start..start + width);
        let couplings: Vec<Matrix> = (1..=m).map(|input| block(m + input * n, n)).collect();
        let model =
            Model::from_matrices(numbered_signals(n, m), &block(0, n), &block(n, m), &couplings)?;
        Control::new(model, &dense_task(n, m), &self.keys(keys))
    }
}

/// Small entries, with 0.9 added to the diagonal.
fn stable(rows: usize, cols: usize) -> Matrix {
    let mut w = uniform(rows, cols) * 0.01;
    (0..rows).for_each(|row| w[(row, row)] += 0.9);
    w
}

/// The first three states are to reach 0.3.
fn dense_task(states: usize, inputs: usize) -> Task {
    let mut task = Task::new(numbered_signals(states, inputs));
    task.states[..3].iter_mut().for_each(|state| (state.target, state.weight) = (0.3, 1.0));
    for input in &mut task.inputs {
        (input.limits, input.weight) = (Interval::symmetric(2.0), 0.01);
    }
    task
}

fn linear(states: usize) -> Result<Control> {
    let inputs = UNICYCLE.inputs;
    let (a, b) = (stable(states, states), uniform(states, inputs) * 0.01);
    let model = Model::from_matrices(numbered_signals(states, inputs), &a, &b, &[])?;
    Control::new(model, &dense_task(states, inputs), &UNICYCLE.keys(""))
}

/// The default fit, and a bilinear model of the paper's size with and without its tubes.
fn fitted(shape: Shape, plant: &'static dyn Plant, lift: &'static str) -> Vec<Workload> {
    let default =
        move || Control::fitted(plant, &Settings::default(), &shape.keys(""))?.ticks_at(START);
    let mut all =
        vec![Workload::new(format!("mppi-fitted/{}", shape.name), default).against(shape.peers())];
    for tube in ["none", "tight", "conformal"] {
        let recipe = move || {
            let settings = Settings {
                form: Some(Form::Bilinear),
                lift: Some(lift.parse()?),
                input_lift: Some(InputLift::None),
                delays: Some(0),
                ..Settings::default()
            };
            let keys = if tube == "none" {
                String::new()
            } else {
                format!("tube = '{tube}'\ntube_weight = 1")
            };
            Control::fitted(plant, &settings, &shape.keys(&keys))?.ticks_at(START)
        };
        all.push(Workload::new(format!("mppi-tube/{}-{tube}", shape.name), recipe));
    }
    all
}

/// A differential drive beside a pillar, on a grid of 200 by 200 distances.
fn on_a_map() -> Result<Control> {
    let distance = |row: i32, col: i32| f64::from(row).hypot(f64::from(col)) * 0.05 - 1.0;
    let rows: Vec<Vec<f64>> =
        (0..200).map(|row| (0..200).map(|col| distance(row, col)).collect()).collect();
    let grid = format!("[[obstacle]]\ncorner = [-5, -5]\nspacing = 0.05\ndistances = {rows:?}");
    let keys = Shape { samples: 2048, horizon: 100, ..UNICYCLE }.keys(&grid);
    Control::fitted(&Unicycle, &Settings::default(), &keys)
}
