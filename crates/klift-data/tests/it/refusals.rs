//! Bad tables, and what is said of them.

use std::io::Read;

use klift_core::Real;
use klift_data::{Layout, LogReader, MAX_COLUMNS};

use crate::{assert_mentions, assert_refused, read, untimed};

#[test]
fn a_wrong_name_lists_the_real_ones() {
    let layout = Layout { dt: Some(1.0), ..Layout::new(["levle"], ["pmup"]) };
    let text = "Trial of 3 May\ntime,level,pump\n0,1,2\n";
    assert_refused(layout, text, &["line 2", "`levle`", "mean `level`", "time, level, pump"]);
    assert_refused(untimed(), "1,2\n3,4\n", &["no header"]);
    assert_refused(untimed(), "x,u,x\n1,2,3\n", &["several columns", "`x`"]);
}

#[test]
fn text_in_a_number_is_refused_with_its_line_and_column() {
    assert_refused(untimed(), "x,u\r\n1,0\r\n\r\n2,12V\r\n", &["line 4", "`u`", "`12V`"]);
    assert_refused(untimed(), "x,u\nabc,0\n1,0\n", &["line 2", "`x`", "`abc`"]);
    assert_refused(untimed(), "x,u\n1,0\nabc,def\n", &["line 3", "`x`"]);
}

#[test]
fn ambiguous_commas_are_refused() {
    assert_refused(untimed(), "x,u\n1,5,2,5\n", &["line 2", "4 cells"]);
    assert_refused(untimed(), "x,u\n\"1,234\",7\n999,7\n", &["line 2", "ambiguous"]);
    assert_refused(untimed(), "x;u\n1.234;0\n12,5;0\n", &["line 3", "ambiguous"]);
}

#[test]
fn what_is_no_table_is_named() {
    assert_refused(untimed(), "", &["empty"]);
    assert_refused(untimed(), "x,u\n", &["no rows"]);
    assert_refused(untimed(), "x,u\n,1\n,2\n", &["`x`", "are whole"]);
    assert_refused(untimed(), "x,u\n1,\n2,\n", &["line 2", "`u`", "are whole"]);
    assert_refused(untimed(), "x,u,v\nabc,def,1\n1,2,3\n", &["line 2", "`abc`"]);
    assert_refused(untimed(), "PK\x03\x04\0\0", &["not a text table"]);
    assert_refused(untimed(), "x,u,note\n1,0,\"oops\n2,0,\n", &["line 2", "quote"]);
}

#[test]
fn a_table_past_the_limits_is_refused_without_reading_it_all() {
    assert_refused(untimed(), &format!("x,u{}\n", ",c".repeat(MAX_COLUMNS)), &["65536 columns"]);
    let endless = "x,u\n1,".as_bytes().chain(std::io::repeat(b'1'));
    let error = LogReader::new(untimed()).unwrap().read("log.csv", endless).unwrap_err();
    assert_mentions(error, &["line 2", "longer than"]);
}

#[test]
fn degrees_are_refused_and_radians_are_not() {
    let layout = || Layout { angles: vec!["x".into()], ..untimed() };
    let table = |header: &str, angle: fn(f64) -> f64| {
        let rows: String = (0..500).map(|k| format!("{},0\n", angle(f64::from(k)))).collect();
        format!("{header},u\n{rows}")
    };
    assert_refused(layout(), &table("x", |k| k % 360.0), &["degrees", "`x`"]);
    assert_refused(layout(), &table("x", |k| 40.0 * (0.1 * k).sin()), &["degrees"]);
    assert_refused(layout(), &table("x [deg]", |k| 0.001 * k), &["degrees"]);
    read(layout(), &table("x", |k| 100.0 - 0.5 * k));
    read(layout(), &table("x", |k| (3.0 * k).wrap_angle()));
    read(layout(), &table("x [rad]", |k| 3.0 * k));
}
