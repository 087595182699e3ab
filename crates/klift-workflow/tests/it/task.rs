//! Task files: defaults, warnings and refusals.

use klift_core::{Fallback, Initial, Interval, Status, System};
use klift_plants::{Pendulum, Unicycle};
use klift_workflow::TaskFile;

use crate::{assert_mentions, lag, set_up};

const LEAST: &str = "state.x.target = 0.1\ninput.u.limits = [-2, 2]\n";

#[test]
fn missing_weights_come_from_the_log_and_the_limits() {
    let model = lag(0.0);
    let setup = set_up(&model, LEAST).unwrap();
    let task = setup.supervisor.task();
    let deviation = model.logged().unwrap().states[0].deviation;
    assert!((task.states[0].weight * deviation * deviation - 1.0).abs() < 1e-12);
    assert_eq!(task.inputs[0].weight, 0.1 / 4.0);
    assert_eq!(
        (task.inputs[0].initial, task.inputs[0].fallback),
        (Initial::Value(0.0), Fallback::Value(0.0))
    );
    assert_eq!(setup.warnings, [""; 0]);
}

#[test]
fn an_input_that_never_passes_zero_starts_steady_and_holds() {
    let input = |lines| {
        let lines = format!("state.x.target = 50\n[input.u]\nlimits = [-100, 100]\n{lines}");
        set_up(&lag(50.0), &lines).unwrap().supervisor.task().inputs[0].clone()
    };
    assert_eq!((input("").initial, input("").fallback), (Initial::Steady, Fallback::Hold));
    let given = input("initial = 40\nfallback = 0");
    assert_eq!((given.initial, given.fallback), (Initial::Value(40.0), Fallback::Value(0.0)));
}

#[test]
fn a_rate_limit_is_one_number_or_one_per_direction() {
    let model = lag(0.0);
    for (text, fall, rise) in [("3", -3.0, 3.0), ("[2, 0.2]", -2.0, 0.2), ("[-2, 0.2]", -2.0, 0.2)]
    {
        let setup = set_up(&model, &format!("{LEAST}input.u.max_rate = {text}")).unwrap();
        assert_eq!(setup.supervisor.task().inputs[0].rate, Interval::new(fall, rise));
    }
}

#[test]
fn a_wrong_task_is_refused_with_the_key_its_line_and_the_remedy() {
    let model = lag(0.0);
    let refused = |lines: &str, parts| assert_mentions(set_up(&model, lines).err().unwrap(), parts);
    let with = |line| format!("{LEAST}{line}");
    refused(&with("horizn = 3"), &["line 5", "`horizn`", "mean `horizon`"]);
    refused(&with("state.x.wieght = 3"), &["line 5", "`state.x.wieght`", "mean `weight`"]);
    refused(&with("[state.xx]"), &["line 5", "`state.xx`", "mean `x`"]);
    refused(&with("horizon = 2.5"), &["line 5", "whole number"]);
    refused(&with("horizon = 0"), &["horizon", "not 0"]);
    refused(&with("horizon ="), &["line 5", "TOML"]);
    refused(&with("state.x.weight = '3'"), &["`state.x.weight`", "a number"]);
    refused(&with("state.x.weight = -3"), &["weight", "`x`", "-3"]);
    refused(&with("state.x.limits = [1, -1]"), &["`x`", "crossed"]);
    refused(&with("input.u.max_rate = -1"), &["`input.u.max_rate`", "positive"]);
    refused(&with("input.u.fallback = 'stop'"), &["\"hold\""]);
    refused(&with("input.u.horizon = 5"), &["`input.u.horizon`", "wrong table"]);
    refused(&with("[[obstacle]]\ncenter = [0, 0]"), &["line 6", "mean `centre`"]);
    refused(&with("[[obstacle]]\ncentre = [0, 0]\nradius = 1"), &["`plane`", "required"]);
    refused("state.x.target = 1", &["`input.u.limits`", "required"]);
    refused("state.x.limits = [0, 1]\ninput.u.limits = [-1, 1]", &["no state has a target"]);
    let misnamed: TaskFile = "controller = 'mpppi'".parse().unwrap();
    assert_mentions(misnamed.set_up().err().unwrap(), &["\"mpppi\"", "`mppi`"]);
}

#[test]
fn what_will_have_no_effect_draws_a_warning() {
    let model = lag(0.0);
    let warned = |lines: &str, parts| {
        assert_mentions(set_up(&model, lines).unwrap().warnings.join("\n"), parts);
    };
    warned(&format!("{LEAST}offset_free = true"), &["`offset_free`", "mppi"]);
    warned(&format!("{LEAST}input.u.fallback = 5"), &["`input.u.fallback`", "2 is used"]);
    warned("state.x.target = 0.2\ninput.u.limits = [-0.1, 0.1]", &["no steady input", "x = 0.1"]);
}

