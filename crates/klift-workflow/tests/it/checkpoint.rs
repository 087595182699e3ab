//! Saving what a controller has learned, and resuming from it.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use klift_core::Supervisor;
use klift_workflow::{Autosave, Error, PipeOptions, resume_checkpoint, save_checkpoint, serve};

use crate::adaptive::{COLD, WARM, task};
use crate::{assert_mentions, lag, set_up};

const HEADER: &str = "episode,t,x,target.x\n";

fn cold() -> Supervisor {
    task(COLD).set_up().unwrap().supervisor
}

/// Rows with new episodes, a new target, a gap and a bad row. They need not answer the inputs.
fn rows() -> Vec<String> {
    let row = |tick: i32| {
        let x = if tick == 33 { f64::NAN } else { 0.3 * (0.2 * f64::from(tick)).sin() };
        let time = 0.1 * f64::from(tick + 3 * i32::from(tick >= 50));
        format!("{},{time},{x},{}\n", tick / 40, if tick == 25 { "-0.2" } else { "" })
    };
    (0..100).map(row).collect()
}

/// Serves `rows` with a checkpoint at `path`.
fn run(
    mut supervisor: Supervisor,
    path: &Path,
    rows: &[String],
    answers: impl Write,
) -> Result<(), Error> {
    let autosave = Autosave::open(&mut supervisor, path, 2.0, &[])?;
    let options = PipeOptions { diagnostics: true, autosave: Some(&autosave) };
    let rows = HEADER.to_owned() + &rows.concat();
    serve(&mut supervisor, rows.as_bytes(), answers, options, &mut |warning| panic!("{warning}"))
        .map(drop)
}

#[test]
fn restarts_change_no_bit_of_any_answer() {
    let model = lag(0.0);
    let filtered = task(&format!("safety_filter = 5\n{WARM}limits = [-0.25, 0.25]"));
    let builds: [&dyn Fn() -> Supervisor; 2] =
        [&cold, &|| filtered.set_up_with(&model).unwrap().supervisor];
    for build in builds {
        let answers = |rows_per_run| {
            let (folder, mut all) = (tempfile::tempdir().unwrap(), Vec::new());
            for rows in rows().chunks(rows_per_run) {
                let mut answers = Vec::new();
                run(build(), &folder.path().join("saved"), rows, &mut answers).unwrap();
                all.extend(String::from_utf8(answers).unwrap().lines().skip(1).map(str::to_owned));
            }
            all
        };
        assert_eq!(answers(100), answers(5));
    }
}

#[test]
fn a_closed_pipe_still_saves() {
    struct Closed(usize);

    impl Write for Closed {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            self.0 = self.0.checked_sub(1).ok_or(io::ErrorKind::BrokenPipe)?;
            Ok(())
        }
    }

    let folder = tempfile::tempdir().unwrap();
    let [broken, whole] = ["broken", "whole"].map(|name| folder.path().join(name));
    assert!(run(cold(), &broken, &rows(), Closed(7)).unwrap_err().is_closed_pipe());
    run(cold(), &whole, &rows()[..7], io::sink()).unwrap();
    assert_eq!(fs::read(broken).unwrap(), fs::read(whole).unwrap());
}

#[test]
fn a_wrong_file_is_refused_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("saved.json");
    let mut other = task(&format!("lift = 'poly:3'\n{COLD}")).set_up().unwrap().supervisor;
    save_checkpoint(&mut other, &path).unwrap();
    resume_checkpoint(&mut other, &path).unwrap();
    let (good, mut model) = (fs::read_to_string(&path).unwrap(), Vec::new());
    lag(0.0).write(&mut model).unwrap();
    for (text, cause) in [
        (good.clone(), "another set-up"),
        (good[..good.len() / 2].to_owned(), "damaged one (EOF"),
        (String::new(), "damaged one (EOF"),
        (good.replace("[\"faults\",[0]]", "[\"faults\",[1]]"), "digest does not match"),
        (good.replace("faults", "vaults"), "digest does not match"),
        (good.replace("\"version\":1", "\"version\":2,\"more\":0"), "use a newer klift"),
        (String::from_utf8(model).unwrap(), "its format is `klift-model`"),
    ] {
        fs::write(&path, &text).unwrap();
        let refused = run(cold(), &path, &rows(), io::sink()).unwrap_err();
        assert_mentions(refused, &["saved.json", cause]);
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
    }
}

#[test]
fn a_checkpoint_of_another_model_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("saved.json");
    let model = lag(0.0);
    let mut parts = model.parts().clone();
    parts.weights *= 1.001;
    let build = |model| task(WARM).set_up_with(model).unwrap().supervisor;
    save_checkpoint(&mut build(&model), &path).unwrap();
    let other = klift_model::Model::new(parts).unwrap();
    assert_mentions(resume_checkpoint(&mut build(&other), &path).unwrap_err(), &["prior model"]);
}

#[test]
fn what_cannot_be_saved_fails_before_the_first_row() {
    let folder = tempfile::tempdir().unwrap();
    let refused = |supervisor, path: &Path| run(supervisor, path, &[], io::sink()).unwrap_err();
    let mppi = set_up(&lag(0.0), WARM).unwrap().supervisor;
    assert_mentions(refused(mppi, &folder.path().join("saved")), &["cannot be saved"]);
    assert_mentions(refused(cold(), Path::new("-")), &["needs a file"]);
    assert_mentions(refused(cold(), &folder.path().join("no/saved")), &["folder does not exist"]);
}
