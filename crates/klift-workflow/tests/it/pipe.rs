//! The pipe protocol.

use klift_core::{Controller, Matrix, Signals, Status, Supervisor, Task, Tick};
use klift_data::MAX_LINE_BYTES;
use klift_model::Model;
use klift_workflow::{Error, PipeOptions, serve};

use crate::assert_mentions;

/// Answers `target − x + d`, and reports the previous input.
#[derive(Default)]
struct Echo {
    previous: f64,
}

impl Controller for Echo {
    fn control(&mut self, tick: &Tick, input: &mut [f64]) -> Status {
        self.previous = tick.previous_input[0];
        input[0] = tick.targets.at(0, 0) - tick.state[0] + tick.disturbance[0];
        Status::Ok
    }

    fn diagnostics(&self, report: &mut dyn FnMut(&str, f64)) {
        report("previous", self.previous);
    }
}

fn supervisor() -> Supervisor {
    let signals = Signals::new(["x"], ["u"], 0.1).with_disturbances(["d"]);
    let (a, b) = (Matrix::identity(1), Matrix::from_rows(&[[1.0, 0.0]]));
    let model = Model::from_matrices(signals.clone(), &a, &b, &[]).unwrap();
    let mut task = Task::new(signals);
    task.track("x", 0.0, 1.0).unwrap().limit_input("u", -9.0, 9.0).unwrap();
    Supervisor::new(&model, &task, Box::<Echo>::default()).unwrap()
}

fn talk(rows: &[u8], diagnostics: bool) -> Result<String, Error> {
    let mut answers = Vec::new();
    serve(
        &mut supervisor(),
        rows,
        &mut answers,
        PipeOptions { diagnostics, autosave: None },
        &mut drop,
    )?;
    Ok(String::from_utf8(answers).unwrap())
}

#[test]
fn columns_come_in_any_order_and_spelling() {
    for rows in [
        "x,d\n1,3\n",
        "\u{feff}d , note, X\r\n 3 ,\"a,b\", 1\r\n",
        "x;d;\n1;3;",
        "x,d,T\n1,3,hot\n",
    ] {
        assert_eq!(talk(rows.as_bytes(), false).unwrap(), "u,status\n2.0,ok\n", "{rows}");
    }
    assert_eq!(talk(b"", false).unwrap(), "");
}

#[test]
fn every_unreadable_line_gets_one_answer_and_harms_no_other() {
    let long = vec![b'1'; 2 * MAX_LINE_BYTES + 5];
    let bad: [&[u8]; 10] = [
        b"",
        b" ",
        b"1",
        b"1,0,,7",
        b"nan,0,",
        b",0,",
        b"1,inf,",
        b"1,0,\xff",
        b"1,0,\"open",
        &long,
    ];
    for line in bad {
        let answers = talk(&[b"x,d,note\n1,0,\n", line, b"\n2,0,\n"].concat(), false).unwrap();
        assert_eq!(answers, "u,status\n-1.0,ok\n-1.0,bad-row\n-2.0,ok\n");
    }
}

#[test]
fn a_run_of_bad_rows_holds_twice_and_then_falls_back() {
    let answers = talk(b"x,d\n1,0\n\n\n\n", false).unwrap();
    assert_eq!(answers, "u,status\n-1.0,ok\n-1.0,bad-row\n-1.0,bad-row\n0.0,bad-row\n");
}

#[test]
fn the_optional_columns_do_what_they_say() {
    let exchanges = [
        ("episode,t,x,d,target.x,applied.u", "u,status,previous"),
        ("a,0.0,1,0,,", "-1.0,ok,0.0"),
        ("a,0.1,1,0,5,", "4.0,ok,-1.0"),
        (",0.2,1,0,,3.5", "4.0,ok,3.5"),
        ("a,0.6,1,0,,", "4.0,late,4.0"),
        ("b,9.0,1,0,,", "4.0,ok,0.0"),
        ("b,9.1,2,0,five,", "4.0,bad-row,0.0"),
    ];
    let (rows, answers): (Vec<_>, Vec<_>) = exchanges.into_iter().unzip();
    assert_eq!(talk(rows.join("\n").as_bytes(), true).unwrap(), answers.join("\n") + "\n");
}

#[test]
fn a_wrong_header_is_refused() {
    assert_mentions(talk(b"x,dd\n", false).unwrap_err(), &["`d`", "x, dd"]);
    assert_mentions(talk(b"x,d,target.xx\n", false).unwrap_err(), &["`target.xx`", "`target.x`"]);
}

#[test]
fn rows_do_not_allocate() {
    let allocations = |repeats| {
        let rows =
            format!("episode,x,d\n{}", "1,0.123456789,1e-7\n22,oops\n22,3,4\n".repeat(repeats));
        let (mut supervisor, options) =
            (supervisor(), PipeOptions { diagnostics: true, autosave: None });
        let serve = || {
            drop(
                serve(&mut supervisor, rows.as_bytes(), std::io::sink(), options, &mut drop)
                    .unwrap(),
            );
        };
        allocation_counter::measure(serve).count_total
    };
    assert_eq!(allocations(1000), allocations(1));
}