#[test]
fn one_word_switches_controllers_but_never_drops_an_obstacle() {
    let switched = |lines: &str| {
        let text = format!("controller = 'lqr'\nsamples = 64\n{LEAST}{lines}");
        text.parse::<TaskFile>().unwrap().set_up_with(&lag(0.0))
    };
    assert_mentions(switched("").unwrap().warnings.join("\n"), &["`samples`", "lqr"]);
    let refusal = switched("[[obstacle]]\ncentre = [0, 0]\nradius = 1").err().unwrap();
    assert_mentions(refusal, &["`obstacle`", "lqr", "mppi"]);
}

#[test]
fn a_horizon_that_was_asked_for_and_is_cut_draws_a_warning() {
    let warnings = |lines| {
        let task = format!(
            "controller = 'mppi'\nmodel = 'oracle'\n{lines}\n\
             state.theta.weight = 1\ninput.torque.limits = [-2, 2]"
        );
        task.parse::<TaskFile>().unwrap().set_up_for(&Pendulum::default()).unwrap().warnings
    };
    assert_mentions(warnings("horizon = 100").concat(), &["`horizon` is cut from 100 to 32"]);
    for lines in ["", "horizon = 30", "horizon = 100\nterminal_weight = 1"] {
        assert_eq!(warnings(lines), [""; 0], "{lines}");
    }
}

#[test]
fn the_error_tube_is_carried_only_when_a_key_asks_for_it() {
    let model = lag(0.0);
    for (line, expected) in [("", false), ("tube = 'tight'", true), ("tube_weight = 2", true)] {
        let (setup, mut carried) = (set_up(&model, &format!("{LEAST}{line}")).unwrap(), false);
        setup.supervisor.controller().diagnostics(&mut |name, _| carried |= name == "tube_radius");
        assert_eq!(carried, expected, "{line}");
    }
}

#[test]
fn a_tree_of_any_format_is_the_same_task() {
    let model = lag(0.0);
    let tree = serde_json::json!({
        "controller": "mppi", "samples": 128,
        "state": {"x": {"target": 0.1}}, "input": {"u": {"limits": [-2, 2.0]}},
    });
    let mut from_tree =
        serde_json::from_value::<TaskFile>(tree).unwrap().set_up_with(&model).unwrap();
    let mut from_text = set_up(&model, LEAST).unwrap();
    assert_eq!(from_tree.supervisor.step(&[0.0]), from_text.supervisor.step(&[0.0]));
}

#[test]
fn files_are_found_beside_the_task() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, text: &[u8]| std::fs::write(folder.path().join(name), text).unwrap();
    lag(0.0).write(std::fs::File::create(folder.path().join("m.json")).unwrap()).unwrap();
    write("path.csv", b"x\n0.1\n0.2\n");
    write("task.toml", b"\xef\xbb\xbfcontroller='mppi'\r\nmodel='m.json'\r\nreference='path.csv'\r\ninput.u.limits=[-1,1]");
    let task = TaskFile::load(&folder.path().join("task.toml")).unwrap();
    let state = task.set_up().unwrap().supervisor.task().states[0].clone();
    assert!(state.reference == [0.1, 0.2] && state.weight > 0.0);
    assert_eq!(task.files().len(), 3);
}

#[test]
fn every_shape_of_obstacle_reaches_the_controller() {
    for shape in [
        "centre = [1, 0]\nradius = 0.5",
        "low = [0.5, -1]\nhigh = [2, 1]",
        "corner = [-1, -1]\nspacing = 2\ndistances = [[1.5, -0.5], [1.5, -0.5]]",
    ] {
        let text = format!(
            "controller = 'mppi'\nmodel = 'oracle'\nsamples = 64\nhorizon = 5\nclearance = 0.2\n\
             parking.pose = ['x', 'y', 'theta']\nstate.x.weight = 1\n\
             input.v.limits = [-1, 1]\ninput.omega.limits = [-1, 1]\n[[obstacle]]\n{shape}"
        );
        let mut setup = text.parse::<TaskFile>().unwrap().set_up_for(&Unicycle).unwrap();
        assert_eq!(setup.supervisor.step(&[-0.5, 0.0, 0.0]).status, Status::Ok, "{shape}");
        setup.supervisor.reset();
        assert_eq!(
            setup.supervisor.step(&[0.4, 0.0, 0.0]).status,
            Status::LimitExceeded,
            "{shape}"
        );
    }
}
