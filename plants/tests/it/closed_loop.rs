use klift_core::{Controller, Dynamics, Real, Signals, Status, Supervisor, Tick};
use klift_plants::{ClosedLoop, Disturbance, Noise, Pendulum, Plant, Run, Site, Unicycle};

use crate::assert_close;
use crate::tank::{TANK, Tank, halver};

fn from_one(steps: usize) -> ClosedLoop<'static> {
    ClosedLoop::new(&TANK).start(&[1.0, 0.0]).steps(steps)
}

fn run(closed_loop: ClosedLoop) -> Run {
    closed_loop.run(&mut halver(&TANK)).unwrap()
}

fn levels(run: &Run) -> Vec<f64> {
    run.states.column(0).collect()
}

/// What was added to the level after each step.
fn pushes(run: &Run) -> Vec<f64> {
    let push = |tick| run.states[(tick + 1, 0)] - run.states[(tick, 0)] - run.drives[(tick, 0)];
    (0..run.steps()).map(push).collect()
}

fn rms(values: &[f64]) -> f64 {
    (values.iter().map(|value| value * value).sum::<f64>() / values.len() as f64).sqrt()
}

/// A model of the tank that knows only these states.
#[derive(Clone)]
struct Partial(&'static [&'static str], f64);

impl Dynamics for Partial {
    fn signals(&self) -> Signals {
        Signals::new(self.0.iter().copied(), ["flow"], self.1)
    }

    fn step<R: Real>(&self, state: &[R], _: &[R], next: &mut [R]) {
        next.copy_from_slice(state);
    }
}

#[test]
fn trajectory_cost_and_settling_match_the_geometric_series() {
    let run = run(from_one(40));
    assert_eq!(levels(&run)[..4], [1.0, 0.5, 0.25, 0.125]);
    assert_close(&[run.cost()], &[(1.0 + 0.1 / 4.0) / (1.0 - 0.25)], 1e-12);
    assert_eq!((run.steps(), run.latencies.len(), run.states.rows()), (40, 40, 41));
    assert_eq!(run.diagnostic("seen").unwrap(), &levels(&run)[..40]);
    assert_eq!(run.settling_time(|state| state[0] < 0.3), Some(0.2));
    assert_eq!(run.settling_time(|state| state[0] > 0.3), None);
}

#[test]
fn success_is_staying_within_the_tolerance_to_the_end() {
    // The level's scale is 2, so its tolerance is 0.1. A load leaves an offset of twice itself.
    let loaded = |load| run(from_one(60).disturb(Site::Input, Disturbance::Constant(vec![load])));
    assert!(loaded(0.049).succeeded(&TANK) && !loaded(0.051).succeeded(&TANK));
    let mut strayed = run(from_one(60));
    strayed.states[(55, 0)] = 0.2;
    assert!(!strayed.succeeded(&TANK));
}

#[test]
fn a_load_leaves_an_offset_and_a_measured_disturbance_does_not() {
    let constant = |site| run(from_one(60).disturb(site, Disturbance::Constant(vec![0.3])));
    assert_close(&constant(Site::Input).final_state()[..1], &[0.6], 1e-12);
    let measured = constant(Site::Measured);
    assert_close(&measured.final_state()[..1], &[0.0], 1e-12);
    assert_close(measured.drives.row(59), &[0.3, 0.3], 1e-12);
}

#[test]
fn noise_has_its_share_of_the_scale_and_sensors_leave_the_plant_alone() {
    let run = run(from_one(5000).noise(Noise { process: 0.01, sensor: 0.1 }));
    let errors: Vec<f64> = run.measured.column(0).zip(levels(&run)).map(|(a, b)| a - b).collect();
    assert_close(&[rms(&pushes(&run)) / 0.02, rms(&errors) / 0.2], &[1.0, 1.0], 0.04);
    assert_eq!(run.diagnostic("seen").unwrap()[7], run.measured[(7, 0)]);
}

