//! Where episodes start and end.

use klift_data::{Layout, read_for_prediction};

use crate::{assert_mentions, read, read_all, states, timed, untimed};

#[test]
fn no_episode_crosses_a_file_a_label_or_an_appended_header() {
    let layout = Layout { episode: Some("run".into()), ..untimed() };
    let first = b"run,x,u\na,1,0\na,2,\n7,3,0\n7.0,4,0\na,5,0\n";
    let second = b"run,x,u\na,6,0\nx,u,run\n7,0,a\n";
    let log = read_all(layout, &[first, second]).unwrap();
    assert_eq!(states(&log), [&[1.0, 2.0][..], &[3.0, 4.0], &[5.0], &[6.0], &[7.0]]);
    assert_eq!(log.episodes[1].label(), "log.csv, lines 4-5");
    assert!(log.warnings.messages().is_empty(), "an episode's last input may be empty");
}

#[test]
fn a_missing_value_splits_the_episode_and_says_where() {
    for missing in ["", "NaN", "n/a", "inf", "#N/A"] {
        let log =
            read(untimed(), &format!("u,x\n0,1\n\n0,2\n0,{missing}\n0,4\n{missing},5\n0,6\n"));
        let messages = log.warnings.messages();
        assert_mentions(&messages[0], &["line 5", "`x`"]);
        assert_eq!(states(&log)[0], [1.0, 2.0]);
        assert_eq!(states(&log).last().unwrap(), &[6.0]);
    }
    let log = read(untimed(), "x,u\n1,0\n2,\n3,0\n");
    assert_eq!(states(&log), [&[1.0, 2.0][..], &[3.0]], "the state beside a missing input is kept");
    assert_mentions(&log.warnings.messages()[0], &["line 3", "`u`"]);
}

#[test]
fn rows_that_cannot_be_trusted_are_not_used() {
    assert_eq!(states(&read(untimed(), "u,x,y\n0,1,0\n0,2,0\n0,3")), [[1.0, 2.0]], "cut off");
    assert_eq!(states(&read(untimed(), "x u\n1 0\n7\n3 0\n")), [[1.0], [3.0]], "which is empty?");
    assert_eq!(states(&read(untimed(), "x,u\n1,0\n#2,0\n3,0\n")), [[1.0], [3.0]], "commented out");
}

#[test]
fn warnings_are_capped_and_the_rest_counted() {
    let log = read(untimed(), &format!("x,u\n{}", "1,0\nnan,0\n".repeat(1000)));
    let messages = log.warnings.messages();
    assert_eq!(messages.len(), 6);
    assert_mentions(&messages[5], &["995 more"]);
}

#[test]
fn late_inputs_move_up_within_their_episode_and_disturbances_stay() {
    let layout = |input_shift| Layout {
        input_shift,
        disturbances: vec!["d".into()],
        episode: Some("e".into()),
        ..untimed()
    };
    let text = "e,x,u,d\n0,1,,21\n0,2,12,22\n0,3,13,23\n0,4,14,24\n1,5,15,25\n1,6,16,26\n";
    let log = read(layout(1), text);
    assert_eq!(states(&log), [&[1.0, 2.0, 3.0, 4.0][..], &[5.0, 6.0]]);
    assert_eq!(log.episodes[0].drives().as_slice()[..6], [12.0, 21.0, 13.0, 22.0, 14.0, 23.0]);
    let log = read(layout(2), text);
    assert_eq!(states(&log), [&[1.0, 2.0, 3.0][..], &[5.0]]);
    assert_eq!(log.episodes[0].drives().as_slice()[..4], [13.0, 21.0, 14.0, 22.0]);
}

#[test]
fn a_row_range_counts_rows_and_reads_no_others() {
    let layout = Layout { rows: "1:3".parse().unwrap(), ..untimed() };
    assert_eq!(states(&read(layout, "x,u\n0,oops\n\n1,0\n2,0\noops,0\n")), [[1.0, 2.0]]);
    for wrong in ["5", "3:3", "a:b", "-1:"] {
        assert!(wrong.parse::<klift_data::RowRange>().is_err(), "{wrong}");
    }
}

#[test]
fn prediction_keeps_every_row_and_needs_only_the_first_states() {
    let layout = Layout { dt: Some(1.0), episode: Some("absent".into()), ..timed() };
    let predict = |text: &str| read_for_prediction("log.csv", text.as_bytes(), &layout, 1);
    let log = predict("t,x,u\n0,1,0\n1,,0\n2,,0\n9,,\n0,2,0\n1,,\n").unwrap();
    assert_eq!(log.episodes.iter().map(|episode| episode.len()).collect::<Vec<_>>(), [4, 2]);
    assert_mentions(log.warnings.messages().join("\n"), &["`absent`", "line 5", "gap"]);
    let rows = |text| predict(text).unwrap().episodes[0].len();
    assert_eq!(rows("x,u\n1,0\n,0\n,\n,\n"), 3, "the last row to predict has no input either");
    assert_eq!(rows("x,u\n1,0\n2,0\n,\n,\n"), 2, "a spreadsheet's padding is no row");
    assert_mentions(predict("x,u\n,0\n1,0\n").unwrap_err(), &["line 2", "`x`"]);
    assert_mentions(predict("x,u\n1,0\n2,\n3,0\n").unwrap_err(), &["line 3", "`u`"]);
}

#[test]
fn a_glitch_is_dropped_and_what_a_machine_can_do_is_kept() {
    let log = |row: &dyn Fn(usize) -> (f64, f64)| {
        let wave = |k: usize| (0.3 * k as f64).sin();
        let rows = (0..1000).map(|k| format!("{},{}\n", wave(k) + row(k).0, row(k).1));
        read(untimed(), &format!("x,u\n{}", rows.collect::<String>()))
    };
    let lengths = |log: &klift_data::Log| Vec::from_iter(log.episodes.iter().map(|e| e.len()));
    let during = |k: usize, rows: std::ops::Range<usize>| f64::from(rows.contains(&k));
    let glitched = log(&|k| (5.0 * during(k, 100..101) - 9999.0 * during(k, 500..503), 0.0));
    assert_eq!(lengths(&glitched), [100, 399, 497]);
    assert_mentions(&glitched.warnings.messages()[0], &["line 102", "`x`", "glitch"]);

    let step = log(&|k| (50.0 * during(k, 500..1000), 0.0));
    let knock = log(&|k| (50.0 * during(k, 500..1000) * (500.0 - k as f64).exp().min(1.0), 0.0));
    let ringing = log(&|k| (50.0 * during(k, 500..510) * (2.5 * k as f64).sin(), 0.0));
    let commanded = log(&|k| (50.0 * during(k, 500..501), during(k, 495..496)));
    for kept in [step, knock, ringing, commanded] {
        assert_eq!(lengths(&kept), [1000], "{:?}", kept.warnings.messages());
    }
}
