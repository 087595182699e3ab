//! Start-up, faults and fallbacks, seen through a controller that records what it is told.

use std::sync::{Arc, Mutex};

use klift_core::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const DT: f64 = 0.05;

/// `x⁺ = x + u`, with two delays and a log that covers ±10.
struct Integrator(Logged);

struct Sum;

impl Predictor for Sum {
    fn predict(&mut self, window: &[f64], drive: &[f64], next: &mut [f64]) {
        next[0] = window[0] + drive[0];
    }
}

impl System for Integrator {
    fn describe(&self) -> Signals {
        Signals::new(["x"], ["u"], DT)
    }

    fn delays(&self) -> usize {
        2
    }

    fn logged(&self) -> Option<&Logged> {
        Some(&self.0)
    }

    fn predictor(&self) -> Box<dyn Predictor> {
        Box::new(Sum)
    }

    fn rollout(&self) -> Box<dyn Rollout> {
        unreachable!("the supervisor rolls nothing out")
    }
}

#[derive(Default)]
struct Seen {
    window: [f64; 5],
    lessons: usize,
    skipped: usize,
}

/// Asks for its target as the input, and fails whenever the state is negative.
struct Spy(Arc<Mutex<Seen>>);

impl Controller for Spy {
    fn control(&mut self, tick: &Tick, input: &mut [f64]) -> Status {
        self.0.lock().unwrap().window.copy_from_slice(tick.window);
        input[0] = tick.targets.at(0, 0) + 0.0 * tick.state[0].sqrt();
        Status::Ok
    }

    fn skip(&mut self, ticks: usize) {
        let skipped = &mut self.0.lock().unwrap().skipped;
        *skipped = skipped.saturating_add(ticks);
    }

    fn learn(&mut self, _: &Transition) {
        self.0.lock().unwrap().lessons += 1;
    }
}

fn supervise(adjust: impl FnOnce(&mut Task)) -> Result<(Supervisor, Arc<Mutex<Seen>>), Error> {
    let summary = Summary::of([-10.0, 10.0].into_iter());
    let (states, drives, residuals) = (vec![summary], vec![summary], vec![Residual::default()]);
    let system = Integrator(Logged { states, drives, residuals });
    let mut task = Task::new(system.describe());
    task.track("x", 1.0, 1.0)?.limit_input("u", -2.0, 2.0)?;
    adjust(&mut task);
    let seen = Arc::new(Mutex::new(Seen::default()));
    Ok((Supervisor::new(&system, &task, Box::new(Spy(seen.clone())))?, seen))
}

fn run<const N: usize>(supervisor: &mut Supervisor, states: [f64; N]) -> [(f64, Status); N] {
    states.map(|x| {
        let command = supervisor.step(&[x]);
        (command.input[0], command.status)
    })
}

#[test]
fn missing_history_repeats_the_first_good_state_and_the_initial_input() {
    let (mut supervisor, seen) =
        supervise(|task| task.inputs[0].initial = Initial::Value(0.5)).unwrap();
    let answers = run(&mut supervisor, [f64::NAN, 3.0]);
    assert_eq!(answers, [(0.5, Status::BadRow), (1.0, Status::Warming)]);
    assert_eq!(seen.lock().unwrap().window, [3.0, 3.0, 0.5, 3.0, 0.5]);
    assert_eq!(run(&mut supervisor, [4.0, 5.0]).map(|a| a.1), [Status::Warming, Status::Ok]);
    assert_eq!(seen.lock().unwrap().window, [5.0, 4.0, 1.0, 3.0, 1.0]);
    supervisor.reset();
    supervisor.step(&[7.0]);
    assert_eq!(seen.lock().unwrap().window, [7.0, 7.0, 0.5, 7.0, 0.5]);
}

#[test]
fn trouble_holds_for_two_ticks_and_then_falls_back() {
    use Status::{BadRow, Failed, Ok, Warming};
    let states = [0.0, f64::NAN, -1.0, f64::INFINITY, -1.0, 0.0];
    let (mut supervisor, _) =
        supervise(|task| task.inputs[0].fallback = Fallback::Value(-9.0)).unwrap();
    let expected =
        [(1.0, Warming), (1.0, BadRow), (1.0, Failed), (-2.0, BadRow), (-2.0, Failed), (1.0, Ok)];
    assert_eq!(run(&mut supervisor, states), expected);
    let (mut holding, _) = supervise(|task| task.inputs[0].fallback = Fallback::Hold).unwrap();
    assert_eq!(run(&mut holding, states).map(|answer| answer.0), [1.0; 6]);
    assert_eq!(holding.step(&[1.0, 2.0]).status, BadRow);
}

