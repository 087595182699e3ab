//! Bad input gets one clear error, and costs no file.

use crate::{FIT, Folder, LOG, TASK};

#[test]
fn a_bad_log_is_refused_and_the_old_model_survives() {
    let folder = Folder::new();
    folder.write("model.json", "precious");
    // x⁺ = 1.1 x + u, under u = −0.5 x alone.
    let feedback: String =
        (0..30).map(|k| 0.6_f64.powi(k)).map(|x| format!("{x},{}\n", -0.5 * x)).collect();
    let logs: [(String, &[&str]); 4] = [
        (LOG.replace("note,x", "note,pos"), &["log.csv", "`x`", "u, note, pos"]),
        (LOG.replace("-0.5", "-O.5"), &["log.csv", "line 4", "`x`", "-O.5"]),
        ("x,u\n1,2\n".to_owned(), &["too few rows"]),
        (format!("x,u\n{feedback}"), &["unidentifiable", "`u`", "dither"]),
    ];
    for (log, parts) in logs {
        folder.write("log.csv", &log);
        folder.refuse(FIT, parts);
        assert_eq!(folder.read("model.json"), "precious");
    }
    folder.refuse(&FIT.replace("log.csv", "absent.csv"), &["cannot read absent.csv"]);
}

#[test]
fn a_damaged_or_newer_model_is_refused_by_every_command() {
    let folder = Folder::new();
    folder.run(FIT);
    let model = folder.read("model.json");
    let newer = model.replace("\"version\": 1", "\"version\": 99");
    for (text, cause) in
        [(&model[..model.len() / 2], "damaged"), (LOG, "not a klift model"), (&newer, "upgrade")]
    {
        folder.write("model.json", text);
        for line in ["inspect model.json", "predict model.json log.csv", "control task.toml"] {
            folder.refuse(line, &["model.json", cause]);
        }
    }
}

#[test]
fn a_wrong_task_or_plant_is_refused() {
    let folder = Folder::new();
    folder.run(FIT);
    folder.refuse("simulate unicycel", &["`unicycle`"]);
    folder.refuse("simulate unicycle --task task.toml", &["sample time"]);
    folder.write("task.toml", &TASK.replace("target", "traget"));
    folder.refuse("control task.toml", &["task.toml, line 4", "traget", "mean `target`"]);
    folder.write("task.toml", &TASK.replace("model.json", "oracle"));
    folder.refuse("control task.toml", &["oracle", "simulation"]);
}

#[test]
fn no_output_replaces_an_input() {
    let folder = Folder::new();
    folder.run(FIT);
    folder.refuse(&FIT.replace("model.json", "./log.csv"), &["also an input"]);
    folder.refuse("predict model.json log.csv -o log.csv", &["also an input"]);
    folder.refuse("simulate unicycle --task task.toml -o model.json", &["also an input"]);
    assert_eq!(folder.read("log.csv"), LOG);
}
