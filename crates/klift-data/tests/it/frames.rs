//! Columns in memory.

use klift_data::{Column, Error, Frame, Layout, Log, LogReader};

use crate::{assert_mentions, read, states, timed, untimed};

fn read_frame(layout: Layout, columns: Vec<(&str, Column)>) -> Result<Log, Error> {
    let columns = columns.into_iter().map(|(name, column)| (name.to_owned(), column)).collect();
    let mut reader = LogReader::new(layout)?;
    reader.read("data", &Frame { columns })?;
    reader.finish()
}

fn numbers(values: &[f64]) -> Column {
    Column::Numbers(values.to_vec())
}

#[test]
fn a_frame_is_cut_where_its_file_is() {
    let layout = || Layout { episode: Some("run".into()), ..timed() };
    let text = "run,t [ms],X,u\n1,0,1,0\n1,100,2,0\n1,200,,0\n1,300,4,0\n1,400,5,0\n1,900,6,0\n\
                1,1000,7,0\n2,1100,8,0\n2,1200,9,0\n";
    let columns = vec![
        ("image", Column::Misshapen(vec![9, 64, 64])),
        ("run", numbers(&[1., 1., 1., 1., 1., 1., 1., 2., 2.])),
        ("t [ms]", numbers(&[0., 100., 200., 300., 400., 900., 1000., 1100., 1200.])),
        ("X", numbers(&[1., 2., f64::NAN, 4., 5., 6., 7., 8., 9.])),
        ("u", numbers(&[0.0; 8])),
    ];
    let (file, frame) = (read(layout(), text), read_frame(layout(), columns).unwrap());
    assert_eq!(states(&frame), [[1.0, 2.0], [4.0, 5.0], [6.0, 7.0], [8.0, 9.0]]);
    assert_eq!((states(&frame), &frame.signals), (states(&file), &file.signals));
    assert_eq!(frame.episodes[1].label(), "data, rows 3-4");
    assert_mentions(frame.warnings.messages().join("\n"), &["data, row 2, column `x`"]);
}

#[test]
fn a_column_of_the_wrong_shape_is_told_the_right_one() {
    let refusal = |x, u| read_frame(untimed(), vec![("x", x), ("u", u)]).unwrap_err();
    let five = || numbers(&[1.0; 5]);
    assert_mentions(refusal(five(), Column::Misshapen(vec![1, 4])), &["`u`", "(4, 1)", "(1, 4)"]);
    assert_mentions(refusal(five(), numbers(&[0.0; 3])), &["`u`", "(5,)", "found (3,)"]);
    assert_mentions(refusal(Column::Misshapen(vec![5, 2]), five()), &["`x`", "(rows,)", "(5, 2)"]);
    let words = Column::Text(["1", "2", "three", "4", "5"].map(String::from).into());
    assert_mentions(refusal(words, five()), &["row 2, column `x`", "`three` is not a number"]);
}