#[test]
fn bounded_and_custom_sequences_do_what_they_say() {
    let pushed = |disturbance| pushes(&run(from_one(2000).disturb(Site::State, disturbance)));
    let uniform = pushed(Disturbance::Uniform(vec![0.3, 0.0]));
    assert!(uniform.iter().all(|push| push.abs() <= 0.3));
    assert_close(&[rms(&uniform)], &[0.3 / 3f64.sqrt()], 0.01);
    let corners = pushed(Disturbance::Corners(vec![0.3, 0.0]));
    assert!(corners.iter().all(|push| (push.abs() - 0.3).abs() < 1e-12));
    assert!(corners.iter().sum::<f64>().abs() < 0.1 * 0.3 * 2000.0);
    let kick = Disturbance::custom(|step, state, push| push[0] += f64::from(step == 1) * state[0]);
    assert_eq!(pushed(kick)[..3], [0.0, 0.5, 0.0]);
}

#[test]
fn a_seed_fixes_the_start_and_the_noise_whatever_the_loop_does() {
    let weak = Tank { gain: 0.5 };
    let noisy = |seed| ClosedLoop::new(&TANK).seed(seed).noise(Noise::HIGH);
    assert_eq!(run(noisy(1)).states, run(noisy(1)).states);
    assert_ne!(levels(&run(noisy(1)))[0], levels(&run(noisy(2)))[0]);
    let changed = run(noisy(1).change(0, &weak));
    let flows = pushes(&changed).into_iter().zip(changed.drives.column(0));
    let noise: Vec<f64> = flows.map(|(push, flow)| push + flow / 2.0).collect();
    assert_close(&noise, &pushes(&run(noisy(1))), 1e-12);
}

#[test]
fn a_change_acts_from_its_tick_and_a_failure_ends_or_restarts_the_run() {
    let reversed = Tank { gain: -6.0 };
    let ended = run(from_one(10).change(1, &reversed));
    assert_eq!(levels(&ended), [1.0, 0.5, 2.0, 8.0, 32.0]);
    assert_eq!(ended.failures, [3]);
    let restarted = run(from_one(8).change(1, &reversed).restart_after_failure());
    assert_eq!(levels(&restarted), [1.0, 0.5, 2.0, 8.0, 1.0, 4.0, 16.0, 1.0, 4.0]);
    assert_eq!(restarted.failures, [3, 6]);
    assert_eq!(restarted.episodes().iter().map(|part| part.len()).collect::<Vec<_>>(), [4, 3, 2]);
    assert_eq!(run(from_one(10).until(|state| state[0] < 0.2)).steps(), 3);
}

#[test]
fn signals_are_wired_by_name() {
    for states in [&["age", "level"][..], &["level"]] {
        let wired = from_one(5).run(&mut halver(&Partial(states, 0.1))).unwrap();
        assert_eq!(
            (&wired.states, wired.cost()),
            (&run(from_one(5)).states, run(from_one(5)).cost())
        );
    }
}

#[test]
fn a_bad_set_up_is_named() {
    let refusal = |closed_loop: ClosedLoop, model| {
        closed_loop.run(&mut halver(&model)).unwrap_err().to_string()
    };
    let model = || Partial(&["level"], 0.1);
    assert!(refusal(from_one(1), Partial(&["level", "aeg"], 0.1)).contains("did you mean `age`"));
    assert!(refusal(from_one(1), Partial(&["level"], 0.2)).contains("sample time"));
    assert!(refusal(from_one(1).start(&[1.0]), model()).contains("expected 2, found 1"));
    assert!(refusal(from_one(1).change(0, &Unicycle), model()).contains("changed plant"));
    assert!(refusal(from_one(usize::MAX), model()).contains("fewer"));
    let wide = from_one(1).disturb(Site::Input, Disturbance::Constant(vec![0.0; 2]));
    assert!(refusal(wide, model()).contains("disturbance of the inputs"));
}

#[test]
fn resting_on_any_set_point_costs_nothing() {
    struct Constant(f64);

    impl Controller for Constant {
        fn control(&mut self, _: &Tick, input: &mut [f64]) -> Status {
            input[0] = self.0;
            Status::Ok
        }
    }

    let (plant, angle) = (Pendulum::default(), 2.9f64);
    let holding = Box::new(Constant(-5.0 * angle.sin()));
    let mut supervisor = Supervisor::new(&plant, &plant.task(), holding).unwrap();
    supervisor.set_target(0, angle);
    let run = ClosedLoop::new(&plant).start(&[angle, 0.0]).run(&mut supervisor).unwrap();
    assert!(run.cost() < 1e-15, "{}", run.cost());
}
