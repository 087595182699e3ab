//! The adaptive controller in task files.

use klift_core::Supervisor;
use klift_plants::{CartPole, Plant};
use klift_workflow::{Error, Schedule, Setup, TaskFile, close_loop, no_progress};

use crate::{assert_mentions, lag};

/// The tables of a cold start on one state.
pub(crate) const COLD: &str = "dt = 0.1\ninput.u.limits = [-2, 2]\n\
                               [state.x]\ntarget = 0.4\nrange = [-1, 1]\nnoise = 1e-4\n";
/// Those of a start from a model.
pub(crate) const WARM: &str = "input.u.limits = [-2, 2]\n[state.x]\ntarget = 0.4\n";

pub(crate) fn task(lines: &str) -> TaskFile {
    format!("controller = 'adaptive'\n{lines}").parse().unwrap()
}

fn cold(lines: &str) -> Result<Setup, Error> {
    task(lines).set_up()
}

/// Where `x⁺ = 0.9 x + gain·u` ends.
fn settle(supervisor: &mut Supervisor, start: f64, gain: f64) -> f64 {
    (0..600).fold(start, |x, _| 0.9 * x + gain * supervisor.step(&[x]).input[0])
}

fn diagnostic(setup: &Setup, wanted: &str) -> Option<f64> {
    let mut found = None;
    setup.supervisor.controller().diagnostics(&mut |name, value| {
        found = found.or((name == wanted).then_some(value));
    });
    found
}

#[test]
fn from_a_model_or_from_cold_it_follows_a_reversed_actuator() {
    for mut setup in [task(WARM).set_up_with(&lag(0.0)).unwrap(), cold(COLD).unwrap()] {
        assert_eq!(setup.warnings, [""; 0]);
        let before = settle(&mut setup.supervisor, 0.0, 0.1);
        let alarms = diagnostic(&setup, "alarms");
        let after = settle(&mut setup.supervisor, before, -0.1);
        assert!((before - 0.4).abs() < 1e-3 && (after - 0.4).abs() < 1e-3, "{before}, {after}");
        assert!(diagnostic(&setup, "alarms") > alarms);
        assert!(diagnostic(&setup, "gamma").unwrap() < 1.0);
    }
}

#[test]
fn a_cold_start_takes_its_signals_in_the_order_of_the_task() {
    let setup = cold(
        "dt = 0.5\nlift = 'poly:3'\nrank = [4, 6]\n\
         state.yaw = { range = [-3, 3], noise = 0.01, angle = true, target = 1 }\n\
         state.east = { range = [0, 9], noise = 0, invariant = true }\n\
         input = { right = { limits = [0, 1] }, left = { limits = [0, 1] } }\n\
         disturbance.wind.range = [-5, 5]",
    )
    .unwrap();
    let signals = &setup.supervisor.task().signals;
    let names: Vec<_> = signals.state_names().chain(signals.drive_names()).collect();
    assert_eq!(names, ["yaw", "east", "right", "left", "wind"]);
    assert!(signals.states[0].angle && signals.states[1].invariant && signals.dt == 0.5);
    assert_eq!(diagnostic(&setup, "rank"), Some(4.0));
}

#[test]
fn a_plants_own_equations_serve_as_the_prior() {
    let plant = CartPole::default();
    let lines = "model = 'oracle'\ninput.force.limits = [-10, 10]\n\
                 state = { x.weight = 1, theta.weight = 10 }";
    let mut setup = task(lines).set_up_for(&plant).unwrap();
    let schedule = Schedule { steps: Some(2 * plant.episode_steps()), ..Schedule::default() };
    let run = close_loop(&plant, &mut setup, schedule, &no_progress).unwrap();
    assert!(run.summary.closed_loop.unwrap().errors.iter().all(|error| error.final_max < 0.02));
}

#[test]
fn state_limits_need_the_safety_filter_and_a_model() {
    let limited = |lines: &str| format!("{lines}limits = [-1, 0.2]");
    let refused = task(&limited(WARM)).set_up_with(&lag(0.0)).err().unwrap();
    assert_mentions(refused, &["`state.x.limits` cannot be honoured by adaptive"]);
    let filtered = |lines| task(&format!("safety_filter = 5\n{}", limited(lines)));
    assert_mentions(filtered(COLD).set_up().err().unwrap(), &["`safety_filter` needs a model"]);
    let mut setup = filtered(WARM).set_up_with(&lag(0.0)).unwrap();
    assert_mentions(setup.warnings.concat(), &["does not adapt"]);
    assert!((0.19..=0.200_001).contains(&settle(&mut setup.supervisor, 0.0, 0.1)));
}

#[test]
fn wrong_keys_are_named() {
    let refused = |lines: &str| cold(lines).err().unwrap();
    assert_mentions(refused(WARM), &["`model` is required", "start cold", "`dt`"]);
    assert_mentions(refused(&COLD.replace("noise", "#")), &["`state.x.noise` is required"]);
    assert_mentions(refused(&COLD.replace("[-1, 1]", "[1, -1]")), &["range of `x`", "lower end"]);
    for (key, parts) in [
        ("lift = 'cubic'", ["line 2: `lift`", "poly:DEGREE"]),
        ("rank = [3, 2]", ["line 2: `rank`", "[least, most]"]),
        ("rank = 900\nlift = 'rff:1000'", ["line 2: `rank`", "limit of 500"]),
        ("dither = 2", ["dither", "from 0 to 1"]),
    ] {
        assert_mentions(refused(&format!("{key}\n{COLD}")), &parts);
    }
    let two_states = format!("rank = 1\n{COLD}[state.y]\nrange = [0, 1]\nnoise = 0");
    assert_mentions(refused(&two_states), &["`rank`", "below the 2 numbers"]);
    assert!(cold(&format!("published = true\n{two_states}")).is_ok());
    let warnings = task(COLD).set_up_with(&lag(0.0)).unwrap().warnings.concat();
    assert_mentions(warnings, &["`dt` is ignored", "`state.x.noise` is ignored"]);
}
