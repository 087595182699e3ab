//! LQR, MPC, tube MPC and the safety filter in task files.

use klift_core::Status;
use klift_workflow::{Error, Setup, TaskFile};

use crate::{assert_mentions, lag};

/// A target beyond the limit of its state.
const WALL: &str = "input.u.limits = [-2, 2]\n[state.x]\ntarget = 0.4\nlimits = [-1, 0.2]\n";

fn set_up(controller: &str, keys: &str, state_keys: &str) -> Result<Setup, Error> {
    let task: TaskFile =
        format!("controller = '{controller}'\n{keys}\n{WALL}{state_keys}").parse()?;
    task.set_up_with(&lag(0.0))
}

/// Where the state ends, with this load added on each tick.
fn settle(mut setup: Setup, load: f64) -> f64 {
    (0..400).fold(0.0, |x, _| 0.9 * x + 0.1 * setup.supervisor.step(&[x]).input[0] + load)
}

#[test]
fn each_controller_stops_at_a_state_limit() {
    for (controller, keys) in
        [("lqr", ""), ("mpc", "horizon = 5"), ("mpc", "lifted = true"), ("tube-mpc", "")]
    {
        let end = settle(set_up(controller, keys, "").unwrap(), 0.0);
        assert!((0.1999..=0.2).contains(&end), "{controller} {keys}: {end}");
    }
}

#[test]
fn a_load_is_met_by_the_estimate_or_by_the_tube() {
    let end =
        |controller, keys, state_keys| settle(set_up(controller, keys, state_keys).unwrap(), 0.01);
    assert!(end("mpc", "", "") > 0.209);
    assert!((end("mpc", "offset_free = true", "") - 0.2).abs() < 1e-5);
    assert!((0.199..=0.2).contains(&end("tube-mpc", "", "error_bound = 0.01")));
}

#[test]
fn the_safety_filter_wraps_any_controller() {
    for keys in ["safety_filter = true\nsamples = 128", "safety_filter = 5\nsamples = 128"] {
        let setup = set_up("mppi", keys, "").unwrap();
        let mut is_filtered = false;
        setup
            .supervisor
            .controller()
            .diagnostics(&mut |name, _| is_filtered |= name == "filter_change");
        assert!(is_filtered && settle(setup, 0.0) <= 0.2 + 1e-6);
    }
}

#[test]
fn hard_limits_fail_a_tick_that_soft_ones_serve() {
    let status = |keys| set_up("mpc", keys, "").unwrap().supervisor.step(&[0.9]).status;
    assert_eq!((status(""), status("hard_limits = true")), (Status::LimitExceeded, Status::Failed));
}

#[test]
fn wrong_keys_are_named() {
    let refused = |keys, state_keys| set_up("tube-mpc", keys, state_keys).err().unwrap();
    assert_mentions(refused("offset_free = 1", ""), &["`offset_free` must be true or false"]);
    assert_mentions(refused("safety_filter = 'yes'", ""), &["`safety_filter`", "number of ticks"]);
    assert_mentions(refused("horizon = 0", ""), &["horizon must be from 1"]);
    assert_mentions(refused("", "error_bound = 5"), &["leave no room", "`u`"]);
    let warnings = set_up("mpc", "", "error_bound = 5").unwrap().warnings;
    assert_mentions(warnings.concat(), &["`state.x.error_bound` is ignored"]);
}
