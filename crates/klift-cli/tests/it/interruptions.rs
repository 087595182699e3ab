//! A closed pipe, a full disk or a kill loses no earlier file.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Output, Stdio};

use crate::{FIT, Folder, assert_mentions};

/// Its checkpoint is many blocks long.
const COLD: &str = "controller = 'adaptive'\ndt = 0.1\nlift = 'rbf:40'\ninput.u.limits = [-2, 2]\n\
                    state.x = { target = 1, range = [-2, 2], noise = 0.001 }\n";
const CONTROL: &str = "control cold.toml --checkpoint saved.json";

/// A folder with a checkpoint, a model and a log in it.
fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("cold.toml", COLD);
    folder.write("rows.csv", "x\n0\n0.1\n0.3\n0.2\n");
    assert_mentions(&folder.run(&format!("{CONTROL} < rows.csv")).err, &["Starting afresh"]);
    folder.run(FIT);
    folder
}

/// Runs a command line that can write no file longer than one block. Past that it is killed by a
/// signal in the middle of the write, or if it `survives` that, the write fails as on a full disk.
fn with_no_room(folder: &Folder, line: &str, survives: bool) -> Output {
    let trap = if survives { "trap '' XFSZ;" } else { "" };
    let script = format!("{trap} ulimit -c 0; ulimit -f 1; exec \"$0\" {line}");
    let mut shell = Command::new("sh");
    shell
        .args(["-c", &script, env!("CARGO_BIN_EXE_klift")])
        .current_dir(&folder.0)
        .output()
        .unwrap()
}

fn spawn(folder: &Folder, line: &str) -> Child {
    let mut command = folder.command(line);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
}

#[test]
fn a_write_that_fails_or_is_killed_leaves_the_old_file() {
    let folder = folder();
    let control = format!("{CONTROL} --save-every 0.1 < rows.csv");
    let simulate = "simulate pendulum --episodes 1 -o log.csv";
    for (line, file) in [(&control[..], "saved.json"), (FIT, "model.json"), (simulate, "log.csv")] {
        let old = folder.read(file);
        let failed = with_no_room(&folder, line, true);
        assert_eq!(failed.status.code(), Some(1));
        assert_mentions(&String::from_utf8_lossy(&failed.stderr), &["error: cannot write", file]);
        assert_eq!(with_no_room(&folder, line, false).status.code(), None);
        assert_eq!(folder.read(file), old);
    }
    let answers = with_no_room(&folder, &control, true).stdout;
    assert_eq!(answers.lines().count(), 5, "a failed save must not stop the answers");
}

#[test]
fn a_killed_controller_resumes_from_a_save_of_its_run() {
    let folder = folder();
    let old = folder.read("saved.json");
    let mut child = spawn(&folder, &format!("{CONTROL} --save-every 0.1"));
    let (mut rows, answers) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    writeln!(rows, "x").unwrap();
    let mut answers = BufReader::new(answers).lines();
    while folder.read("saved.json") == old {
        writeln!(rows, "0.5").unwrap();
        answers.next().unwrap().unwrap();
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert_mentions(
        &folder.run(&format!("{CONTROL} < rows.csv")).err,
        &["Resuming from saved.json"],
    );
}

#[test]
fn a_reader_that_leaves_ends_the_run_quietly_and_saved() {
    let folder = folder();
    let old = folder.read("saved.json");
    let mut child = spawn(&folder, CONTROL);
    let mut rows = child.stdin.take().unwrap();
    writeln!(rows, "x\n0.5").unwrap();
    assert_eq!(BufReader::new(child.stdout.take().unwrap()).lines().take(2).count(), 2);
    writeln!(rows, "0.6").unwrap();
    drop(rows);
    assert!(child.wait().unwrap().success());
    assert_ne!(folder.read("saved.json"), old);
}

#[test]
fn a_checkpoint_never_replaces_the_task() {
    folder().refuse("control cold.toml --checkpoint cold.toml < rows.csv", &["also an input"]);
}
