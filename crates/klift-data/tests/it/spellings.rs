//! One table, as different people and programs save it.

use crate::{read, read_all, timed};

const CLEAN: &str = "t,x,u\n0,1.5,-1\n0.5,2.25,3\n1,-0.5,2\n";

#[track_caller]
fn assert_clean(bytes: &[u8]) {
    let shown = String::from_utf8_lossy(bytes);
    let log = read_all(timed(), &[bytes]).unwrap_or_else(|error| panic!("{error}, in\n{shown}"));
    let [episode] = log.episodes.as_slice() else { panic!("split: {shown}") };
    assert_eq!(log.signals.dt, 0.5, "{shown}");
    assert_eq!(episode.states().as_slice(), [1.5, 2.25, -0.5], "{shown}");
    assert_eq!(episode.drives().as_slice(), [-1.0, 3.0, 2.0], "{shown}");
    assert_eq!(log.warnings.messages(), [""; 0], "{shown}");
}

#[test]
fn any_separator_and_line_end_will_do() {
    for separator in [",", ";", "\t", "|", " ", " \t  ", ", ", " ; "] {
        for end in ["\n", "\r\n", "\r", "\n\n", " \n"] {
            assert_clean(CLEAN.replace(',', separator).replace('\n', end).as_bytes());
        }
    }
    assert_clean(CLEAN.trim_end().as_bytes());
    assert_clean(CLEAN.replace('\n', ",\n").as_bytes());
}

#[test]
fn decimal_commas_are_read_wherever_they_are_not_the_separator() {
    for separator in [";", "\t", " "] {
        assert_clean(CLEAN.replace(',', separator).replace('.', ",").as_bytes());
    }
    assert_clean(b"t,x,u\n0,\"1,5\",-1\n\"0,5\",\"2,25\",3\n1,\"-0,5\",2\n");
    let lone = klift_data::Layout { dt: Some(1.0), ..klift_data::Layout::new(["x"], [""; 0]) };
    assert_eq!(crate::states(&read(lone, "x\n1,5\n2\n")), [[1.5, 2.0]]);
}

#[test]
fn byte_order_marks_choose_the_encoding() {
    let marked = format!("\u{feff}{CLEAN}");
    assert_clean(marked.as_bytes());
    assert_clean(&marked.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_clean(&marked.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>());
}

#[test]
fn the_header_is_found_by_its_names() {
    let rows = CLEAN.split_once('\n').unwrap().1;
    let headers: [&[u8]; 10] = [
        b"T,X,U",
        b"\"t\", \"x\", \"u\"",
        b"t [s],x (m),u[V]",
        b"t,x [\xb0C],u",
        b"# t,x,u",
        b"Trial 7\n\nDate,2024-01-31\nt,x,u",
        b"A log of x and u against t\nby the night shift\nt,x,u",
        b"# t x u are logged\nt,x,u\n# in SI units",
        b"t,x,u\ns,m,1/s",
        b"sep=,\nclock,plant,plant\nt,x,u",
    ];
    for header in headers {
        assert_clean(&[header, b"\n", rows.as_bytes()].concat());
    }
    assert_clean(format!("# t [s]  x [m]  u\n{}", rows.replace(',', "  ")).as_bytes());
}

#[test]
fn other_columns_and_their_order_do_not_matter() {
    assert_clean(
        b"u,note,x,X,t\n-1,\"a, b\",1.5,9,0\n3,\"two\nlines\",2.25,9,0.5\n2,5\" pipe,-0.5,9,1\n",
    );
}

#[test]
fn comments_and_empty_rows_are_skipped() {
    assert_clean(b"t,x,u\n0,1.5,-1\n,,\n# valve stuck, freed it\n0.5,2.25,3\n  \n1,-0.5,2\n,,\n");
}

#[test]
fn numbers_may_be_spelled_in_several_ways() {
    assert_clean("t,x,u\n0.,+1.5,\u{2212}1\n.5,225E-2,3.0\n1e0,-.5,\"2\"\n".as_bytes());
}

#[test]
fn thousands_separators_are_read_where_they_can_be_nothing_else() {
    let read = |cell: &str| read_all(timed(), &[format!("t;x;u\n0;{cell};0\n1;0;0\n").as_bytes()]);
    for cell in ["-1,234,567.5", "-1.234.567,5", "-1 234 567,5", "-1\u{a0}234\u{a0}567,5"] {
        assert_eq!(read(cell).unwrap().episodes[0].states()[(0, 0)], -1_234_567.5, "{cell}");
    }
    for cell in ["1,23.5", "1234,567.5", "1 234", "1.234.567", "1,234.5,6", "1x234.5"] {
        assert!(read(cell).is_err(), "{cell}");
    }
}
