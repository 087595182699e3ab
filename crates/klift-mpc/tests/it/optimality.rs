//! The inputs against closed forms, and against a QP that is written out in full.

use klift_core::{Dynamics, Initial, Interval, Matrix, Real, Signals, System, Task};
use klift_model::Model;
use klift_mpc::{Lifted, Regulator, Settings};
use klift_plants::{CartPole, Plant};
use klift_qp::Solver;
use klift_riccati::{Problem, lqr};

use crate::fixtures::*;

#[test]
fn every_law_is_the_riccati_gain_while_no_limit_is_near() {
    let model = linear([[1.0]], [[1.0]]);
    for law in LAWS {
        let mut supervisor =
            supervise(&model, &task(&model, &[1.0], 1.0, 10.0), &exact(law, &model));
        assert_near(supervisor.step(&[1.0]).input[0], -0.618_033_989, 1e-9);
    }
    let plant = CartPole::default();
    let gain = Regulator::new(&plant, &plant.task(), &Settings::lqr()).unwrap().gain();
    for (found, expected) in gain.row(0).iter().zip([2.7194, 4.9479, 41.6098, 9.3753]) {
        assert_near(-found, expected, 1e-3);
    }
}

/// `x⁺ = 0.9 x + u + 0.1`.
#[derive(Clone)]
struct Biased;

impl Dynamics for Biased {
    fn signals(&self) -> Signals {
        Signals::new(["x"], ["u"], 1.0)
    }

    fn step<R: Real>(&self, state: &[R], drive: &[R], next: &mut [R]) {
        next[0] = state[0] * 0.9 + drive[0] + 0.1;
    }
}

#[test]
fn a_constant_term_is_cancelled() {
    let mut supervisor = supervise(&Biased, &task(&Biased, &[1.0], 1.0, 10.0), &Settings::lqr());
    for x in [0.0, 2.0] {
        assert_near(supervisor.step(&[x]).input[0], -0.1 - 0.537_666_559 * x, 2e-9);
    }
}

#[test]
fn a_change_weight_alone_gives_the_gain_on_the_state_and_the_previous_input() {
    let model = linear([[1.0]], [[1.0]]);
    let mut task = task(&model, &[1.0], 0.0, 10.0);
    (task.inputs[0].change_weight, task.inputs[0].initial) = (1.0, Initial::Value(0.3));
    // The same problem with the change as its input.
    let (a, b) = (Matrix::from_rows(&[[1.0, 1.0], [0.0, 1.0]]), Matrix::from_rows(&[[1.0], [1.0]]));
    let k = lqr(&Problem::new(a, b, Matrix::diagonal(&[1.0, 0.0]), Matrix::identity(1))).unwrap().k;
    for horizon in [1, 20] {
        let mut supervisor = supervise(&model, &task, &Settings::mpc().horizon(horizon));
        assert_near(
            supervisor.step(&[2.0]).input[0],
            0.3 - 2.0 * k[(0, 0)] - 0.3 * k[(0, 1)],
            1e-9,
        );
    }
}

const A: [[f64; 2]; 2] = [[1.05, 0.2], [-0.1, 0.9]];
const B: [[f64; 2]; 2] = [[0.3, 0.1], [0.05, 0.4]];
const WEIGHTS: [f64; 2] = [2.0, 1.0];
const INPUT_WEIGHT: f64 = 0.1;

