//! Each command on good input.

use std::io::Read;
use std::process::Stdio;

use crate::{FIT, Folder, assert_mentions};

#[track_caller]
fn assert_column(table: &str, name: &str, expected: &[f64]) {
    let mut lines = table.lines();
    assert_eq!(lines.next(), Some(name));
    let values: Vec<f64> = lines.map(|line| line.parse().unwrap()).collect();
    assert_eq!(values.len(), expected.len(), "{table}");
    assert!(
        values.iter().zip(expected).all(|(value, expected)| (value - expected).abs() < 1e-9),
        "{table}"
    );
}

#[test]
fn a_fitted_model_predicts_from_the_inputs_alone() {
    let folder = Folder::new();
    assert_eq!(folder.json(FIT)["pairs"], 4);
    folder.write("plan.csv", "x,u\n2,1\n,0\n,\n");
    assert_column(&folder.run("predict model.json plan.csv").out, "x", &[2.0, 2.0, 1.0]);
    folder.write("plan.csv", "x,u\n2,1\n6,0\n99,\n");
    assert_column(
        &folder.run("predict model.json - --warmup 2 < plan.csv").out,
        "x",
        &[2.0, 6.0, 3.0],
    );
}

#[test]
fn the_model_remembers_its_episode_column_and_input_shift() {
    let folder = Folder::new();
    folder.write("log.csv", "run,x,u\n1,0,\n1,1,1\n1,-0.5,-1\n2,8,9\n2,6,2\n2,3,0\n");
    folder.run(&format!("{FIT} --episode run --input-shift 1"));
    let expected = [0.0, 1.0, -0.5, 8.0, 6.0, 3.0];
    assert_column(&folder.run("predict model.json log.csv").out, "x", &expected);
    let model = folder.json("inspect model.json");
    assert_eq!(model["columns"]["episode"], "run");
    assert_eq!((&model["form"], &model["dt"]), (&"linear".into(), &0.1.into()));
}

#[test]
fn a_log_may_come_from_standard_input_and_a_model_go_to_standard_output() {
    let folder = Folder::new();
    folder.run(FIT);
    let piped = FIT.replace("log.csv", "-").replace("model.json", "-");
    assert_eq!(folder.run(&format!("{piped} < log.csv")).out, folder.read("model.json"));
}

#[test]
fn control_states_its_task_and_its_latency_on_standard_error() {
    let folder = Folder::new();
    folder.run(FIT);
    folder.write("rows.csv", "x\n0\n");
    let printed = folder.run("control task.toml < rows.csv");
    assert!(
        printed.out.starts_with("u,status\n") && printed.out.ends_with(",ok\n"),
        "{}",
        printed.out
    );
    assert_mentions(&printed.err, &["sample time 0.1 s", "weight", "0.025", "fallback", "latency"]);
}

#[test]
fn simulate_writes_a_seeded_log() {
    let folder = Folder::new();
    let log =
        |seed| folder.run(&format!("simulate unicycle --episodes 2 --steps 3 --seed {seed}")).out;
    assert!(log(1).starts_with("episode,t,x,y,theta,v,omega\n"));
    assert_eq!(log(1).lines().count(), 1 + 2 * 4);
    assert!(log(1) == log(1) && log(1) != log(2));
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let folder = Folder::new();
    let mut child = folder
        .command("simulate unicycle")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[test]
fn completions_know_the_commands_and_their_flags() {
    let script = Folder::new().run("completions bash").out;
    crate::assert_mentions(&script, &["validate", "--input-shift"]);
}

#[test]
fn a_column_named_like_a_tag_stays_text_in_both_reports() {
    let folder = Folder::new();
    folder.write("log.csv", &crate::LOG.replacen('x', "<script>", 1));
    folder.run(&format!("{} --report fit.html", FIT.replace("state x", "state <script>")));
    folder.run("validate model.json log.csv --report validate.html");
    for page in ["fit.html", "validate.html"].map(|name| folder.read(name)) {
        assert!(page.contains("&lt;script&gt;") && !page.contains("<script"));
    }
}

#[test]
fn fit_and_inspect_both_give_the_gain_criterion() {
    let folder = Folder::new();
    folder.run("simulate unicycle --episodes 100 -o run.csv");
    let fit = "fit run.csv --state x,y,theta --input v,omega --time t --episode episode \
               --angle theta --invariant x,y --lift none --delays 0 -o model.json";
    for command in [fit, "inspect model.json"] {
        assert_mentions(&folder.run(command).out, &["Gain criterion: bilinear needed"]);
    }
}
