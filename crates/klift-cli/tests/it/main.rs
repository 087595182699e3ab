//! End-to-end tests of the `klift` binary.

mod bad_input;
mod commands;
mod examples;
#[cfg(unix)]
mod interruptions;
mod robot;

use std::fs;
use std::process::{Command, Stdio};

use tempfile::TempDir;

/// `x⁺ = 0.5 x + u`, with its columns out of order.
const LOG: &str = "u,note,x\n1,a,0\n-1,b,1\n2,c,-0.5\n0,d,1.75\n,e,0.875\n";

/// Fits [`LOG`] exactly.
const FIT: &str = "fit log.csv --state x --input u --dt 0.1 --form linear --lift none --delays 0 --ridge 0 -o model.json";

const TASK: &str = "controller = 'mppi'\nmodel = 'model.json'\n[state.x]\ntarget = 1\n[input.u]\nlimits = [-2, 2]\n";

/// A folder to run commands in.
struct Folder(TempDir);

/// What a command printed.
struct Printed {
    out: String,
    err: String,
}

impl Folder {
    /// Starts with `log.csv` and `task.toml`.
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("log.csv", LOG);
        folder.write("task.toml", TASK);
        folder
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// A command line, split at spaces. `< FILE` at its end gives standard input.
    fn command(&self, line: &str) -> Command {
        let (arguments, input) =
            line.split_once(" < ").map_or((line, None), |(line, file)| (line, Some(file)));
        let input = input
            .map_or(Stdio::null(), |name| fs::File::open(self.0.path().join(name)).unwrap().into());
        let mut command = Command::new(env!("CARGO_BIN_EXE_klift"));
        command.args(arguments.split_whitespace()).current_dir(&self.0).stdin(input);
        command
    }

    #[track_caller]
    fn finish(&self, line: &str, success: bool) -> Printed {
        let output = self.command(line).output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.success(), success, "klift {line}\n{out}{err}");
        Printed { out, err }
    }

    #[track_caller]
    fn run(&self, line: &str) -> Printed {
        self.finish(line, true)
    }

    #[track_caller]
    fn json(&self, line: &str) -> serde_json::Value {
        serde_json::from_str(&self.run(&format!("{line} --json")).out).unwrap()
    }

    /// Checks that a command fails with one line that has all these parts, and prints no result.
    #[track_caller]
    fn refuse(&self, line: &str, parts: &[&str]) {
        let Printed { out, err } = self.finish(line, false);
        assert!(
            out.is_empty() && err.starts_with("error: ") && err.lines().count() == 1,
            "{out}{err}"
        );
        assert_mentions(&err, parts);
    }
}

#[track_caller]
fn assert_mentions(message: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| message.contains(part)), "{parts:?} not all in: {message}");
}