#[test]
fn bad_and_missed_rows_are_bridged_by_prediction_and_teach_nothing() {
    let (mut supervisor, seen) = supervise(|_| {}).unwrap();
    let mut step = |tick: f64, x: f64| {
        let row = Measurement { state: &[x], time: Some(tick * DT), ..Measurement::default() };
        supervisor.step_with(&row).status
    };
    (0..4).for_each(|tick| _ = step(tick.into(), 0.0));
    assert_eq!(seen.lock().unwrap().lessons, 1);
    assert_eq!([step(4.0, f64::NAN), step(6.2, 0.5)], [Status::BadRow, Status::Late]);
    assert_eq!(seen.lock().unwrap().window, [0.5, 2.0, 1.0, 1.0, 1.0]);
    assert_eq!([step(7.0, 0.0), step(8.0, 0.0)], [Status::Ok; 2]);
    let seen = seen.lock().unwrap();
    assert_eq!((seen.lessons, seen.skipped), (1, 2));
}

#[test]
fn the_applied_input_enters_the_history_and_anchors_the_rate_limit() {
    let (mut supervisor, seen) =
        supervise(|task| task.inputs[0].rate = Interval::symmetric(5.0)).unwrap();
    assert_eq!(supervisor.step(&[0.0]).input, [0.25]);
    let row = Measurement { state: &[0.0], applied: &[-1.0], ..Measurement::default() };
    assert_eq!(supervisor.step_with(&row).input, [-0.75]);
    assert_eq!(seen.lock().unwrap().window[2], -1.0);
}

#[test]
fn the_status_is_the_worst_that_applies() {
    let (mut supervisor, _) = supervise(|task| task.states[0].limits.high = 20.0).unwrap();
    let statuses = run(&mut supervisor, [0.0, 12.0, 10.5, 21.0]).map(|answer| answer.1.as_str());
    assert_eq!(statuses, ["warming", "outside-data", "ok", "limit-exceeded"]);
}

#[test]
fn a_reference_runs_by_the_tick_until_a_set_point_replaces_it() {
    let (mut supervisor, _) =
        supervise(|task| task.states[0].reference = vec![0.1, 0.2, 0.3]).unwrap();
    let inputs = |supervisor: &mut Supervisor| run(supervisor, [0.0; 4]).map(|answer| answer.0);
    assert_eq!(inputs(&mut supervisor), [0.1, 0.2, 0.3, 0.3]);
    supervisor.reset();
    assert_eq!(inputs(&mut supervisor), [0.1, 0.2, 0.3, 0.3]);
    assert!(supervisor.set_target(0, 0.7) && !supervisor.set_target(0, f64::NAN));
    supervisor.reset();
    assert_eq!(inputs(&mut supervisor), [0.7; 4]);
}

#[test]
fn a_wrong_task_is_refused_by_name() {
    let message = |adjust: fn(&mut Task)| supervise(adjust).err().unwrap().to_string();
    assert!(
        message(|t| t.inputs[0].limits = Interval::new(1.0, -1.0))
            .contains("input `u` are crossed")
    );
    assert!(message(|t| t.inputs[0].limits = Interval::ALL).contains("needs finite limits"));
    assert!(message(|t| t.states[0].weight = -1.0).contains("weight of state `x`"));
    assert!(message(|t| t.states[0].target = f64::NAN).contains("target of state `x`"));
    let unknown = Signals::new(["speed", "yaw"], ["u"], DT).state_index("Yaww").unwrap_err();
    assert!(unknown.to_string().contains("did you mean `yaw`"));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_rows_get_bounded_answers_without_allocation(
        rows in prop::collection::vec([prop::num::f64::ANY; 3], 1..60),
        rise in 0.01..30.0,
    ) {
        let rate = Interval::new(-2.0, rise);
        let (mut supervisor, _) = supervise(|task| task.inputs[0].rate = rate).unwrap();
        let mut inputs = vec![0.0; rows.len() + 1];
        let allocations = allocation_counter::measure(|| {
            for (&[x, time, target], input) in rows.iter().zip(&mut inputs[1..]) {
                supervisor.set_target(0, target);
                let row = Measurement { state: &[x], time: Some(time), ..Measurement::default() };
                *input = supervisor.step_with(&row).input[0];
            }
        });
        prop_assert_eq!(allocations.count_total, 0);
        let change = Interval::new(rate.low * DT, rate.high * DT);
        prop_assert!(inputs.windows(2).all(|u| u[1].abs() <= 2.0 && change.contains(u[1] - u[0])));
    }
}