/// The first input of the textbook problem: open-loop predictions and a Riccati terminal cost.
fn textbook(
    task: &Task,
    horizon: usize,
    start: [f64; 2],
    previous: [f64; 2],
    target: impl Fn(usize) -> [f64; 2],
) -> Vec<f64> {
    let (a, b, q) = (Matrix::from_rows(&A), Matrix::from_rows(&B), Matrix::diagonal(&WEIGHTS));
    let r = Matrix::identity(2) * INPUT_WEIGHT;
    let p = lqr(&Problem::new(a.clone(), b.clone(), q.clone(), r.clone())).unwrap().p;
    let holding =
        klift_linalg::Svd::new(&b).unwrap().pseudo_inverse(0.0) * &(Matrix::identity(2) - &a);
    let column = |values: [f64; 2]| Matrix::from_vec(2, 1, values.to_vec());
    let pick =
        |tick: usize| Matrix::from_fn(2, 2 * horizon, |row, col| f64::from(col == 2 * tick + row));
    let (mut hessian, mut linear) =
        (Matrix::zeros(2 * horizon, 2 * horizon), Matrix::zeros(2 * horizon, 1));
    let (mut rows, mut bounds) = (Matrix::zeros(0, 2 * horizon), Vec::new());
    let (mut free, mut forced) = (column(start), Matrix::zeros(2, 2 * horizon));
    for tick in 0..horizon {
        (free, forced) = (&a * &free, &a * &forced + &(&b * &pick(tick)));
        let weight = if tick + 1 == horizon { &p } else { &q };
        hessian += &(forced.t() * weight * &forced + &(pick(tick).t() * &r * &pick(tick)));
        linear += &(forced.t() * weight * &(&free - &column(target(tick + 1))));
        linear -= &(pick(tick).t() * &r * &holding * &column(target(tick)));
        let change = if tick == 0 { pick(0) } else { pick(tick) - &pick(tick - 1) };
        for index in 0..2 {
            let shifted =
                |limits: Interval, by: f64| Interval::new(limits.low + by, limits.high + by);
            [&pick(tick), &change, &forced]
                .iter()
                .for_each(|block| rows.push_row(block.row(index)));
            bounds.push(task.inputs[index].limits);
            bounds.push(shifted(
                task.inputs[index].rate,
                if tick == 0 { previous[index] } else { 0.0 },
            ));
            bounds.push(shifted(task.states[index].limits, -free[(index, 0)]));
        }
    }
    let mut solver = Solver::new(&hessian, &rows).unwrap();
    assert!(solver.solve(linear.as_slice(), &bounds).has_solution());
    assert!(solver.multipliers().count() > 0, "no limit is active");
    solver.solution()[..2].to_vec()
}

/// A linear model that does not say so, and is therefore swept and not condensed.
struct Unmarked(Model);

impl System for Unmarked {
    fn describe(&self) -> Signals {
        self.0.describe()
    }

    fn predictor(&self) -> Box<dyn klift_core::Predictor> {
        self.0.predictor()
    }

    fn rollout(&self) -> Box<dyn klift_core::Rollout> {
        self.0.rollout()
    }
}

#[test]
fn the_plan_is_that_of_the_textbook_problem() {
    let (model, start, previous) = (linear(A, B), [1.5, -0.2], [1.0, -1.0]);
    for (horizon, slope) in [(3, 0.0), (3, 0.1), (12, 0.05), (70, 0.005)] {
        let target = |tick: usize| [0.2 + slope * tick as f64, -0.1 - slope * tick as f64 / 2.0];
        let mut task = task(&model, &WEIGHTS, INPUT_WEIGHT, 1.0);
        task.states[1].limits.low = -0.62;
        for (index, previous) in previous.into_iter().enumerate() {
            task.states[index].reference = (0..=horizon).map(|tick| target(tick)[index]).collect();
            task.inputs[index].initial = Initial::Value(previous);
            task.inputs[index].rate = Interval::new(-1.2, 0.9);
        }
        let (expected, settings) =
            (textbook(&task, horizon, start, previous, target), Settings::mpc().horizon(horizon));
        let lifted = Box::new(Lifted::new(&model, &task, &settings).unwrap());
        for mut supervisor in [
            supervise(&model, &task, &settings),
            supervise(&Unmarked(model.clone()), &task, &settings),
            klift_core::Supervisor::new(&model, &task, lifted).unwrap(),
        ] {
            let found = supervisor.step(&start).input;
            (0..2).for_each(|index| assert_near(found[index], expected[index], 1e-7));
        }
    }
}

#[test]
fn a_long_horizon_on_an_unstable_plant_changes_nothing() {
    // Open-loop predictions would reach 1.5⁵⁰⁰.
    let model = linear([[1.5]], [[1.0]]);
    let task = task(&model, &[1.0], 1.0, 1.0);
    let inputs = |horizon| {
        run(&model, &mut supervise(&model, &task, &Settings::mpc().horizon(horizon)), &[1.99], 40)
            .inputs
    };
    let (short, long) = (inputs(30), inputs(500));
    assert_near(short[(5, 0)], -1.0, 1e-12);
    assert!((short - &long).max_abs() < 1e-9 && long[(39, 0)].abs() < 1e-6);
}
