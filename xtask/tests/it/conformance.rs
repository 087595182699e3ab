//! The conformance command, on suites of one case each.

use clap::Parser;
use serde_json::json;
use xtask::conformance::{Options, run};

/// Runs suites whose true answers are `X = 3` and an optimum of `−1.5`, against these references.
fn conform(x: f64, objective: f64) -> (bool, String) {
    let folder = tempfile::tempdir().unwrap();
    let riccati = json!({"name": "r", "A": [[2]], "B": [[1]], "Q": [[0]], "R": [[1]], "X": [[x]]});
    let qp = json!({
        "name": "q", "P": [[1]], "q": [-2], "A": [[1]], "l": [null], "u": [1], "objective": objective
    });
    for (path, problem) in
        [("riccati/darex", &riccati), ("qp/mpc", &qp), ("qp/maros_meszaros", &qp)]
    {
        let path = folder.path().join(path).with_extension("json");
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, json!({"problems": [problem]}).to_string()).unwrap();
    }
    let options =
        Options::parse_from(["conformance".as_ref(), folder.path(), "--only=riccati,qp".as_ref()]);
    let mut terminal = Vec::new();
    (run(&options, &mut terminal).is_ok(), String::from_utf8(terminal).unwrap())
}

#[test]
fn a_miss_in_any_suite_fails_the_command() {
    let (passed, text) = conform(3.0, -1.5);
    assert!(passed && !text.contains("MISS"), "{text}");
    for (x, objective) in [(3.000_001, -1.5), (3.0, -1.500_001)] {
        let (passed, text) = conform(x, objective);
        assert!(!passed && text.contains("MISS"), "{text}");
    }
}
